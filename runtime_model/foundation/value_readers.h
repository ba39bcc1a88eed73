// What the readers of strings, numbers, dates, data and URLs share. Private to this folder.
#pragma once

#include "runtime_model/foundation/cf_header.h"
#include "runtime_model/foundation/characters.h"

// One object that is being read.
typedef struct rm_value_source {
    rm_request *request;
    const rm_object *object;
    rm_cf_header cf; // only of a CF object
} rm_value_source;

// value_checks.c

// Fails with RM_INVALID.
bool rm_fail_value(const rm_value_source *source, const char *reason);
// The address of an ivar. It fails unless the class has one of that name and size.
bool rm_find_value_ivar(const rm_value_source *source, const char *name, uint64_t size,
                        uint64_t *address);
// The same ivar's bits, for a size of at most 8.
bool rm_read_value_ivar(const rm_value_source *source, const char *name, uint64_t size,
                        uint64_t *bits);
bool rm_read_cf_word(const rm_value_source *source, uint64_t offset, uint64_t *word);
// For bytes that follow the object's fields. It fails if the allocator says that they would not be
// in the object's block.
bool rm_check_inline(const rm_value_source *source, uint64_t address, uint64_t size);

// heap_strings.c

bool rm_find_cf_characters(const rm_value_source *source, rm_characters *characters);
bool rm_read_cf_string(const rm_value_source *source, rm_summary *summary);
bool rm_read_path_store(const rm_value_source *source, rm_summary *summary);
bool rm_read_simple_string(const rm_value_source *source, rm_summary *summary);
bool rm_read_localized_string(const rm_value_source *source, rm_summary *summary);
bool rm_read_attributed_string(const rm_value_source *source, rm_summary *summary);
bool rm_read_mutable_attributed_string(const rm_value_source *source, rm_summary *summary);
bool rm_read_corelibs_string(const rm_value_source *source, rm_summary *summary);

// numbers.c

bool rm_read_cf_boolean(const rm_value_source *source, rm_summary *summary);
bool rm_read_cf_number(const rm_value_source *source, rm_summary *summary);
bool rm_read_constant_integer(const rm_value_source *source, rm_summary *summary);
bool rm_read_constant_float(const rm_value_source *source, rm_summary *summary);
bool rm_read_constant_double(const rm_value_source *source, rm_summary *summary);
bool rm_read_cf_date(const rm_value_source *source, rm_summary *summary);
bool rm_read_date(const rm_value_source *source, rm_summary *summary);
bool rm_read_constant_date(const rm_value_source *source, rm_summary *summary);

// data.c

bool rm_read_cf_data(const rm_value_source *source, rm_summary *summary);
bool rm_read_concrete_data(const rm_value_source *source, rm_summary *summary);
bool rm_read_inline_data(const rm_value_source *source, rm_summary *summary);
bool rm_read_zero_data(const rm_value_source *source, rm_summary *summary);
