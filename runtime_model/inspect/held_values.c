// The references that a decoder lists, as values of a dump.
#include "runtime_model/inspect/value_reader.h"

static const rm_type object_type = {.kind = RM_TYPE_OBJECT};

static bool is_among_fields(const rm_dump *dump, const rm_held *held) {
    return rm_ivar_at(dump->layout, held->slot - dump->object.address) != NULL;
}

bool rm_read_held_values(rm_value_reader *reader, rm_dump *dump) {
    rm_request *request = reader->request;
    const rm_object *object = &dump->object;
    if (!object->decoder->list_held || dump->count.is_deallocating)
        return true;
    rm_held_list list = {.room = dump->why_predicted ? 0 : dump->malloc_size};
    if (!object->decoder->list_held(request, object, &list)) {
        dump->held.problem = rm_keep_error(request);
        return true;
    }
    rm_held_values *held = &dump->held;
    *held = (rm_held_values){.kind = list.kind, .state = list.state, .is_cut = list.is_cut};
    // A referent points to its value, so the values must not move.
    held->references.items = rm_alloc(request->arena, list.references.count, sizeof(rm_value));
    uint64_t most = reader->options.most_elements;
    for (size_t i = 0; i < list.references.count; i++) {
        const rm_held *reference = &list.references.items[i];
        if (is_among_fields(dump, reference))
            continue;
        if (most && held->references.count == most) {
            held->is_cut = true;
            break;
        }
        if (!rm_spend(reader, reference->name, 1, strlen(reference->name)))
            return false;
        rm_value *value = &held->references.items[held->references.count++];
        *value = (rm_value){.kind = RM_VALUE_POINTER,
                            .is_outside = true,
                            .type = &object_type,
                            .name = reference->name,
                            .size = sizeof(uint64_t),
                            .pointer = reference->pointer};
        // A word of unknown strength need not be an object at all.
        if (reference->is_object || reference->strength != RM_STRENGTH_UNKNOWN)
            rm_add_referent(reader, value->name, RM_TO_OBJECT, value)->strength =
                reference->strength;
    }
    return true;
}
