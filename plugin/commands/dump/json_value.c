// A value as JSON. "value" has the plain data, and other keys have what that cannot say.
#include "plugin/commands/dump/dump.h"
#include "plugin/views/holding.h"
#include "plugin/views/object.h"
#include "plugin/views/object_value.h"

static void json_value(invocation *call, const char *key, const rm_value *value);

static void json_list(invocation *call, const char *key, const rm_value *value) {
    json_open_array(&call->out, key);
    for (size_t i = 0; i < value->part_count; i++)
        json_value(call, NULL, &value->parts[i]);
    json_close_array(&call->out);
}

static void json_record(invocation *call, const char *key, const rm_value *value) {
    json_open_object(&call->out, key);
    for (size_t i = 0; i < value->part_count; i++) {
        const rm_value *part = &value->parts[i];
        json_value(call, part->name ? part->name : FORMAT(call, "%zu", i), part);
    }
    json_close_object(&call->out);
}

// Keys can be of any type, so this is no JSON object.
static void json_pairs(invocation *call, const char *key, const rm_value *value) {
    json_open_array(&call->out, key);
    for (size_t i = 0; i < rm_entries_read(value); i++) {
        json_open_object(&call->out, NULL);
        json_value(call, "key", &value->parts[2 * i]);
        json_value(call, "value", &value->parts[2 * i + 1]);
        json_close_object(&call->out);
    }
    json_close_array(&call->out);
}

static void json_case(invocation *call, const char *key, const rm_value *value) {
    json_open_object(&call->out, key);
    json_string(&call->out, "case", value->label);
    if (value->part_count)
        json_value(call, "payload", value->parts);
    json_close_object(&call->out);
}

static void json_closure(invocation *call, const char *key, const rm_value *value) {
    output *out = &call->out;
    const rm_closure_facts *closure = value->closure;
    json_open_object(out, key);
    json_string(out, "function", closure->function);
    json_string(out, "file", closure->source.file);
    json_count_if(out, "line", closure->source.line, closure->source.line);
    json_address(out, "code", closure->code);
    json_address_or_null(out, "context", closure->context);
    if (closure->is_repeated)
        json_null(out, "captures");
    else
        json_list(call, "captures", value);
    json_close_object(out);
}

static void json_value(invocation *call, const char *key, const rm_value *value) {
    output *out = &call->out;
    switch (value->kind) {
    case RM_VALUE_BYTES:
    case RM_VALUE_UNPLACED:
    case RM_VALUE_NONE:
    case RM_VALUE_UNSET:
    case RM_VALUE_UNREAD:
        json_null(out, key);
        break;
    case RM_VALUE_BOOL:
        json_bool(out, key, value->integer != 0);
        break;
    case RM_VALUE_SIGNED:
    case RM_VALUE_UNSIGNED:
        json_integer(out, key, value->integer, value->kind == RM_VALUE_SIGNED);
        break;
    case RM_VALUE_FLOAT:
        json_real(out, key, value->real, value->is_single);
        break;
    case RM_VALUE_POINTER:
        json_address(out, key, value->pointer);
        break;
    case RM_VALUE_TEXT:
        json_text(out, key, value->text);
        break;
    case RM_VALUE_TYPE:
        json_string(out, key, value->label);
        break;
    case RM_VALUE_LIST:
        json_list(call, key, value);
        break;
    case RM_VALUE_RECORD:
        json_record(call, key, value);
        break;
    case RM_VALUE_CASE:
        json_case(call, key, value);
        break;
    case RM_VALUE_COLLECTION:
        (rm_is_dictionary(value) ? json_pairs : json_list)(call, key, value);
        break;
    case RM_VALUE_CLOSURE:
        json_closure(call, key, value);
        break;
    }
}

static void json_referent(invocation *call, const rm_referent *referent) {
    output *out = &call->out;
    const rm_object *object = &referent->object;
    if (referent->pointee == RM_TO_OBJECT || referent->pointee == RM_TO_CLASS)
        json_string(out, "class", referent->is_object ? object->cls->name : NULL);
    if (object->is_freed || referent->is_deinitialized)
        json_string(out, "state", object->is_freed ? "freed" : "deinitialized");
    if (referent->expected_class)
        json_string(out, "expected_class", referent->expected_class);
    json_cut_text(out, referent->text);
    if (referent->is_object && object->tagged.value.is_known)
        json_tagged_value(out, "tagged_value", &object->tagged.value);
    if (referent->value)
        json_object_value(call, "object_value", referent->value);
    if (referent->symbol)
        json_string(out, "symbol", referent->symbol);
    json_source(out, referent->source);
    if (referent->is_seen)
        json_bool(out, "seen", true);
    if (referent->dump) {
        json_open_object(out, "object");
        print_dump_json(call, referent->dump);
        json_close_object(out);
    }
}

static bool is_cut_collection(const rm_value *value) {
    return value->kind == RM_VALUE_COLLECTION && rm_entries_read(value) < value->collection->count;
}

// What "value" does not tell, but for a referent.
static void json_details(invocation *call, const rm_value *value) {
    output *out = &call->out;
    if (value->dynamic_type)
        json_string(out, "dynamic_type", value->dynamic_type);
    if (value->kind == RM_VALUE_BYTES)
        json_string(out, "bytes",
                    format_bytes(call->arena, value->bytes, value->byte_count, false));
    if (value->kind == RM_VALUE_BYTES && value->problem)
        json_string(out, "problem", value->problem);
    if (value->kind == RM_VALUE_BYTES && value->perhaps)
        json_value(call, "perhaps", value->perhaps);
    if (value->kind == RM_VALUE_TEXT)
        json_cut_text(out, value->text);
    if (value->kind == RM_VALUE_UNSET || value->kind == RM_VALUE_UNREAD)
        json_string(out, "state", value->kind == RM_VALUE_UNSET ? "unset" : "unread");
    if (value->kind == RM_VALUE_NONE && value->optionals)
        json_string(out, "case", "some");
    if (value->kind == RM_VALUE_CASE)
        json_string(out, "case", value->label);
    if (value->kind == RM_VALUE_COLLECTION) {
        json_count(out, "count", value->collection->count);
        json_address_or_null(out, "storage", value->collection->storage);
    }
}

static bool has_details(const rm_value *part) {
    return part->dynamic_type || part->kind == RM_VALUE_UNSET || part->kind == RM_VALUE_UNREAD ||
           is_cut_collection(part) || (part->kind == RM_VALUE_BYTES && is_swift_value(part)) ||
           (part->kind == RM_VALUE_TEXT && part->text.is_cut) ||
           (part->kind == RM_VALUE_NONE && part->optionals);
}

static bool has_referent(const rm_value *part) {
    return rm_referent_of(part) != NULL;
}

static void json_reference(invocation *call, const rm_value *part) {
    output *out = &call->out;
    json_count_if(out, "offset", !part->is_outside, part->offset);
    json_value(call, "value", part);
    if (part->referent->pointee == RM_TO_OBJECT)
        json_string(out, "strength", rm_strength_name(part->referent->strength));
    json_referent(call, part->referent);
}

// A list that has an entry for some of a value's parts, at any depth. It is left out if empty.
typedef struct part_list {
    const char *key;
    bool (*has_entry)(const rm_value *part);
    void (*print_entry)(invocation *call, const rm_value *part);
    bool is_open;
} part_list;

static void add_entries(invocation *call, part_list *list, const char *path,
                        const rm_value *whole) {
    for (size_t i = 0; i < whole->part_count; i++) {
        const rm_value *part = &whole->parts[i];
        if (!list->has_entry(part) && !rm_has_parts(part))
            continue;
        char *part_path = path_of_part(call, path, whole, i);
        if (list->has_entry(part)) {
            if (!list->is_open)
                json_open_array(&call->out, list->key);
            list->is_open = true;
            json_open_object(&call->out, NULL);
            json_string(&call->out, "path", part_path);
            list->print_entry(call, part);
            json_close_object(&call->out);
        }
        if (rm_has_parts(part))
            add_entries(call, list, part_path, part);
        rm_release(call->arena, part_path);
    }
}

static void json_part_list(invocation *call, part_list list, const rm_value *whole) {
    add_entries(call, &list, whole->name ? whole->name : "", whole);
    if (list.is_open)
        json_close_array(&call->out);
}

void json_value_members(invocation *call, const rm_dump *dump, const rm_value *value) {
    json_value(call, "value", value);
    json_details(call, value);
    if (has_referent(value))
        json_referent(call, value->referent);
    json_cut_text(&call->out, text_in_array(dump, value));
    if (!rm_has_parts(value))
        return;
    json_part_list(call, (part_list){"references", has_referent, json_reference, false}, value);
    json_part_list(call, (part_list){"details", has_details, json_details, false}, value);
}
