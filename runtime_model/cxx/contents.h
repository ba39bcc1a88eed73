// Opens one value of a standard class. Each function takes an RM_TYPE_CXX of the form that it
// names, and fails with RM_INVALID where the bytes break the library's invariants.
#pragma once

#include "runtime_model/cxx/types.h"

// Of one container.
#define RM_MAX_CXX_ELEMENTS 1048576

typedef struct rm_cxx_value {
    const rm_type *type;
    uint64_t address;
} rm_cxx_value;

bool rm_read_cxx_string(rm_request *request, rm_cxx_value string, rm_text *text);

// Of a vector, a tree or a hash table.
typedef struct rm_cxx_elements {
    uint64_t count;           // in all; 0 for a vector of an opaque type, whose stride is not known
    rm_range buffer;          // a vector's whole storage, or a hash table's buckets
    uint64_t used;            // the bytes of a vector's buffer that hold elements
    RM_ARRAY(uint64_t) nodes; // the first of a tree's or a hash table's, in the order of iteration
    uint64_t node_header;     // the bytes that come before the element, or its padding
} rm_cxx_elements;

// The links between nodes, from whoever has already seen them. Following them through the target
// takes a round trip for each node once the nodes no longer fit in the cache.
typedef struct rm_known_links {
    void *context;
    // Gives a node's first words, with 0 for each that points to no block. False if not known.
    bool (*copy)(void *context, uint64_t node, size_t count, uint64_t *words);
} rm_known_links;

// `known` may be null.
bool rm_read_cxx_elements(rm_request *request, rm_cxx_value container, uint64_t most_nodes,
                          const rm_known_links *known, rm_cxx_elements *elements);
// For elements that are not opaque.
rm_cxx_value rm_cxx_element(const rm_type *container, const rm_cxx_elements *elements,
                            uint64_t index);

static inline rm_cxx_value rm_cxx_member(rm_cxx_value pair, size_t index) {
    const rm_member *member = &pair.type->members.items[index];
    return (rm_cxx_value){member->type, pair.address + member->bit_offset / 8};
}

// What the shared_ptrs and weak_ptrs to one object have in common.
typedef struct rm_control_block {
    uint64_t vtable, header_size;
    uint64_t use_count, weak_count; // how many there are of each
    // What it destroys when the use count ends. The type is null where that is not known, as with a
    // deleter of the program's own.
    rm_cxx_value owned;
    bool is_inline; // make_shared put that behind the header; otherwise a pointer to it is there
} rm_control_block;

// The classes of the control blocks that have been read, so that each is demangled once. It starts
// as all zeros but for its arena.
typedef struct rm_control_classes {
    rm_arena *arena;
    rm_map by_vtable;
} rm_control_classes;

// `known` may be null.
bool rm_read_control_block(rm_request *request, uint64_t address, rm_cxx_library library,
                           rm_control_classes *known, rm_control_block *control);

typedef struct rm_cxx_function {
    bool is_empty;
    rm_cxx_value target; // its type is null if that is not known, and its address 0 likewise
    uint64_t storage;    // the block from malloc that has the target, or 0
    uint64_t slot;       // that points to the storage
} rm_cxx_function;

bool rm_read_cxx_function(rm_request *request, rm_cxx_value value, rm_cxx_function *function);

// For this folder's own files.

bool rm_read_cxx_bytes(rm_request *request, rm_cxx_value value,
                       uint8_t bytes[RM_LARGEST_CXX_VALUE]);
bool rm_fail_cxx_value(rm_request *request, rm_cxx_value value, const char *reason);
