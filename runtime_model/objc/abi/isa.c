#include "runtime_model/objc/abi/isa.h"

enum { WIDEST_ADDRESS = 47 }; // in bits

rm_isa rm_split_isa(uint64_t word, const rm_isa_layout *layout, uint64_t class_mask,
                    rm_count_rule count_rule) {
    return (rm_isa){.word = word,
                    .layout = layout,
                    .count_rule = count_rule,
                    .class_mask = class_mask,
                    .class_address = word & class_mask,
                    .is_raw = !rm_is_nonpointer(word),
                    .has_fields = layout && rm_is_nonpointer(word)};
}

rm_isa rm_isa_of_word(rm_request *request, uint64_t word) {
    return rm_split_isa(word, request->abi->layout, request->abi->class_mask,
                        request->abi->count_rule);
}

bool rm_isa_has(const rm_isa *isa, rm_isa_field field) {
    return isa->has_fields && isa->layout->fields[field].width > 0;
}

uint64_t rm_isa_value(const rm_isa *isa, rm_isa_field field) {
    if (!isa->has_fields)
        return field == RM_NONPOINTER && !isa->is_raw;
    rm_bits bits = isa->layout->fields[field];
    return rm_field(isa->word, bits.shift, bits.width);
}

const char *rm_isa_field_name(const rm_isa *isa, rm_isa_field field) {
    static const char *const names[RM_ISA_FIELD_COUNT] = {
        "nonpointer",        "has_assoc",    "has_cxx_dtor",     "shiftcls", "magic",
        "weakly_referenced", "deallocating", "has_sidetable_rc", "extra_rc"};
    if (field == RM_SHIFTCLS && isa->layout->is_signed)
        return "shiftcls_and_sig";
    if (field == RM_DEALLOCATING && isa->count_rule == RM_RULE_COUNT)
        return "unused";
    return names[field];
}

uint64_t rm_isa_count(const rm_isa *isa, rm_count_rule rule) {
    uint64_t implicit = rule == RM_RULE_COUNT_LESS_ONE ? 1 : 0;
    return rm_isa_value(isa, RM_EXTRA_RC) + implicit;
}

static bool has_zero_count(const rm_isa *isa) {
    return !rm_isa_value(isa, RM_EXTRA_RC) && !rm_isa_value(isa, RM_HAS_SIDETABLE_RC);
}

bool rm_isa_is_deallocating(const rm_isa *isa) {
    if (isa->count_rule != RM_RULE_COUNT)
        return rm_isa_value(isa, RM_DEALLOCATING);
    return isa->has_fields && has_zero_count(isa);
}

// Under one rule a count of 0 means deallocating, and under the other a fresh object.
bool rm_isa_tells_deallocating(const rm_isa *isa) {
    return isa->count_rule != RM_RULE_UNKNOWN || rm_isa_is_deallocating(isa) ||
           !has_zero_count(isa);
}

bool rm_has_magic(const rm_isa_layout *layout, uint64_t word) {
    return (word & layout->magic_mask) == layout->magic_value;
}

bool rm_has_distinct_magic(const rm_isa_layout *layout, uint64_t word) {
    return layout && layout->fields[RM_MAGIC].width > 0 && rm_has_magic(layout, word);
}

bool rm_looks_like_isa(const rm_isa_layout *layout, uint64_t word) {
    if (!layout)
        layout = rm_infer_layout(word);
    if (!layout || !layout->is_signed)
        return rm_has_distinct_magic(layout, word);
    // arm64e has no magic bits. Its isa is odd, with a signature or a count above the address. The
    // top bit is more likely a tagged pointer's than that of a count of 128 or more.
    bool has_bits_above_address = word >> WIDEST_ADDRESS;
    bool has_top_bit = word >> 63;
    return rm_is_nonpointer(word) && has_bits_above_address && !has_top_bit;
}

const rm_isa_layout *rm_infer_layout(uint64_t word) {
    for (size_t i = 0; i < RM_ISA_LAYOUT_COUNT; i++)
        if (rm_has_magic(&rm_isa_layouts[i], word))
            return &rm_isa_layouts[i];
    return NULL;
}
