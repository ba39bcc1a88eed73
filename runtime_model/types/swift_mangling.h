// The type of a stored property, from Swift's mangling (docs/ABI/Mangling.rst in its source). Only
// the forms that such types commonly take are read.
#pragma once

#include "runtime_model/target/request.h"
#include "runtime_model/types/strength.h"

// The bytes of one mangled type.
#define RM_MAX_SWIFT_MANGLING 512
// The characters that it spells out to.
#define RM_MAX_SWIFT_TYPE_NAME 1024
// Its parts that are pending, and those that can be referred back to.
#define RM_MAX_SWIFT_NODES 64

typedef enum rm_swift_shape {
    RM_SWIFT_VALUE, // or not known
    RM_SWIFT_OBJECT,
    RM_SWIFT_EXISTENTIAL, // `any Protocol`, other than Error
    RM_SWIFT_COLLECTION,  // Array, Dictionary or Set
    RM_SWIFT_CLOSURE,
    RM_SWIFT_BLOCK,
} rm_swift_shape;

typedef struct rm_swift_type {
    const char *name;     // "[String: App.User]?"; null when the mangling is not understood
    rm_swift_shape shape; // of what is inside the optionals
    unsigned optionals;
    rm_strength ownership; // weak, unowned or unretained, which is known even without a name
} rm_swift_type;

// Each part of the type, and each descriptor that it refers to, takes from `steps_left`.
rm_swift_type rm_read_swift_type(rm_request *request, uint64_t address, size_t *steps_left);
