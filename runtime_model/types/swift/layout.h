// Where the parts of a Swift value lie in its bytes.
//
// What must hold:
// - What the compiler or the runtime has recorded is preferred to what is computed. A type whose
//   computed layout contradicts its record keeps the recorded size, and its parts are unknown.
// - Every part, slot and tag lies inside the size, whatever the target's records say.
#pragma once

#include "runtime_model/types/swift/reflection.h"

enum { RM_MAX_SWIFT_VALUE_SIZE = 1 << 24 };

typedef enum rm_swift_form {
    RM_SWIFT_FORM_OPAQUE,    // only the size is known
    RM_SWIFT_FORM_SCALAR,    // a builtin, a function, a metatype or any kind of reference
    RM_SWIFT_FORM_C_ENUM,    // imported or @objc: an integer, whose cases' values nothing records
    RM_SWIFT_FORM_RECORD,    // a struct or a tuple
    RM_SWIFT_FORM_ENUM,      // an optional too
    RM_SWIFT_FORM_CONTAINER, // an existential that can hold any value
} rm_swift_form;

typedef struct rm_swift_layout {
    rm_swift_size size;
    rm_swift_form form;
    // Which words are references does not depend on the value, once nil is set aside.
    bool has_fixed_references;
    bool has_references;
} rm_swift_layout;

// Null when the type's size is not known. It lasts as long as the type.
const rm_swift_layout *rm_swift_layout_of(rm_request *request, const rm_type *type);
