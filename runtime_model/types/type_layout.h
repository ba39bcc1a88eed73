// Where the parts of a C type lie in its bytes.
#pragma once

#include "runtime_model/types/type.h"

// Lays out a C type whose real size and alignment are known. Returns it with its sizes and offsets
// filled in, or null when no layout gives this size.
//
// An encoding says nothing of packing or of a bitfield's declared type, so every rule that gives
// this size is tried, and only positions on which they agree count as placed.
const rm_type *rm_lay_out_type(rm_type *type, uint64_t size, uint64_t alignment,
                               uint64_t long_double_size);

// No type is more aligned than this, so as a rule's `max_alignment` it means no packing.
enum { RM_NATURAL_ALIGNMENT = 16 };

// One assumption about what an encoding leaves out.
typedef struct rm_layout_rule {
    uint64_t long_double_size;
    uint64_t max_alignment; // as in #pragma pack
    uint64_t bitfield_size; // of the type that bitfields were declared with
    bool is_cxx;            // a record with no members is an empty class
} rm_layout_rule;

typedef struct rm_measurement {
    uint64_t size;
    uint64_t alignment; // 0 when the type has no known size
    bool has_bitfield;
} rm_measurement;

// What one rule makes of a C type. The type is not changed.
rm_measurement rm_measure_type(rm_type *type, const rm_layout_rule *rule);
