// A backtrace from frame pointers, which Apple's platforms always keep. It costs about one read,
// where the debugger's unwinder would triple the cost of a hit.
#pragma once

#include "runtime_model/target/request.h"

#define RM_MAX_BACKTRACE_FRAMES 256

// The innermost frame of a stopped thread.
typedef struct rm_registers {
    uint64_t pc, sp, fp;
    uint64_t lr;  // arm64 only
    uint64_t cfa; // the stack pointer before the call to this function; 0 when unknown
} rm_registers;

typedef struct rm_stack {
    uint64_t pcs[RM_MAX_BACKTRACE_FRAMES]; // the pc, then return addresses without signatures
    size_t count;
    bool is_cut; // it is deeper than the limit
} rm_stack;

void rm_walk_stack(rm_request *request, const rm_registers *registers, rm_stack *stack);
