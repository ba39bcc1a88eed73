#include "plugin/commands/refcount/refcount.h"

#include "plugin/views/count.h"
#include "plugin/views/holding.h"
#include "plugin/views/object.h"

static void print_parts(output *out, const rm_object *object, const rm_retain_count *count) {
    static const char *const homes[] = {
        [RM_COUNTED_NOWHERE] = "nothing", [RM_COUNTED_BY_RUNTIME] = "runtime",
        [RM_COUNTED_BY_SWIFT] = "swift",  [RM_COUNTED_IN_BLOCK] = "block",
        [RM_COUNTED_BY_CF] = "cf",        [RM_COUNTED_BY_DISPATCH] = "dispatch",
        [RM_COUNTED_BY_CLASS] = "class",  [RM_COUNTED_SOMEWHERE] = NULL,
    };
    bool has_parts = count->home == RM_COUNTED_BY_RUNTIME && !count->is_pinned;
    bool needs_table = object->isa.is_raw || rm_isa_value(&object->isa, RM_HAS_SIDETABLE_RC);
    json_retain_count(out, count);
    json_string(out, "counted_by", homes[count->home]);
    json_count_if(out, "inline", has_parts, count->in_isa);
    json_count_if(out, "side_table", has_parts && (!needs_table || count->has_read_side_table),
                  count->in_side_table);
    json_count_if(out, "implicit",
                  has_parts && (object->isa.is_raw || object->isa.count_rule != RM_RULE_UNKNOWN),
                  count->implicit);
    json_count_if(out, "stripe", count->has_read_side_table, count->side.stripe.index);
    json_bool(out, "pinned", count->is_pinned);
    json_deallocating(out, count);
    if (count->home == RM_COUNTED_SOMEWHERE)
        json_null(out, "custom_retain");
    else
        json_bool(out, "custom_retain", rm_has_custom_retain(count));
}

static void print_referrer(output *out, const rm_weak_referrer *referrer) {
    static const char *const kinds[] = {
        [RM_REFERRER_UNKNOWN] = "unknown", [RM_REFERRER_IVAR] = "ivar",
        [RM_REFERRER_BLOCK] = "block",     [RM_REFERRER_GLOBAL] = "global",
        [RM_REFERRER_STACK] = "stack",
    };
    json_open_object(out, NULL);
    json_address(out, "address", referrer->address);
    json_string(out, "kind", kinds[referrer->kind]);
    json_string(out, "name", referrer->name);
    json_address_or_null(out, "holder", referrer->holder);
    if (referrer->kind == RM_REFERRER_BLOCK || referrer->kind == RM_REFERRER_STACK)
        json_string(out, "function", referrer->function);
    json_source(out, referrer->source);
    if (referrer->kind == RM_REFERRER_STACK)
        json_count(out, "thread", referrer->thread);
    if (referrer->kind == RM_REFERRER_GLOBAL)
        json_string(out, "image", referrer->image);
    json_close_object(out);
}

static void print_association(output *out, const rm_named_association *named) {
    json_open_object(out, NULL);
    json_address(out, "key", named->stored.key);
    json_string(out, "key_symbol", named->key_symbol);
    json_string(out, "key_text", named->key_text.bytes);
    json_count(out, "policy", named->stored.policy);
    json_string(out, "policy_name", rm_policy_name(named->stored.policy));
    json_address(out, "value", named->stored.value);
    json_string(out, "class", named->is_object ? named->value.cls->name : NULL);
    json_close_object(out);
}

static void print_referrers(output *out, const rm_refcount_report *answer) {
    const rm_class *cls = answer->object.cls;
    bool has_unlisted = cls && cls->is_swift_only && answer->count.swift_weak > 1;
    if (answer->entries.weak_error || has_unlisted) {
        json_null(out, "weak_referrers");
        return;
    }
    json_open_array(out, "weak_referrers");
    for (size_t i = 0; i < answer->entries.weak.count; i++)
        print_referrer(out, &answer->entries.weak.items[i]);
    json_close_array(out);
}

static void print_associations(output *out, const rm_refcount_report *answer) {
    if (answer->entries.association_error) {
        json_null(out, "associations");
        return;
    }
    json_open_array(out, "associations");
    for (size_t i = 0; i < answer->entries.associations.count; i++)
        print_association(out, &answer->entries.associations.items[i]);
    json_close_array(out);
}

void print_refcount_json(invocation *call, const rm_refcount_report *answer) {
    output *out = &call->out;
    json_address(out, "object", answer->object.address);
    json_class(out, "class", answer->object.cls);
    print_parts(out, &answer->object, &answer->count);
    if (answer->count.home == RM_COUNTED_BY_SWIFT)
        json_swift_counts(out, &answer->count);
    if (answer->count.home == RM_COUNTED_BY_DISPATCH)
        json_count(out, "dispatch_internal", answer->count.dispatch_internal);

    print_referrers(out, answer);
    print_associations(out, answer);
}
