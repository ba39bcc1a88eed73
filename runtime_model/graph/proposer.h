// What the fixes for Objective-C (fixes.c) and for Swift (swift_fixes.c) share. Private to them.
#pragma once

#include "runtime_model/graph/fixes.h"

// How likely each kind of fix is to be the right one, and what adds to that or takes from it.
enum {
    RM_LIKELY_TEARDOWN = 70,
    RM_LIKELY_CAPTURE = 60,
    RM_LIKELY_BACK_REFERENCE = 50,
    RM_LIKELY_CLEARING = 30,
    RM_LIKELY_REMOVAL = 20,
    RM_LIKELY_ANY_IVAR = 10,
    RM_LIKELY_CLEARING_A_VALUE = 5,

    RM_CAPTURES_ITS_OWN_CLASS = 5,
    RM_HOLDS_WHAT_OTHERS_SHARE = 5,
    RM_IN_A_DEPENDENCY = -100,
};

typedef struct rm_proposer {
    rm_arena *arena;
    const rm_graph *graph;
    rm_request *request;
} rm_proposer;

bool rm_is_in_system_image(const rm_proposer *proposer, uint64_t address);
// Whether the code or the class at `address` is someone else's, though not the system's.
bool rm_is_foreign(const rm_proposer *proposer, uint64_t address, rm_source_line source);
// Of making the ivar with this name weak, where the link is stored in it.
int rm_likelihood_of_weak(const rm_proposer *proposer, rm_link link, const char *name);
// Completes a proposal, and returns true. `held` may be null.
bool rm_finish_fix(rm_proposal *proposal, rm_fix_kind kind, const rm_heap_type *held,
                   int likelihood);

bool rm_propose_swift_fix(const rm_proposer *proposer, rm_cycle_links links, rm_proposal *proposal);
