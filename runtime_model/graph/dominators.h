// What would be freed with each node. One node dominates another when every path from the root to
// the other goes through it. The paths are those of rm_may_hold, from the graph's roots and from
// its leaders, so a leaked group retains its bytes as any other does.
#pragma once

#include "runtime_model/graph/graph.h"

// Each array has an item for each node, and one more for the root: see rm_graph.
typedef struct rm_dominators {
    uint32_t *parent;   // the nearest dominator; the root has itself
    uint64_t *retained; // the rm_bytes_at of the node and of all that it dominates
    uint32_t *order;    // the root first, and each node after its parent
} rm_dominators;

rm_dominators rm_find_dominators(rm_arena *arena, const rm_graph *graph);

// One node's `retained`, in time that depends only on what the node leads to, after one pass over
// the edges.
uint64_t rm_retained_bytes(rm_arena *arena, const rm_graph *graph, uint32_t node);
