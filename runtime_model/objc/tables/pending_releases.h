// How many releases one thread's pools hold for one object, at each hit of a trace.
#pragma once

#include "runtime_model/objc/tables/thread_slots.h"

typedef struct rm_pending_releases {
    // In the thread's pages and parked return value. In a drain, the release that is being made is
    // not among them. Those that follow from a coalesced entry are, if an earlier call saw it.
    uint64_t count;
    bool is_parked; // one of them is; a caller that claims it removes it without a release
    // This hit is a release by a pool. False proves nothing: an entry can come and go between two
    // calls, and then only the backtrace tells.
    bool is_drain;
    // Older pages were not read again, and could have been popped and refilled so that the newer
    // ones look exactly as before. `count` may then be too low, but never too high.
    bool is_lower_bound;
} rm_pending_releases;

// What was seen of one thread at its last hit. All zeros at first.
typedef struct rm_pool_cursor {
    rm_thread_slots slots;
    bool is_unreachable;
    RM_ARRAY(struct rm_seen_page) pages; // oldest first
    uint64_t draining;                   // releases left of an entry that has been taken off
} rm_pool_cursor;

// Call it once at each of the thread's hits, after the store, with one cursor for each object and
// thread; `arena` owns the cursor's memory. It takes two reads: the slots, and the newest pages.
// Pages that have changed since the last call are read too. False when the count is unknown.
bool rm_count_pending_releases(rm_request *request, rm_arena *arena, rm_pool_cursor *cursor,
                               uint32_t thread_number, uint64_t object,
                               rm_pending_releases *pending);

// Makes the next call read every page. It is for when hits may have been missed, and for a call
// that is not at a hit.
static inline void rm_rewind_pool_cursor(rm_pool_cursor *cursor) {
    cursor->pages.count = 0;
    cursor->draining = 0;
}
