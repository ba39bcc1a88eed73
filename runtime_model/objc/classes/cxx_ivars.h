// clang's ivar layouts leave out the members that a C++ class inherits. .cxx_destruct does not.
#pragma once

#include "runtime_model/objc/classes/ivars.h"

// `own` has the class's own ivars, and the runs of its layouts. This adds a run for each strong or
// weak member that they lack, and marks the ivars that may have more.
void rm_add_inherited_members(rm_request *request, const rm_class *cls, rm_instance_layout *own);
