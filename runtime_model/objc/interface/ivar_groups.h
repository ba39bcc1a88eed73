// An instance's ivars, grouped by the class that declares them.
#pragma once

#include "runtime_model/objc/classes/ivars.h"

typedef struct rm_ivar_group {
    const rm_class *owner;
    size_t first, end;   // indexes in the layout's ivars
    bool is_from_system; // they are inherited from a class in one of the system's libraries
} rm_ivar_group;

typedef RM_ARRAY(rm_ivar_group) rm_ivar_groups;

// `layout` is that of an instance of `cls`. The groups are in memory order, and none is empty.
rm_ivar_groups rm_group_ivars(rm_request *request, const rm_class *cls,
                              const rm_instance_layout *layout);
