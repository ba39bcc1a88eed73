#include "plugin/commands/dump/dump.h"

#include "plugin/views/ivar.h"
#include "plugin/views/object.h"
#include "plugin/views/object_value.h"

static void json_ivar(invocation *call, const rm_dump *dump, size_t index) {
    json_open_object(&call->out, NULL);
    json_ivar_members(&call->out, &dump->layout->ivars.items[index]);
    json_value_members(call, dump, &dump->values[index]);
    json_close_object(&call->out);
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

static void json_held(invocation *call, const rm_dump *dump) {
    output *out = &call->out;
    const rm_held_values *held = &dump->held;
    if (held->kind)
        json_string(out, "kind", held->kind);
    if (held->state)
        json_string(out, "state", held->state);
    if (held->problem)
        json_string(out, "held_problem", held->problem);
    if (held->is_cut)
        json_bool(out, "held_is_cut", true);
    if (!held->references.count)
        return;
    json_open_array(out, "held");
    for (size_t i = 0; i < held->references.count; i++) {
        json_open_object(out, NULL);
        json_string(out, "name", held->references.items[i].name);
        json_value_members(call, dump, &held->references.items[i]);
        json_close_object(out);
    }
    json_close_array(out);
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
    json_cut_text(out, dump->text);
    json_object_value(call, "value", &dump->value);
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
    json_held(call, dump);
    if (dump->contents) {
        json_open_object(out, "elements");
        json_value_members(call, dump, dump->contents);
        json_close_object(out);
    }
}
