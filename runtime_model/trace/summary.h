// A trace's retains and releases by function and by call path, with the likeliest culprit first.
#pragma once

#include "runtime_model/trace/trace.h"

typedef struct rm_site_line {
    const char *file;
    uint32_t line;
    rm_tally tally;
} rm_site_line;

// A function that retained or released, as the `site` of some backtraces.
typedef struct rm_site {
    const rm_function *function;
    rm_tally tally;
    RM_ARRAY(rm_site_line) lines; // in the order of the source

    // The evidence that orders the sites.
    int64_t unfolded; // its net outside the branches that fold
    int64_t drained;  // the part of that which autorelease pools released
    int64_t unpaired; // its net once each release has undone the latest retain
    bool retains_by_hand, releases_by_hand; // not for a variable, a property or a pool
    bool made_last_release;
    bool fits; // its imbalance could be part of how the count ended up
    unsigned suspicion;
} rm_site;

// One function on one call path. Only sites and the program's own functions are in the tree.
typedef struct rm_branch {
    const rm_function *function; // null for the root
    rm_tally tally;              // with all that it calls
    bool is_folded;              // it or a branch above it nets to zero
    struct rm_branch *parent;
    RM_ARRAY(struct rm_branch *) children; // the largest imbalance first
    size_t index;
} rm_branch;

typedef struct rm_trace_summary {
    RM_ARRAY(rm_site *) sites; // the unbalanced ones first
    const rm_site *suspect;    // the first of them; null when the imbalances explain nothing
    rm_branch *root;
    bool has_cut_backtraces;
} rm_trace_summary;

rm_trace_summary rm_summarize_trace(rm_arena *arena, const rm_trace *trace);
