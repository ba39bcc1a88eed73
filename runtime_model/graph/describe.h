// One reference, in the terms of the program that made it.
#pragma once

#include "runtime_model/graph/graph.h"
#include "runtime_model/swift/contents.h"

typedef struct rm_link {
    uint32_t from; // RM_NO_NODE for no link
    rm_edge edge;
} rm_link;

typedef enum rm_holder_kind {
    RM_HELD_BY_IVAR,
    RM_HELD_BY_BLOCK,
    RM_HELD_BY_ASSOCIATION,
    RM_HELD_BY_COLLECTION,
    RM_HELD_BY_POOL,
    RM_HELD_BY_GLOBAL,
    RM_HELD_BY_STACK,
    RM_HELD_BY_BUFFER,
    // Swift's.
    RM_HELD_BY_CLOSURE,
    RM_HELD_BY_BOX, // or by a context whose closure is not known
    RM_HELD_BY_TASK,
    RM_HELD_BY_RUNTIME, // without a pointer; `name` says by what, and for how long
} rm_holder_kind;

// Parts that do not apply, or are not known, are null or 0.
typedef struct rm_holding {
    rm_holder_kind kind;
    rm_strength strength;
    bool is_strength_from_property;
    bool is_suggested_by_count; // as rm_count_points_to says
    uint64_t holder;            // the object, the cell, the pool page or the buffer
    bool is_object;
    bool is_deallocating; // it holds on until its dealloc has run
    const char *class_name;
    const char *name; // the ivar, the variable, "[2]", "captured" or an association's key
    // Of the Swift closure that captures what is held, which the next two then describe. One that
    // captures nothing else needs no context, so any kind of holder can have such a reference.
    uint64_t closure_code;
    const char *function;  // that made the block, or has the frame
    rm_source_line source; // of the block literal
    const char *location;  // "Shop+0x1a40", for a Swift closure or a global that has no symbol
    uint64_t slot;         // where the pointer is stored
    uint32_t thread;
    bool is_internal; // as in rm_held
    rm_teardown teardown;
} rm_holding;

// The strings are in `arena`, or outlive it.
rm_holding rm_describe_link(rm_arena *arena, const rm_graph *graph, rm_link link);
// The same, but a dictionary's value is not named by its key, which takes reads for each link.
rm_holding rm_describe_field(rm_arena *arena, const rm_graph *graph, rm_link link);

// For a link from a node with a type: a hash that is equal where rm_describe_field gives the same,
// apart from addresses and what counts suggest. 0 where that depends on the holder's value, which
// is then read.
uint64_t rm_hash_description(const rm_graph *graph, rm_link link);

// Null when the address is in no part of a stack that is in use.
const rm_thread *rm_thread_with_stack_at(const rm_heap *heap, uint64_t address);
