#include "plugin/arguments.h"
#include "plugin/target.h"

static const struct {
    const char *key, *label;
} table_names[RM_RUNTIME_TABLE_COUNT] = {
    [RM_SIDE_TABLES] = {"side_tables", "side tables"},
    [RM_ASSOCIATION_TABLE] = {"associations", "association table"},
    [RM_CLASS_NAME_TABLE] = {"class_names", "class name table"},
};

// Null when it is unknown.
static const char *layout_name(const rm_abi *abi) {
    if (abi->layout)
        return abi->layout->name;
    return abi->is_raw_only ? "raw" : NULL;
}

static const char *layout_evidence(const rm_abi *abi) {
    if (!abi->has_masks)
        return "given with --layout";
    return abi->is_raw_only ? "objc_debug_isa_magic_value is 0" : "from objc_debug_isa_magic_mask";
}

// Null when it is unknown.
static const char *scheme_name(const rm_runtime_report *report) {
    if (report->tagging_problem)
        return NULL;
    return report->tagging.scheme ? report->tagging.scheme->name : "off";
}

static const char *count_rule_evidence(const rm_abi *abi) {
    return abi->count_rule_evidence ? abi->count_rule_evidence : "given with --count-rule";
}

static void note_report(invocation *call, const rm_runtime_report *report) {
    if (!report->abi->has_objc)
        note(call, "this process has Swift and no Objective-C: there are no packed isas, tagged "
                   "pointers, side tables or associated objects");
    if (!layout_name(report->abi))
        note(call, "the magic mask fits no known layout, so only an isa's class can be read");
    if (report->abi->is_before_781)
        note(call, "this runtime is older than objc4-781: isas and class names can be read, and "
                   "other things may not be");
    if (report->tagging_problem)
        note(call, "tagged pointers cannot be read: %s", report->tagging_problem);
    for (size_t i = 0; i < RM_RUNTIME_TABLE_COUNT; i++)
        if (report->tables[i].problem)
            note(call, "the %s cannot be reached: %s", table_names[i].label,
                 report->tables[i].problem);
}

static void print_json(output *out, const char *triple, const rm_runtime_report *report) {
    const rm_abi *abi = report->abi;
    json_string(out, "version", ISA_VERSION);
    json_string(out, "triple", triple);
    json_string(out, "libobjc", report->path);
    json_string(out, "swift", report->swift_path);
    if (!abi->has_objc)
        return;
    json_string(out, "layout", layout_name(abi));
    json_string(out, "layout_evidence", layout_evidence(abi));
    json_word(out, "class_mask", abi->class_mask);
    json_word(out, "magic_mask", abi->magic_mask);
    json_word(out, "magic_value", abi->magic_value);
    json_string(out, "count_rule", count_rule_name(abi->count_rule));
    json_string(out, "count_rule_evidence", count_rule_evidence(abi));
    json_string(out, "tagged_scheme", scheme_name(report));
    if (report->tagging.scheme)
        json_word(out, "obfuscator", report->tagging.obfuscator);
    json_count(out, "stripes", report->stripe_count);
    json_open_object(out, "tables");
    for (size_t i = 0; i < RM_RUNTIME_TABLE_COUNT; i++)
        json_address_or_null(out, table_names[i].key, report->tables[i].address);
    json_close_object(out);
}

static void add_isa_rows(invocation *call, table *rows, const rm_abi *abi) {
    static const char *const rules[] = {
        [RM_RULE_UNKNOWN] = "unknown",
        [RM_RULE_COUNT] = "is the count",
        [RM_RULE_COUNT_LESS_ONE] = "is the count less one",
    };
    const struct {
        const char *label, *symbol;
        uint64_t value;
    } masks[] = {{"class mask", "objc_debug_isa_class_mask", abi->class_mask},
                 {"magic mask", "objc_debug_isa_magic_mask", abi->magic_mask},
                 {"magic value", "objc_debug_isa_magic_value", abi->magic_value}};
    const char *layout = layout_name(abi);
    TABLE_ROW(rows, "isa layout", layout ? layout : "unknown", layout_evidence(abi));
    for (size_t i = 0; i < RM_COUNT_OF(masks); i++)
        TABLE_ROW(rows, masks[i].label, FORMAT(call, RM_WORD, masks[i].value),
                  abi->has_masks ? masks[i].symbol : "the layout's usual one");
    TABLE_ROW(rows, "extra_rc", rules[abi->count_rule], count_rule_evidence(abi));
}

static void add_objc_rows(invocation *call, table *rows, const rm_runtime_report *report) {
    const char *scheme = scheme_name(report);
    add_isa_rows(call, rows, report->abi);
    TABLE_ROW(rows, "tagged pointers", scheme ? scheme : "unknown",
              scheme ? "objc_debug_taggedpointer_mask and _slot_mask" : NULL);
    if (report->tagging.scheme)
        TABLE_ROW(rows, "obfuscator", FORMAT(call, RM_WORD, report->tagging.obfuscator),
                  "objc_debug_taggedpointer_obfuscator");
    TABLE_ROW(rows, "stripes", FORMAT(call, "%u", report->stripe_count),
              report->abi->is_device ? "the class mask is a device's"
                                     : "the class mask is a Mac's or a simulator's");
    for (size_t i = 0; i < RM_RUNTIME_TABLE_COUNT; i++) {
        const rm_table_location *found = &report->tables[i];
        TABLE_ROW(rows, table_names[i].label,
                  found->problem ? "unreachable" : FORMAT(call, RM_ADDRESS, found->address),
                  found->symbol);
    }
}

static void print_text(invocation *call, const char *triple, const rm_runtime_report *report) {
    const char *path = report->path ? report->path : "not found";
    if (!report->abi->has_objc)
        path = "none";
    table rows = {.out = &call->out, .styles[2] = STYLE_QUIET};
    TABLE_ROW(&rows, "plugin", "isa " ISA_VERSION);
    table_add(&rows, (table_row){{"target", triple}, .spans = true});
    table_add(&rows, (table_row){{"libobjc", path}, .spans = true});
    if (report->swift_path)
        table_add(&rows, (table_row){{"Swift", report->swift_path}, .spans = true});
    if (report->abi->has_objc)
        add_objc_rows(call, &rows, report);
    table_print(&rows);
}

static bool run(invocation *call) {
    if (!expect_at_most(call, 0) || !open_runtime(call))
        return false;
    const char *triple = bridge_triple(call->lldb);
    rm_runtime_report report = rm_report_runtime(call->request);
    note_report(call, &report);
    if (call->json)
        print_json(&call->out, triple, &report);
    else
        print_text(call, triple, &report);
    return true;
}

const command runtime_command = {
    .name = "runtime",
    .summary = "Show what isa found out about this process's runtimes, and from which evidence.",
    .syntax = "isa runtime",
    .details =
        "The isa layout, the masks, the count rule, the tagged-pointer scheme and the tables "
        "that can be reached. Paste it into a bug report.",
    .example = "isa runtime",
    .run = run,
};
