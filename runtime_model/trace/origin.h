// Whose code a frame is in, which decides whether it can be blamed.
#pragma once

#include "runtime_model/swift/symbols.h"
#include "runtime_model/trace/history.h"

// Whether a count that changes inside it does so for a holder: one that dies, or a block.
bool rm_works_for_holder(const rm_function *function);

// `function` is a name that the debugger gives for code at that place, mangled or not; or null.
rm_code_origin rm_origin_of_code(const rm_request *request, const rm_place *place,
                                 const char *function);

// A C++ constructor, destructor or assignment, or code of the standard library. It counts as its
// caller tells it to.
bool rm_is_cxx_plumbing(const rm_function *function);
