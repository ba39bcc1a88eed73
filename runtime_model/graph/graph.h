// Who refers to whom, and how strongly: the scan's pointers, with what the runtime knows of each.
//
// The graph's nodes are the heap's, under the same numbers, and then a few that have no address:
// each thread's registers, and one for holders that the scan did not see. Above them all is one
// root. Building a graph leaves the heap as it was, and no query changes the graph. What only some
// queries need is computed apart: predecessors.h, paths.h and dominators.h.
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
    RM_ROLE_HELD,        // an index in the graph's named edges
} rm_role;

#define RM_EDGE_NODE_MASK ((UINT32_C(1) << 29) - 1)
#define RM_EDGE_LABEL_MASK ((UINT32_C(1) << 27) - 1)

typedef struct rm_edge {
    unsigned to : 29;
    unsigned strength : 3; // an rm_strength
    unsigned label : 27;
    unsigned role : 3;
    // It accounts for no retain: another collection has the same storage, and with it this retain,
    // or it is an rm_held that is internal.
    unsigned is_shared : 1;
    // It may be no reference at all: it points into the middle of an object, or lies in memory with
    // no sign of use. It makes nothing reachable, and it is no owner.
    unsigned is_doubtful : 1;
} rm_edge;

// What is kept of an rm_held.
typedef struct rm_named_edge {
    const char *holder_name, *name;
    uint64_t slot; // 0 where `name` is an rm_held_list's keeper
    rm_teardown teardown;
    const rm_ivar *ivar;
} rm_named_edge;

typedef struct rm_edge_span {
    uint32_t first, end;
} rm_edge_span;

typedef enum rm_verdict {
    // No word that could hold a retain leads to it, or leaked objects explain its whole count.
    RM_VERDICT_LEAKED,
    // A path leads to it from a root, through no word that is known to be dead or not to own.
    RM_VERDICT_REACHABLE,
    // The rest are "perhaps". Each names what may hold the node, or something that holds it.
    RM_PERHAPS_UNRETAINED,     // an unretained reference, which may stand for a manual retain
    RM_PERHAPS_INTERIOR,       // a pointer into the middle of an object
    RM_PERHAPS_UNKNOWN_MEMORY, // memory that may or may not be in use
    RM_PERHAPS_DEALLOCATING,   // whatever is about to finish its dealloc
    RM_PERHAPS_ALLOCATING,     // a thread that is stopped inside malloc
    RM_PERHAPS_GUESSED,        // nothing, but the scan only guessed that the node is in use
    RM_PERHAPS_UNREAD,         // memory that was not read
    RM_VERDICT_COUNT
} rm_verdict;

typedef RM_ARRAY(uint32_t) rm_node_list;

typedef struct rm_graph {
    const rm_heap *heap;
    uint32_t node_count; // without the root, whose number this is
    rm_node *added;      // the nodes after the heap's
    RM_ARRAY(rm_edge) edges;
    rm_associations associations;
    RM_ARRAY(rm_named_edge) named_edges;
    rm_map closure_codes; // of Swift's closures: see closures.h

    // These five have an item for each node.
    rm_edge_span *spans;
    uint8_t *kinds;    // an rm_node_kind: the graph tells cells and all side entries from buffers
    uint8_t *verdicts; // an rm_verdict
    // It has retains that no strong reference accounts for, or no count to tell. Only then can a
    // pointer of unknown strength be what keeps it alive.
    bool *may_be_held;
    // It is an object with exactly as many such retains as it has candidates: see rm_is_candidate.
    bool *has_matching_count;

    // The root's children. From them, edges that rm_may_hold lead to every node.
    rm_node_list roots; // globals, stacks, registers and pools
    // One node of each group that is not reachable and that nothing outside it holds. A group is a
    // single node or a tangle of cycles, which an instance leads if it has one.
    rm_node_list leaders;

    // What could not be followed.
    uint64_t unknown_references; // from objects and their buffers, to objects that they may hold
    uint64_t unread_collections;
    const char *collection_problem, *association_problem, *weak_problem;
    bool has_unread_table;          // one that is there, but locked or damaged
    bool was_stopped;               // some collections, cells or counts were not read
    bool has_register_into_skipped; // one points into a mapping that the scan skipped
} rm_graph;

// For a heap that rm_scan_roots has completed. The graph is allocated in the heap's arena.
void rm_build_graph(const rm_heap *heap, rm_graph *graph);

// Whether memory that was not read may hold something. Only counts can then prove a leak. A skipped
// mapping that nothing points into is out of the program's reach too.
static inline bool rm_has_unread_holders(const rm_graph *graph) {
    return !rm_saw_everything(graph->heap) || graph->was_stopped ||
           graph->heap->bytes_skipped_but_pointed_to || graph->has_register_into_skipped;
}

// Use this, not the heap's array, which lacks the added nodes. For the kind, use rm_kind_at.
static inline const rm_node *rm_node_at(const rm_graph *graph, uint32_t node) {
    size_t in_heap = graph->heap->nodes.count;
    return node < in_heap ? &graph->heap->nodes.items[node] : &graph->added[node - in_heap];
}

static inline rm_node_kind rm_kind_at(const rm_graph *graph, uint32_t node) {
    return (rm_node_kind)graph->kinds[node];
}

static inline uint64_t rm_address_at(const rm_graph *graph, uint32_t node) {
    return rm_node_address(rm_node_at(graph, node));
}

// Null for anything but an object or a possible one.
static inline const rm_heap_type *rm_type_at(const rm_graph *graph, uint32_t node) {
    bool has_type = rm_kind_at(graph, node) <= RM_NODE_POSSIBLE;
    return has_type ? rm_type_of(graph->heap, rm_node_at(graph, node)) : NULL;
}

// An object of an ordinary type.
static inline bool rm_is_instance(const rm_graph *graph, uint32_t node) {
    return rm_kind_at(graph, node) == RM_NODE_OBJECT &&
           rm_is_ordinary_type(rm_type_at(graph, node));
}

// The size of the node's malloc block; 0 for a node that is not known to be one, such as a stack.
static inline uint64_t rm_bytes_at(const rm_graph *graph, uint32_t node) {
    bool is_block = rm_kind_at(graph, node) <= RM_NODE_BUFFER;
    return is_block ? rm_node_bytes(graph->heap, rm_node_at(graph, node)) : 0;
}

static inline rm_verdict rm_verdict_at(const rm_graph *graph, uint32_t node) {
    return (rm_verdict)graph->verdicts[node];
}

static inline bool rm_is_perhaps(rm_verdict verdict) {
    return verdict > RM_VERDICT_REACHABLE;
}

// For a verdict of "perhaps": "an unretained reference may stand for a manual retain".
const char *rm_perhaps_reason(rm_verdict verdict);

// The retains that an edge accounts for.
static inline uint32_t rm_retains_of(rm_edge edge) {
    if (edge.strength != RM_STRONG || edge.is_shared)
        return 0;
    return edge.role == RM_ROLE_POOL ? edge.label : 1;
}

// A reference that may or may not hold a retain, in memory that is in use.
static inline bool rm_is_candidate(rm_edge edge) {
    return edge.strength == RM_STRENGTH_UNKNOWN && !edge.is_doubtful;
}

// Strong, or not known to be anything else. Paths, dominators and leaks follow only such edges.
// Swift's weak and unowned references hold no object, but do hold the memory that outlasts one.
static inline bool rm_may_hold(const rm_graph *graph, rm_edge edge) {
    if (edge.strength == RM_STRONG)
        return true;
    if (edge.strength == RM_STRENGTH_UNKNOWN)
        return !edge.is_doubtful && graph->may_be_held[edge.to];
    // Such as a weak_ptr, which must not hold what its control block owns.
    if (edge.role == RM_ROLE_HELD)
        return false;
    return edge.strength != RM_UNRETAINED && rm_kind_at(graph, edge.to) >= RM_NODE_DEINITIALIZED &&
           rm_kind_at(graph, edge.to) <= RM_NODE_INFERRED;
}

// Memory with no sign that it is in use.
static inline bool rm_is_abandoned(rm_node_kind kind) {
    return kind == RM_NODE_GAP || kind == RM_NODE_STALE;
}

static inline bool rm_is_global_root(rm_node_kind kind) {
    return kind == RM_NODE_GLOBALS || kind == RM_NODE_MAPPING || kind == RM_NODE_UNSEEN;
}

static inline bool rm_is_thread_root(rm_node_kind kind) {
    return kind == RM_NODE_POOL || kind == RM_NODE_STACK || kind == RM_NODE_REGISTERS;
}
