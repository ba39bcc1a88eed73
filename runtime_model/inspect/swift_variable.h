// The type of a variable that debug info describes.
#pragma once

#include "runtime_model/types/swift/reflection.h"

// Generic contexts within each other, and the parameters of one.
#define RM_MAX_GENERIC_DEPTH 4
#define RM_MAX_GENERIC_PARAMETERS 16

// The frame that the variable is in.
typedef struct rm_swift_frame {
    uint64_t code; // where it has stopped
    void *context;
    // The metadata that a generic parameter stands for there, or 0.
    uint64_t (*argument)(void *context, unsigned depth, unsigned index);
} rm_swift_frame;

// `mangling` is as in debug info: "$sSayxGD".
const rm_type *rm_swift_variable_type(rm_request *request, const char *mangling,
                                      rm_swift_frame frame);
