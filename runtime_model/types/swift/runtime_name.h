// The names under which Swift's classes and protocols are known to the Objective-C runtime.
#pragma once

#include "runtime_model/types/type.h"

// "_TtC3App4User" gives "App.User". Any name that is not understood comes back as it is.
// Protocols too: "_TtP3App5Named_" gives "App.Named".
const char *rm_demangle_swift_name(rm_arena *arena, const char *name);
// Demangles the class and the protocols that an object type names. Other types stay as they are.
// The type was parsed into this arena.
void rm_demangle_object_type(rm_arena *arena, rm_type *type);
