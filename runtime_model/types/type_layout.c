#include "runtime_model/types/type_layout.h"

#include "runtime_model/base/arithmetic.h"

// What a walk over a type does with the sizes and offsets that its rule gives.
typedef enum layout_action {
    MEASURE, // nothing
    STORE,   // writes them into the type
    COMPARE, // unplaces each member for which they differ from those stored
} layout_action;

typedef struct layout_walk {
    const rm_layout_rule *rule;
    layout_action action;
    bool has_bitfield;
} layout_walk;

typedef struct extent {
    uint64_t size;
    uint64_t alignment; // 0 when the type has no known size
    bool differs;       // for COMPARE: its size, or that of its elements, is not the one stored
} extent;

typedef struct placement {
    uint64_t bit_offset, bits;
    uint64_t alignment; // that the member gives its record; 0 when it has no known size
    bool differs;
} placement;

static extent walk_type(layout_walk *walk, rm_type *type);

static placement place_bitfield(layout_walk *walk, uint64_t width, uint64_t next_bit) {
    const rm_layout_rule *rule = walk->rule;
    walk->has_bitfield = true;
    uint64_t unit_bits = 8 * rule->bitfield_size;
    while (unit_bits < width)
        unit_bits *= 2;
    uint64_t next_unit = rm_round_up(next_bit, unit_bits);
    // A bitfield of no width only ends the current unit.
    if (width == 0)
        return (placement){.bit_offset = next_unit, .alignment = 1};
    bool is_packed = rule->max_alignment != RM_NATURAL_ALIGNMENT;
    bool fits_in_unit = next_bit % unit_bits + width <= unit_bits;
    return (placement){.bit_offset = is_packed || fits_in_unit ? next_bit : next_unit,
                       .bits = width,
                       .alignment = rm_min(unit_bits / 8, rule->max_alignment)};
}

static placement place_member(layout_walk *walk, rm_type *type, uint64_t next_bit) {
    if (type->kind == RM_TYPE_BITFIELD)
        return place_bitfield(walk, type->count, next_bit);
    extent own = walk_type(walk, type);
    if (!own.alignment)
        return (placement){0};
    return (placement){.bit_offset = rm_round_up(next_bit, 8 * own.alignment),
                       .bits = 8 * own.size,
                       .alignment = own.alignment,
                       .differs = own.differs};
}

static void record_placement(layout_action action, placement placed, rm_member *member) {
    if (action == STORE) {
        member->bit_offset = placed.bit_offset;
        member->is_placed = true;
    }
    if (action == COMPARE && (placed.differs || placed.bit_offset != member->bit_offset))
        member->is_placed = false;
}

static extent walk_record(layout_walk *walk, rm_type *type) {
    // With no members the size is 0 in C, 1 in C++, or anything when they were left out.
    if (type->members.count == 0)
        return walk->rule->is_cxx ? (extent){.size = 1, .alignment = 1} : (extent){0};
    uint64_t alignment = 1;
    uint64_t end_bit = 0;
    for (size_t i = 0; i < type->members.count; i++) {
        rm_member *member = &type->members.items[i];
        uint64_t next_bit = type->kind == RM_TYPE_UNION ? 0 : end_bit;
        placement placed = place_member(walk, member->type, next_bit);
        if (!placed.alignment)
            return (extent){0};
        record_placement(walk->action, placed, member);
        alignment = rm_max(alignment, placed.alignment);
        end_bit = rm_max(end_bit, placed.bit_offset + placed.bits);
    }
    return (extent){.size = rm_round_up(end_bit, 8 * alignment) / 8, .alignment = alignment};
}

static extent walk_type(layout_walk *walk, rm_type *type) {
    extent found = {0};
    if (rm_is_record(type)) {
        found = walk_record(walk, type);
    } else if (type->kind == RM_TYPE_ARRAY || type->kind == RM_TYPE_COMPLEX) {
        found = walk_type(walk, type->element);
        found.size *= type->count;
    } else if (type->kind == RM_TYPE_CXX) {
        found.size = type->size;
        found.alignment = rm_min(type->alignment, walk->rule->max_alignment);
    } else {
        bool is_long_double = type->code == 'D';
        found.size = is_long_double ? walk->rule->long_double_size : type->size;
        found.alignment = rm_min(found.size, walk->rule->max_alignment);
    }
    if (found.size > UINT32_MAX)
        return (extent){0};
    if (walk->action == STORE)
        type->size = found.size;
    found.differs |= type->size != found.size;
    return found;
}

rm_measurement rm_measure_type(rm_type *type, const rm_layout_rule *rule) {
    layout_walk walk = {.rule = rule, .action = MEASURE};
    extent found = walk_type(&walk, type);
    return (rm_measurement){found.size, found.alignment, walk.has_bitfield};
}

// Tries the rule with each size that bitfields may have been declared with.
static bool try_bitfield_sizes(rm_type *type, uint64_t size, uint64_t alignment,
                               rm_layout_rule rule) {
    bool has_fitted = false;
    for (rule.bitfield_size = 1; rule.bitfield_size <= 8; rule.bitfield_size *= 2) {
        rm_measurement measured = rm_measure_type(type, &rule);
        bool has_size = measured.alignment && measured.size == size;
        // The alignment is evidence of the bitfields' declared type. It is no evidence against any
        // other layout, since an attribute may have raised it.
        bool has_alignment = !measured.has_bitfield || measured.alignment == alignment;
        if (has_size && has_alignment) {
            layout_walk walk = {.rule = &rule, .action = has_fitted ? COMPARE : STORE};
            walk_type(&walk, type);
            has_fitted = true;
        }
        if (!measured.has_bitfield)
            break;
    }
    return has_fitted;
}

const rm_type *rm_lay_out_type(rm_type *type, uint64_t size, uint64_t alignment,
                               uint64_t long_double_size) {
    rm_layout_rule rule = {.long_double_size = long_double_size,
                           .max_alignment = RM_NATURAL_ALIGNMENT};
    if (try_bitfield_sizes(type, size, alignment, rule))
        return type;
    if (alignment >= RM_NATURAL_ALIGNMENT)
        return NULL;
    rule.max_alignment = alignment;
    return try_bitfield_sizes(type, size, alignment, rule) ? type : NULL;
}
