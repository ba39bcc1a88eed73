// What retain counts suggest about references of unknown strength. It is evidence and no proof: an
// old pointer together with a missing release gives the same count. So no verdict rests on it.
#pragma once

#include "runtime_model/graph/graph.h"

// Whether the edge is a candidate, and its target has one unexplained retain for each of those.
static inline bool rm_count_points_to(const rm_graph *graph, rm_edge edge) {
    return rm_is_candidate(edge) && graph->has_matching_count[edge.to];
}

// Whether a cycle has references of unknown strength to objects, and the count points to each.
// `steps` are the indexes of its edges.
bool rm_counts_point_to_cycle(const rm_graph *graph, const uint32_t *steps, size_t length);
