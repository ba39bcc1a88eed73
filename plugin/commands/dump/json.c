#include "plugin/commands/dump/dump.h"

#include "plugin/views/ivar.h"
#include "plugin/views/object.h"

static void json_value(invocation *call, const char *key, const rm_value *value) {
    output *out = &call->out;
    switch (value->kind) {
    case RM_VALUE_BYTES:
    case RM_VALUE_UNPLACED:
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
        json_real(out, key, value->real, value->size == sizeof(float));
        break;
    case RM_VALUE_POINTER:
        json_address(out, key, value->pointer);
        break;
    case RM_VALUE_LIST:
        json_open_array(out, key);
        for (size_t i = 0; i < value->part_count; i++)
            json_value(call, NULL, &value->parts[i]);
        json_close_array(out);
        break;
    case RM_VALUE_RECORD:
        json_open_object(out, key);
        for (size_t i = 0; i < value->part_count; i++) {
            const rm_value *part = &value->parts[i];
            json_value(call, part->name ? part->name : FORMAT(call, "%zu", i), part);
        }
        json_close_object(out);
        break;
    }
}

static void json_referent(invocation *call, const rm_value *value) {
    output *out = &call->out;
    const rm_referent *referent = value->referent;
    const rm_object *object = &referent->object;
    if (rm_is_reference(value->type) || value->type->kind == RM_TYPE_CLASS)
        json_string(out, "class", referent->is_object ? object->cls->name : NULL);
    if (object->is_freed)
        json_string(out, "state", "freed");
    if (referent->expected_class)
        json_string(out, "expected_class", referent->expected_class);
    if (referent->text.bytes)
        json_text(out, "text", referent->text);
    if (referent->text.is_cut)
        json_bool(out, "text_is_cut", true);
    if (referent->is_object && object->tagged.value.is_known)
        json_tagged_value(out, "tagged_value", &object->tagged.value);
    if (referent->symbol)
        json_string(out, "symbol", referent->symbol);
    if (referent->is_seen)
        json_bool(out, "seen", true);
    if (referent->dump) {
        json_open_object(out, "object");
        print_dump_json(call, referent->dump);
        json_close_object(out);
    }
}

static bool has_parts(const rm_value *value) {
    return value->kind == RM_VALUE_LIST || value->kind == RM_VALUE_RECORD;
}

// `value` has only the pointers inside a struct or an array; "references" says where they lead.
static void json_inner_references(invocation *call, const rm_value *value, bool *is_open) {
    for (size_t i = 0; has_parts(value) && i < value->part_count; i++) {
        const rm_value *part = &value->parts[i];
        json_inner_references(call, part, is_open);
        if (part->kind != RM_VALUE_POINTER || !part->referent)
            continue;
        if (!*is_open)
            json_open_array(&call->out, "references");
        *is_open = true;
        json_open_object(&call->out, NULL);
        json_count(&call->out, "offset", part->offset);
        json_address(&call->out, "value", part->pointer);
        if (rm_is_reference(part->type))
            json_string(&call->out, "strength", rm_strength_name(part->referent->strength));
        json_referent(call, part);
        json_close_object(&call->out);
    }
}

static void json_ivar(invocation *call, const rm_dump *dump, size_t index) {
    output *out = &call->out;
    const rm_value *value = &dump->values[index];
    json_open_object(out, NULL);
    json_ivar_members(out, &dump->layout->ivars.items[index]);
    json_value(call, "value", value);
    if (value->kind == RM_VALUE_BYTES)
        json_string(out, "bytes",
                    format_bytes(call->arena, dump->bytes + value->offset, value->size, false));
    if (value->kind == RM_VALUE_POINTER && value->referent)
        json_referent(call, value);
    rm_text text = text_in_array(dump, value);
    if (text.bytes)
        json_text(out, "text", text);
    bool has_references = false;
    json_inner_references(call, value, &has_references);
    if (has_references)
        json_close_array(out);
    json_close_object(out);
}

static void json_block(output *out, const rm_malloc_block *block) {
    if (block->state != RM_BLOCK_IN_USE) {
        json_null(out, "block");
        return;
    }
    json_open_object(out, "block");
    json_address(out, "address", block->range.start);
    json_count(out, "size", block->range.size);
    json_string(out, "allocator", block->allocator);
    json_close_object(out);
}

void print_dump_json(invocation *call, const rm_dump *dump) {
    output *out = &call->out;
    const rm_instance_layout *layout = dump->layout;
    json_address(out, "object", dump->object.address);
    json_class(out, "class", dump->object.cls);
    json_retain_count(out, &dump->count);
    json_count_if(out, "used", layout, layout ? layout->used : 0);
    json_count_if(out, "instance_size", layout, dump->instance_size);
    json_count_if(out, "malloc_size", dump->malloc_size, dump->malloc_size);
    json_bool(out, "malloc_size_is_predicted", dump->malloc_size && dump->why_predicted);
    json_block(out, &dump->block);
    if (dump->text.bytes)
        json_text(out, "text", dump->text);
    if (dump->text.is_cut)
        json_bool(out, "text_is_cut", true);
    json_open_array(out, "words");
    for (size_t i = 0; i < dump->word_count; i++) {
        json_open_object(out, NULL);
        json_count(out, "offset", 8 * i);
        json_word(out, "value", rm_u64(dump->bytes + 8 * i));
        json_close_object(out);
    }
    json_close_array(out);
    json_open_array(out, "ivars");
    for (size_t i = 0; layout && i < layout->ivars.count; i++)
        json_ivar(call, dump, i);
    json_close_array(out);
}
