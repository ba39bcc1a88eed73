// All that a class declares besides its ivars, grouped by where it comes from. The rest of the
// folder reads each kind of list, and answers the other questions that need those lists.
//
// Lists change as categories load and methods are added, so none is kept past the stop. All the
// lists of one class share one budget: see lists.h.
#pragma once

#include "runtime_model/objc/interface/methods.h"
#include "runtime_model/objc/interface/properties.h"

// Each bad list costs a failed read, and past this many the class is mostly garbage.
#define RM_MAX_BAD_LISTS 64

typedef enum rm_origin { RM_FROM_CLASS, RM_FROM_CATEGORY, RM_FROM_RUN_TIME } rm_origin;

typedef struct rm_group {
    rm_origin origin;
    const char *category; // null also where the category's name was not found
    const char *image;    // of a category
    bool is_waiting;      // the category will be attached when the class is realized
    rm_methods methods, class_methods;
    rm_properties properties, class_properties;
    RM_ARRAY(const char *) protocols;
} rm_group;

typedef struct rm_interface {
    RM_ARRAY(rm_group *) groups; // the class's own first
    const char *problem;         // why something is missing; null when nothing is
    bool may_miss_swizzles;      // as in rm_method_reader
} rm_interface;

// `metaclass` is null when `cls` is one. What cannot be read is left out, and sets `problem`.
rm_interface rm_read_interface(rm_request *request, const rm_class *cls, const rm_class *metaclass);
