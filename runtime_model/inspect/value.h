// A value as a dump gives it: a tree that says all there is to show, in no language's own terms.
#pragma once

#include "runtime_model/base/date.h"
#include "runtime_model/objc/objects/object.h"

typedef enum rm_value_kind {
    RM_VALUE_BYTES,    // the type is unknown, or the bytes are no value of it
    RM_VALUE_UNPLACED, // its position is unknown; `problem` says why
    RM_VALUE_BOOL,
    RM_VALUE_SIGNED,
    RM_VALUE_UNSIGNED,
    RM_VALUE_FLOAT,
    RM_VALUE_POINTER,
    RM_VALUE_TEXT,
    RM_VALUE_NONE,   // an optional that is nil; one that is not is given as its payload
    RM_VALUE_UNSET,  // a lazy property before its first use
    RM_VALUE_UNREAD, // the dump is brief, or has reached a limit
    RM_VALUE_TYPE,   // a metatype, named by `label`

    // The rest have parts.
    RM_VALUE_LIST,       // a C array or a complex number
    RM_VALUE_RECORD,     // a struct, a union or a tuple
    RM_VALUE_CASE,       // of an enum, named by `label`; its payload is its one part
    RM_VALUE_COLLECTION, // in a dictionary, each key comes before its value
    RM_VALUE_CLOSURE,    // its parts are its captures
} rm_value_kind;

typedef enum rm_pointee {
    RM_TO_OBJECT,
    RM_TO_CLASS,
    RM_TO_CODE,
    RM_TO_C_STRING,
    RM_TO_SELECTOR,
} rm_pointee;

// What a pointer leads to. Any part may be missing.
typedef struct rm_referent {
    rm_pointee pointee;
    rm_object object;
    bool is_object;
    bool is_deinitialized;        // Swift's deinit has begun; a weak reference then reads as nil
    rm_text text;                 // of a string object, a C string or a selector
    const rm_object_value *value; // of a number, a collection and the like; or null
    const char *symbol;           // of a function or a block's code
    rm_source_line source;        // of that
    const char *problem;          // why it could not be followed
    const char *expected_class;   // the declared one, where the object is not of that kind
    rm_strength strength;
    bool is_strength_from_property;
    struct rm_dump *dump; // when the depth reaches it
    bool is_seen;         // dumped elsewhere in this result
} rm_referent;

typedef struct rm_collection_facts {
    rm_collection_kind kind;
    uint64_t count;   // of elements or pairs; the parts may be only the first of them
    uint64_t storage; // the object that has them, or 0
} rm_collection_facts;

typedef struct rm_closure_facts {
    uint64_t code, context;
    const char *function; // null when no symbol names it
    const char *location; // of the code in its image, where that is so
    rm_source_line source;
    bool is_repeated; // it is inside its own captures, which are not given again
} rm_closure_facts;

typedef struct rm_value {
    rm_value_kind kind;
    bool is_outside;          // of the dumped object, so that it has no `offset`
    bool is_element;          // of one of Foundation's collections, or a key
    bool is_wrapped;          // in an optional, an existential or a box, whose position it has
    uint8_t optionals;        // around RM_VALUE_NONE: 1 for .some(nil)
    const rm_type *type;      // null for bytes of no known type
    const char *name;         // of a member; null for an element
    const char *label;        // of a case, a metatype or a Swift struct
    const char *dynamic_type; // where it was found inside an existential
    uint64_t offset, size;
    unsigned bit_offset, bit_width; // the width is 0 unless it is a bitfield
    union {
        __int128 integer; // to be taken as unsigned for RM_VALUE_UNSIGNED
        struct {
            double real;
            bool is_single; // a float has digits enough for it
        };
        rm_text text;
        struct {
            const uint8_t *bytes;
            const char *problem; // why they are not decoded; null where the ivar tells
            size_t byte_count;
            const struct rm_value *perhaps; // what they are if a doubtful type is right; or null
        };
        struct {
            uint64_t pointer;
            rm_referent *referent; // null for a plain pointer; a weak nil has one too
        };
        struct {
            struct rm_value *parts;
            size_t part_count;
            union {
                const rm_collection_facts *collection;
                const rm_closure_facts *closure;
            };
        };
    };
} rm_value;

static inline bool rm_has_parts(const rm_value *value) {
    return value->kind >= RM_VALUE_LIST;
}

// Null for what is no reference, and for a plain pointer.
static inline const rm_referent *rm_referent_of(const rm_value *value) {
    return value->kind == RM_VALUE_POINTER || value->kind == RM_VALUE_NONE ? value->referent : NULL;
}

static inline bool rm_is_dictionary(const rm_value *value) {
    return value->kind == RM_VALUE_COLLECTION && value->collection->kind == RM_KIND_DICTIONARY;
}

// How many of a collection's elements or pairs are among its parts.
static inline size_t rm_entries_read(const rm_value *value) {
    return rm_is_dictionary(value) ? value->part_count / 2 : value->part_count;
}
