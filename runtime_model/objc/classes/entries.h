// objc4's entsize_list_tt: the size of an entry, a count, then the entries.
#pragma once

#include "runtime_model/target/request.h"

// The bytes of one entry.
#define RM_MAX_ENTRY_SIZE 256

// What to expect of one kind of list.
typedef struct rm_list_form {
    const char *what; // for errors: "the ivar list"
    size_t min_entry_size, max_count;
    uint32_t flag_mask; // the bits of the first word that are not the size
} rm_list_form;

typedef struct rm_entries {
    uint64_t address; // of the first entry
    uint8_t *bytes;
    size_t entry_size, count;
    uint32_t flags;
} rm_entries;

// The entries' bytes are in the request's arena, and may be freed with rm_release.
bool rm_read_entries(rm_request *request, uint64_t address, const rm_list_form *form,
                     rm_entries *entries);

static inline const uint8_t *rm_entry(const rm_entries *entries, size_t index) {
    return entries->bytes + index * entries->entry_size;
}
