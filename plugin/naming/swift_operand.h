// The steps of a path whose operand is a Swift value. The model takes them; this puts where they
// end into words. Each returns false after `fail`.
#pragma once

#include "plugin/naming/operand.h"

// What ends the refusal of a name that is no stored property.
const char *computed_property_advice(invocation *call);

// Makes the operand the value of `name`, which is kept in `storage`.
bool enter_swift_storage(invocation *call, const char *name, rm_swift_value storage,
                         rm_swift_storage_kind kind, operand *step);
// Looks through optionals and existentials. A reference becomes a plain pointer, which may be nil.
bool unwrap_swift(invocation *call, operand *step);
// An array that Objective-C holds is its storage object.
bool index_swift_storage(invocation *call, const rm_object *storage, uint64_t index, operand *step);

// These take an operand that is still a Swift value after unwrap_swift.

bool step_to_swift_member(invocation *call, const char *name, operand *step);
bool step_to_swift_element(invocation *call, const path_step *subscript, operand *step);
bool read_swift_operand(invocation *call, const operand *step, uint64_t *pointer);

// For Foundation's dictionaries too. A key without quotes must not be the name of a variable.
bool require_literal_key(invocation *call, const path_step *subscript, const operand *step);
// Fails with the model's error.
bool fail_to_look_up(invocation *call, const char *key, const operand *step);
