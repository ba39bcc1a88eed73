// What `self` has, which can be named without it.
#pragma once

#include "plugin/naming/operand.h"

typedef struct own_members {
    operand self;
    rm_swift_names names;
    bool is_swift;
    const char *problem; // why a Swift frame's `self` cannot be read, or null
} own_members;

// It has no names in a frame without `self`.
own_members find_own_members(invocation *call);
bool is_own_member(const own_members *own, const char *name);
