// References that no class describes: those in a C structure behind an object's header, and those
// in memory that the object owns, such as the handlers of a dispatch source.
#pragma once

#include "runtime_model/objc/classes/class.h"
#include "runtime_model/types/strength.h"

// The call with which a program makes a holder let go.
typedef enum rm_teardown {
    RM_NO_TEARDOWN,
    RM_INVALIDATE_TIMER,
    RM_INVALIDATE_OBSERVER, // of a run loop
    RM_INVALIDATE_SOURCE,   // it leaves its run loops, but holds on until it is freed
    RM_REMOVE_OBSERVER,     // of a notification centre
    RM_CANCEL_SOURCE,       // of dispatch
    RM_CANCEL_AND_RESUME_SOURCE,
    RM_RESUME_QUEUE,
} rm_teardown;

typedef struct rm_held {
    const char *name; // "info" or "event_handler"
    uint64_t slot;    // where the pointer is stored, in the object or outside it
    uint64_t pointer; // never 0
    rm_strength strength;
    bool is_object;       // certainly, though its strength may be unknown
    bool is_internal;     // it holds, but is no part of the retain count of what it holds
    bool is_to_buffer;    // and not to an object; the graph has found that buffer
    rm_teardown teardown; // that gives up this reference
} rm_held;

// All zeros is empty. What it points to is in the request's arena, and any text may be null.
typedef struct rm_held_list {
    uint64_t room; // set by a caller that knows the size of the object's block

    const char *holder_name;    // "CFRunLoopTimer", where the class does not say so much
    const char *kind, *state;   // "timer" and "suspended"
    const char *keeper;         // what keeps the object alive without a pointer, and for how long
    const struct rm_ivar *ivar; // whose value has the references, if one has
    RM_ARRAY(rm_held) references;
    bool is_cut; // there are more
    // Memory whose words hold nothing, apart from the references above.
    RM_ARRAY(rm_range) explained;
} rm_held_list;

static inline void rm_add_held(rm_request *request, rm_held_list *list, rm_held held) {
    if (held.pointer)
        RM_PUSH(request->arena, list->references, held);
}

// Fails when the block of the object at `address` is known to be smaller than its layout.
static inline bool rm_check_room(rm_request *request, uint64_t address, const rm_held_list *list,
                                 uint64_t size) {
    return !list->room || size <= list->room ||
           rm_fail(request, RM_INVALID, address,
                   "the object at " RM_ADDRESS " is smaller than the known layout", address);
}
