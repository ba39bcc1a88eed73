// All that there is to say of one class, and of the layout of its instances.
#pragma once

#include "runtime_model/objc/classes/class_state.h"
#include "runtime_model/objc/interface/interface.h"
#include "runtime_model/objc/interface/ivar_groups.h"
#include "runtime_model/objc/interface/packing.h"

// A class in a chain of superclasses, with what its isa points to.
typedef struct rm_chain_level {
    const rm_class *cls;
    const rm_class *metaclass; // null when it cannot be read
} rm_chain_level;

// A class that is Swift's only has its image, its size and its ivars.
typedef struct rm_class_report {
    const rm_class *cls;
    const rm_class *metaclass;      // what the isa points to
    const char *image;              // its name; null for a class made at run time
    RM_ARRAY(rm_chain_level) chain; // from `cls` to its root; empty for a disowned class
    rm_class_state state;

    const char *ivar_problem; // why the next two are missing; null when they are not
    const rm_final_size *size;
    RM_ARRAY(const rm_ivar *) ivars; // its own: in memory order, then those without an offset

    rm_interface interface; // its methods have been through rm_examine_imp
    // The class is the system's and unrealized, and the system's images were not searched.
    bool may_miss_categories;
} rm_class_report;

typedef struct rm_layout_report {
    const rm_class *cls;
    const char *image; // as above

    // A disowned class has none of the rest.
    rm_packing packing;
    rm_ivar_groups groups;  // of the packing's ivars
    bool has_hidden_fields; // as in rm_decoder
} rm_layout_report;

// In both, `cls` comes from rm_class_at. A metaclass has no layout.
bool rm_report_class(rm_request *request, const rm_class *cls, rm_class_report *report);
bool rm_report_layout(rm_request *request, const rm_class *cls, rm_layout_report *report);

// The name of the image that holds the address, or null.
const char *rm_image_name_at(rm_request *request, uint64_t address);
