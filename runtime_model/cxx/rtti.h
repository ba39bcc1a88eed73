// The class of a C++ object, from its vtable.
#pragma once

#include "runtime_model/cxx/types.h"

// The class of the C++ object at `address`, as demangler.h spells it, from its vtable's type_info
// or else its vtable's symbol. Null, which is no error, for memory that starts with no vtable.
const char *rm_cxx_class_at(rm_request *request, uint64_t address);
// The same, as a programmer writes it: "std::thread", not "std::__1::thread".
const char *rm_plain_cxx_class_at(rm_request *request, uint64_t address);
