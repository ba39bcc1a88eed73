// Swift gives its ivars no type encoding and no ivar layout. Its own reflection data has both the
// types and the ownership.
#pragma once

#include "runtime_model/objc/classes/ivars.h"
#include "runtime_model/types/swift/type_name.h"

typedef struct rm_swift_fields {
    uint64_t records; // 0 when the class has no descriptor that matches its ivar list
    size_t record_size;
    size_t steps_left; // shared by the types of all the fields
} rm_swift_fields;

rm_swift_fields rm_find_swift_fields(rm_request *request, const rm_class *cls, size_t ivar_count);

// What a field record says of its ivar.
typedef struct rm_swift_ivar {
    char *type_name;        // an allocation of its own; null when the type is unknown
    const rm_type *storage; // to read the ivar's bytes through; null when there is no such type
    rm_sole_reference reference;
} rm_swift_ivar;

// False when the ivar has no record that can be read. Only `type_name` is left in the arena.
bool rm_read_swift_field(rm_request *request, rm_swift_fields *fields, const rm_ivar *ivar,
                         rm_swift_ivar *field);
