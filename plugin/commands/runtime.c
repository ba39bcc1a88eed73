#include "plugin/arguments.h"
#include "plugin/target.h"

typedef struct table_fact {
    const char *key, *label;
    const char *symbol; // null when the table cannot be reached
    uint64_t address;
} table_fact;

typedef struct runtime_facts {
    rm_request *request;
    const char *triple, *image;
    const char *layout, *layout_evidence;
    bool knows_tagging;
    rm_tagging tagging;
    unsigned stripe_count;
    table_fact tables[3];
} runtime_facts;

// After a search that failed, the model's error says why.
static table_fact found_table(invocation *call, bool is_found, table_fact fact) {
    if (is_found)
        return fact;
    note(call, "the %s cannot be reached: %s", fact.label, call->request->error.message);
    return (table_fact){.key = fact.key, .label = fact.label};
}

static void find_tables(invocation *call, runtime_facts *facts) {
    rm_request *request = call->request;
    rm_side_tables side;
    bool is_found = rm_find_side_tables(request, &side);
    facts->stripe_count = side.stripe_count;
    facts->tables[0] = found_table(
        call, is_found, (table_fact){"side_tables", "side tables", side.symbol, side.address});

    table_fact fact = {"associations", "association table", RM_ASSOCIATIONS_SYMBOL, 0};
    is_found = rm_find_association_map(request, &fact.address);
    facts->tables[1] = found_table(call, is_found, fact);

    fact = (table_fact){"class_names", "class name table", RM_CLASS_NAMES_SYMBOL, 0};
    is_found = rm_read_variable(request, fact.symbol, &fact.address);
    facts->tables[2] = found_table(call, is_found, fact);
}

static runtime_facts gather(invocation *call) {
    rm_request *request = call->request;
    runtime_facts facts = {
        .request = request,
        .triple = bridge_triple(call->lldb),
        .layout = request->abi->layout        ? request->abi->layout->name
                  : request->abi->is_raw_only ? "raw"
                                              : NULL,
        .layout_evidence = !request->abi->has_masks    ? "given with --layout"
                           : request->abi->is_raw_only ? "objc_debug_isa_magic_value is 0"
                                                       : "from objc_debug_isa_magic_mask",
    };
    rm_image image;
    if (request->abi->has_symbols && rm_image_at(request, request->abi->image_index, &image))
        facts.image = FORMAT(call, "%s/%s", image.directory, image.name);
    if (!facts.layout)
        note(call, "the magic mask fits no known layout, so only an isa's class can be read");
    if (request->abi->is_before_781)
        note(call, "this runtime is older than objc4-781: isas and class names can be read, and "
                   "other things may not be");
    if (!(facts.knows_tagging = rm_read_tagging(request, &facts.tagging)))
        note(call, "tagged pointers cannot be read: %s", request->error.message);

    find_tables(call, &facts);
    return facts;
}

static const char *scheme_name(const runtime_facts *facts) {
    return !facts->knows_tagging   ? NULL
           : facts->tagging.scheme ? facts->tagging.scheme->name
                                   : "off";
}

static const char *count_rule_evidence(const rm_abi *abi) {
    return abi->count_rule_evidence ? abi->count_rule_evidence : "given with --count-rule";
}

static void print_json(output *out, const runtime_facts *facts) {
    rm_request *request = facts->request;
    json_string(out, "version", ISA_VERSION);
    json_string(out, "triple", facts->triple);
    json_string(out, "libobjc", facts->image);
    json_string(out, "layout", facts->layout);
    json_string(out, "layout_evidence", facts->layout_evidence);
    json_word(out, "class_mask", request->abi->class_mask);
    json_word(out, "magic_mask", request->abi->magic_mask);
    json_word(out, "magic_value", request->abi->magic_value);
    json_string(out, "count_rule", count_rule_name(request->abi->count_rule));
    json_string(out, "count_rule_evidence", count_rule_evidence(request->abi));
    json_string(out, "tagged_scheme", scheme_name(facts));
    if (facts->tagging.scheme)
        json_word(out, "obfuscator", facts->tagging.obfuscator);
    json_count(out, "stripes", facts->stripe_count);
    json_open_object(out, "tables");
    for (size_t i = 0; i < RM_COUNT_OF(facts->tables); i++) {
        json_address_or_null(out, facts->tables[i].key, facts->tables[i].address);
    }
    json_close_object(out);
}

static void print_text(invocation *call, const runtime_facts *facts) {
    static const char *const rules[] = {"unknown", "is the count", "is the count less one"};
    rm_request *request = facts->request;
    table rows = {.out = &call->out, .styles[2] = STYLE_QUIET};
    TABLE_ROW(&rows, "plugin", "isa " ISA_VERSION);
    table_add(&rows, (table_row){{"target", facts->triple}, .spans = true});
    table_add(&rows,
              (table_row){{"libobjc", facts->image ? facts->image : "not found"}, .spans = true});
    TABLE_ROW(&rows, "isa layout", facts->layout ? facts->layout : "unknown",
              facts->layout_evidence);
    const struct {
        const char *label, *symbol;
        uint64_t value;
    } masks[] = {{"class mask", "objc_debug_isa_class_mask", request->abi->class_mask},
                 {"magic mask", "objc_debug_isa_magic_mask", request->abi->magic_mask},
                 {"magic value", "objc_debug_isa_magic_value", request->abi->magic_value}};
    for (size_t i = 0; i < RM_COUNT_OF(masks); i++)
        TABLE_ROW(&rows, masks[i].label, FORMAT(call, RM_WORD, masks[i].value),
                  request->abi->has_masks ? masks[i].symbol : "the layout's usual one");
    TABLE_ROW(&rows, "extra_rc", rules[request->abi->count_rule],
              count_rule_evidence(request->abi));
    TABLE_ROW(&rows, "tagged pointers", scheme_name(facts) ? scheme_name(facts) : "unknown",
              facts->knows_tagging ? "objc_debug_taggedpointer_mask and _slot_mask" : NULL);
    if (facts->tagging.scheme)
        TABLE_ROW(&rows, "obfuscator", FORMAT(call, RM_WORD, facts->tagging.obfuscator),
                  "objc_debug_taggedpointer_obfuscator");
    TABLE_ROW(&rows, "stripes", FORMAT(call, "%u", facts->stripe_count),
              request->abi->is_device ? "the class mask is a device's"
                                      : "the class mask is a Mac's or a simulator's");
    for (size_t i = 0; i < RM_COUNT_OF(facts->tables); i++) {
        const table_fact *found = &facts->tables[i];
        TABLE_ROW(&rows, found->label,
                  found->symbol ? FORMAT(call, RM_ADDRESS, found->address) : "unreachable",
                  found->symbol);
    }
    table_print(&rows);
}

static bool run(invocation *call) {
    if (!expect_at_most(call, 0) || !open_runtime(call))
        return false;
    runtime_facts facts = gather(call);
    if (call->json)
        print_json(&call->out, &facts);
    else
        print_text(call, &facts);
    return true;
}

const command runtime_command = {
    .name = "runtime",
    .summary = "Show what isa found out about this process's libobjc, and from which evidence.",
    .syntax = "isa runtime",
    .details =
        "The isa layout, the masks, the count rule, the tagged-pointer scheme and the tables "
        "that can be reached. Paste it into a bug report.",
    .example = "isa runtime",
    .run = run,
};
