// The descriptor of a Swift class: what the compiler records of it, whatever its generic arguments.
#pragma once

#include "runtime_model/target/request.h"

typedef struct rm_class_descriptor {
    uint64_t address;
    bool is_generic, has_superclass;
    uint32_t field_count; // without those that it inherits
    // Where the runtime keeps the metadata that it makes or completes: a table for a generic class,
    // and one word for any other. 0 when the compiler's metadata is complete.
    uint64_t cache;
} rm_class_descriptor;

// Fails for what is not the descriptor of a class in an image.
bool rm_read_class_descriptor(rm_request *request, uint64_t address,
                              rm_class_descriptor *descriptor);
