// Who refers to whom, and how strongly: the scan's pointers, with what the runtime knows of each.
#pragma once

#include "runtime_model/heap/heap.h"
#include "runtime_model/objc/tables/associations.h"

typedef enum rm_role {
    RM_ROLE_WORD,    // the label is its offset in the holder, in words
    RM_ROLE_ELEMENT, // for these three, the label is an rm_element's index
    RM_ROLE_KEY,
    RM_ROLE_VALUE,
    RM_ROLE_ASSOCIATION, // an index in the graph's associations
    RM_ROLE_POOL,        // the number of pending releases
} rm_role;

#define RM_EDGE_NODE_MASK ((UINT32_C(1) << 29) - 1)
#define RM_EDGE_LABEL_MASK ((UINT32_C(1) << 28) - 1)

typedef struct rm_edge {
    unsigned to : 29;
    unsigned strength : 3; // an rm_strength
    unsigned label : 28;
    unsigned role : 3;
    unsigned is_shared : 1; // another collection has the same storage, and with it this retain
} rm_edge;

typedef struct rm_edge_span {
    uint32_t first, end;
} rm_edge_span;

// What is known of each node.
enum {
    // It has retains that no strong reference accounts for, or no count to tell. Only then can a
    // pointer of unknown strength be what keeps it alive.
    RM_MAY_BE_HELD = 1,
    RM_REACHED = 2,       // from a global, a stack or a pool
    RM_MAYBE_REACHED = 4, // only through something that cannot be trusted, or was not scanned
    RM_ABANDONED = 8,     // as rm_is_abandoned, without a look at the node
};

typedef struct rm_graph {
    rm_heap *heap;
    RM_ARRAY(rm_edge) edges;
    rm_edge_span *spans; // these four have an item for each node
    uint8_t *flags;
    // The node before, on a shortest path from a global or from a thread. A root has itself.
    uint32_t *from_globals, *from_threads;
    rm_associations associations;

    // What could not be followed.
    uint64_t unknown_references; // from objects and their buffers, to objects that they may hold
    uint64_t unread_collections;
    const char *collection_problem, *association_problem, *weak_problem;
    bool has_unread_table; // one that is there, but locked or damaged
    bool was_stopped;      // some collections, cells or counts were not read
} rm_graph;

// Adds nodes to the heap, so build one graph for each heap. It is allocated in the heap's arena.
void rm_build_graph(rm_heap *heap, rm_graph *graph);

// The retains that an edge accounts for.
static inline uint32_t rm_retains_of(rm_edge edge) {
    return edge.strength != RM_STRONG || edge.is_shared ? 0
           : edge.role == RM_ROLE_POOL                  ? edge.label
                                                        : 1;
}

// Strong, or not known to be anything else.
static inline bool rm_may_hold(const rm_graph *graph, rm_edge edge) {
    return edge.strength == RM_STRONG ||
           (edge.strength == RM_STRENGTH_UNKNOWN && graph->flags[edge.to] & RM_MAY_BE_HELD);
}

static inline rm_node_kind rm_kind_at(const rm_graph *graph, uint32_t node) {
    return rm_kind_of(&graph->heap->nodes.items[node]);
}

// Memory with no sign that it is in use.
static inline bool rm_is_abandoned(rm_node_kind kind) {
    return kind == RM_NODE_GAP || kind == RM_NODE_STALE;
}

// Sets RM_REACHED and RM_MAYBE_REACHED, and the paths. Part of rm_build_graph.
void rm_trace_roots(rm_graph *graph);
