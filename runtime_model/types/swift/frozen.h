// The fields of well-known types that the process may not describe: a core can lack the standard
// library, and C's structs are seldom described. All are frozen in Swift's or Apple's ABI.
#pragma once

#include "runtime_model/types/swift/reflection.h"

// They give the type's layout, but leave out the structs that only wrap another. Null for a type
// that is not listed.
const rm_swift_field_list *rm_frozen_swift_fields(rm_request *request, const rm_type *type);
