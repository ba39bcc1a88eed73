// The types that a program's own records give away: vtables, and the destructors that it calls.
#pragma once

#include "runtime_model/cxx/types.h"

// The class of the C++ object at `address`, as demangler.h spells it, from its vtable's type_info
// or else its vtable's symbol. Null, which is no error, for memory that starts with no vtable.
const char *rm_cxx_class_at(rm_request *request, uint64_t address);

// The class whose destructor is all that a small function calls, as the helper that disposes of a
// __block variable does until it is optimized. Null for any other function.
const rm_type *rm_cxx_type_destroyed_by(rm_request *request, uint64_t code);
