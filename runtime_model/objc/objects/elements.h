// The references that a collection keeps outside its fixed fields.
#pragma once

#include "runtime_model/objc/classes/class.h"
#include "runtime_model/types/strength.h"

struct rm_object;

typedef enum rm_collection_kind {
    RM_KIND_ARRAY,
    RM_KIND_DICTIONARY,
    RM_KIND_SET
} rm_collection_kind;

typedef enum rm_element_role { RM_ELEMENT, RM_KEY, RM_VALUE } rm_element_role;

typedef struct rm_element {
    uint64_t slot, object; // `object` may be a tagged pointer
    uint32_t index;        // in an array; otherwise the entry's place in storage order
    rm_element_role role;  // a key comes just before its value, with the same index
} rm_element;

// Each read refills it, reusing its arrays in the request's arena; start with all zeros.
typedef struct rm_collection {
    uint64_t most; // if the caller sets it, entries after that many may be left out
    rm_collection_kind kind;
    uint64_t count;                     // elements, or pairs
    rm_strength strength, key_strength; // the first is of elements and values
    uint64_t size;                      // of the object, with any slots inside it
    // Slots outside the object; unused ranges are empty. Words in them that are not elements are
    // stale, and refer to nothing.
    rm_range storage[2];
    // A mutable collection and its copies share storage until one changes, and that storage holds
    // one retain of each element: count each `slot` once.
    bool may_share_storage;
    RM_ARRAY(rm_element) elements;

    // The decoder's own.
    RM_ARRAY(uint64_t) words;
    uint64_t deleted_marker;
} rm_collection;

// After a failure nothing is known of the elements. RM_INVALID means that the bytes do not fit the
// known layout.
typedef struct rm_element_decoder {
    rm_collection_kind (*kind_of)(const rm_class *cls);
    bool (*read_all)(rm_request *request, const struct rm_object *object,
                     rm_collection *collection);
    // One element of an array, without reading the rest. An `index` that is not below `count` is no
    // failure, and gives 0.
    bool (*read_one)(rm_request *request, const struct rm_object *object, uint64_t index,
                     uint64_t *count, uint64_t *element);
} rm_element_decoder;

// `["avatar"]`, or null for a text that is long or would need escapes.
const char *rm_name_by_key(rm_arena *arena, rm_text key);
// "[2]", "member", "key" or "value".
const char *rm_element_label(rm_arena *arena, rm_collection_kind kind, rm_element_role role,
                             uint32_t index);
