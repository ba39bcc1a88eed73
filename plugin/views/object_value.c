#include "plugin/views/object_value.h"

#include "plugin/views/amount.h"

enum { LONGEST_DATE = 32, SHOWN_OF_A_URL = 80, SHOWN_BYTES = 16 };

static const char *describe_date(invocation *call, double seconds) {
    char text[LONGEST_DATE];
    if (rm_spell_date(seconds, text, sizeof text))
        return FORMAT(call, "%s", text);
    return FORMAT(call, "%s seconds from 2001", format_real(call->arena, seconds, false));
}

static const char *spell_number(invocation *call, const rm_object_value *value, bool has_type) {
    const char *digits = value->kind == RM_IS_REAL
                             ? format_real(call->arena, value->real, value->is_single)
                             : format_integer(call->arena, value->integer, true);
    return has_type ? FORMAT(call, "(%s)%s", value->type, digits) : digits;
}

const char *describe_object_value(invocation *call, const rm_object_value *value, bool has_type) {
    switch (value->kind) {
    case RM_IS_BOOL:
        return value->integer ? "YES" : "NO";
    case RM_IS_INTEGER:
    case RM_IS_REAL:
        return spell_number(call, value, has_type);
    case RM_IS_DATE:
        return describe_date(call, value->real);
    case RM_IS_DATA:
        return describe_amount(call, value->count, "byte");
    case RM_IS_URL:
        return text_quote(call->arena, value->url, SHOWN_OF_A_URL);
    case RM_IS_COLLECTION:
        return describe_amount(call, value->count, value->has_pairs ? "pair" : "element");
    case RM_NO_VALUE:
        break;
    }
    return NULL;
}

const char *describe_summary(invocation *call, rm_text text, const rm_object_value *value,
                             size_t most_characters) {
    if (text.bytes)
        return FORMAT(call, "@%s", text_quote(call->arena, text, most_characters));
    if (value->kind == RM_IS_URL)
        return text_quote(call->arena, value->url, rm_max(most_characters, SHOWN_OF_A_URL));
    const char *described = describe_object_value(call, value, true);
    if (value->kind != RM_IS_DATA || !value->start.length)
        return described;
    size_t shown = rm_min(value->start.length, SHOWN_BYTES);
    return FORMAT(call, "%s: %s%s", described,
                  format_bytes(call->arena, (const uint8_t *)value->start.bytes, shown, true),
                  shown < value->count ? " ..." : "");
}

void json_cut_text(output *out, rm_text text) {
    if (text.bytes)
        json_text(out, "text", text);
    if (text.is_cut)
        json_bool(out, "text_is_cut", true);
}

static void json_data(invocation *call, const char *key, const rm_object_value *data) {
    const uint8_t *start = (const uint8_t *)data->start.bytes;
    json_open_object(&call->out, key);
    json_count(&call->out, "length", data->count);
    json_string(&call->out, "first_bytes",
                start ? format_bytes(call->arena, start, data->start.length, false) : NULL);
    json_close_object(&call->out);
}

void json_object_value(invocation *call, const char *key, const rm_object_value *value) {
    output *out = &call->out;
    const char *type = value->type;
    switch (value->kind) {
    case RM_NO_VALUE:
        return;
    case RM_IS_COLLECTION:
        json_count(out, "count", value->count);
        return;
    case RM_IS_BOOL:
        type = "bool";
        json_bool(out, key, value->integer != 0);
        break;
    case RM_IS_INTEGER:
        json_integer(out, key, value->integer, true);
        break;
    case RM_IS_REAL:
        json_real(out, key, value->real, value->is_single);
        break;
    case RM_IS_DATE:
        type = "date";
        json_string(out, key, describe_date(call, value->real));
        json_real(out, "seconds", value->real, false);
        break;
    case RM_IS_DATA:
        type = "data";
        json_data(call, key, value);
        break;
    case RM_IS_URL:
        type = "url";
        json_text(out, key, value->url);
        if (value->url.is_cut)
            json_bool(out, "text_is_cut", true);
        break;
    }
    json_string(out, "value_type", type);
}
