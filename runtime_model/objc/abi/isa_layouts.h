// The isa word, from objc4's isa.h.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum rm_isa_field {
    RM_NONPOINTER,
    RM_HAS_ASSOC,
    RM_HAS_CXX_DTOR,
    RM_SHIFTCLS,
    RM_MAGIC,
    RM_WEAKLY_REFERENCED,
    RM_DEALLOCATING, // "unused" from objc4-818.2
    RM_HAS_SIDETABLE_RC,
    RM_EXTRA_RC,
    RM_ISA_FIELD_COUNT
} rm_isa_field;

typedef struct rm_bits {
    unsigned shift, width; // width 0: the layout has no such field
} rm_bits;

typedef struct rm_isa_layout {
    const char *name;
    rm_bits fields[RM_ISA_FIELD_COUNT];
    uint64_t magic_mask, magic_value;
    uint64_t class_mask;        // what libobjc exports on macOS, or wherever the layout is used
    uint64_t device_class_mask; // on iOS, where that differs
    bool is_signed;             // the class field has room for a signature; objc4-818.2 and later
} rm_isa_layout;

// Those with magic bits come first.
enum { RM_ISA_LAYOUT_COUNT = 3 };
extern const rm_isa_layout rm_isa_layouts[RM_ISA_LAYOUT_COUNT];
