// The type of a stored property, from Swift's mangling (docs/ABI/Mangling.rst in its source). Only
// the forms that such types commonly take are read.
#pragma once

#include "runtime_model/target/request.h"
#include "runtime_model/types/type.h"

// The bytes of one mangled type. Each level of its tree takes at least one.
#define RM_MAX_SWIFT_MANGLING 512
// The characters that it spells out to. A tree shares the parts that the mangling repeats, so this
// is also what bounds a walk over it.
#define RM_MAX_SWIFT_TYPE_NAME 1024
// The nodes on the demangler's stack, and those that a substitution can refer to.
#define RM_MAX_SWIFT_NODES 64

// Never null: a mangling that is not understood gives RM_TYPE_OPAQUE, inside
// RM_TYPE_SWIFT_OWNERSHIP if it is weak, unowned or unretained.
//
// Each part of the type, and each descriptor that it refers to, takes from `steps_left`. The arena
// gets the tree and the pieces that it was made from, so release them together.
rm_type *rm_read_swift_type(rm_request *request, uint64_t address, size_t *steps_left);
