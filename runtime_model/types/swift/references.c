// The words of a value that may keep memory alive. This runs for every object of a scan, so it
// allocates nothing and follows only what the type's plan lists.
#include "runtime_model/base/bytes.h"
#include "runtime_model/types/swift/enum_tags.h"
#include "runtime_model/types/swift/value_existential.h"

// An enum whose tag is in spare bits of the payload that is being visited.
typedef struct enclosing_enum {
    const rm_swift_bits *tag;
    uint64_t offset;
    const struct enclosing_enum *outer;
} enclosing_enum;

typedef struct walk {
    rm_request *request;
    const uint8_t *bytes; // of the whole value
    rm_swift_visitor visitor;
    const enclosing_enum *enums;
} walk;

static const rm_swift_slot unknown_word = {.mask = ~RM_SWIFT_FLAG_BITS,
                                           .kind = RM_SWIFT_TO_UNKNOWN};
static const rm_swift_slot box_word = {
    .mask = ~RM_SWIFT_FLAG_BITS, .strength = RM_STRONG, .kind = RM_SWIFT_TO_OBJECT};

// Nothing records whether an existential's class can be tagged. Where it cannot, an enum may have
// set the same bits.
static bool is_tagged(const walk *w, uint64_t bits, uint64_t offset) {
    for (const enclosing_enum *e = w->enums; e && bits; e = e->outer) {
        for (uint32_t i = 0; i < e->tag->count; i++) {
            uint64_t position = 8 * e->offset + e->tag->positions[i] - 8 * offset;
            if (position < 64)
                bits &= ~(UINT64_C(1) << position);
        }
    }
    return bits;
}

static inline void visit_word(const walk *w, const rm_swift_slot *slot, uint64_t offset) {
    uint64_t word = rm_u64(w->bytes + offset);
    rm_swift_reference reference = {offset, word & slot->mask, slot->strength, slot->kind};
    // Small numbers stand for nil, and for other cases without a payload.
    if (reference.pointer < RM_PAGE || is_tagged(w, word & slot->tag_bits, offset))
        return;
    if (slot->marker && (word & slot->marker_mask) == slot->marker) {
        bool is_weak = slot->strength == RM_WEAK;
        reference.kind = is_weak ? RM_SWIFT_TO_SIDE_ENTRY : RM_SWIFT_TO_UNKNOWN;
        reference.strength = is_weak ? RM_WEAK : RM_STRENGTH_UNKNOWN;
    }
    w->visitor.visit(w->visitor.context, reference);
}

static void visit_unknown(const walk *w, uint64_t offset, uint64_t size) {
    uint64_t end = offset + size;
    for (uint64_t at = rm_round_up(offset, RM_SWIFT_WORD); at + RM_SWIFT_WORD <= end;
         at += RM_SWIFT_WORD)
        visit_word(w, &unknown_word, at);
}

static void visit_slots(const walk *w, const rm_swift_plan *plan, uint64_t offset);

static void visit_enum(const walk *w, const rm_swift_plan *plan, uint64_t offset) {
    const rm_swift_member *found = rm_find_swift_case(plan, w->bytes + offset);
    if (!found) {
        visit_unknown(w, offset, rm_swift_plan_size(plan));
    } else if (found->plan) {
        enclosing_enum enclosing = {&plan->tags->tag, offset, w->enums};
        walk inner = *w;
        inner.enums = &enclosing;
        visit_slots(&inner, found->plan, offset);
    }
}

static void visit_container(const walk *w, uint64_t offset) {
    rm_swift_contained contained = rm_find_swift_contained(w->request, w->bytes + offset);
    if (!contained.plan)
        visit_unknown(w, offset, RM_SWIFT_BUFFER_SIZE);
    else if (contained.is_inline)
        visit_slots(w, contained.plan, offset);
    else
        visit_word(w, &box_word, offset);
}

static void visit_nested(const walk *w, const rm_swift_plan *plan, uint64_t offset) {
    switch (plan->layout.form) {
    case RM_SWIFT_FORM_RECORD:
        visit_slots(w, plan, offset);
        break;
    case RM_SWIFT_FORM_ENUM:
        visit_enum(w, plan, offset);
        break;
    case RM_SWIFT_FORM_CONTAINER:
        visit_container(w, offset);
        break;
    default:
        visit_unknown(w, offset, rm_swift_plan_size(plan));
    }
}

static void visit_slots(const walk *w, const rm_swift_plan *plan, uint64_t offset) {
    const rm_swift_slot *slots = plan->slots.items;
    for (size_t i = 0, count = plan->slots.count; i < count; i++) {
        if (slots[i].nested)
            visit_nested(w, slots[i].nested, offset + slots[i].offset);
        else
            visit_word(w, &slots[i], offset + slots[i].offset);
    }
}

static const rm_swift_plan *plan_of_references(rm_request *request, const rm_type *type) {
    const rm_swift_plan *plan = rm_swift_plan_of(request, type);
    if (plan || !type->swift || !type->swift->layout)
        return plan;
    return rm_plan_with(type->swift->layout)->first_word;
}

void rm_each_swift_reference(rm_request *request, const rm_type *type, const uint8_t *bytes,
                             uint64_t size, rm_swift_visitor visitor) {
    walk w = {request, bytes, visitor, NULL};
    const rm_swift_plan *plan = plan_of_references(request, type);
    if (plan && rm_swift_plan_size(plan) <= size)
        visit_slots(&w, plan, 0);
    else
        visit_unknown(&w, 0, size);
}

// The last slot that starts at or before the offset.
static const rm_swift_slot *slot_before(const rm_swift_plan *plan, uint64_t offset) {
    size_t low = 0;
    size_t high = plan->slots.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (plan->slots.items[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &plan->slots.items[low - 1] : NULL;
}

static const rm_swift_slot *fixed_slot_at(const rm_swift_plan *plan, uint64_t offset) {
    if (offset >= rm_swift_plan_size(plan) || rm_swift_plan_size(plan) - offset < RM_SWIFT_WORD)
        return NULL;
    const rm_swift_slot *slot = slot_before(plan, offset);
    if (!slot)
        return NULL;
    if (!slot->nested)
        return slot->offset == offset && !slot->marker ? slot : NULL;
    if (slot->nested != plan)
        return fixed_slot_at(slot->nested, offset - slot->offset);
    return plan->layout.form == RM_SWIFT_FORM_OPAQUE ? &unknown_word : NULL;
}

bool rm_fixed_swift_reference(rm_request *request, const rm_type *type, uint64_t offset,
                              rm_swift_reference *reference) {
    const rm_swift_plan *plan = plan_of_references(request, type);
    const rm_swift_slot *slot = plan ? fixed_slot_at(plan, offset) : &unknown_word;
    if (!slot || offset % RM_SWIFT_WORD)
        return false;
    // The tag bits stay, so that a word that has one does not pass for an address.
    uint64_t mask = slot->mask | slot->tag_bits;
    *reference = (rm_swift_reference){offset, mask, slot->strength, slot->kind};
    return true;
}

static const rm_swift_member *member_at(const rm_swift_plan *record, uint64_t offset) {
    for (size_t i = 0; i < record->members.count; i++) {
        const rm_swift_member *member = &record->members.items[i];
        if (offset - member->offset < rm_swift_plan_size(member->plan))
            return member;
    }
    return NULL;
}

// The field, payload or contained value in which `offset` lies. Its plan is null if there is none.
static rm_swift_member part_at(rm_request *request, const rm_swift_plan *plan, const uint8_t *bytes,
                               uint64_t offset) {
    const rm_swift_member *found = NULL;
    if (plan->layout.form == RM_SWIFT_FORM_RECORD) {
        found = member_at(plan, offset);
    } else if (plan->layout.form == RM_SWIFT_FORM_ENUM && bytes) {
        found = rm_find_swift_case(plan, bytes);
    } else if (plan->layout.form == RM_SWIFT_FORM_ENUM && plan->tags->payload_cases == 1) {
        found = plan->members.items;
    } else if (plan->layout.form == RM_SWIFT_FORM_CONTAINER && bytes) {
        rm_swift_contained contained = rm_find_swift_contained(request, bytes);
        if (contained.is_inline)
            return (rm_swift_member){.type = contained.type, .plan = contained.plan};
    }
    return found && !found->is_unsized ? *found : (rm_swift_member){0};
}

bool rm_is_swift_number(rm_request *request, const rm_type *type, const uint8_t *bytes,
                        uint64_t size, uint64_t offset) {
    rm_swift_member part = {.type = type, .plan = rm_swift_plan_of(request, type)};
    if (!part.plan || (bytes && rm_swift_plan_size(part.plan) > size))
        return false;
    while (part.plan->layout.has_references) {
        if (!part.type || rm_is_standard_struct(part.type, "String"))
            return false;
        part = part_at(request, part.plan, bytes, offset);
        if (!part.plan)
            return false;
        offset -= part.offset;
        bytes = bytes ? bytes + part.offset : NULL;
    }
    return part.plan->layout.size.alignment >= RM_SWIFT_WORD &&
           offset + RM_SWIFT_WORD <= rm_swift_plan_size(part.plan);
}
