// The change that would remove one reference of a cycle.
//
// Only changes that the user can make are offered: none to the system's classes or closures, and no
// weak reference to a closure or a collection, which would be freed at once.
#pragma once

#include "runtime_model/graph/describe.h"

typedef enum rm_fix_kind {
    RM_CAPTURE_WEAKLY,
    RM_CAPTURE_SELF_WEAKLY,      // in Swift, where debug info shows that what is held is `self`
    RM_REPLACE_IMPLICIT_CLOSURE, // such as a method that is used as a value: it has no capture list
    RM_CLEAR_BLOCK_VARIABLE,
    RM_MAKE_WEAK,
    RM_CLEAR_IVAR,    // it holds something that cannot be weak, such as a closure
    RM_REPLACE_VALUE, // the same, where it cannot be nil either
    RM_REMOVE_ELEMENT,
    RM_REMOVE_ASSOCIATION,
    RM_TEAR_DOWN,
} rm_fix_kind;

typedef struct rm_fix {
    rm_fix_kind kind;
    rm_teardown teardown;
    // The ivar or the association key, with the class or the struct that has it. For an element,
    // the ivar that holds its collection. For a capture in Swift, the one that holds the closure,
    // if any.
    const char *class_name, *name;
    const char *held;      // the class of what it holds, "block" or "closure"
    const char *function;  // that the closure is written in; may be null
    rm_source_line source; // of the closure or the property
    bool is_swift;
    bool is_without_arc; // the ivar's class is, and so may not be able to have weak ivars
    bool may_be_self;    // only debug info that the debugger does not read could confirm it
    // What else must change for a Swift property to be weak.
    bool is_constant, needs_class_bound;
} rm_fix;

// A link of a cycle, and its neighbours there. `earlier` comes before `previous`.
typedef struct rm_cycle_links {
    rm_link earlier, previous, link, next;
} rm_cycle_links;

typedef struct rm_proposal {
    rm_fix fix;
    int likelihood;
    uint64_t code;  // of the closure that has the capture, or 0
    unsigned reach; // how many links after this one the fix removes, if not this one
} rm_proposal;

// False when there is nothing to change in `links.link`.
bool rm_propose_fix(rm_arena *arena, const rm_graph *graph, rm_cycle_links links,
                    rm_proposal *proposal);
