// C++ types, from their names.
//
// What a standard class holds is one of these, with its `size` and `alignment` set:
// - a number, an object or a block with its `ownership`, or another standard class;
// - an RM_TYPE_STRUCT, which is a std::pair;
// - an RM_TYPE_POINTER. A name does not tell "Node *" from "NSView *", so a pointer has the
//   `ownership` that it would have if its `element` named a class of Objective-C's.
// Anything else is RM_TYPE_OPAQUE, and has only a name.
#pragma once

#include "runtime_model/cxx/layouts.h"
#include "runtime_model/target/request.h"
#include "runtime_model/types/type.h"

typedef enum rm_cxx_form {
    RM_CXX_STRING,
    RM_CXX_VECTOR,
    RM_CXX_TREE,
    RM_CXX_HASH_TABLE,
    RM_CXX_UNIQUE_PTR,
    RM_CXX_SHARED_PTR,
    RM_CXX_WEAK_PTR,
    RM_CXX_FUNCTION,
} rm_cxx_form;

// What a name leaves to its context.
typedef struct rm_cxx_dialect {
    rm_cxx_library library;
    bool has_alternate_strings;
    bool is_strong_by_default; // as in an encoding from ARC; a mangled name says "__strong"
    uint64_t origin;           // an address in the image that has the name, or 0
} rm_cxx_dialect;

typedef struct rm_cxx_class {
    rm_cxx_form form;
    rm_cxx_dialect dialect;
    const char *name; // "multimap"
    bool is_map;      // its `element` is a pair of a key and a value
} rm_cxx_class;

// Makes an RM_TYPE_CXX of each struct in a parsed encoding whose name and members are those of a
// standard class. Call it before the type is laid out. The last two are as in rm_cxx_dialect.
void rm_adopt_cxx_types(rm_request *request, rm_type *type, bool is_arc, uint64_t origin);

// For a name from demangler.h. Null if that is.
const rm_type *rm_demangled_cxx_type(rm_request *request, const char *name);
// For a template argument in such a name.
const rm_type *rm_cxx_type_named(rm_request *request, const char *name, rm_cxx_dialect dialect);
rm_cxx_dialect rm_cxx_dialect_of(const rm_request *request, rm_cxx_library library);

// False when no value of the type can lead to an object, as no set<int> can. Any vector seems to:
// libmalloc's blocks have no headers, so a vector's end is the start of the next block.
bool rm_cxx_may_refer(const rm_type *type);
