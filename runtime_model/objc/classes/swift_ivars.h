// Swift gives its ivars no type encoding and no ivar layout, and without Objective-C no ivar list
// either. Its reflection data has their names, types and ownership, and its metadata their offsets.
#pragma once

#include "runtime_model/objc/classes/ivars.h"
#include "runtime_model/types/swift/reflection.h"

// The class's own stored properties, one for each entry of its ivar list. Null when it has no such
// record.
const rm_swift_field_list *rm_swift_fields_of_ivars(rm_request *request, const rm_class *cls,
                                                    size_t ivar_count);
// Null when the two lists disagree about that entry.
const rm_swift_field *rm_swift_field_of_ivar(const rm_swift_field_list *fields,
                                             const rm_ivar *ivar);

// Gives an ivar that has its place the field's name, type and strength. If it holds one reference,
// that word is added to the layout's runs.
void rm_describe_swift_ivar(rm_request *request, const rm_swift_field *field, rm_ivar *ivar,
                            rm_instance_layout *layout);

// Adds the own ivars of a class that is Swift's only.
bool rm_add_native_ivars(rm_request *request, const rm_class *cls, rm_instance_layout *layout);
