// Turns the stores that a watchpoint reports into the events of one object's life.
//
// Every retain and release writes one word (count_word.h). The debugger watches it, and at each
// stop gives rm_update_trace the stores that it saw (machine_code.h) with their backtraces
// (stack_walk.h). The events go into a history (history.h), which summary.h sums up and
// blame/verdict.h judges.
//
// What must hold:
// - The events account for every change of the count. One that no store explains is recorded too,
//   with no thread and no backtrace: it is never blamed on a guess.
// - Once the word may belong to another object, the trace is lost and records nothing more.
// - The history is bounded and refers to nothing in the target, so it outlives the process.
#pragma once

#include "runtime_model/trace/count_word.h"
#include "runtime_model/trace/history.h"
#include "runtime_model/trace/origin.h"
#include "runtime_model/trace/pools.h"

typedef enum rm_trace_state {
    RM_TRACING,
    RM_TRACE_DEALLOCATED,
    RM_TRACE_LOST, // the word no longer holds this object's count
    RM_TRACE_STOPPED,
    RM_TRACE_PROCESS_GONE,
    RM_TRACE_UNWATCHED, // the watchpoint is gone
} rm_trace_state;

typedef struct rm_trace {
    rm_history history;
    rm_pool_history pools;
    rm_trace_state state;
    uint64_t object, class_address;
    const char *class_name; // at the start
    const rm_decoder *decoder;
    rm_count_home home;
    rm_count_word word; // Swift's moves, when the object gets a side entry
    uint64_t value;     // of the word, when last seen
    uint64_t first_count, count;
    bool is_count_known;
    bool has_pools;               // the process has Objective-C's autorelease pools
    bool must_recheck_side_table; // it was locked when last read, so it may have been changing
    bool has_merged_hits;         // one stop reported the stores of several threads
    bool has_unseen_changes;      // some change came with no store to explain it
} rm_trace;

typedef enum rm_store_outcome {
    RM_STORE_UNKNOWN, // the values below are not known
    RM_STORE_FAILED,
    RM_STORE_TRIED, // it succeeded if the word now has the new value
    RM_STORE_SUCCEEDED,
} rm_store_outcome;

// One thread that has stopped just after a store to the word.
typedef struct rm_store {
    rm_backtrace *backtrace;
    uint32_t thread;
    rm_store_outcome outcome;
    uint64_t old_value, new_value;
    rm_pool_sample pools;
} rm_store;

// `trace` is all zeros but for its history's arena and event limit.
bool rm_begin_trace(rm_request *request, const rm_object *object, rm_trace *trace);

// Notes where a thread is as the trace begins, and what its pools hold already.
void rm_begin_thread(rm_request *request, rm_trace *trace, uint32_t thread, rm_backtrace *stack);
// For a store. Call it once for each, with `may_have_missed` as below.
rm_pool_sample rm_sample_pools(rm_request *request, rm_trace *trace, uint32_t thread,
                               bool may_have_missed);

// Brings the trace up to date with the stopped program. What the stores do not explain is recorded
// without thread or backtrace. `may_have_missed` says that the word was not watched all the time.
// The outcomes and values in `stores` are overwritten.
void rm_update_trace(rm_request *request, rm_trace *trace, rm_store *stores, size_t count,
                     bool may_have_missed);
