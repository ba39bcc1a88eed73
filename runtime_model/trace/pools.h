// An autorelease does not touch the count. But when a thread's pools hold more releases for the
// object at one hit than at the last, the autoreleases came between those two.
#pragma once

#include "runtime_model/objc/tables/pending_releases.h"
#include "runtime_model/trace/history.h"

// Past this many pairs of backtraces, a gain's place is not kept.
#define RM_MAX_TRACE_GAINS 65536

// All the autoreleases that came between two backtraces.
typedef struct rm_pool_gain {
    rm_backtrace *before, *after; // `before` is null on a new thread; both are if nothing is known
    uint64_t count;
    uint64_t intervals; // how often there were any between the two
    rm_moments when;
} rm_pool_gain;

typedef struct rm_traced_thread {
    uint32_t number;
    rm_pool_cursor cursor;
    uint64_t pending;
    rm_backtrace *first_stack; // when the trace began; null if the thread came later
    rm_backtrace *last_stack;  // at its last hit, or else that one
    // While a pool drains: the last stack before that, and what the drain has shown to be gained.
    rm_backtrace *before_drain;
    rm_pool_gain *drain_gain;
} rm_traced_thread;

typedef struct rm_pool_history {
    RM_ARRAY(rm_traced_thread *) threads;
    RM_ARRAY(rm_pool_gain *) gains;
    rm_map threads_by_number, gains_by_place;
    bool has_gaps; // some hit could not read its thread's pools
} rm_pool_history;

// What a thread's pools held at one hit.
typedef struct rm_pool_sample {
    bool is_known;
    rm_pending_releases pending;
} rm_pool_sample;

rm_traced_thread *rm_thread_of_trace(rm_history *history, rm_pool_history *pools, uint32_t number);

// For each retain and release that a thread was seen to make, before the event is added.
void rm_account_for_pools(rm_history *history, rm_pool_history *pools, const rm_event *event,
                          rm_pool_sample sample);
