// Structs that programmers know by their description, and not by their fields. One whose fields are
// not as expected has no summary, and is shown as any other.
#include "plugin/commands/dump/dump.h"
#include "plugin/views/amount.h"

enum { UUID_BYTES = 16, LONGEST_DATE = 32, WIDEST_BOUND = 32 };

// Null when the value is null, or has no such member.
static const rm_value *member(const rm_value *value, const char *name) {
    for (size_t i = 0; value && value->kind == RM_VALUE_RECORD && i < value->part_count; i++)
        if (value->parts[i].name && strcmp(value->parts[i].name, name) == 0)
            return &value->parts[i];
    return NULL;
}

static bool is(const rm_value *value, rm_value_kind kind) {
    return value && value->kind == kind;
}

static const char *summarize_bounds(invocation *call, const rm_dump *dump, const rm_value *range,
                                    const char *between) {
    const rm_value *lower = member(range, "lowerBound"), *upper = member(range, "upperBound");
    const char *from = lower ? spell_value(call, dump, lower, WIDEST_BOUND) : NULL;
    const char *to = upper ? spell_value(call, dump, upper, WIDEST_BOUND) : NULL;
    return from && to ? FORMAT(call, "%s%s%s", from, between, to) : NULL;
}

static const char *summarize_date(invocation *call, const rm_value *date) {
    const rm_value *time = member(date, "_time");
    char text[LONGEST_DATE];
    return is(time, RM_VALUE_FLOAT) && rm_spell_date(time->real, text, sizeof text)
               ? FORMAT(call, "%s", text)
               : NULL;
}

static const char *summarize_uuid(invocation *call, const rm_value *uuid) {
    const rm_value *bytes = member(uuid, "uuid");
    if (!is(bytes, RM_VALUE_RECORD) || bytes->part_count != UUID_BYTES)
        return NULL;
    const char *text = "";
    for (size_t i = 0; i < UUID_BYTES; i++) {
        if (!is(&bytes->parts[i], RM_VALUE_UNSIGNED))
            return NULL;
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        text = FORMAT(call, "%s%s%02X", text, starts_group ? "-" : "",
                      (unsigned)bytes->parts[i].integer);
    }
    return text;
}

// Data of 2 GB or more keeps its range in an object, and has no summary.
static const char *summarize_data(invocation *call, const rm_value *data) {
    const rm_value *form = member(data, "_representation");
    if (!is(form, RM_VALUE_CASE))
        return NULL;
    if (!form->part_count)
        return "0 bytes";
    const rm_value *length = member(form->parts, "length"), *range = member(form->parts, "slice");
    const rm_value *lower = member(range, "lowerBound"), *upper = member(range, "upperBound");
    if (is(length, RM_VALUE_UNSIGNED))
        return describe_amount(call, (uint64_t)length->integer, "byte");
    if (is(lower, RM_VALUE_SIGNED) && is(upper, RM_VALUE_SIGNED) &&
        lower->integer <= upper->integer)
        return describe_amount(call, (uint64_t)(upper->integer - lower->integer), "byte");
    return NULL;
}

// The name without its module, or "" for a type from elsewhere.
static const char *name_in_foundation(const char *name) {
    static const char *const modules[] = {"Foundation.", "FoundationEssentials."};
    for (size_t i = 0; i < RM_COUNT_OF(modules); i++)
        if (strncmp(name, modules[i], strlen(modules[i])) == 0)
            return name + strlen(modules[i]);
    return "";
}

const char *summarize_struct(invocation *call, const rm_dump *dump, const rm_value *value) {
    if (value->kind != RM_VALUE_RECORD || !value->label)
        return NULL;
    if (strcmp(value->type->name, "Range") == 0)
        return summarize_bounds(call, dump, value, "..<");
    if (strcmp(value->type->name, "ClosedRange") == 0)
        return summarize_bounds(call, dump, value, "...");
    const char *name = name_in_foundation(value->type->name);
    if (strcmp(name, "Date") == 0)
        return summarize_date(call, value);
    if (strcmp(name, "UUID") == 0)
        return summarize_uuid(call, value);
    return strcmp(name, "Data") == 0 ? summarize_data(call, value) : NULL;
}
