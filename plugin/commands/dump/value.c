#include "plugin/commands/dump/dump.h"

#include "plugin/views/object.h"

enum { SHOWN_CHARACTERS = 40, SHOWN_BYTES = 8 };

rm_text text_in_array(const rm_dump *dump, const rm_value *value) {
    if (value->kind != RM_VALUE_LIST || value->type->element->code != 'c')
        return (rm_text){0};
    const char *bytes = (const char *)dump->bytes + value->offset;
    size_t length = strnlen(bytes, value->size);
    for (size_t i = 0; i < value->size;) {
        character c = next_character(bytes + i, value->size - i);
        // After the text there may be only zeros.
        bool is_expected = i < length ? c.is_safe : c.code == 0;
        if (!is_expected)
            return (rm_text){0};
        i += c.length;
    }
    return (rm_text){.bytes = length ? bytes : NULL, .length = length};
}

static const char *describe_referent(invocation *call, const rm_value *value) {
    const rm_referent *referent = value->referent;
    const rm_object *object = &referent->object;
    if (value->type->kind == RM_TYPE_SELECTOR && referent->text.bytes)
        return FORMAT(call, "@selector(%s)", referent->text.bytes);
    if (referent->text.bytes)
        return referent->is_object ? describe_string(call, referent->text)
                                   : text_quote(call->arena, referent->text, SHOWN_CHARACTERS);
    if (referent->symbol)
        return referent->symbol;
    if (object->is_freed)
        return FORMAT(call, RM_ADDRESS " (freed)", value->pointer);
    if (referent->expected_class)
        return FORMAT(call, "%s, which is no %s", describe_object(call, object),
                      referent->expected_class);
    if (!referent->is_object)
        return FORMAT(call, RM_ADDRESS "%s", value->pointer,
                      referent->problem ? " (see note)" : "");
    const char *detail = describe_tagged_value(call, &object->tagged.value);
    return detail ? FORMAT(call, "%s %s", describe_object(call, object), detail)
                  : describe_object(call, object);
}

static const char *describe_integer(invocation *call, const rm_value *value) {
    const char *digits =
        format_integer(call->arena, value->integer, value->kind == RM_VALUE_SIGNED);
    bool is_character = value->type->code == 'c' && value->integer >= ' ' && value->integer <= '~';
    return is_character ? FORMAT(call, "%s '%c'", digits, (char)value->integer) : digits;
}

static const char *name_of_null(const rm_type *type) {
    if (rm_is_reference(type))
        return "nil";
    return type->kind == RM_TYPE_CLASS ? "Nil" : "NULL";
}

const char *describe_value(invocation *call, const rm_dump *dump, const rm_value *value) {
    switch (value->kind) {
    case RM_VALUE_BYTES:
        return FORMAT(call, "%s%s",
                      format_bytes(call->arena, dump->bytes + value->offset,
                                   rm_min(value->size, SHOWN_BYTES), true),
                      value->size > SHOWN_BYTES ? " ..." : "");
    case RM_VALUE_UNPLACED:
        return "unknown";
    case RM_VALUE_BOOL:
        return value->integer ? "true" : "false";
    case RM_VALUE_SIGNED:
    case RM_VALUE_UNSIGNED:
        return describe_integer(call, value);
    case RM_VALUE_FLOAT:
        return format_real(call->arena, value->real, value->size == sizeof(float));
    case RM_VALUE_POINTER:
        if (!value->pointer)
            return name_of_null(value->type);
        return value->referent ? describe_referent(call, value)
                               : FORMAT(call, RM_ADDRESS, value->pointer);
    case RM_VALUE_LIST:
    case RM_VALUE_RECORD:
        break;
    }
    rm_text text = text_in_array(dump, value);
    return text.bytes ? text_quote(call->arena, text, SHOWN_CHARACTERS) : "";
}
