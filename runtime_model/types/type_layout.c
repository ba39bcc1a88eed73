#include "runtime_model/base/arithmetic.h"
#include "runtime_model/types/type.h"

// One guess at what the encoding leaves out.
typedef struct rule {
    uint64_t long_double_size;
    uint64_t max_alignment; // below 16 for a packed struct
    uint64_t bitfield_size; // of the type that bitfields were declared with
    bool met_bitfield;
} rule;

static uint64_t try_rule(rm_type *type, rule *rule);

// Returns the alignment that the bitfield gives its struct.
static uint64_t place_bitfield(rm_member *member, uint64_t next_bit, rule *rule) {
    uint64_t width = member->type->count, unit = 8 * rule->bitfield_size;
    rule->met_bitfield = true;
    while (unit < width)
        unit *= 2;
    bool straddles = rule->max_alignment == 16 && next_bit % unit + width > unit;
    member->trial_bit_offset = width == 0 || straddles ? rm_round_up(next_bit, unit) : next_bit;
    return width == 0 ? 1 : rm_min(unit / 8, rule->max_alignment);
}

static uint64_t try_record(rm_type *type, rule *rule) {
    uint64_t alignment = 1, end_bit = 0;
    for (size_t i = 0; i < type->members.count; i++) {
        rm_member *member = &type->members.items[i];
        uint64_t next_bit = type->kind == RM_TYPE_UNION ? 0 : end_bit;
        uint64_t member_alignment, bits;
        if (member->type->kind == RM_TYPE_BITFIELD) {
            member_alignment = place_bitfield(member, next_bit, rule);
            bits = member->type->count;
        } else {
            if (!(member_alignment = try_rule(member->type, rule)))
                return 0;
            member->trial_bit_offset = rm_round_up(next_bit, 8 * member_alignment);
            bits = 8 * member->type->trial_size;
        }
        alignment = rm_max(alignment, member_alignment);
        end_bit = rm_max(end_bit, member->trial_bit_offset + bits);
    }
    type->trial_size = rm_round_up(end_bit, 8 * alignment) / 8;
    // With no members the size is 0 in C, 1 in C++, or anything when they were left out.
    return type->members.count > 0 && type->trial_size <= UINT32_MAX ? alignment : 0;
}

// Sets the trial sizes and offsets. Returns the alignment, or 0 when the type has no known size.
static uint64_t try_rule(rm_type *type, rule *rule) {
    if (type->kind == RM_TYPE_STRUCT || type->kind == RM_TYPE_UNION)
        return try_record(type, rule);
    if (type->kind == RM_TYPE_ARRAY || type->kind == RM_TYPE_COMPLEX) {
        uint64_t alignment = try_rule(type->element, rule);
        type->trial_size = type->count * type->element->trial_size;
        return type->trial_size <= UINT32_MAX ? alignment : 0;
    }
    type->trial_size = type->code == 'D' ? rule->long_double_size : type->size;
    return rm_min(type->trial_size, rule->max_alignment);
}

// Keeps the first rule that fits; a later one takes away what it disagrees with. Returns whether
// the type's own size and elements stayed where they were.
static bool keep_trial(rm_type *type, bool is_first) {
    bool agrees = is_first || type->size == type->trial_size;
    if (is_first)
        type->size = type->trial_size;
    if (type->kind == RM_TYPE_ARRAY || type->kind == RM_TYPE_COMPLEX)
        return keep_trial(type->element, is_first) && agrees;
    for (size_t i = 0; i < type->members.count; i++) {
        rm_member *member = &type->members.items[i];
        if (is_first) {
            member->bit_offset = member->trial_bit_offset;
            member->is_placed = true;
        }
        member->is_placed &= keep_trial(member->type, is_first);
        member->is_placed &= member->bit_offset == member->trial_bit_offset;
    }
    return agrees;
}

static bool lay_out_with_packing(rm_type *type, uint64_t size, uint64_t alignment, rule rule) {
    bool found = false;
    for (rule.bitfield_size = 1; rule.bitfield_size <= 8; rule.bitfield_size *= 2) {
        uint64_t trial_alignment = try_rule(type, &rule);
        if (trial_alignment && type->trial_size == size &&
            (!rule.met_bitfield || trial_alignment == alignment)) {
            keep_trial(type, !found);
            found = true;
        }
        if (!rule.met_bitfield)
            break;
    }
    return found;
}

bool rm_lay_out_type(rm_type *type, uint64_t size, uint64_t alignment, uint64_t long_double_size) {
    rule natural = {.long_double_size = long_double_size, .max_alignment = 16};
    rule packed = {.long_double_size = long_double_size, .max_alignment = alignment};
    return lay_out_with_packing(type, size, alignment, natural) ||
           (alignment < 16 && lay_out_with_packing(type, size, alignment, packed));
}
