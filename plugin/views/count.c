#include "plugin/views/count.h"

#include "plugin/views/object.h"

const char *describe_sum(invocation *call, const rm_object *object, const rm_retain_count *count) {
    const char *total = describe_count(call, count);
    if (count->certainty == RM_UNKNOWN || !(count->implicit || count->has_read_side_table))
        return total;
    const char *parts[] = {
        count->implicit ? "1 implied" : NULL,
        object->isa.is_raw ? NULL : FORMAT(call, "%" PRIu64 " in the isa", count->in_isa),
        count->has_read_side_table ? FORMAT(call, "%" PRIu64 " in side table %u",
                                            count->in_side_table, count->side.stripe.index)
                                   : NULL,
    };
    const char *separator = " = ";
    for (size_t i = 0; i < RM_COUNT_OF(parts); i++)
        if (parts[i]) {
            total = FORMAT(call, "%s%s%s", total, separator, parts[i]);
            separator = " + ";
        }
    return total;
}

void json_deallocating(output *out, const rm_retain_count *count) {
    if (count->may_be_deallocating)
        json_null(out, "deallocating");
    else
        json_bool(out, "deallocating", count->is_deallocating);
}

void json_swift_counts(output *out, const rm_retain_count *count) {
    bool is_known = count->certainty == RM_EXACT;
    json_open_object(out, "swift");
    json_count_if(out, "strong", is_known, count->total);
    json_count_if(out, "unowned", is_known, count->swift_unowned);
    json_count_if(out, "weak", is_known, count->swift_weak);
    json_address_or_null(out, "side_entry", count->swift_side_entry);
    json_close_object(out);
}
