// A tangle in the program's own terms, with the changes that would break each of its cycles.
//
// Only changes that the user can make are offered: none to the system's classes or blocks, and no
// weak reference to a block or a collection, which would be freed at once. Their order is a
// judgement of which is likeliest to be the fault.
#pragma once

#include "runtime_model/graph/cycles.h"

typedef enum rm_fix_kind {
    RM_CAPTURE_WEAKLY,
    RM_CLEAR_BLOCK_VARIABLE,
    RM_MAKE_WEAK,
    RM_CLEAR_IVAR, // it holds a block
    RM_REMOVE_ELEMENT,
    RM_REMOVE_ASSOCIATION,
} rm_fix_kind;

typedef struct rm_fix {
    rm_fix_kind kind;
    // The ivar or the association key, with the class that has it. For an element, the ivar that
    // holds its collection. Null for a capture.
    const char *class_name, *name;
    const char *held;      // the class of what it holds, or "block"
    const char *function;  // that the block is written in; may be null
    rm_source_line source; // of the block literal or the property
    bool is_swift;
} rm_fix;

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
    rm_fix fixes[RM_FIXES_OFFERED]; // the likeliest first; none for a possible cycle
    size_t fix_count;
    bool repeats_fix; // the first fix of an earlier cycle breaks this one too, and comes first
} rm_explained_cycle;

// The cycle with the likeliest fix comes first.
typedef RM_ARRAY(rm_explained_cycle) rm_explanation;

rm_explanation rm_explain_tangle(rm_arena *arena, const rm_graph *graph, const rm_cycles *cycles,
                                 const rm_tangle *tangle);
