// Foundation's collections since macOS 10.13 and iOS 11: offsets in bytes. From LLDB's data
// formatters (NSArray.cpp, NSDictionary.cpp, NSSet.cpp, CFBasicHash.h), from the ivar lists that
// CoreFoundation's classes carry, and from swift-corelibs-foundation's CFArray.c and CFBasicHash.c.
#pragma once

#include "runtime_model/objc/objects/elements.h"

typedef enum rm_collection_form {
    RM_FORM_EMPTY,
    RM_FORM_SINGLE,      // one entry, in the object
    RM_FORM_INLINE_LIST, // `count` slots follow the object's fields
    RM_FORM_LIST,        // a pointer to `count` slots; keys have a list of their own
    RM_FORM_RING,        // a pointer to `capacity` slots, used from `first` and wrapping at the end
    RM_FORM_INLINE_TABLE, // a hash table follows the object's fields, each key before its value
    RM_FORM_TABLE,        // a pointer to a hash table, all the keys before all the values
    RM_FORM_CF_ARRAY,
    RM_FORM_CF_HASH,
} rm_collection_form;

// Bits of the word at `offset`.
typedef struct rm_bit_field {
    uint8_t offset, shift, width;
} rm_bit_field;

typedef struct rm_collection_layout {
    const char *class_name;
    rm_collection_kind kind;
    rm_collection_form form;
    uint8_t size;          // of the fields; for all but CF's and the empty ones, the instance size
    uint8_t values, keys;  // where the slots are, or the pointer to them
    uint8_t copy_on_write; // where the pointer to the shared state is; 0 without one
    rm_bit_field count;
    rm_bit_field first;    // of a ring, the slot of element 0
    rm_bit_field capacity; // of a hash table, an index for rm_hash_table_size
    // How much further on everything is than these offsets say: swift-corelibs has Swift's counts
    // before CF's header.
    uint8_t shift;
    bool is_constant; // made by the compiler, of objects that are never released
} rm_collection_layout;

// Null for any other name.
const rm_collection_layout *rm_collection_layout_named(const char *class_name);
// False for an index that no table has.
bool rm_hash_table_size(uint64_t index, uint64_t *size);

enum {
    RM_LARGEST_COLLECTION_FIELDS = 56,

    RM_CF_INFO = 8,

    RM_CF_ARRAY_IMMUTABLE = 0, // the info's bits 0 and 1
    RM_CF_ARRAY_DEQUE = 2,
    RM_CF_ARRAY_NO_CALLBACKS = 0, // its bits 2 and 3
    RM_CF_ARRAY_TYPE_CALLBACKS = 1,
    RM_CF_ARRAY_OWN_CALLBACKS = 3,
    RM_CF_ARRAY_CALLBACKS_SIZE = 40,
    RM_CF_DEQUE_FIRST = 0,
    RM_CF_DEQUE_CAPACITY = 8,
    RM_CF_DEQUE_SLOTS = 16,

    RM_CF_HASH_FLAGS = 18,
    RM_CF_HASH_HAS_KEYS = 1 << 2,
    RM_CF_HASH_HAS_COUNTS = 3 << 3,
    RM_CF_HASH_SPECIAL_SLOTS = 0x1f << 11, // weak, integer or indirect
    RM_CF_HASH_CALLBACKS = 24,             // a word of indexes into a table of functions
    RM_CF_HASH_KEY_RETAIN_SHIFT = 24,
    RM_CF_HASH_VALUE_RETAIN_SHIFT = 34,
    RM_CF_HASH_RETAIN_TO_RELEASE = 20, // bits from a retain callback to its release callback
    RM_CF_HASH_CALLBACK_BITS = 10,
    RM_CF_HASH_STATE = 32,
    RM_CF_HASH_CALLBACKS_OFF = 1 << 1,

    // The table of functions starts with these.
    RM_CF_NO_CALLBACK = 0,
    RM_CF_RELEASE_CALLBACK = 2,
    RM_CF_RETAIN_CALLBACK = 3,
    RM_CF_COPY_STRING_CALLBACK = 6,
};

#define RM_CF_HASH_DELETED UINT64_MAX
// What a CF hash table stores for 0 and for all ones, which mark its free slots.
#define RM_CF_HASH_STORED_ZERO UINT64_C(0xa7baadb1)
#define RM_CF_HASH_STORED_ONES UINT64_C(0xa5baadb9)
