// Strongly connected components.
#pragma once

#include "runtime_model/graph/graph.h"

// Whether a cycle may use the edge: a certain one only strong edges.
static inline bool rm_is_cycle_edge(const rm_graph *graph, rm_edge edge, bool is_certain) {
    return is_certain ? edge.strength == RM_STRONG : rm_may_hold(graph, edge);
}

// For each node, a number below the count of nodes that just those on a cycle with it share.
uint32_t *rm_find_components(rm_arena *arena, const rm_graph *graph, bool is_certain);
