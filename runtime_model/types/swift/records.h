// Swift's classes, from its Metadata.h: offsets in bytes.
#pragma once

enum {
    RM_SWIFT_CLASS_FLAGS = 40,
    RM_SWIFT_IS_PRE_STABLE = 1,
    RM_SWIFT_USES_SWIFT_COUNTS = 2,
};

// Reflection, from Swift's Metadata.h and Records.h. Pointers in descriptors are 32-bit offsets.
enum {
    RM_SWIFT_CLASS_DESCRIPTOR = 64,

    RM_SWIFT_CONTEXT_PARENT = 4,
    RM_SWIFT_CONTEXT_NAME = 8, // of an extension: the mangled type that it extends
    RM_SWIFT_CONTEXT_SIZE = 12,
    RM_SWIFT_CONTEXT_FIELDS = 16,

    RM_SWIFT_FIELDS_RECORD_SIZE = 10,
    RM_SWIFT_FIELDS_COUNT = 12,
    RM_SWIFT_FIELDS_HEADER_SIZE = 16,

    RM_SWIFT_FIELD_TYPE = 4,
    RM_SWIFT_FIELD_NAME = 8,
    RM_SWIFT_FIELD_SIZE = 12,
};

// The low five bits of a context descriptor.
enum {
    RM_SWIFT_KIND_MASK = 0x1f,
    RM_SWIFT_MODULE = 0,
    RM_SWIFT_EXTENSION = 1,
    RM_SWIFT_ANONYMOUS = 2,
    RM_SWIFT_PROTOCOL = 3,
    RM_SWIFT_CLASS = 16,
    RM_SWIFT_STRUCT = 17,
    RM_SWIFT_ENUM = 18,
};
