// What would be freed with each node. One node dominates another when every path from the root to
// the other goes through it. The paths are those of rm_may_hold, from the graph's roots and from
// its leaders, so a leaked group retains its bytes as any other does. Which member of a
// leaked tangle leads it is an accident, so each is said to keep all that the leader retains.
#pragma once

#include "runtime_model/graph/graph.h"

// Each array has an item for each node, and one more for the root: see rm_graph.
typedef struct rm_dominators {
    uint32_t *parent;   // the nearest dominator; the root has itself
    uint64_t *retained; // the rm_bytes_at of the node and of all that it dominates
    uint32_t *order;    // the root first, and each node after its parent
    uint32_t *leader;   // of the tangle that the node is in, if that has one; else the node itself
} rm_dominators;

rm_dominators rm_find_dominators(rm_arena *arena, const rm_graph *graph);

static inline uint64_t rm_bytes_kept_by(const rm_dominators *dominators, uint32_t node) {
    return dominators->retained[dominators->leader[node]];
}

// The same for one node, in time that depends only on what the node leads to, after one pass over
// the edges.
uint64_t rm_retained_bytes(rm_arena *arena, const rm_graph *graph, uint32_t node);
