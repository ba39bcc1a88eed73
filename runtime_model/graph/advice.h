// A tangle in the program's own terms, with the changes that would break each of its cycles.
//
// Their order is a judgement of which is likeliest to be the fault.
#pragma once

#include "runtime_model/graph/cycles.h"
#include "runtime_model/graph/fixes.h"

typedef struct rm_step {
    rm_link link;
    uint32_t edge; // its index in the graph
    rm_holding holding;
    uint32_t skipped; // the steps after this one that are left out
} rm_step;

enum { RM_STEPS_EXPLAINED = 24, RM_FIXES_OFFERED = 3 };

typedef struct rm_explained_cycle {
    // A long cycle loses its middle. Unless the cycles go through a given node, the last step is
    // the one that the first fix removes.
    RM_ARRAY(rm_step) steps;
    rm_fix fixes[RM_FIXES_OFFERED]; // the likeliest first; for a possible cycle, only teardowns
    size_t fix_count;
    bool repeats_fix; // the first fix of an earlier cycle breaks this one too, and comes first
    bool is_certain;  // all of its references are known to be strong
    bool is_suggested_by_counts; // as rm_counts_point_to_cycle says
} rm_explained_cycle;

// The cycle with the likeliest fix comes first.
typedef RM_ARRAY(rm_explained_cycle) rm_explanation;

rm_explanation rm_explain_tangle(rm_arena *arena, const rm_graph *graph, const rm_cycles *cycles,
                                 const rm_tangle *tangle);
