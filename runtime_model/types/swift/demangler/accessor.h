// Where an older runtime could not read a type's mangling, the compiler writes a function that
// returns its metadata. That cannot be run here, but it often just calls the type's own accessor.
#pragma once

#include "runtime_model/types/swift/store.h"

// The type in the symbol at `address`, where a mangling refers to the function, or in that of the
// one accessor that the function calls; else the unknown type.
const rm_type *rm_swift_type_of_accessor(rm_request *request, uint64_t address, uint64_t function);
