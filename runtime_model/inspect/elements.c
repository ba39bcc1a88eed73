// The elements of one of Foundation's collections, as a value.
#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/value_reader.h"

static rm_strength strength_of(const rm_collection *found, const rm_element *element) {
    return element->role == RM_KEY ? found->key_strength : found->strength;
}

// A CF collection without CF's own callbacks may hold numbers and plain pointers.
static bool is_object(rm_request *request, uint64_t pointer, rm_strength strength) {
    rm_object object;
    return strength == RM_STRONG || strength == RM_WEAK ||
           (pointer >= RM_PAGE && rm_identify_quickly(request, pointer, &object));
}

static void prefetch_doubtful(rm_request *request, const rm_collection *found, size_t count) {
    if (found->strength == RM_STRONG && found->key_strength == RM_STRONG)
        return;
    uint64_t *pointers = rm_alloc(request->arena, count, sizeof *pointers);
    for (size_t i = 0; i < count; i++)
        if (found->elements.items[i].object >= RM_PAGE)
            pointers[i] = found->elements.items[i].object;
    rm_prefetch_objects(request, pointers, count);
    rm_release(request->arena, pointers);
}

static bool add_element(rm_value_reader *reader, rm_site site, const rm_collection *found,
                        const rm_element *element, rm_value *part) {
    rm_strength strength = strength_of(found, element);
    *part = (rm_value){.kind = RM_VALUE_POINTER,
                       .is_outside = true,
                       .is_element = true,
                       .type = &rm_simple_types['@'],
                       .size = sizeof element->object,
                       .pointer = element->object};
    if (is_object(reader->request, element->object, strength))
        rm_set_reference(reader, site, element->object, strength, part);
    reader->contents++;
    return rm_spend(reader, site.ivar_name, 1, site.path_length);
}

static bool add_elements(rm_value_reader *reader, rm_site site, const rm_collection *found,
                         rm_value *value) {
    size_t in_entry = found->kind == RM_KIND_DICTIONARY ? 2 : 1;
    size_t count = in_entry * rm_min(found->elements.count / in_entry, found->most);
    value->parts = rm_alloc(reader->request->arena, count, sizeof(rm_value));
    value->part_count = 0;
    prefetch_doubtful(reader->request, found, count);
    for (size_t i = 0; i < count; i++) {
        if (i % in_entry == 0 && !rm_has_room(reader)) {
            reader->cut_short = rm_keep_error(reader->request);
            break;
        }
        if (!add_element(reader, site, found, &found->elements.items[i], &value->parts[i]))
            return false;
        value->part_count++;
    }
    return true;
}

static bool leave_unopened(rm_value_reader *reader, rm_site site, const rm_object *collection,
                           rm_value *value) {
    if (collection->address != site.object)
        return rm_leave_as_reference(reader, site, collection, value);
    *value = (rm_value){.is_outside = true, .problem = rm_keep_error(reader->request)};
    if (reader->request->error.kind == RM_OVER_LIMIT)
        reader->cut_short = value->problem;
    return true;
}

bool rm_open_elements(rm_value_reader *reader, rm_site site, const rm_object *collection,
                      rm_value *value) {
    rm_request *request = reader->request;
    if (!rm_has_room(reader))
        return leave_unopened(reader, site, collection, value);
    // One more than there is room for, so that rm_has_room is what ends the list.
    rm_collection found = {.most = RM_MAX_DUMP_CONTENTS - reader->contents + 1};
    if (reader->options.most_elements)
        found.most = rm_min(found.most, reader->options.most_elements);
    if (!collection->decoder->elements->read_all(request, collection, &found))
        return leave_unopened(reader, site, collection, value);
    rm_collection_facts *facts = rm_alloc(request->arena, 1, sizeof *facts);
    *facts = (rm_collection_facts){found.kind, found.count, collection->address};
    value->kind = RM_VALUE_COLLECTION;
    value->collection = facts;
    bool is_added = add_elements(reader, site, &found, value);
    reader->bytes += sizeof(uint64_t) * found.words.count;
    rm_release(request->arena, found.elements.items);
    rm_release(request->arena, found.words.items);
    return is_added;
}
