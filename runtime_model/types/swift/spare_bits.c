// Spare bits are those that no value of a type sets. An enum with several payloads keeps its tag in
// the ones that all of them have.
#include "runtime_model/types/swift/layout_builder.h"

#include <string.h>

static void clear_scalar(const rm_swift_plan *plan, uint8_t *mask) {
    for (uint64_t i = 0; i < rm_swift_plan_size(plan); i++) {
        uint64_t spare = i < RM_SWIFT_WORD ? plan->first_spare_bits : plan->later_spare_bits;
        mask[i] &= (uint8_t)(spare >> 8 * (i % RM_SWIFT_WORD));
    }
}

// Padding is spare.
static void clear_record(rm_swift_builder *builder, const rm_swift_plan *plan, uint8_t *mask) {
    for (size_t i = 0; i < plan->members.count; i++) {
        const rm_swift_member *member = &plan->members.items[i];
        rm_clear_used_bits(builder, member->plan, mask + member->offset);
    }
}

static void clear_bit(uint8_t *mask, uint64_t position) {
    mask[position / 8] &= (uint8_t) ~(1 << position % 8);
}

// An enum passes on what its tag leaves over, but none of the bits of a single payload.
static void clear_enum(rm_swift_builder *builder, const rm_swift_plan *plan, uint8_t *mask) {
    const rm_swift_tags *tags = plan->tags;
    if (plan->members.count == 1 && tags->payload_cases == 1) {
        rm_clear_used_bits(builder, plan->members.items[0].plan, mask);
        return;
    }
    for (uint64_t i = 0; i < tags->payload_size; i++)
        mask[i] &= tags->spare_mask ? tags->spare_mask[i] : 0;
    for (uint32_t i = 0; i < tags->tag.count; i++)
        clear_bit(mask, tags->tag.positions[i]);
    for (uint32_t i = 0; i < tags->extra_bits; i++)
        clear_bit(mask, 8 * tags->payload_size + i);
}

void rm_clear_used_bits(rm_swift_builder *builder, const rm_swift_plan *plan, uint8_t *mask) {
    uint64_t size = rm_swift_plan_size(plan);
    if (size == 0 || !rm_spend_layout_steps(builder, plan->members.count + size / RM_SWIFT_WORD))
        return;
    switch (plan->layout.form) {
    case RM_SWIFT_FORM_SCALAR:
        clear_scalar(plan, mask);
        break;
    case RM_SWIFT_FORM_RECORD:
        clear_record(builder, plan, mask);
        break;
    case RM_SWIFT_FORM_ENUM:
        clear_enum(builder, plan, mask);
        break;
    default:
        memset(mask, 0, size);
    }
}
