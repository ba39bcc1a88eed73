// Who is to blame. Each retain is paired with the release or the owner that accounts for it; if the
// count disagrees with the owners, and all that is left over on that side is one function's, that
// function is the suspect.
//
// What must hold:
// - A suspect takes both: a count that the owners show to be wrong, and unpaired changes that all
//   lie in one function.
// - Whatever is not known can only take the suspect away. Naming nobody is always allowed.
#pragma once

#include "runtime_model/graph/paths.h"
#include "runtime_model/trace/flow/flow.h"
#include "runtime_model/trace/trace.h"

typedef struct rm_thread_ending {
    uint32_t number;
    rm_backtrace *stack;
    uint64_t pending; // releases in its pools
} rm_thread_ending;

// The program at the time of the report.
typedef struct rm_trace_ending {
    RM_ARRAY(rm_thread_ending) threads;
    const rm_graph *graph; // null when there was no scan
    const rm_paths *paths;
    const char *doubt; // why the trace cannot be set against the owners; or null
} rm_trace_ending;

// A function with changes that nothing accounts for.
typedef struct rm_candidate {
    const rm_function *function;
    const char *file; // of the first such change; null without debug information
    uint32_t line;
    uint64_t retains, releases, autoreleases;
} rm_candidate;

typedef struct rm_trace_verdict {
    const rm_function *suspect; // null when the evidence does not single one out
    const char *reason;         // one sentence, without its full stop
    RM_ARRAY(rm_candidate) candidates;
} rm_trace_verdict;

// Adds a thread as it is now. `stack` must last as long as the report.
void rm_end_thread(rm_request *request, const rm_trace *trace, rm_trace_ending *ending,
                   uint32_t number, rm_backtrace *stack);

// The verdict is in the request's arena. The trace's backtraces gain the frames of tail calls.
rm_trace_verdict rm_judge_trace(rm_code_reader *reader, rm_trace *trace,
                                const rm_trace_ending *ending);
