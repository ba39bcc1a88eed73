// Who points to the traced object at the time of a report, by what that says about its count.
#pragma once

#include "runtime_model/graph/owners.h"
#include "runtime_model/trace/flow/callees.h"
#include "runtime_model/trace/trace.h"

// Past this, the rest count by their strength alone.
#define RM_MAX_TRACE_HOLDERS 4096

typedef enum rm_claim {
    RM_OWNS,     // a strong reference
    RM_MAY_OWN,  // a variable or a buffer of unknown strength
    RM_IS_LOCAL, // a variable on a stack, or a word in a thread's own memory
    RM_IS_RAW,   // a void *, or a word in a leaked malloc block
    RM_ASSIGNS,  // an unretained reference
} rm_claim;

typedef struct rm_holder {
    rm_claim claim;
    rm_holding holding;
    const rm_class *cls;  // of a holder that is an object
    bool is_leaked_block; // a closure that has no owner itself
    bool is_paired;       // with a retain in the trace
    bool is_proven;       // to own it, by that retain
} rm_holder;

typedef struct rm_holders {
    RM_ARRAY(rm_holder) list;
    uint64_t count;  // the retain count of what is at the address now
    uint64_t strong; // references to it, with pending releases
    bool is_reused;  // the object is gone, and something else has its address
    bool is_whole;   // no strong reference can have been missed
} rm_holders;

// False when the scan has nothing at the object's address, or its count is unknown.
bool rm_find_holders(rm_code_reader *reader, const rm_trace *trace, const rm_graph *graph,
                     const rm_paths *paths, rm_holders *holders);

// Whether the variable's type is a pointer that owns nothing, such as void *.
bool rm_is_raw_global(rm_code_reader *reader, uint64_t address);
bool rm_points_to_raw_field(rm_code_reader *reader, uint64_t global, uint64_t offset);
bool rm_is_raw_ivar(const rm_ivar *ivar);
