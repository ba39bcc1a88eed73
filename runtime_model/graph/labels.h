// Short names for all of a graph's nodes and edges, for a viewer that groups by name. They cost no
// round trip, so a stack's slots get no variables' names.
#pragma once

#include "runtime_model/base/names.h"
#include "runtime_model/graph/describe.h"

typedef struct rm_edge_label {
    bool is_index;  // in an array or in untyped memory
    uint32_t value; // the index, or else a number in `names`
} rm_edge_label;

typedef struct rm_labels {
    rm_names names;
    uint32_t *of_nodes; // numbers in `names`: "Photo", "buffer of Photo._pixels", "(globals)"

    // The rest is rm_label_edge's own.
    rm_arena *arena;
    const rm_graph *graph;
    rm_map of_words;
} rm_labels;

rm_labels rm_label_nodes(rm_arena *arena, const rm_graph *graph);
// It may add to `names`.
rm_edge_label rm_label_edge(rm_labels *labels, rm_link link);
