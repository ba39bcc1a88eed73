// What a destructor lets go of, read from its code.
//
// Nothing else records how a member of a C++ class holds an object, not even debug information. But
// ARC makes a destructor release each strong member and unregister each weak one. The code is
// followed on paper from its start, through the functions that it calls, for as long as it runs
// straight on. So each member that is listed is certain, and a branch only leaves some out.
#pragma once

#include "runtime_model/cxx/types.h"

// For one destructor, with all that it calls.
#define RM_MAX_DESTRUCTOR_STEPS 4096

typedef struct rm_cxx_member_at {
    uint64_t offset;     // from the function's first argument
    const rm_type *type; // an object with its ownership, or an RM_TYPE_CXX
} rm_cxx_member_at;

typedef struct rm_destructor {
    RM_ARRAY(rm_cxx_member_at) members; // each offset once
    bool is_whole; // it was followed to its end, so that no other word is strong or weak
} rm_destructor;

// Those that have been read.
typedef struct rm_destructors {
    rm_arena *arena;
    rm_map by_code;
} rm_destructors;

// For any function whose first argument is what it destroys.
rm_destructor rm_read_destructor(rm_request *request, uint64_t code);
// The same for the virtual function in `slot` of the object's vtable.
const rm_destructor *rm_virtual_destructor(rm_request *request, rm_destructors *known,
                                           uint64_t object, unsigned slot);
// The same for a class that is no template, by its symbol in the image that has the address
// `origin`. It has no members where there is no such symbol.
const rm_destructor *rm_destructor_named(rm_request *request, rm_destructors *known,
                                         const char *name, uint64_t origin);
