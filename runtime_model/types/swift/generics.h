// Putting generic arguments in the place of parameters.
#pragma once

#include "runtime_model/types/swift/type_table.h"

// The parameter that is number `position` of all that a declaration has.
const rm_type *rm_swift_parameter_of(rm_request *request, const rm_swift_declaration *declaration,
                                     unsigned position);

// `pattern` is written in terms of the declaration's parameters.
const rm_type *rm_bind_swift_arguments(rm_request *request, const rm_type *pattern,
                                       const rm_swift_declaration *declaration,
                                       rm_member_list arguments);
// The same with the declaration and the arguments of a type.
const rm_type *rm_bind_within_swift_type(rm_request *request, const rm_type *pattern,
                                         const rm_type *owner);
// The same for parameters that all have a depth of 0.
const rm_type *rm_bind_swift_level(rm_request *request, const rm_type *pattern,
                                   rm_member_list arguments);

// What `base` gives for an associated type, in terms of its own parameters; or null. `protocol` may
// be null. Only conformances that are declared for `base` itself are looked at.
const rm_type *rm_find_swift_witness(rm_request *request, const rm_type *base, const char *name,
                                     const rm_type *protocol);
// What "some P" stands for: underlying type number `ordinal` of an opaque type's descriptor.
const rm_type *rm_underlying_swift_type(rm_request *request, const rm_swift_declaration *opaque,
                                        size_t ordinal, rm_member_list arguments);
// A class's superclass in terms of its own parameters, or null.
const rm_type *rm_swift_superclass_pattern(rm_request *request, const rm_type *type);

// Where the parts of a generic context lie.
typedef struct rm_swift_signature {
    uint64_t parameters, requirements, packs, end; // `packs` is 0 without any
    unsigned requirement_count, shape_count;
} rm_swift_signature;

bool rm_read_swift_signature(rm_request *request, uint64_t header, rm_swift_signature *signature);
