// What differs between Swift's ABIs, from its Metadata.h and shims/System.h.
#pragma once

#include "runtime_model/target/request.h"

// Offsets in a class's metadata, in bytes.
typedef struct rm_swift_class_form {
    uint8_t flags, instance_size, class_size, descriptor, ivar_destroyer, members;
} rm_swift_class_form;

// A class that Objective-C can see starts with its isa, and any other with its kind, which is 0.
const rm_swift_class_form *rm_swift_class_form_of(uint64_t first_word);

typedef struct rm_swift_abi {
    bool has_objc_interop;        // so a reference may be to an Objective-C object
    uint64_t least_valid_pointer; // the values below it stand for an enum's empty cases
    uint64_t spare_bits;          // of a pointer to a native object
    uint64_t objc_reserved_bits;  // one of these is set in a tagged pointer
    // A weak reference to a native object has `weak_marker` in the bits of the mask.
    uint64_t weak_marker_mask, weak_marker;
    uint64_t bridged_objc_bit; // in a bridge object: it is no native one
} rm_swift_abi;

// A bridge object with this bit is no pointer, or one that is not counted.
#define RM_SWIFT_BRIDGE_TAG (UINT64_C(1) << 63)

rm_swift_abi rm_swift_abi_of(const rm_request *request);
