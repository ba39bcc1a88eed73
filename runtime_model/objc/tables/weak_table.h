// The weak variables that the runtime has registered for an object, and will clear at its dealloc.
#pragma once

#include "runtime_model/objc/abi/isa.h"

// Slots in one object's set of weak variables, whether or not they are in use.
#define RM_MAX_WEAK_SLOTS 33554432
// How far from its hashed place an entry of a weak table is looked for.
#define RM_MAX_WEAK_DISPLACEMENT 1048576

// The addresses of the variables themselves, sorted, without memory tags.
typedef RM_ARRAY(uint64_t) rm_weak_variables;

// Probes the object's weak table, and needs no table at all when the isa proves that the object
// was never weakly referenced. Swift's own weak references to a native object are not in it.
bool rm_read_weak_variables(rm_request *request, uint64_t object, const rm_isa *isa,
                            rm_weak_variables *variables);
