// Swift gives its ivars no type encoding and no ivar layout. Its own reflection data has both the
// types and the ownership.
#pragma once

#include "runtime_model/objc/classes/ivars.h"

typedef struct rm_swift_fields {
    uint64_t records; // 0 when the class has no descriptor that matches its ivar list
    size_t record_size;
    size_t steps_left; // shared by the types of all the fields
} rm_swift_fields;

rm_swift_fields rm_find_swift_fields(rm_request *request, const rm_class *cls, size_t ivar_count);

// Gives an ivar of a Swift class what its field record tells, and adds the word that it owns to the
// layout's runs. What the record does not tell, or cannot be read, stays unknown.
void rm_apply_swift_field(rm_request *request, rm_swift_fields *fields, rm_ivar *ivar,
                          rm_instance_layout *layout);
