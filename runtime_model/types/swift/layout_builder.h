// What the files that work out layouts share. A function that returns a plan gives null when it
// cannot.
#pragma once

#include "runtime_model/types/swift/layout_plan.h"

// The work on one type, and on all the types within it.
typedef struct rm_swift_builder {
    rm_request *request;
    rm_arena *arena;
    rm_swift_abi abi;
    unsigned depth;
    uint64_t steps_left; // 0 once it has given up, after which nothing is kept
} rm_swift_builder;

// layout.c

// False when the builder has given up.
bool rm_spend_layout_steps(rm_swift_builder *builder, uint64_t steps);
const rm_swift_plan *rm_plan_type(rm_swift_builder *builder, const rm_type *type);

// layout_scalars.c

rm_swift_plan *rm_new_plan(rm_swift_builder *builder, rm_swift_form form, uint64_t size,
                           uint64_t alignment);
// Makes the plan its own only slot, for a form whose words must be looked at each time.
void rm_nest_plan(rm_swift_builder *builder, rm_swift_plan *plan);
rm_swift_plan *rm_plan_opaque(rm_swift_builder *builder, uint64_t size, uint64_t alignment);
rm_swift_plan *rm_plan_native_reference(rm_swift_builder *builder);
// A weak, unowned or unretained reference to an object of any kind.
rm_swift_plan *rm_plan_unowning_word(rm_swift_builder *builder, rm_strength ownership);
// For every kind of type but structs, tuples and enums.
rm_swift_plan *rm_plan_scalar(rm_swift_builder *builder, const rm_type *type);

// layout_records.c and layout_enums.c. `recorded` may be null.

rm_swift_plan *rm_plan_record(rm_swift_builder *builder, const rm_type *type,
                              const rm_swift_size *recorded);
rm_swift_plan *rm_plan_enum(rm_swift_builder *builder, const rm_type *type,
                            const rm_swift_size *recorded);

// spare_bits.c

// Clears the bits of `mask` that a value of the plan uses, unless the builder gives up.
void rm_clear_used_bits(rm_swift_builder *builder, const rm_swift_plan *plan, uint8_t *mask);
