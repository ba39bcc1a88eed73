// Swift class stubs. A Swift class whose superclass may change size has no class structure until
// its first use. Objective-C code and categories point to a stub instead, which is a small number
// where an isa would be, and then a function that makes the class.
#pragma once

#include "runtime_model/objc/interface/categories.h"

typedef struct rm_class_stub {
    uint64_t address;
    const char *name;         // for people; never null
    const char *runtime_name; // from the stub's symbol; null without one
    rm_categories categories;
} rm_class_stub;

typedef RM_ARRAY(rm_class_stub *) rm_class_stubs;

// The stubs that categories point to, whether or not their classes have been made.
bool rm_find_class_stubs(rm_request *request, rm_class_stubs *stubs);
