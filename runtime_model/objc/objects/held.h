// References that no class describes: those in a C structure behind an object's header, and those
// in memory that the object owns, such as the handlers of a dispatch source.
#pragma once

#include "runtime_model/objc/classes/class.h"
#include "runtime_model/types/strength.h"

// The call with which a program makes a holder let go.
typedef enum rm_teardown {
    RM_NO_TEARDOWN,
    RM_INVALIDATE_TIMER,
    RM_INVALIDATE_SOURCE, // of a run loop
    RM_REMOVE_OBSERVER,   // of a run loop or a notification centre
    RM_CANCEL_SOURCE,     // of dispatch
} rm_teardown;

typedef struct rm_held {
    const char *name; // "info", "event_handler" or "pending[2]"
    uint64_t slot;    // where the pointer is stored, in the object or outside it
    uint64_t pointer; // never 0
    rm_strength strength;
    rm_teardown teardown; // that gives up this reference
} rm_held;

// All zeros is empty. What it points to is in the request's arena.
typedef struct rm_held_list {
    const char *holder_name; // "CFRunLoopTimer", where the class does not say so much; or null
    RM_ARRAY(rm_held) references;
    // Memory whose words hold nothing, apart from the references above.
    RM_ARRAY(rm_range) explained;
} rm_held_list;

static inline void rm_add_held(rm_request *request, rm_held_list *list, rm_held held) {
    if (held.pointer)
        RM_PUSH(request->arena, list->references, held);
}
