#include "plugin/commands/decode/decode.h"

#include "plugin/views/isa.h"
#include "plugin/views/object.h"

typedef struct word_reading {
    rm_isa isa;
    uint64_t device_mask; // where iOS would read another class from the word; else 0
    const rm_class *cls;  // in this process
    bool holds_count;
    bool is_exact; // the word holds all of the count, under a known rule
} word_reading;

static void read_in_process(invocation *call, uint64_t word, word_reading *reading) {
    reading->isa = rm_isa_of_word(call->request, word);
    reading->cls = rm_class_of_isa(call->request, word);
    if (reading->cls)
        note(call, "the class name is this process's; a word from another launch may mean another "
                   "class");
    else
        note(call, "the word names no class in this process: %s", call->request->error.message);
}

static void read_alone(invocation *call, uint64_t word, word_reading *reading) {
    const rm_isa_layout *layout = call->overrides.layout;
    rm_count_rule rule = call->overrides.count_rule;
    note(call, "with no process for this word, the class has no name");
    if (!layout && (layout = rm_infer_layout(word)))
        mark_guess(call, FORMAT(call, "the %s layout was inferred %s; pass --layout if it is wrong",
                                layout->name,
                                layout->is_signed
                                    ? "because the word lacks the magic bits of the other two"
                                    : "from the magic bits"));
    if (layout && layout->is_signed && rule == RM_RULE_UNKNOWN)
        rule = RM_RULE_COUNT;
    // A raw isa fits every layout; the widest mask keeps all of its address.
    reading->isa = rm_split_isa(word, layout, (layout ? layout : rm_isa_layouts)->class_mask, rule);
    if (layout && layout->device_class_mask &&
        (word & layout->device_class_mask) != reading->isa.class_address) {
        reading->device_mask = layout->device_class_mask;
        note(call,
             "on macOS and simulators the class is " RM_ADDRESS "; on iOS, whose addresses "
             "have 36 bits, it is " RM_ADDRESS,
             reading->isa.class_address, word & reading->device_mask);
    }
}

static void judge_count(invocation *call, word_reading *reading) {
    const rm_isa *isa = &reading->isa;
    const rm_class *cls = reading->cls;
    if (!isa->has_fields) {
        note(call, "this word holds no retain count%s", isa->is_raw ? ": it is a raw pointer" : "");
    } else if (!rm_has_magic(isa->layout, isa->word)) {
        note(call, "the magic bits are wrong for %s, so this is no isa of that layout",
             isa->layout->name);
    } else if (cls && (cls->is_metaclass || !rm_is_counted_by_runtime(call->request, cls))) {
        note(call, "%s is not known to keep its count in the isa", cls->name);
    } else {
        bool has_more = rm_isa_value(isa, RM_HAS_SIDETABLE_RC);
        reading->holds_count = true;
        reading->is_exact = !has_more && isa->count_rule != RM_RULE_UNKNOWN;
        if (has_more)
            note(call, "the side table holds the rest of the count, under the object's address");
        if (isa->count_rule == RM_RULE_UNKNOWN)
            note(call,
                 "the word does not tell which count rule applies: it holds %" PRIu64
                 " from objc4-818 (macOS 11, iOS 14), and %" PRIu64 " up to objc4-787",
                 rm_isa_count(isa, RM_RULE_COUNT), rm_isa_count(isa, RM_RULE_COUNT_LESS_ONE));
    }
}

static void print_json(output *out, const word_reading *reading) {
    const rm_isa *isa = &reading->isa;
    json_null(out, "object");
    json_string(out, "kind", "word");
    json_isa(out, isa);
    if (reading->cls) {
        json_class(out, "class", reading->cls);
    } else {
        json_open_object(out, "class");
        json_address(out, "address", isa->class_address);
        json_null(out, "name");
        if (reading->device_mask)
            json_address(out, "address_on_ios", isa->word & reading->device_mask);
        json_close_object(out);
    }
    json_superclasses(out, reading->cls);
    rm_certainty certainty = reading->is_exact      ? RM_EXACT
                             : reading->holds_count ? RM_AT_LEAST
                                                    : RM_UNKNOWN;
    json_retain_count(out, &(rm_retain_count){.certainty = certainty,
                                              .total = rm_isa_count(isa, isa->count_rule)});
    if (reading->holds_count && isa->count_rule == RM_RULE_UNKNOWN) {
        json_open_object(out, "retain_count_by_rule");
        json_count(out, "count", rm_isa_count(isa, RM_RULE_COUNT));
        json_count(out, "count_less_one", rm_isa_count(isa, RM_RULE_COUNT_LESS_ONE));
        json_close_object(out);
    }
    // Under one rule a count of 0 means deallocating, and under the other a fresh object.
    rm_isa as_new = *isa;
    as_new.count_rule = RM_RULE_COUNT;
    if (!reading->holds_count || (isa->count_rule == RM_RULE_UNKNOWN &&
                                  !rm_isa_is_deallocating(isa) && rm_isa_is_deallocating(&as_new)))
        json_null(out, "deallocating");
    else
        json_bool(out, "deallocating", rm_isa_is_deallocating(isa));
}

static const char *describe_word_count(invocation *call, const word_reading *reading) {
    const rm_isa *isa = &reading->isa;
    if (!reading->holds_count)
        return "unknown";
    const char *bound = rm_isa_value(isa, RM_HAS_SIDETABLE_RC) ? "at least " : "";
    if (isa->count_rule != RM_RULE_UNKNOWN)
        return FORMAT(call, "%s%" PRIu64 "%s", bound, rm_isa_count(isa, isa->count_rule),
                      rm_isa_is_deallocating(isa) ? ", deallocating" : "");
    return FORMAT(call, "%s%" PRIu64 " (objc4-818 and later) or %s%" PRIu64 " (up to objc4-787)",
                  bound, rm_isa_count(isa, RM_RULE_COUNT), bound,
                  rm_isa_count(isa, RM_RULE_COUNT_LESS_ONE));
}

static void print_text(invocation *call, const word_reading *reading) {
    const rm_isa *isa = &reading->isa;
    if (reading->cls) {
        text(&call->out, "in this process: %s", reading->cls->is_metaclass ? "metaclass " : "");
        text_styled(&call->out, STYLE_NAME, reading->cls->name);
        print_superclasses(call, reading->cls);
    }
    print_isa(call, isa);
    table answers = {.out = &call->out};
    TABLE_ROW(&answers, "class", describe_class_arithmetic(call, isa, isa->class_mask));
    if (reading->device_mask)
        TABLE_ROW(&answers, "class on iOS",
                  describe_class_arithmetic(call, isa, reading->device_mask));
    TABLE_ROW(&answers, "retain count", describe_word_count(call, reading));
    table_print(&answers);
}

void show_word(invocation *call, uint64_t word) {
    word_reading reading = {0};
    (call->request ? read_in_process : read_alone)(call, word, &reading);
    judge_count(call, &reading);
    if (reading.cls)
        note_disowned(call, reading.cls);
    if (call->json)
        print_json(&call->out, &reading);
    else
        print_text(call, &reading);
}
