// Structs and tuples: each member goes at the next offset that suits its alignment.
#include "runtime_model/types/swift/declaration.h"
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/frozen.h"
#include "runtime_model/types/swift/layout_builder.h"

#include <string.h>

// A member with more slots than this is one slot of its record, so that no list grows large.
enum { MAX_COPIED_SLOTS = 16 };

// A struct with @_rawLayout has room but no fields, and is never copyable.
static bool may_have_raw_layout(const rm_type *type) {
    const rm_swift_declaration *declaration = type->swift->declaration;
    return declaration && declaration->flags & RM_CONTEXT_MAY_BE_NONCOPYABLE;
}

static void add_member(rm_swift_builder *builder, rm_swift_plan *record, const char *name,
                       const rm_type *type) {
    const rm_swift_plan *plan = rm_plan_type(builder, type);
    RM_PUSH(builder->arena, record->members,
            (rm_swift_member){.name = name, .type = type, .plan = plan});
}

// Its own fields cannot be copied, so the compiler hides their types.
static bool is_mutex(const rm_type *type) {
    return type->kind == RM_TYPE_SWIFT_STRUCT && strcmp(type->name, "Synchronization.Mutex") == 0;
}

// Lists the members, each with its plan if it has one.
static bool list_members(rm_swift_builder *builder, const rm_type *type, rm_swift_plan *record) {
    if (type->kind == RM_TYPE_SWIFT_TUPLE) {
        for (size_t i = 0; i < type->members.count && builder->steps_left; i++) {
            const rm_member *element = &type->members.items[i];
            add_member(builder, record, element->name, element->type);
        }
        return builder->steps_left > 0;
    }
    const rm_swift_field_list *fields = rm_swift_fields_of(builder->request, type);
    if (!fields || is_mutex(type))
        fields = rm_frozen_swift_fields(builder->request, type);
    if (!fields || !rm_spend_layout_steps(builder, fields->count))
        return false;
    for (size_t i = 0; i < fields->count && builder->steps_left; i++) {
        const rm_swift_field *field = &fields->items[i];
        if (!field->type)
            return false;
        add_member(builder, record, field->name, field->type);
    }
    return builder->steps_left > 0;
}

// Gives a member without a layout all the room up to `end`.
static void fill_gap(rm_swift_builder *builder, rm_swift_member *member, uint64_t end) {
    member->is_unsized = true;
    member->plan = rm_plan_opaque(builder, end - member->offset, 1);
}

// `offsets` are the recorded ones, or null. They must be what the rule gives, and only they can
// place a member that has no layout, or the one after it. Sets the record's size.
static bool place_members(rm_swift_builder *builder, rm_swift_plan *record, const uint64_t *offsets,
                          const rm_swift_size *recorded) {
    uint64_t end = 0;
    rm_swift_member *unsized = NULL;
    for (size_t i = 0; i < record->members.count; i++) {
        rm_swift_member *member = &record->members.items[i];
        const rm_swift_plan *plan = member->plan;
        if (!plan && !offsets)
            return false;
        // The recorded offset of a member without a size may be any that has been passed.
        bool is_empty = plan ? rm_swift_plan_size(plan) == 0 : offsets[i] < end;
        if (is_empty) {
            member->offset = end;
            if (!plan)
                fill_gap(builder, member, end);
            continue;
        }
        bool follows_rule = plan && !unsized;
        member->offset = follows_rule ? rm_round_up(end, plan->layout.size.alignment) : offsets[i];
        if (offsets && (offsets[i] != member->offset || offsets[i] < end))
            return false;
        if (offsets && offsets[i] > recorded->size)
            return false;
        if (unsized)
            fill_gap(builder, unsized, member->offset);
        unsized = plan ? NULL : member;
        end = member->offset + (plan ? rm_swift_plan_size(plan) : 0);
    }
    if (unsized) {
        end = recorded->size;
        fill_gap(builder, unsized, end);
    }
    record->layout.size.size = end;
    return true;
}

// An imported struct's unions and bitfields are not listed, so one may lie in what seems padding.
static bool may_hide_members(const rm_type *type, const rm_swift_plan *record) {
    if (type->kind != RM_TYPE_SWIFT_STRUCT || !type->swift->is_imported)
        return false;
    uint64_t filled = 0;
    for (size_t i = 0; i < record->members.count; i++)
        filled += rm_swift_plan_size(record->members.items[i].plan);
    return filled != rm_swift_plan_size(record);
}

static void add_slots(rm_swift_builder *builder, rm_swift_plan *record,
                      const rm_swift_member *member) {
    const rm_swift_plan *plan = member->plan;
    record->layout.has_fixed_references &= plan->layout.has_fixed_references;
    if (plan->slots.count > MAX_COPIED_SLOTS) {
        RM_PUSH(builder->arena, record->slots,
                (rm_swift_slot){.offset = member->offset, .nested = plan});
        return;
    }
    for (size_t i = 0; i < plan->slots.count; i++) {
        rm_swift_slot slot = plan->slots.items[i];
        slot.offset += member->offset;
        RM_PUSH(builder->arena, record->slots, slot);
    }
}

// A record has the extra inhabitants of the first member that has the most.
static void take_inhabitants(rm_swift_plan *record, const rm_swift_member *member,
                             bool follows_unsized) {
    uint32_t count = member->plan->layout.size.extra_inhabitants;
    if (count <= record->layout.size.extra_inhabitants)
        return;
    record->layout.size.extra_inhabitants = count;
    record->inhabitants = member->plan->inhabitants;
    record->inhabitants.offset += member->offset;
    if (follows_unsized)
        record->inhabitants.kind = RM_INHABITANTS_UNKNOWN;
}

static void sum_up_members(rm_swift_builder *builder, rm_swift_plan *record) {
    rm_swift_size *size = &record->layout.size;
    bool follows_unsized = false;
    for (size_t i = 0; i < record->members.count; i++) {
        const rm_swift_member *member = &record->members.items[i];
        const rm_swift_plan *plan = member->plan;
        size->alignment = rm_max(size->alignment, plan->layout.size.alignment);
        size->is_bitwise_takable &= plan->layout.size.is_bitwise_takable;
        record->may_have_more_spare_bits |= plan->may_have_more_spare_bits;
        record->depth = (unsigned)rm_max(record->depth, plan->depth + 1);
        rm_spend_layout_steps(builder, rm_min(plan->slots.count, MAX_COPIED_SLOTS));
        add_slots(builder, record, member);
        take_inhabitants(record, member, follows_unsized);
        follows_unsized |= member->is_unsized;
    }
}

// An ObjectIdentifier is a raw pointer that keeps nothing alive.
static void correct_strength(const rm_type *type, rm_swift_plan *record) {
    if (type->kind != RM_TYPE_SWIFT_STRUCT || record->slots.count != 1)
        return;
    if (type->swift->is_standard && strcmp(type->name, "ObjectIdentifier") == 0) {
        record->slots.items[0].strength = RM_UNRETAINED;
        record->slots.items[0].kind = RM_SWIFT_TO_OBJECT;
    }
}

rm_swift_plan *rm_plan_record(rm_swift_builder *builder, const rm_type *type,
                              const rm_swift_size *recorded) {
    rm_swift_plan *record = rm_new_plan(builder, RM_SWIFT_FORM_RECORD, 0, 1);
    if (!list_members(builder, type, record))
        return NULL;
    bool is_struct = type->kind == RM_TYPE_SWIFT_STRUCT;
    bool is_bare = is_struct && record->members.count == 0;
    if (is_bare && !recorded && may_have_raw_layout(type))
        return NULL;
    const uint64_t *offsets = NULL;
    const rm_swift_field_list *fields =
        is_struct ? rm_swift_fields_of(builder->request, type) : NULL;
    if (recorded && (!is_struct || (fields && fields->count == record->members.count)))
        offsets = rm_recorded_swift_offsets(builder->request, type);
    if (!place_members(builder, record, offsets, recorded))
        return NULL;
    if (!offsets && may_hide_members(type, record))
        return NULL;
    sum_up_members(builder, record);
    correct_strength(type, record);
    // It keeps its value in a raw layout, which has none.
    if (is_mutex(type))
        record->layout.size.extra_inhabitants = 0;
    // In C the padding at the end is part of the size.
    rm_swift_size *size = &record->layout.size;
    if (offsets && is_struct && type->swift->is_imported)
        size->size = rm_round_up(size->size, size->alignment);
    return record;
}
