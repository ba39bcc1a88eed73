// Spells the mangled name of a C++ type (Itanium C++ ABI, 5.1) much as clang prints it.
//
// It reads what the name of a type needs, and little of a function's. A function type is spelled
// "function", a block "void (^)()", and a class inside a function "(local)::Name".
#pragma once

#include "runtime_model/base/arena.h"

// Of one mangled name, and of each name that is spelled.
#define RM_MAX_CXX_NAME 8192
// Types within types, in one name.
#define RM_MAX_CXX_DEPTH 48

// "NSt3__16vectorIiNS_9allocatorIiEEEE" gives "std::__1::vector<int, std::__1::allocator<int>>".
// Null for what is malformed, over a limit, or not read.
const char *rm_demangle_cxx_type(rm_arena *arena, const char *mangled);

// For the symbol of a member function, its class. `member` is how the function's own name is
// mangled: "D2" for a destructor, or "10_M_manager". Null for any other symbol.
const char *rm_demangle_class_of(rm_arena *arena, const char *symbol, const char *member);
