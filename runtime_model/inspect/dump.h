// An object's bytes, and the values that its ivars give them.
#pragma once

#include "runtime_model/inspect/lifetime.h"
#include "runtime_model/inspect/value.h"
#include "runtime_model/malloc/allocator.h"
#include "runtime_model/objc/interface/ivar_groups.h"

// For one request, over all the objects that it shows.
#define RM_MAX_DUMP_BYTES 67108864
#define RM_MAX_DUMP_VALUES 2097152
#define RM_MAX_DUMP_TEXT 134217728   // each value counts its path, its type and what it leads to
#define RM_MAX_DUMP_CONTENTS 1048576 // values inside collections, boxes and closures
#define RM_MAX_DUMP_NESTING 64       // of Swift's values within one ivar
#define RM_MAX_DUMP_OBJECTS 10000
#define RM_MAX_DUMP_DEPTH 64
#define RM_MAX_DUMP_WORDS 65536

// What a decoder's list_held says of an object.
typedef struct rm_held_values {
    const char *kind, *state;
    RM_ARRAY(rm_value) references; // those outside the object's fields, each with its name
    bool is_cut;
    const char *problem; // why nothing is known; or null
} rm_held_values;

typedef struct rm_dump {
    rm_object object;
    rm_retain_count count;
    rm_lifetime lifetime;             // of its Swift fields; destroyed ones are left as bytes
    const rm_class *shape;            // the class whose ivars it has: its own, or what a zombie was
    const rm_instance_layout *layout; // null for nil and tagged pointers, which have no storage
    rm_ivar_groups groups;            // of the layout's ivars
    const rm_value *values;           // one for each of the layout's ivars
    const rm_value *contents;         // the elements, of a collection or its storage; else null
    rm_held_values held;
    uint64_t instance_size;
    uint64_t malloc_size;      // 0 when the object starts no malloc block, or its size is unknown
    const char *why_predicted; // why the allocator's records do not give that size; null if they do
    rm_malloc_block block;     // the one that has the object, if its state is RM_BLOCK_IN_USE
    bool may_have_extra_bytes; // the block is larger than its class asks for
    const uint8_t *bytes;
    size_t word_count; // how many words to show: `bytes` has these, and every ivar
    rm_text text;      // of a string
    rm_object_value value;
    const char *problem; // why it has neither of those, though its class should; or null
    const char *caveat;  // this and the next are as in rm_fields
    bool has_doubtful_types;
    unsigned depth; // 0 for the object that was asked for
} rm_dump;

typedef struct rm_dump_options {
    size_t word_count; // 0: the whole allocation
    unsigned depth;    // how many references to follow
    // For a brief dump, and 0 for one that is as whole as the limits allow: how many elements to
    // read of each collection, and about how many values within each ivar.
    uint64_t most_elements, most_values;
} rm_dump_options;

// Dumps breadth first, so that each object appears once, by its shortest path. `cut_short` is why
// some value, or some reference within the depth, was left out; or null.
const rm_dump *rm_dump_object(rm_request *request, const rm_object *object, rm_dump_options options,
                              const char **cut_short);

// The class that the type names, if the object is of neither it nor a subclass; else null. A proxy
// is meant to stand in for others: it has a root class of its own, or forwards messages.
// `forwarders` remembers which classes do; it is empty at first.
const char *rm_expected_class(rm_request *request, const rm_type *type, const rm_object *object,
                              rm_map *forwarders);
