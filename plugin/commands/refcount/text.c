#include "plugin/commands/refcount/refcount.h"

#include "plugin/views/count.h"
#include "plugin/views/holding.h"
#include "plugin/views/object.h"

enum { TOTAL_COLUMN = 20, SHOWN_CHARACTERS = 40 };

static const char *describe_total(invocation *call, const rm_refcount_report *answer) {
    const rm_retain_count *count = &answer->count;
    const char *sum = describe_sum(call, &answer->object, count);
    if (count->home == RM_COUNTED_BY_CLASS)
        return "unknown: custom retain/release";
    if (count->certainty != RM_EXACT || count->implicit || count->has_read_side_table)
        return sum;
    if (count->swift_side_entry)
        return FORMAT(call, "%s in Swift's side entry " RM_ADDRESS, sum, count->swift_side_entry);
    if (count->home == RM_COUNTED_BY_SWIFT)
        return FORMAT(call, "%s in Swift's inline count", sum);
    if (count->home == RM_COUNTED_IN_BLOCK)
        return FORMAT(call, "%s in the block's flags", sum);
    if (count->home == RM_COUNTED_BY_CF)
        return FORMAT(call, "%s in CF's header", sum);
    if (count->home == RM_COUNTED_BY_DISPATCH)
        return FORMAT(call, "%s in dispatch's external count", sum);
    return FORMAT(call, "%s in the isa", sum);
}

static void print_total(output *out, const char *label, const char *total, const char *remark) {
    text(out, "%s", label);
    text_pad_to(out, TOTAL_COLUMN);
    text_styled(out, STYLE_NAME, total);
    if (remark)
        text_styled(out, STYLE_QUIET, remark);
    text_end_line(out);
}

static void print_swift(invocation *call, const rm_retain_count *count) {
    // The strong references give up their 1 at the end of deinit, which memory does not show.
    print_total(&call->out, "Swift unowned count", FORMAT(call, "%" PRIu32, count->swift_unowned),
                count->is_deallocating ? NULL : ", of which 1 stands for the strong references");
    print_total(&call->out, "Swift weak count", FORMAT(call, "%" PRIu32, count->swift_weak),
                count->swift_weak ? ", of which 1 stands for the unowned count" : NULL);
}

static void print_list(invocation *call, const char *label, bool is_known, size_t total,
                       table *rows) {
    size_t left_out = total - rows->rows.count;
    print_total(&call->out, label, is_known ? FORMAT(call, "%zu", total) : "unknown", NULL);
    table_print(rows);
    if (left_out) {
        text_styled(&call->out, STYLE_QUIET,
                    FORMAT(call, "  and %zu more; --all lists them", left_out));
        text_end_line(&call->out);
    }
}

static const char *describe_referrer(invocation *call, const rm_weak_referrer *referrer) {
    switch (referrer->kind) {
    case RM_REFERRER_IVAR:
        return FORMAT(call, "ivar of " RM_ADDRESS, referrer->holder);
    case RM_REFERRER_BLOCK:
        return FORMAT(call, "captured by block " RM_ADDRESS, referrer->holder);
    case RM_REFERRER_GLOBAL:
        return FORMAT(call, "global in %s", referrer->image);
    case RM_REFERRER_STACK:
        return FORMAT(call, "stack of thread %" PRIu32 "%s%s", referrer->thread,
                      referrer->function ? ", " : "", referrer->function ? referrer->function : "");
    case RM_REFERRER_UNKNOWN:
        break;
    }
    return "place unknown";
}

static const char *describe_key(invocation *call, const rm_named_association *named) {
    if (named->key_symbol)
        return named->key_symbol;
    if (named->key_text.bytes)
        return text_quote(call->arena, named->key_text, SHOWN_CHARACTERS);
    return FORMAT(call, RM_ADDRESS, named->stored.key);
}

static const char *describe_policy(invocation *call, uint64_t policy) {
    const char *name = rm_policy_name(policy);
    if (!name)
        return FORMAT(call, "policy " RM_ADDRESS, policy);
    return policy & RM_POLICY_SYSTEM ? FORMAT(call, "%s, the system's", name) : name;
}

void print_refcount_text(invocation *call, const rm_refcount_report *answer) {
    output *out = &call->out;
    print_object_heading(call, &answer->object);
    const char *total = FORMAT(call, "  retain count %s", describe_total(call, answer));
    if (!text_fits(out, out->column + text_width(total)))
        text_end_line(out);
    text_paragraph(out, 2, total);
    if (answer->object.kind == RM_NIL)
        return;
    if (answer->count.home == RM_COUNTED_BY_SWIFT && answer->count.certainty == RM_EXACT)
        print_swift(call, &answer->count);
    if (answer->count.home == RM_COUNTED_BY_DISPATCH)
        print_total(out, "internal references",
                    FORMAT(call, "%" PRIu32, answer->count.dispatch_internal),
                    ", which are libdispatch's own");
    if (answer->object.cls->is_swift_only) // none of libobjc's tables can have it
        return;

    table rows = {.out = out, .indent = 2, .styles = {STYLE_ADDRESS, STYLE_PLAIN, STYLE_QUIET}};
    for (size_t i = 0; i < answer->entries.weak.count; i++) {
        const rm_weak_referrer *referrer = &answer->entries.weak.items[i];
        TABLE_ROW(&rows, FORMAT(call, RM_ADDRESS, referrer->address),
                  referrer->kind == RM_REFERRER_BLOCK
                      ? with_source(call, referrer->function, referrer->source)
                      : referrer->name,
                  describe_referrer(call, referrer));
    }
    print_list(call, "weak references", !answer->entries.weak_error, answer->entries.weak_total,
               &rows);

    rows = (table){.out = out, .indent = 2, .styles = {[2] = STYLE_ADDRESS, [4] = STYLE_QUIET}};
    for (size_t i = 0; i < answer->entries.associations.count; i++) {
        const rm_named_association *named = &answer->entries.associations.items[i];
        TABLE_ROW(&rows, describe_key(call, named), "->",
                  FORMAT(call, RM_ADDRESS, named->stored.value),
                  named->is_object ? describe_object(call, &named->value) : "no live object",
                  describe_policy(call, named->stored.policy));
    }
    print_list(call, "associated objects", !answer->entries.association_error,
               answer->entries.association_total, &rows);
}
