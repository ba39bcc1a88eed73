// Without ARC, the compiler records no strong ivars. The property that an ivar backs still says how
// its setter holds a value. Code that assigns to the ivar itself can do otherwise, so a strength
// that comes from here is shown as the property's.
//
//   retain, copy   strong
//   weak           weak
//   assign         unretained
//   readonly       unknown, unless it has one of the first three: there is no setter to go by
//
// A property counts only for the ivar that its attributes name. One that is @dynamic, is declared
// in a category, or has only handwritten accessors names none. Where a class extension redeclares a
// property, the compiler records the extension's attributes.
#pragma once

#include "runtime_model/objc/classes/ivars.h"

// Whether the ivar is a reference whose strength only a property can tell. It reads nothing.
bool rm_needs_property(const rm_ivar *ivar);

// Unknown also for an ivar that needs no property, and when the properties cannot be read. They are
// read once for each class.
rm_strength rm_strength_by_property(rm_request *request, const rm_ivar *ivar);
// Reads the properties of the classes that declare these ivars, in few round trips.
void rm_read_property_strengths(rm_request *request, const rm_ivar *const *ivars, size_t count);

// The layout with those strengths in its ivars: itself, or a copy in the request's arena.
const rm_instance_layout *rm_apply_properties(rm_request *request,
                                              const rm_instance_layout *layout);
