// The word after a Swift object's metadata, field by field.
#pragma once

#include "runtime_model/objc/objects/object.h"

typedef enum rm_swift_count_field {
    RM_PURE_SWIFT_DEALLOC,
    RM_UNOWNED_COUNT,
    RM_IS_DEINITING,
    RM_STRONG_EXTRA_COUNT,
    RM_IMMORTAL_MARK,
    RM_SIDE_ENTRY_ADDRESS,
    RM_SIDE_ENTRY_MARK,
    RM_USE_SLOW_COUNT,
} rm_swift_count_field;

typedef struct rm_swift_word_field {
    rm_swift_count_field field;
    const char *name; // in Swift's source
    rm_bits bits;
    uint64_t value;
} rm_swift_word_field;

typedef struct rm_swift_word {
    uint64_t address, value;
    RM_ARRAY(rm_swift_word_field) fields; // from bit 0 up; none when the word was not read
} rm_swift_word;

typedef struct rm_swift_header {
    rm_swift_word in_object;
    rm_swift_word in_side_entry; // where `count` has one
} rm_swift_header;

// Never fails: what is wrong with either word is in the count's caveat.
rm_swift_header rm_read_swift_header(rm_request *request, const rm_object *object,
                                     const rm_retain_count *count);
