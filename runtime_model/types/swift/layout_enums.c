// Enums, by the three strategies of Swift's lib/IRGen/GenEnum.cpp: no payload, one, or several.
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/frozen.h"
#include "runtime_model/types/swift/layout_builder.h"
#include "runtime_model/types/swift/store.h"

#include <string.h>

enum {
    // In an enum's descriptor: 24 bits count its payloads. The 8 above them are not 0 when the
    // runtime lays it out, which never uses spare bits.
    DESCRIPTOR_PAYLOADS = RM_STRUCT_DESCRIPTOR_FIELD_COUNT,
    PAYLOAD_COUNT_BITS = 24,
    // The compiler and the runtime agree on a tag's size up to two bytes.
    MAX_CASES = 1 << 15,
    MAX_SPARE_MASK = 1 << 16,
};

typedef struct enum_builder {
    rm_swift_builder *builder;
    rm_swift_plan *plan;
    rm_swift_tags *tags;
    uint32_t empty_cases;
    bool is_dynamic;
} enum_builder;

// How many bits it takes to number so many things.
static uint8_t bits_for(uint64_t count) {
    uint8_t bits = 0;
    while (UINT64_C(1) << bits < count)
        bits++;
    return bits;
}

// How many tags it takes for cases that are numbered in so many bits of the payload.
static uint64_t tags_for(uint64_t cases, uint64_t bits) {
    uint64_t per_tag = UINT64_C(1) << rm_min(bits, RM_SWIFT_TAG_BITS);
    return rm_round_up(cases, per_tag) / per_tag;
}

static void set_extra_bits(enum_builder *e, uint8_t bits) {
    e->tags->extra_bits = bits;
    e->plan->layout.size.size = e->tags->payload_size + rm_round_up(bits, 8) / 8;
}

// The cases.

// The compiler counts a payload that has no size as none, so only the descriptor can tell.
static bool count_payloads(enum_builder *e, const rm_type *type, const rm_swift_field_list *cases) {
    uint32_t count = 0;
    e->is_dynamic = true;
    if (type->kind == RM_TYPE_SWIFT_ENUM && type->swift->descriptor) {
        uint64_t address = type->swift->descriptor + DESCRIPTOR_PAYLOADS;
        if (!rm_read_swift_bytes(e->builder->request, address, sizeof count, &count))
            return false;
        e->is_dynamic = count >> PAYLOAD_COUNT_BITS;
        count = (uint32_t)rm_field(count, 0, PAYLOAD_COUNT_BITS);
    } else {
        while (count < cases->count && cases->items[count].type)
            count++;
    }
    e->tags->payload_cases = count;
    e->empty_cases = (uint32_t)cases->count - count;
    return count <= cases->count;
}

static bool add_case(enum_builder *e, const rm_swift_field *field) {
    rm_swift_builder *builder = e->builder;
    rm_swift_member member = {.name = field->name, .type = field->type};
    if (e->plan->members.count < e->tags->payload_cases) {
        if (!field->type)
            return false;
        member.is_indirect = field->is_indirect;
        member.plan = field->is_indirect ? rm_plan_native_reference(builder)
                                         : rm_plan_type(builder, field->type);
        if (!member.plan)
            return false;
        rm_swift_size *size = &e->plan->layout.size;
        size->alignment = rm_max(size->alignment, member.plan->layout.size.alignment);
        size->is_bitwise_takable &= member.plan->layout.size.is_bitwise_takable;
        e->tags->payload_size = rm_max(e->tags->payload_size, rm_swift_plan_size(member.plan));
        e->plan->may_have_more_spare_bits |= member.plan->may_have_more_spare_bits;
        e->plan->depth = (unsigned)rm_max(e->plan->depth, member.plan->depth + 1);
    }
    RM_PUSH(builder->arena, e->plan->members, member);
    return true;
}

static bool add_cases(enum_builder *e, const rm_type *type, const rm_swift_field_list *cases) {
    if (cases->count > MAX_CASES || !rm_spend_layout_steps(e->builder, cases->count))
        return false;
    if (!count_payloads(e, type, cases))
        return false;
    for (size_t i = 0; i < cases->count; i++)
        if (!add_case(e, &cases->items[i]))
            return false;
    return true;
}

// No payload: the value is the case's number.

static void lay_out_without_payload(enum_builder *e) {
    set_extra_bits(e, bits_for(e->empty_cases));
    rm_swift_size *size = &e->plan->layout.size;
    if (size->size == 0)
        return;
    size->alignment = size->size;
    size->extra_inhabitants = (UINT32_C(1) << (8 * size->size)) - e->empty_cases;
    e->plan->inhabitants = (rm_swift_inhabitants){.kind = RM_INHABITANTS_NUMBERS,
                                                  .first = e->empty_cases,
                                                  .width = (uint8_t)size->size,
                                                  .step = 1};
}

// One payload: the other cases take its extra inhabitants, and then a tag after it.

// Whether the only reference is the word that holds the other cases, as small numbers.
static bool is_nullable_reference(const enum_builder *e, const rm_swift_plan *payload) {
    const rm_swift_inhabitants *inhabitants = &payload->inhabitants;
    if (e->tags->extra_bits || payload->slots.count != 1 || payload->slots.items[0].nested)
        return false;
    uint64_t end = ((uint64_t)inhabitants->taken + e->empty_cases) * inhabitants->step;
    return inhabitants->kind == RM_INHABITANTS_NUMBERS && end <= RM_PAGE &&
           inhabitants->offset == payload->slots.items[0].offset;
}

static void lay_out_single_payload(enum_builder *e) {
    rm_swift_plan *plan = e->plan;
    const rm_swift_plan *payload = plan->members.items[0].plan;
    uint32_t available = payload->layout.size.extra_inhabitants;
    uint32_t taken = (uint32_t)rm_min(available, e->empty_cases);
    if (taken && payload->inhabitants.kind == RM_INHABITANTS_UNKNOWN)
        plan->layout.form = RM_SWIFT_FORM_OPAQUE;
    set_extra_bits(e, bits_for(1 + tags_for(e->empty_cases - taken, 8 * e->tags->payload_size)));
    plan->layout.size.extra_inhabitants = available - taken;
    plan->inhabitants = payload->inhabitants;
    plan->inhabitants.taken += taken;
    bool has_payloads_slots = e->empty_cases == 0 || is_nullable_reference(e, payload);
    if (has_payloads_slots) {
        plan->slots.items = payload->slots.items;
        plan->slots.count = payload->slots.count;
        plan->layout.has_fixed_references = payload->layout.has_fixed_references;
    } else if (payload->slots.count) {
        rm_nest_plan(e->builder, plan);
    }
}

// Several payloads: the tag is in the bits that all of them leave spare, and then after them.

static void list_bit(rm_swift_bits *bits, uint32_t position) {
    if (bits->count < RM_SWIFT_TAG_BITS)
        bits->positions[bits->count] = position;
    bits->count++;
}

static bool is_spare(const uint8_t *mask, uint32_t position) {
    return mask && mask[position / 8] >> position % 8 & 1;
}

// `mask` may be null.
static void place_tag(enum_builder *e, const uint8_t *mask) {
    rm_swift_tags *tags = e->tags;
    tags->spare.count = tags->tag.count = tags->occupied.count = 0;
    uint32_t end = (uint32_t)(mask ? 8 * tags->payload_size
                                   : rm_min(8 * tags->payload_size, RM_SWIFT_TAG_BITS));
    for (uint32_t position = 0; position < end; position++)
        list_bit(is_spare(mask, position) ? &tags->spare : &tags->occupied, position);
    tags->spare_mask = tags->spare.count ? mask : NULL;

    uint64_t tag_count = tags->payload_cases + tags_for(e->empty_cases, tags->occupied.count);
    uint8_t tag_bits = bits_for(tag_count);
    tags->tag.count = (uint32_t)rm_min(tag_bits, tags->spare.count);
    uint32_t left = tags->tag.count;
    for (uint32_t position = end - 1; left; position--)
        if (is_spare(mask, position))
            tags->tag.positions[--left] = position;
    set_extra_bits(e, (uint8_t)(tag_bits - tags->tag.count));

    uint64_t all_bits = tags->spare.count + rm_round_up(tags->extra_bits, 8);
    uint64_t unused_tags = (UINT64_C(1) << rm_min(all_bits, RM_SWIFT_TAG_BITS)) - tag_count;
    e->plan->layout.size.extra_inhabitants =
        (uint32_t)rm_min(unused_tags, RM_SWIFT_MAX_EXTRA_INHABITANTS);
}

// From the compiler's record, which images built before Swift 5.7 lack, or else from the payloads.
static const uint8_t *find_spare_mask(enum_builder *e, const rm_type *type) {
    uint64_t size = e->tags->payload_size;
    if (size > MAX_SPARE_MASK || !rm_spend_layout_steps(e->builder, size / RM_SWIFT_WORD))
        return NULL;
    uint8_t *mask = rm_alloc(e->builder->arena, size, 1);
    rm_swift_spare_mask recorded;
    if (rm_recorded_swift_spare_bits(e->builder->request, type, &recorded)) {
        if (recorded.size && recorded.offset < size)
            memcpy(mask + recorded.offset, recorded.bytes,
                   rm_min(recorded.size, size - recorded.offset));
        e->plan->may_have_more_spare_bits = false;
        return mask;
    }
    memset(mask, UINT8_MAX, size);
    for (uint32_t i = 0; i < e->tags->payload_cases; i++)
        rm_clear_used_bits(e->builder, e->plan->members.items[i].plan, mask);
    return e->builder->steps_left ? mask : NULL;
}

static bool fits_record(const enum_builder *e, const rm_swift_size *recorded) {
    const rm_swift_size *size = &e->plan->layout.size;
    return size->size == recorded->size && size->extra_inhabitants == recorded->extra_inhabitants;
}

static bool place_fixed_tag(enum_builder *e, const rm_type *type, const rm_swift_size *recorded) {
    // Spare bits go unused when a payload must stay at its address, as a weak reference must, and
    // the mask is recorded all the same. The size and the extra inhabitants show which it is.
    place_tag(e, NULL);
    if (fits_record(e, recorded))
        return true;
    place_tag(e, find_spare_mask(e, type));
    // The number of extra inhabitants shows a spare bit that was missed, unless it is the most.
    bool is_most = recorded->extra_inhabitants == RM_SWIFT_MAX_EXTRA_INHABITANTS;
    return fits_record(e, recorded) && !(is_most && e->plan->may_have_more_spare_bits);
}

static bool lay_out_multi_payload(enum_builder *e, const rm_type *type,
                                  const rm_swift_size *recorded) {
    if (e->is_dynamic)
        place_tag(e, NULL);
    else if (!recorded || !place_fixed_tag(e, type, recorded))
        return false;
    rm_swift_plan *plan = e->plan;
    plan->inhabitants = (rm_swift_inhabitants){.kind = RM_INHABITANTS_TAGS, .tagged = plan};
    for (uint32_t i = 0; i < e->tags->payload_cases && !plan->slots.count; i++)
        if (plan->members.items[i].plan->slots.count)
            rm_nest_plan(e->builder, plan);
    return true;
}

// An @objc enum has its cases on record, but not their values. It has no extra inhabitants.
static bool is_objc_enum(const rm_swift_field_list *cases, const rm_swift_size *recorded) {
    if (!recorded || recorded->size == 0 || recorded->size > RM_SWIFT_WORD)
        return false;
    bool fills_a_byte = cases->count == 256 && recorded->size == 1;
    return cases->count && !cases->items[0].type && !recorded->extra_inhabitants && !fills_a_byte;
}

rm_swift_plan *rm_plan_enum(rm_swift_builder *builder, const rm_type *type,
                            const rm_swift_size *recorded) {
    rm_swift_field optional_cases[] = {
        {.name = "some", .type = type->element},
        {.name = "none"},
    };
    const rm_swift_field_list optional = {optional_cases, RM_COUNT_OF(optional_cases), 0};
    const rm_swift_field_list *cases = &optional;
    if (type->kind == RM_TYPE_SWIFT_ENUM)
        cases = rm_swift_fields_of(builder->request, type);
    if (!cases)
        cases = rm_frozen_swift_fields(builder->request, type);
    if (!cases)
        return NULL;
    if (is_objc_enum(cases, recorded))
        return rm_new_plan(builder, RM_SWIFT_FORM_C_ENUM, recorded->size, recorded->alignment);

    enum_builder e = {.builder = builder,
                      .plan = rm_new_plan(builder, RM_SWIFT_FORM_ENUM, 0, 1),
                      .tags = rm_keep_swift(builder->request, 1, sizeof(rm_swift_tags))};
    e.plan->tags = e.tags;
    if (!add_cases(&e, type, cases))
        return NULL;
    if (e.tags->payload_cases == 0)
        lay_out_without_payload(&e);
    else if (e.tags->payload_cases == 1)
        lay_out_single_payload(&e);
    else if (!lay_out_multi_payload(&e, type, recorded))
        return NULL;
    return e.plan;
}
