// Where the parts of a Swift value lie in its bytes.
//
// What the compiler or the runtime has recorded is preferred to what is computed. A layout that
// contradicts a record is unknown.
#pragma once

#include "runtime_model/types/swift/reflection.h"

typedef struct rm_swift_layout {
    rm_swift_size size;
    // Which words are references does not depend on the value, once nil is set aside.
    bool has_fixed_references;
    bool has_references;
} rm_swift_layout;

// Null when the type's size is not known. It lasts as long as the type.
const rm_swift_layout *rm_swift_layout_of(rm_request *request, const rm_type *type);
