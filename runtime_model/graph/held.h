// The edges of the references that decoders list, and what would make their holders let go.
#pragma once

#include "runtime_model/graph/describe.h"

// For a link whose role is RM_ROLE_HELD.
static inline const rm_named_edge *rm_named_edge_of(const rm_graph *graph, rm_link link) {
    return &graph->named_edges.items[link.edge.label];
}

// For any link.
rm_teardown rm_teardown_of(const rm_graph *graph, rm_link link);

// A run loop source keeps its context until it is freed, which a cycle prevents.
static inline bool rm_breaks_cycle(rm_teardown teardown) {
    return teardown != RM_NO_TEARDOWN && teardown != RM_INVALIDATE_SOURCE;
}
