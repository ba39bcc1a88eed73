#include "runtime_model/types/swift/enum_tags.h"

#include "runtime_model/base/bytes.h"

#define NONE UINT64_MAX

// `size` is at most 8.
static uint64_t load(const uint8_t *bytes, uint64_t size) {
    if (size == sizeof(uint64_t))
        return rm_u64(bytes);
    uint64_t value = 0;
    for (uint64_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

static uint64_t gather(const rm_swift_bits *bits, const uint8_t *bytes) {
    uint64_t value = 0;
    for (uint32_t i = 0; i < rm_min(bits->count, RM_SWIFT_TAG_BITS); i++) {
        uint32_t position = bits->positions[i];
        value |= rm_field(bytes[position / 8], position % 8, 1) << i;
    }
    return value;
}

static uint64_t bytes_after_payload(const rm_swift_plan *plan, const uint8_t *bytes) {
    uint64_t start = plan->tags->payload_size;
    return load(bytes + start, rm_swift_plan_size(plan) - start);
}

// The bits above it are spare.
static uint64_t extra_tag(const rm_swift_plan *plan, const uint8_t *bytes) {
    return rm_field(bytes_after_payload(plan, bytes), 0, plan->tags->extra_bits);
}

// The number is in the lowest 32 spare bits, inverted, and turned so that the tag is its low end.
static uint64_t unused_tag_index(const rm_swift_plan *plan, const uint8_t *bytes) {
    const rm_swift_tags *tags = plan->tags;
    unsigned width = (unsigned)rm_min(tags->spare.count, RM_SWIFT_TAG_BITS);
    uint64_t number = gather(&tags->spare, bytes);
    uint32_t below_tag = tags->spare.count - tags->tag.count;
    if (below_tag < width)
        number = rm_field(number >> below_tag | number << (width - below_tag), 0, width);
    number |= bytes_after_payload(plan, bytes) << width;
    width += (unsigned)rm_round_up(tags->extra_bits, 8);
    return rm_field(~number, 0, (unsigned)rm_min(width, RM_SWIFT_TAG_BITS));
}

// As the innermost type that has them numbers them. It is large for a value of that type.
static uint64_t innermost_index(const rm_swift_inhabitants *inhabitants, const uint8_t *bytes) {
    bytes += inhabitants->offset;
    switch (inhabitants->kind) {
    case RM_INHABITANTS_NUMBERS: {
        uint64_t number = load(bytes, inhabitants->width);
        if (number < inhabitants->first)
            return NONE;
        number -= inhabitants->first;
        if (inhabitants->step == 1)
            return number;
        return number % 2 ? NONE : number / 2;
    }
    case RM_INHABITANTS_ODD_TABLE:
        return bytes[RM_SWIFT_WORD] & 1 ? rm_u32(bytes) : NONE;
    case RM_INHABITANTS_TAGS:
        return unused_tag_index(inhabitants->tagged, bytes);
    default:
        return NONE;
    }
}

// NONE for a value of the type.
static uint64_t extra_inhabitant_index(const rm_swift_plan *plan, const uint8_t *bytes) {
    // One that an enum within has taken wraps round to a large number.
    uint64_t index = innermost_index(&plan->inhabitants, bytes) - plan->inhabitants.taken;
    return index < plan->layout.size.extra_inhabitants ? index : NONE;
}

static uint64_t single_payload_case(const rm_swift_plan *plan, const uint8_t *bytes) {
    const rm_swift_plan *payload = plan->members.items[0].plan;
    uint64_t tag = plan->tags->extra_bits ? extra_tag(plan, bytes) : 0;
    if (tag == 0) {
        uint64_t index = plan->members.count > 1 ? extra_inhabitant_index(payload, bytes) : NONE;
        return index == NONE ? 0 : 1 + index;
    }
    uint64_t size = rm_min(rm_swift_plan_size(payload), RM_SWIFT_TAG_BITS / 8);
    uint64_t index = (tag - 1) << 8 * size | load(bytes, size);
    return 1 + payload->layout.size.extra_inhabitants + index;
}

static uint64_t multi_payload_case(const rm_swift_plan *plan, const uint8_t *bytes) {
    const rm_swift_tags *tags = plan->tags;
    uint64_t tag = extra_tag(plan, bytes) << tags->tag.count | gather(&tags->tag, bytes);
    if (tag < tags->payload_cases)
        return tag;
    uint64_t high = (tag - tags->payload_cases) << rm_min(tags->occupied.count, RM_SWIFT_TAG_BITS);
    return tags->payload_cases + (high | gather(&tags->occupied, bytes));
}

const rm_swift_member *rm_find_swift_case(const rm_swift_plan *plan, const uint8_t *bytes) {
    uint64_t index;
    if (plan->tags->payload_cases == 0)
        index = bytes_after_payload(plan, bytes);
    else if (plan->tags->payload_cases == 1)
        index = single_payload_case(plan, bytes);
    else
        index = multi_payload_case(plan, bytes);
    return index < plan->members.count ? &plan->members.items[index] : NULL;
}
