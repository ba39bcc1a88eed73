// All that a C++ value holds: objects, and the blocks from malloc that it keeps them in.
//
// The words of an opaque type are in neither of the two lists, and so stay words of unknown
// meaning.
#pragma once

#include "runtime_model/cxx/contents.h"
#include "runtime_model/cxx/destructor.h"

typedef enum rm_cxx_referent {
    RM_CXX_TO_OBJECT,
    RM_CXX_TO_STORAGE, // a buffer, a node or a pointee that the value owns
    RM_CXX_TO_CONTROL, // strong from a shared_ptr, and weak from a weak_ptr
} rm_cxx_referent;

typedef struct rm_cxx_reference {
    rm_cxx_referent referent;
    const char *name; // "items[0]", "views[\"top\"]" or "handler.target"
    uint64_t slot, pointer;
    rm_strength strength;
    // If not null: the strength holds only for an object of this Objective-C class.
    const char *class_name;
    uint64_t least_size;    // of storage
    rm_cxx_library library; // of a control block
    uint64_t pointee_slot;  // beside a pointer to one
} rm_cxx_reference;

// It starts as all zeros but for its last three fields. What it points to is in the request's
// arena.
typedef struct rm_cxx_references {
    RM_ARRAY(rm_cxx_reference) references;
    // Memory that holds nothing else: links between nodes, and the slots past a vector's end.
    RM_ARRAY(rm_range) explained;
    uint64_t budget;             // how many more elements may be visited
    rm_destructors *destructors; // for rm_virtual_destructor
    const rm_known_links *links; // may be null
} rm_cxx_references;

// Adds what lies in a value of any laid-out type. A part that does not decode adds nothing.
void rm_list_cxx_references(rm_request *request, rm_cxx_value value, const char *name,
                            rm_cxx_references *list);
// The same for the members that a destructor has shown in the object at `address`. Each is named by
// its distance from `start`.
void rm_list_cxx_members(rm_request *request, const rm_destructor *destructor, uint64_t address,
                         uint64_t start, const char *name, rm_cxx_references *list);
// The same for what a control block owns.
void rm_list_owned_by_control(rm_request *request, uint64_t address,
                              const rm_control_block *control, rm_cxx_references *list);
// The start of a reference's name that names the outermost standard class, or else an array of
// them: "views" for "views.keys[2]".
const char *rm_outermost_cxx_value(rm_arena *arena, const char *name);
// Whether a standard class lies anywhere in a laid-out type.
bool rm_has_cxx_part(const rm_type *type);
