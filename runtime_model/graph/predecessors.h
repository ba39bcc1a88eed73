// The graph's edges, turned round.
#pragma once

#include "runtime_model/graph/graph.h"

// The nodes with an edge to `node` are holders[first[node]] up to holders[first[node + 1]], in
// order, and once for each such edge. The root is not among them.
typedef struct rm_predecessors {
    uint32_t *first, *holders;
} rm_predecessors;

typedef enum rm_edge_filter { RM_ALL_EDGES, RM_EDGES_THAT_MAY_HOLD } rm_edge_filter;

rm_predecessors rm_find_predecessors(rm_arena *arena, const rm_graph *graph, rm_edge_filter filter);
void rm_release_predecessors(rm_arena *arena, rm_predecessors predecessors);
