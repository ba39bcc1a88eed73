// A trace's retains and releases by function and by call path.
#pragma once

#include "runtime_model/trace/blame/verdict.h"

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
    size_t rank;                  // among the verdict's candidates; after them all if it is none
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
    rm_trace_verdict verdict;
    RM_ARRAY(rm_site *) sites; // the candidates first, and then by their imbalance
    rm_branch *root;
    bool has_cut_backtraces;
} rm_trace_summary;

rm_trace_summary rm_summarize_trace(rm_arena *arena, const rm_trace *trace,
                                    rm_trace_verdict verdict);
