#include "runtime_model/objc/abi/isa.h"

rm_isa rm_split_isa(uint64_t word, const rm_isa_layout *layout, uint64_t class_mask,
                    rm_count_rule count_rule) {
    return (rm_isa){.word = word,
                    .layout = layout,
                    .count_rule = count_rule,
                    .class_mask = class_mask,
                    .class_address = word & class_mask,
                    .is_raw = !(word & 1),
                    .has_fields = layout && (word & 1)};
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
    return rm_isa_value(isa, RM_EXTRA_RC) + (rule == RM_RULE_COUNT_LESS_ONE);
}

bool rm_isa_is_deallocating(const rm_isa *isa) {
    if (isa->count_rule != RM_RULE_COUNT)
        return rm_isa_value(isa, RM_DEALLOCATING);
    return isa->has_fields && !rm_isa_value(isa, RM_EXTRA_RC) &&
           !rm_isa_value(isa, RM_HAS_SIDETABLE_RC);
}

bool rm_has_magic(const rm_isa_layout *layout, uint64_t word) {
    return (word & layout->magic_mask) == layout->magic_value;
}

const rm_isa_layout *rm_infer_layout(uint64_t word) {
    for (size_t i = 0; i < RM_ISA_LAYOUT_COUNT; i++)
        if (rm_has_magic(&rm_isa_layouts[i], word))
            return &rm_isa_layouts[i];
    return NULL;
}
