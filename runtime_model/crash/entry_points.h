// The runtimes' functions that take an object, and which of their arguments it is.
#pragma once

#include "runtime_model/target/request.h"

typedef enum rm_action {
    RM_NO_ACTION,
    RM_SENDING,
    RM_RETAINING,
    RM_RELEASING,
    RM_AUTORELEASING,
    RM_DRAINING,     // a pool, apart from the releases themselves
    RM_STORING,      // into a strong variable, likewise
    RM_STORING_WEAK, // the object is the variable's new value
    RM_NOT_RECOGNIZING,
} rm_action;

// A position in a function's arguments.
typedef enum rm_argument { RM_NO_ARGUMENT, RM_FIRST, RM_SECOND, RM_THIRD } rm_argument;

typedef struct rm_entry_point {
    const char *function; // the one that programs call, where this is a part of it
    rm_action action;
    rm_argument receiver, selector;
    const char *fixed_selector; // that it stands for
    bool takes_super;           // the receiver is the first word of an objc_super
    int own_register;           // 19 for objc_retain_x19, which has its receiver there; else 0
} rm_entry_point;

// False for any other function.
bool rm_find_entry_point(const rm_place *place, rm_entry_point *entry);
