// The graph's edges that may hold, turned round.
#pragma once

#include "runtime_model/graph/graph.h"

// The nodes with an edge to `node` are holders[first[node]] up to holders[first[node + 1]], in
// order, and once for each such edge. The root is not among them.
typedef struct rm_predecessors {
    uint32_t *first, *holders;
} rm_predecessors;

rm_predecessors rm_find_predecessors(rm_arena *arena, const rm_graph *graph);
void rm_release_predecessors(rm_arena *arena, rm_predecessors predecessors);
