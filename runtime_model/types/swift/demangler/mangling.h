// Types from Swift's manglings (docs/ABI/Mangling.rst in its source), in the forms that its
// reflection records use.
#pragma once

#include "runtime_model/types/swift/declaration.h"

// The bytes of one mangled type.
#define RM_MAX_SWIFT_MANGLING 4096

// The type as it is written: generic parameters and associated types stay as they are. A mangling
// that is not understood gives the unknown type, which keeps its ownership.
const rm_type *rm_demangle_swift_type(rm_request *request, uint64_t address);

// The protocol that a mangling names, taken to be Objective-C's without a search; or null.
const rm_swift_declaration *rm_demangle_objc_protocol(rm_request *request, uint64_t address);

// The descriptor, unread, when the mangling is a direct reference with at most generic arguments
// after it; else 0.
uint64_t rm_mangled_swift_descriptor(rm_request *request, uint64_t address);
