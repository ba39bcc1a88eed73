// A control character in a mangling begins a symbolic reference.
#pragma once

enum {
    RM_REFERENCE_TO_CONTEXT = 1,
    RM_REFERENCE_TO_CONTEXT_POINTER = 2,
    RM_REFERENCE_TO_ACCESSOR = 9,
    RM_REFERENCE_TO_SHAPE = 0xa,
    RM_REFERENCE_TO_SHAPE_COPY = 0xb,
    RM_REFERENCE_TO_OBJC_PROTOCOL = 0xc,

    // Up to the first of these a 32-bit offset follows it, and above that a pointer.
    RM_LAST_RELATIVE_REFERENCE = 0x17,
    RM_LAST_REFERENCE = 0x1f,
    RM_REFERENCE_OFFSET_SIZE = 4,
    RM_REFERENCE_POINTER_SIZE = 8,

    RM_REFERENCE_PADDING = 0xff, // aligns what follows
};
