// What this process's libobjc is like. It is found out once, from exported symbols and never from
// an OS version, and every other reader of the runtime depends on it. A process that has Swift may
// have no libobjc: its isas are then all raw, and each of objc4's tables reads as empty.
//
// This folder has what all of those readers share: the forms of an isa, of a tagged pointer and of
// a hash table, and the runtime's locks. Nothing here knows of a class. What the symbols do not
// tell stays unknown, unless the user supplies it.
#pragma once

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/abi/isa_layouts.h"
#include "runtime_model/target/images.h"

#define RM_32_BIT_REFUSAL "32-bit targets (watchOS's indexed isa, armv7, i386) are not supported"
#define RM_CLASS_LIST_SECTION "__objc_classlist"
#define RM_SWIFT_TYPES_SECTION "__swift5_types"

typedef enum rm_count_rule {
    RM_RULE_UNKNOWN,
    RM_RULE_COUNT,          // objc4-818.2 and later: extra_rc is the count
    RM_RULE_COUNT_LESS_ONE, // up to objc4-787.1
} rm_count_rule;

// What the user supplies where libobjc's symbols are missing or mislead.
typedef struct rm_overrides {
    const rm_isa_layout *layout;
    rm_count_rule count_rule;
} rm_overrides;

typedef struct rm_abi {
    rm_overrides overrides;
    bool has_objc, has_swift;    // at least one of the two
    size_t swift_image_index;    // of Swift's runtime, or of what it is linked into
    size_t image_index;          // of libobjc; RM_NO_IMAGE without symbols
    bool has_symbols;            // libobjc was found
    bool has_masks;              // false: the layout and the masks come from the overrides
    const rm_isa_layout *layout; // null when isas are all raw, or packed in an unknown way
    bool is_raw_only;
    uint64_t class_mask, magic_mask, magic_value;
    uint64_t raw_isa_bits; // all that a raw isa may have set
    rm_pointer_masks masks;
    bool is_device; // iOS and its family, not macOS or a simulator
    bool is_before_750, is_before_781, is_before_866; // releases of objc4
    rm_count_rule count_rule;
    const char *count_rule_evidence; // null when the rule is an override
    uint64_t side_tables;            // cached by rm_find_side_tables; 0 until then
} rm_abi;

// Sets the request's `abi`. It is the first step of rm_open_runtime.
bool rm_open_abi(rm_request *request, rm_overrides overrides);

// The address of a symbol of libobjc, or 0. `name` is a string constant.
uint64_t rm_symbol(rm_request *request, const char *name);
// Reads the word-sized variable of libobjc with that name.
bool rm_read_variable(rm_request *request, const char *name, uint64_t *value);

static inline bool rm_is_named_libobjc(const rm_image *image) {
    return strncmp(image->name, "libobjc", strlen("libobjc")) == 0;
}
