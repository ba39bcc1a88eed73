// What keeps a node alive that no root reaches: a retain cycle, or else something that nothing is
// known to hold.
#pragma once

#include "runtime_model/graph/advice.h"
#include "runtime_model/graph/routes.h"

typedef struct rm_leak_holder {
    rm_verdict verdict; // of the node; for one that is reachable, the rest is all zeros
    // The nearest cycle up the node's route, which may pass through the node itself; or null. It is
    // a possible one only where there is no certain one.
    const rm_explained_cycle *cycle;
    rm_path path; // to the node, from that cycle's tangle or from the start of its route
} rm_leak_holder;

typedef struct rm_tangle_index {
    const uint32_t *components; // null until the index is first used
    rm_cycles cycles;
    rm_map tangles; // by component
} rm_tangle_index;

// What many questions about one graph share. Set the first two, and leave the rest zero.
typedef struct rm_leak_finder {
    rm_arena *arena;
    const rm_graph *graph;
    rm_routes routes;
    rm_tangle_index certain, possible;
} rm_leak_finder;

const rm_routes *rm_routes_of(rm_leak_finder *finder);
// The certain or the possible tangle that the node is part of, or null.
const rm_tangle *rm_tangle_of(rm_leak_finder *finder, bool is_certain, uint32_t node);

rm_leak_holder rm_find_leak_holder(rm_leak_finder *finder, uint32_t node, uint64_t most_steps);
