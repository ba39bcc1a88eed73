#include "plugin/commands/decode/decode.h"

#include "plugin/views/count.h"
#include "plugin/views/isa.h"
#include "plugin/views/object.h"
#include "plugin/views/object_value.h"

enum { SHOWN_CHARACTERS = 80 };

static const char *const kind_names[] = {
    [RM_NIL] = "nil",
    [RM_INSTANCE] = "instance",
    [RM_CLASS_OBJECT] = "class",
    [RM_METACLASS_OBJECT] = "metaclass",
};

static const rm_class *subject_class(const rm_object *object) {
    return object->as_class ? object->as_class : object->cls;
}

static void json_traits(output *out, const rm_object *object, const rm_retain_count *count) {
    const rm_class *cls = subject_class(object);
    const char *traits[] = {
        object->isa.is_raw ? "raw_isa" : NULL,
        cls && !cls->is_realized ? "unrealized" : NULL,
        cls && rm_observed_class(cls) ? "kvo" : NULL,
        object->decoder->trait,
        rm_has_custom_retain(count) ? "custom_retain" : NULL,
        count->is_deallocating ? "deallocating" : NULL,
    };
    json_open_array(out, "traits");
    for (size_t i = 0; i < RM_COUNT_OF(traits); i++)
        if (traits[i])
            json_string(out, NULL, traits[i]);
    json_close_array(out);
}

// Swift objects and blocks have a count, but not one that the isa gives.
static const char *foreign_count_key(const rm_retain_count *count) {
    if (count->home == RM_COUNTED_BY_SWIFT)
        return "swift_strong_count";
    return count->home == RM_COUNTED_IN_BLOCK ? "block_count" : NULL;
}

static void print_json(output *out, const rm_object *object, const rm_retain_count *count) {
    json_address(out, "object", object->address);
    json_string(out, "kind", kind_names[object->kind]);
    if (object->kind != RM_NIL)
        json_isa(out, &object->isa);
    json_class(out, "class", object->cls);
    json_superclasses(out, subject_class(object));
    json_traits(out, object, count);
    if (foreign_count_key(count)) {
        json_null(out, "retain_count");
        json_count_if(out, foreign_count_key(count), count->certainty == RM_EXACT, count->total);
    } else {
        json_retain_count(out, count);
    }
    json_deallocating(out, count);
}

static const char *describe_answer(invocation *call, const rm_object *object,
                                   const rm_retain_count *count) {
    const char *sum = describe_sum(call, object, count);
    if (count->home == RM_COUNTED_BY_CF)
        return FORMAT(call, "%s, in CF's header and not in the isa", sum);
    if (count->home == RM_COUNTED_BY_DISPATCH)
        return FORMAT(call, "%s, in dispatch's external count and not in the isa", sum);
    if (!foreign_count_key(count))
        return sum;
    return FORMAT(
        call, "not in the isa; %s is %s",
        count->home == RM_COUNTED_BY_SWIFT ? "Swift's strong count" : "the block's own count", sum);
}

void print_superclasses(invocation *call, const rm_class *cls) {
    for (; cls->superclass; cls = cls->superclass)
        text_wrapped(&call->out, 2, FORMAT(call, " : %s", cls->superclass->name));
    text_end_line(&call->out);
}

static void print_swift_counts(invocation *call, const rm_retain_count *count) {
    bool is_known = count->certainty == RM_EXACT;
    table answers = {.out = &call->out};
    TABLE_ROW(&answers, "strong count", describe_count(call, count));
    if (is_known) {
        TABLE_ROW(&answers, "unowned count", FORMAT(call, "%" PRIu32, count->swift_unowned));
        TABLE_ROW(&answers, "weak count", FORMAT(call, "%" PRIu32, count->swift_weak));
    }
    table_print(&answers);
}

static void print_text(invocation *call, const rm_object *object, const rm_retain_count *count,
                       const rm_swift_header *header, const rm_summary *summary) {
    print_object_heading(call, object);
    if (object->kind == RM_NIL) {
        text_end_line(&call->out);
        return;
    }
    print_superclasses(call, subject_class(object));
    const char *value = describe_summary(call, summary->text, &summary->value, SHOWN_CHARACTERS);
    if (value)
        text_paragraph(&call->out, 2, FORMAT(call, "  %s", value));
    if (header && object->cls->is_swift_only) {
        print_metadata_word(call, object->cls);
        text_end_line(&call->out);
        print_swift_header(call, header, count);
        print_swift_counts(call, count);
        return;
    }
    print_isa(call, &object->isa);
    if (header)
        print_swift_header(call, header, count);
    table answers = {.out = &call->out};
    TABLE_ROW(&answers, object->as_class ? "metaclass" : "class",
              describe_class_arithmetic(call, &object->isa, object->isa.class_mask));
    TABLE_ROW(&answers, "retain count", describe_answer(call, object, count));
    table_print(&answers);
}

void show_object(invocation *call, const rm_object *object, const rm_retain_count *count,
                 const rm_swift_header *header, const rm_summary *summary) {
    note_object(call, object, count);
    if (foreign_count_key(count) && !object->cls->is_swift_only)
        note(call, "%s keeps its count in the word after the isa",
             count->home == RM_COUNTED_BY_SWIFT ? "a native Swift object" : "a block");
    if (!call->json) {
        print_text(call, object, count, header, summary);
        return;
    }
    print_json(&call->out, object, count);
    json_cut_text(&call->out, summary->text);
    json_object_value(call, "value", &summary->value);
    if (header)
        json_swift_header(&call->out, header, count);
}
