#include "plugin/commands/dump/dump.h"

#include "plugin/views/holding.h"
#include "plugin/views/object.h"
#include "plugin/views/object_value.h"

enum { SHOWN_CHARACTERS = 40, SHOWN_BYTES = 8, WIDEST_KEY = 64 };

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

// The word in an ivar's row is the address, unless the reference is indirect or has flags.
static bool is_address_shown(const rm_dump *dump, const rm_value *value) {
    bool is_ivar = value >= dump->values && value < dump->values + dump->layout->ivars.count;
    return !is_swift_value(value) || (is_ivar && value->offset % 8 == 0 && value->size >= 8 &&
                                      rm_u64(dump->bytes + value->offset) == value->pointer);
}

// Within a collection a number is written as its literal, and the class of a value is left out.
static const char *describe_element(invocation *call, const rm_object_value *value) {
    const char *described = describe_object_value(call, value, false);
    if (value->kind == RM_IS_URL)
        return FORMAT(call, "URL %s", described);
    return value->kind == RM_IS_DATE || value->kind == RM_IS_DATA ? described
                                                                  : FORMAT(call, "@%s", described);
}

static const char *describe_with_value(invocation *call, const rm_dump *dump,
                                       const rm_value *value) {
    const rm_referent *referent = value->referent;
    bool is_collection = referent->value->kind == RM_IS_COLLECTION;
    if (value->is_element && !is_collection)
        return describe_element(call, referent->value);
    const char *name = describe_object(call, &referent->object);
    const char *described = describe_object_value(call, referent->value, true);
    if (!is_collection)
        return FORMAT(call, "%s %s", name, described);
    if (!is_address_shown(dump, value))
        name = FORMAT(call, "%s " RM_ADDRESS, name, referent->object.address);
    return FORMAT(call, "%s (%s)", name, described);
}

static const char *describe_referent(invocation *call, const rm_dump *dump, const rm_value *value) {
    const rm_referent *referent = value->referent;
    const rm_object *object = &referent->object;
    if (referent->pointee == RM_TO_SELECTOR && referent->text.bytes)
        return FORMAT(call, "@selector(%s)", referent->text.bytes);
    if (referent->text.bytes)
        return referent->is_object ? describe_string(call, referent->text)
                                   : text_quote(call->arena, referent->text, SHOWN_CHARACTERS);
    if (referent->symbol) {
        const char *code = with_source(call, referent->symbol, referent->source);
        bool needs_address = referent->is_object && !is_address_shown(dump, value);
        return needs_address ? FORMAT(call, RM_ADDRESS " (%s)", object->address, code) : code;
    }
    if (object->is_freed)
        return FORMAT(call, RM_ADDRESS " (freed)", value->pointer);
    if (referent->expected_class)
        return FORMAT(call, "%s, which is no %s", describe_object(call, object),
                      referent->expected_class);
    if (!referent->is_object)
        return FORMAT(call, RM_ADDRESS "%s", value->pointer,
                      referent->problem ? " (see note)" : "");
    if (referent->value && !referent->is_deinitialized)
        return describe_with_value(call, dump, value);
    const char *detail = describe_tagged_value(call, &object->tagged.value);
    if (!detail && !is_address_shown(dump, value))
        detail = FORMAT(call, RM_ADDRESS, object->address);
    return FORMAT(call, "%s%s%s%s", describe_object(call, object), detail ? " " : "",
                  detail ? detail : "", referent->is_deinitialized ? " (deinitialized)" : "");
}

static const char *describe_integer(invocation *call, const rm_value *value) {
    const char *digits =
        format_integer(call->arena, value->integer, value->kind == RM_VALUE_SIGNED);
    bool is_character = value->type->code == 'c' && value->integer >= ' ' && value->integer <= '~';
    return is_character ? FORMAT(call, "%s '%c'", digits, (char)value->integer) : digits;
}

static const char *name_of_null(const rm_type *type) {
    if (rm_is_swift_type(type))
        return "0x0"; // only an optional can be nil
    if (rm_is_reference(type))
        return "nil";
    return type->kind == RM_TYPE_CLASS ? "Nil" : "NULL";
}

static const char *describe_real(invocation *call, const rm_value *value) {
    const char *digits = format_real(call->arena, value->real, value->is_single);
    bool is_whole = !digits[strspn(digits, "-0123456789")];
    return is_whole && is_swift_value(value) ? FORMAT(call, "%s.0", digits) : digits;
}

static const char *describe_undecoded(invocation *call, const rm_value *value) {
    const char *bytes =
        format_bytes(call->arena, value->bytes, rm_min(value->byte_count, SHOWN_BYTES), true);
    const char *more = value->byte_count > SHOWN_BYTES ? " ..." : "";
    return value->problem ? FORMAT(call, "<%s%s%ssee note>", bytes, more, bytes[0] ? ": " : "")
                          : FORMAT(call, "%s%s", bytes, more);
}

static const char *describe_none(invocation *call, const rm_value *value) {
    const char *text = "nil";
    for (unsigned i = 0; i < value->optionals; i++)
        text = FORMAT(call, "Optional(%s)", text);
    return value->referent && value->referent->is_deinitialized ? "nil (deinitialized)" : text;
}

static const char *describe_code(invocation *call, const rm_closure_facts *closure) {
    const char *text = closure->function ? closure->function : "closure";
    if (closure->source.line)
        text = with_source(call, text, closure->source);
    else if (!closure->function)
        text = FORMAT(call, "closure at %s", closure->location);
    return closure->is_repeated ? FORMAT(call, "%s, again", text) : text;
}

const char *describe_value(invocation *call, const rm_dump *dump, const rm_value *value,
                           size_t most_characters) {
    switch (value->kind) {
    case RM_VALUE_BYTES:
        return describe_undecoded(call, value);
    case RM_VALUE_UNPLACED:
        return "unknown";
    case RM_VALUE_BOOL:
        return value->integer ? "true" : "false";
    case RM_VALUE_SIGNED:
    case RM_VALUE_UNSIGNED:
        return describe_integer(call, value);
    case RM_VALUE_FLOAT:
        return describe_real(call, value);
    case RM_VALUE_POINTER:
        if (!value->pointer)
            return name_of_null(value->type);
        return value->referent ? describe_referent(call, dump, value)
                               : FORMAT(call, RM_ADDRESS, value->pointer);
    case RM_VALUE_TEXT:
        return text_quote(call->arena, value->text, most_characters);
    case RM_VALUE_NONE:
        return describe_none(call, value);
    case RM_VALUE_UNSET:
        return "lazy, not set yet";
    case RM_VALUE_UNREAD:
        return shows_all(call) ? "... (not read)" : "... (--all)";
    case RM_VALUE_TYPE:
        return FORMAT(call, "%s.self", value->label);
    case RM_VALUE_CASE:
        return FORMAT(call, "%s.%s", value->dynamic_type ? value->dynamic_type : "",
                      value->label ? value->label : "?");
    case RM_VALUE_CLOSURE:
        return describe_code(call, value->closure);
    case RM_VALUE_RECORD:
        if (value->label)
            return value->dynamic_type ? value->dynamic_type : value->label;
        break;
    case RM_VALUE_LIST:
    case RM_VALUE_COLLECTION:
        break;
    }
    rm_text text = text_in_array(dump, value);
    return text.bytes ? text_quote(call->arena, text, SHOWN_CHARACTERS) : "";
}

static char *path_of_pair(invocation *call, const char *path, const rm_value *whole, size_t index) {
    const rm_value *key = &whole->parts[index / 2 * 2];
    bool is_value = index % 2;
    const rm_referent *object = key->is_element ? rm_referent_of(key) : NULL;
    rm_text text = object ? object->text : (rm_text){0};
    if (key->kind == RM_VALUE_TEXT)
        text = key->text;
    if (is_value && text.bytes && text.length <= WIDEST_KEY)
        return FORMAT(call, "%s[%s]", path, text_quote(call->arena, text, SIZE_MAX));
    if (is_value && object && object->value && object->value->kind == RM_IS_INTEGER)
        return FORMAT(call, "%s[%s]", path, describe_object_value(call, object->value, false));
    if (is_value && (key->kind == RM_VALUE_SIGNED || key->kind == RM_VALUE_UNSIGNED))
        return FORMAT(call, "%s[%s]", path, describe_integer(call, key));
    return FORMAT(call, "%s.%s[%zu]", path, is_value ? "values" : "keys", index / 2);
}

char *path_of_part(invocation *call, const char *path, const rm_value *whole, size_t index) {
    if (rm_is_dictionary(whole))
        return path_of_pair(call, path, whole, index);
    if (whole->kind == RM_VALUE_LIST || whole->kind == RM_VALUE_COLLECTION)
        return FORMAT(call, "%s[%zu]", path, index);
    const char *name = whole->kind == RM_VALUE_CASE ? whole->label : whole->parts[index].name;
    return name ? FORMAT(call, "%s.%s", path, name) : FORMAT(call, "%s.%zu", path, index);
}
