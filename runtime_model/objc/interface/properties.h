// Properties, and what their attribute strings say.
#pragma once

#include "runtime_model/objc/classes/ivars.h"
#include "runtime_model/objc/interface/lists.h"

typedef struct rm_property {
    const char *name, *attributes;
} rm_property;

typedef RM_ARRAY(rm_property) rm_properties;

// Appends the list's properties. After a failure, those that were read stay.
bool rm_read_properties(rm_request *request, rm_member_budget *budget, uint64_t list,
                        rm_properties *properties);
// Those of the class's own declaration. A category cannot add an ivar, so no other has one.
bool rm_read_own_properties(rm_request *request, rm_member_budget *budget, const rm_class *cls,
                            rm_properties *properties);
// Fetches what that will read for each of these, in few round trips.
void rm_prefetch_own_properties(rm_request *request, const rm_class *const *classes, size_t count);

// The value of the attribute with this letter ('V' is the ivar): "" for a flag, null when absent.
const char *rm_property_attribute(rm_arena *arena, const rm_property *property, char letter);
// "@property (nonatomic, copy) NSString *name"
const char *rm_declare_property(rm_arena *arena, const rm_property *property, bool is_of_class);

// A property, and the index of the ivar that stores it.
typedef struct rm_backing {
    const rm_property *property;
    size_t ivar;
} rm_backing;

typedef RM_ARRAY(rm_backing) rm_backings;

// For the properties and the ivars of one class, in the order of the properties. No ivar is in two.
rm_backings rm_find_backings(rm_arena *arena, const rm_properties *properties, const rm_ivar *ivars,
                             size_t count);

// The ivar, from rm_layout_of(cls), behind the property or the getter with this name; or null.
bool rm_find_backing_ivar(rm_request *request, const rm_class *cls, const char *name,
                          const rm_ivar **ivar);
