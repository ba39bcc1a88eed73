#include "runtime_model/inspect/isa_report.h"

#include "runtime_model/objc/interface/retain_overrides.h"

static rm_isa_verdict judge_fields(const rm_isa *isa) {
    if (!isa->has_fields)
        return RM_ISA_HAS_NO_FIELDS;
    return rm_has_magic(isa->layout, isa->word) ? RM_ISA_HOLDS_COUNT : RM_ISA_HAS_WRONG_MAGIC;
}

static void judge_count(rm_isa_report *report) {
    const rm_isa *isa = &report->isa;
    if (report->verdict != RM_ISA_HOLDS_COUNT)
        return;
    bool is_exact = isa->count_rule != RM_RULE_UNKNOWN && !rm_isa_value(isa, RM_HAS_SIDETABLE_RC);
    report->certainty = is_exact ? RM_EXACT : RM_AT_LEAST;
    report->knows_deallocating = rm_isa_tells_deallocating(isa);
}

rm_isa_report rm_report_isa(rm_request *request, uint64_t word) {
    rm_isa_report report = {.isa = rm_isa_of_word(request, word)};
    const rm_class *cls = rm_class_of_isa(request, word);
    report.cls = cls;
    if (!cls)
        report.class_problem = rm_keep_error(request);
    report.verdict = judge_fields(&report.isa);
    if (report.verdict == RM_ISA_HOLDS_COUNT && cls &&
        (cls->is_metaclass || !rm_is_counted_by_runtime(request, cls)))
        report.verdict = RM_ISA_COUNTED_ELSEWHERE;
    judge_count(&report);
    return report;
}

rm_isa_report rm_report_isa_without_process(uint64_t word, rm_overrides overrides) {
    const rm_isa_layout *layout = overrides.layout ? overrides.layout : rm_infer_layout(word);
    rm_count_rule rule = overrides.count_rule;
    if (layout && layout->is_signed && rule == RM_RULE_UNKNOWN)
        rule = RM_RULE_COUNT;
    // A raw isa fits every layout. The first has the widest mask, which keeps all of its address.
    uint64_t class_mask = layout ? layout->class_mask : rm_isa_layouts[0].class_mask;
    rm_isa_report report = {.isa = rm_split_isa(word, layout, class_mask, rule),
                            .is_layout_inferred = layout && !overrides.layout};
    uint64_t device_mask = layout ? layout->device_class_mask : 0;
    if (device_mask && (word & device_mask) != report.isa.class_address)
        report.device_mask = device_mask;
    report.verdict = judge_fields(&report.isa);
    judge_count(&report);
    return report;
}

bool rm_is_isa_word(rm_request *request, uint64_t value) {
    bool fits_an_address = value == rm_strip(request, value);
    return rm_is_nonpointer(value) && !fits_an_address && rm_class_of_isa(request, value);
}
