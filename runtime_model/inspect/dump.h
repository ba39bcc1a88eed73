// An object's bytes, and the values that its ivars give them.
#pragma once

#include "runtime_model/malloc/allocator.h"
#include "runtime_model/objc/interface/ivar_groups.h"
#include "runtime_model/objc/objects/object.h"

// For one request, over all the objects that it shows.
#define RM_MAX_DUMP_BYTES 67108864
#define RM_MAX_DUMP_VALUES 2097152
#define RM_MAX_DUMP_TEXT 134217728 // each value counts its path, its type and what it leads to
#define RM_MAX_DUMP_OBJECTS 10000
#define RM_MAX_DUMP_DEPTH 64
#define RM_MAX_DUMP_WORDS 65536

typedef enum rm_value_kind {
    RM_VALUE_BYTES,    // the type is unknown, or does not account for the size
    RM_VALUE_UNPLACED, // the encoding does not say where it is
    RM_VALUE_BOOL,
    RM_VALUE_SIGNED,
    RM_VALUE_UNSIGNED,
    RM_VALUE_FLOAT,
    RM_VALUE_POINTER,
    RM_VALUE_LIST,   // an array or a complex number
    RM_VALUE_RECORD, // a struct or a union
} rm_value_kind;

// What a pointer leads to. Any part may be missing.
typedef struct rm_referent {
    rm_object object;
    bool is_object;
    rm_text text;               // of a string object, a C string or a selector
    const char *symbol;         // of a function or a block's code
    const char *problem;        // why it could not be followed
    const char *expected_class; // the declared one, where the object is not of that kind
    rm_strength strength;
    struct rm_dump *dump; // when the depth reaches it
    bool is_seen;         // dumped elsewhere in this result
} rm_referent;

typedef struct rm_value {
    rm_value_kind kind;
    const rm_type *type; // null for bytes of no known type
    const char *name;    // of a member; null for an element
    uint64_t offset, size;
    unsigned bit_offset, bit_width; // the width is 0 unless it is a bitfield
    union {
        __int128 integer; // to be taken as unsigned for RM_VALUE_UNSIGNED
        double real;
        struct {
            uint64_t pointer;
            rm_referent *referent; // null for a null or a plain pointer
        };
        struct {
            struct rm_value *parts;
            size_t part_count;
        };
    };
} rm_value;

typedef struct rm_dump {
    rm_object object;
    rm_retain_count count;
    const rm_class *shape;            // the class whose ivars it has: its own, or what a zombie was
    const rm_instance_layout *layout; // null for nil and tagged pointers, which have no storage
    rm_ivar_groups groups;            // of the layout's ivars
    const rm_value *values;           // one for each of the layout's ivars
    uint64_t instance_size;
    uint64_t malloc_size;      // 0 when the object starts no malloc block, or its size is unknown
    const char *why_predicted; // why the allocator's records do not give that size; null if they do
    rm_malloc_block block;     // the one that has the object, if its state is RM_BLOCK_IN_USE
    bool may_have_extra_bytes; // the block is larger than its class asks for
    const uint8_t *bytes;
    size_t word_count;  // how many words to show: `bytes` has these, and every ivar
    rm_text text;       // of a string
    const char *caveat; // as in rm_fields
    unsigned depth;     // 0 for the object that was asked for
} rm_dump;

typedef struct rm_dump_options {
    size_t word_count; // 0: the whole allocation
    unsigned depth;    // how many references to follow
} rm_dump_options;

// Dumps breadth first, so that each object appears once, by its shortest path. `cut_short` is why
// some reference within the depth was not followed, or null.
const rm_dump *rm_dump_object(rm_request *request, const rm_object *object, rm_dump_options options,
                              const char **cut_short);

// The class that the type names, if the object is of neither it nor a subclass; else null. A proxy,
// which has a root class of its own, is meant to stand in for others.
const char *rm_expected_class(rm_request *request, const rm_type *type, const rm_object *object);
