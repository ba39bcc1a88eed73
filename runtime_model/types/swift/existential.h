// Existential types, with what follows from their protocols.
#pragma once

#include "runtime_model/types/swift/type_table.h"

// `members` are a superclass, if it has one, and then protocols. With a protocol that no image
// declares, the type is opaque and has only its name.
const rm_type *rm_swift_existential(rm_request *request, rm_member_list members,
                                    bool is_class_bound);
// "Collection<Int>": the existential with a tuple of its constraints as its `element`.
const rm_type *rm_constrain_swift_existential(rm_request *request, const rm_type *existential,
                                              rm_member_list constraints);
// "P.Type", of an existential or of another such metatype.
const rm_type *rm_swift_existential_metatype(rm_request *request, const rm_type *instance);
// The existential of a shape, whose constraints are the arguments.
const rm_type *rm_swift_type_of_shape(rm_request *request, uint64_t shape,
                                      rm_member_list arguments);
