// What a thread was asking of the runtime when it crashed, and what has become of the object.
//
// The receiver and the selector come from the runtime's own message, or from a register or a stack
// slot that the code is seen to keep them in. They are unknown otherwise. cause.h goes on from
// here, with a scan of the heap.
#pragma once

#include "runtime_model/crash/entry_points.h"
#include "runtime_model/crash/receiver.h"

typedef struct rm_crash_frame {
    const char *function; // null when there is no such frame
    uint64_t code;
    rm_source_line source;
} rm_crash_frame;

typedef struct rm_crash {
    uint32_t thread;
    bool has_crashed; // it faulted or aborted; else it is only on its way there
    rm_crash_frame innermost;
    const char *message; // that a runtime left, or null

    // The rest is set unless the action is RM_NO_ACTION.
    rm_action action;
    const char *function; // of the runtime; null when its frame is gone
    const char *via;      // the runtime's function that the caller called, if that is another
    bool is_draining;     // a pool makes this release
    rm_object dying; // whose ivars or associations the runtime is releasing; else of kind RM_NIL
    rm_crash_frame caller;
    rm_crash_frame own_caller; // the program's nearest frame, when `caller` is the system's
    const char *selector;      // or null
    bool has_receiver;
    rm_receiver receiver;
} rm_crash;

// A thread that has not faulted gets an action only if it aborts, or its receiver is no object.
rm_crash rm_explain_crash(rm_request *request, uint32_t thread, bool has_faulted);

// Whether this is a release, which a class may also receive as a message.
bool rm_is_release(const rm_crash *crash);
