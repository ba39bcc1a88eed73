#include "plugin/commands/decode/decode.h"

#include "plugin/views/isa.h"
#include "plugin/views/object.h"

static void note_class_of_word(invocation *call, const rm_isa_report *report) {
    const rm_isa *isa = &report->isa;
    if (report->cls)
        note(call, "the class name is this process's; a word from another launch may mean another "
                   "class");
    else if (report->class_problem)
        note(call, "the word names no class in this process: %s", report->class_problem);
    else
        note(call, "with no process for this word, the class has no name");
    if (report->device_mask)
        note(call,
             "on macOS and simulators the class is " RM_ADDRESS "; on iOS, whose addresses "
             "have 36 bits, it is " RM_ADDRESS,
             isa->class_address, isa->word & report->device_mask);
}

static void mark_inferred_layout(invocation *call, const rm_isa_layout *layout) {
    const char *evidence = layout->is_signed
                               ? "because the word lacks the magic bits of the other two"
                               : "from the magic bits";
    mark_guess(call, FORMAT(call, "the %s layout was inferred %s; pass --layout if it is wrong",
                            layout->name, evidence));
}

static void note_count(invocation *call, const rm_isa_report *report) {
    const rm_isa *isa = &report->isa;
    switch (report->verdict) {
    case RM_ISA_HAS_NO_FIELDS:
        note(call, "this word holds no retain count%s", isa->is_raw ? ": it is a raw pointer" : "");
        break;
    case RM_ISA_HAS_WRONG_MAGIC:
        note(call, "the magic bits are wrong for %s, so this is no isa of that layout",
             isa->layout->name);
        break;
    case RM_ISA_COUNTED_ELSEWHERE:
        if (report->cls)
            note(call, "%s is not known to keep its count in the isa", report->cls->name);
        break;
    case RM_ISA_HOLDS_COUNT:
        if (rm_isa_value(isa, RM_HAS_SIDETABLE_RC))
            note(call, "the side table holds the rest of the count, under the object's address");
        if (isa->count_rule == RM_RULE_UNKNOWN)
            note(call,
                 "the word does not tell which count rule applies: it holds %" PRIu64
                 " from objc4-818 (macOS 11, iOS 14), and %" PRIu64 " up to objc4-787",
                 rm_isa_count(isa, RM_RULE_COUNT), rm_isa_count(isa, RM_RULE_COUNT_LESS_ONE));
        break;
    }
}

static void print_json(output *out, const rm_isa_report *report) {
    const rm_isa *isa = &report->isa;
    json_null(out, "object");
    json_string(out, "kind", "word");
    json_isa(out, isa);
    if (report->cls) {
        json_class(out, "class", report->cls);
    } else {
        json_open_object(out, "class");
        json_address(out, "address", isa->class_address);
        json_null(out, "name");
        if (report->device_mask)
            json_address(out, "address_on_ios", isa->word & report->device_mask);
        json_close_object(out);
    }
    json_superclasses(out, report->cls);
    json_retain_count(out, &(rm_retain_count){.certainty = report->certainty,
                                              .total = rm_isa_count(isa, isa->count_rule)});
    if (report->verdict == RM_ISA_HOLDS_COUNT && isa->count_rule == RM_RULE_UNKNOWN) {
        json_open_object(out, "retain_count_by_rule");
        json_count(out, "count", rm_isa_count(isa, RM_RULE_COUNT));
        json_count(out, "count_less_one", rm_isa_count(isa, RM_RULE_COUNT_LESS_ONE));
        json_close_object(out);
    }
    if (report->knows_deallocating)
        json_bool(out, "deallocating", rm_isa_is_deallocating(isa));
    else
        json_null(out, "deallocating");
}

static const char *describe_word_count(invocation *call, const rm_isa_report *report) {
    const rm_isa *isa = &report->isa;
    if (report->verdict != RM_ISA_HOLDS_COUNT)
        return "unknown";
    const char *bound = rm_isa_value(isa, RM_HAS_SIDETABLE_RC) ? "at least " : "";
    if (isa->count_rule != RM_RULE_UNKNOWN)
        return FORMAT(call, "%s%" PRIu64 "%s", bound, rm_isa_count(isa, isa->count_rule),
                      rm_isa_is_deallocating(isa) ? ", deallocating" : "");
    return FORMAT(call, "%s%" PRIu64 " (objc4-818 and later) or %s%" PRIu64 " (up to objc4-787)",
                  bound, rm_isa_count(isa, RM_RULE_COUNT), bound,
                  rm_isa_count(isa, RM_RULE_COUNT_LESS_ONE));
}

static void print_text(invocation *call, const rm_isa_report *report) {
    const rm_isa *isa = &report->isa;
    if (report->cls) {
        text(&call->out, "in this process: %s", report->cls->is_metaclass ? "metaclass " : "");
        text_styled(&call->out, STYLE_NAME, report->cls->name);
        print_superclasses(call, report->cls);
    }
    if (report->cls && report->cls->is_swift_only && report->cls->is_swift) {
        print_metadata_word(call, report->cls);
        return;
    }
    print_isa(call, isa);
    table answers = {.out = &call->out};
    TABLE_ROW(&answers, "class", describe_class_arithmetic(call, isa, isa->class_mask));
    if (report->device_mask)
        TABLE_ROW(&answers, "class on iOS",
                  describe_class_arithmetic(call, isa, report->device_mask));
    TABLE_ROW(&answers, "retain count", describe_word_count(call, report));
    table_print(&answers);
}

void show_word(invocation *call, const rm_isa_report *report) {
    note_class_of_word(call, report);
    if (report->is_layout_inferred)
        mark_inferred_layout(call, report->isa.layout);
    note_count(call, report);
    if (report->cls)
        note_disowned(call, report->cls);
    if (call->json)
        print_json(&call->out, report);
    else
        print_text(call, report);
}
