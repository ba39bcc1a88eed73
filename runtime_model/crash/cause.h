// Who still points to a crash's receiver, and what follows from that.
#pragma once

#include "runtime_model/crash/crash.h"
#include "runtime_model/graph/owners.h"

// How many holders are weighed for the cause, however few are listed.
#define RM_MAX_WEIGHED_HOLDERS 1000

typedef enum rm_crash_cause {
    RM_CAUSE_UNKNOWN,
    RM_CAUSE_OVER_RELEASE, // it is dead, though something has a retain of it
    RM_CAUSE_DANGLING,     // it is dead, and the only references of known strength own nothing
    RM_CAUSE_OTHER_CLASS,  // an ivar that points to it declares a class that it is not of
    RM_CAUSE_OVERFLOW,     // the bytes of the block before it seem to run on into it
    RM_CAUSE_RACE,         // it was read from a variable in the middle of a store
    RM_CAUSE_WEAK_IN_DEALLOC,
    RM_CAUSE_MISSING_METHOD,
} rm_crash_cause;

typedef struct rm_crash_findings {
    rm_crash_cause cause;
    const rm_owner *witness; // the holder that shows the cause; null if none does
    bool has_searched;       // for holders
    rm_owners holders;
    const rm_owner *neighbour_holder; // of a buffer before a corrupt receiver; or null
} rm_crash_findings;

// Whether a scan of the heap could tell more.
bool rm_crash_needs_graph(rm_request *request, const rm_crash *crash);

// `graph` may be null, and then so may `paths`.
rm_crash_findings rm_find_crash_cause(rm_arena *arena, const rm_crash *crash, const rm_graph *graph,
                                      const rm_paths *paths, uint64_t most_holders);
