// The innermost frames of a thread, and the arguments that each was entered with.
#pragma once

#include "runtime_model/crash/origins.h"
#include "runtime_model/target/threads.h"

// How deep a thread's stack is searched for the runtime's function and for its caller.
#define RM_MAX_CRASH_FRAMES 64

typedef enum rm_library {
    RM_IN_PROGRAM, // or in any library but these
    RM_IN_LIBC,    // or in the C++ runtime, which ends a program that throws
    RM_IN_RUNTIME, // Objective-C's or Swift's
    RM_IN_CORE_FOUNDATION,
} rm_library;

// A frame of the machine's. Its `function` is the innermost of those inlined there.
typedef struct rm_call_frame {
    rm_stack_frame frame;
    uint64_t code; // in the instruction that it is at: for an outer frame, in the call
    rm_place place;
    rm_library library;
    bool is_followed;
    const rm_origins *origins; // once followed; null where they are not known
} rm_call_frame;

// Set the first two, and leave the rest zero. Frames are unwound as they are asked for.
typedef struct rm_call_stack {
    rm_request *request;
    uint32_t thread;

    rm_call_frame frames[RM_MAX_CRASH_FRAMES];
    size_t count;
    uint32_t unwound; // the debugger's frames, inlined ones among them
    bool has_ended;
} rm_call_stack;

// Null past the last.
const rm_call_frame *rm_call_frame_at(rm_call_stack *stack, size_t depth);

// A value that the frame's function was entered with. False unless a register or a stack slot is
// sure to have it still.
bool rm_recover_value(rm_call_stack *stack, size_t depth, rm_origin wanted, uint64_t *value);
// False only when the frame's function is sure to have called no other so far.
bool rm_may_have_called(rm_call_stack *stack, size_t depth);
