// One route to each node, and how to describe it. Unlike paths.h, this covers what is leaked too.
#pragma once

#include "runtime_model/graph/describe.h"

// Of one stack's slots that lead the same way, how many are tried for a variable's name.
#define RM_MAX_SLOTS_TRIED 16

// A chain of references, in the order that they are followed.
typedef struct rm_path {
    size_t length;
    RM_ARRAY(rm_holding) steps; // when there are fewer than `length`, the middle is left out
} rm_path;

// The strongest edge from one node to another that may hold it.
rm_link rm_link_between(const rm_graph *graph, uint32_t from, uint32_t to);

// The path to `node` from `start`, or from where its chain of `before` ends if that is RM_NO_NODE.
// It is empty when the chain does not have the node.
rm_path rm_describe_path(rm_arena *arena, const rm_graph *graph, const uint32_t *before,
                         uint32_t start, uint32_t node, uint64_t most_steps);

// The shortest from a global; failing that from a thread; failing that from one of the leaders.
typedef struct rm_routes {
    uint32_t *before; // for each node, as in rm_paths
    uint32_t *edges;  // for each node, the index of the edge from the one before
    uint32_t *order;  // each node after the one before it
    size_t count;     // in `order`
} rm_routes;

rm_routes rm_find_routes(rm_arena *arena, const rm_graph *graph);
