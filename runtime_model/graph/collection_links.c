// The edges from Foundation's collections to their elements.
#include "runtime_model/graph/builder.h"
#include "runtime_model/heap/types.h"

static bool is_collections_own(rm_node_kind kind) {
    return kind == RM_NODE_BUFFER || kind == RM_NODE_SIDE_ENTRY;
}

// Of a collection's own words, only the fields that lead to its buffers become edges.
static void claim_collection(rm_builder *b, uint32_t from, const rm_heap_type *type) {
    const rm_heap *heap = b->heap;
    const rm_node *node = &heap->nodes.items[from];
    for (size_t i = node->first_pointer; i < rm_end_of_pointers(heap, from); i++) {
        uint64_t pointer = rm_pointer_value(heap, i);
        uint32_t to = rm_look_up_node(&b->index, pointer);
        // CF's classes do not declare the fields that lead to their storage.
        bool is_field = rm_pointer_offset(heap, node, i) < type->size ||
                        pointer == b->collection.storage[0].start ||
                        pointer == b->collection.storage[1].start;
        if (to == RM_NO_NODE || !is_field || !is_collections_own(rm_kind_at(b->graph, to)))
            rm_claim_pointer(b, i);
    }
    // A guessed node ends with its class's fields.
    uint64_t size = rm_node_size(heap, node);
    if (b->collection.size > size)
        rm_claim_range(b, (rm_range){rm_node_address(node) + size, b->collection.size - size});
}

void rm_link_collection(rm_builder *b, uint32_t from, const rm_heap_type *type) {
    rm_collection *collection = &b->collection;
    rm_request *request = rm_begin_reading(b, from);
    if (!request)
        return;
    rm_object object = rm_object_of_type(type, rm_address_at(b->graph, from));
    if (!type->decoder->elements->read_all(request, &object, collection)) {
        if (!b->graph->unread_collections++)
            b->graph->collection_problem = rm_format(b->arena, "%s", request->error.message);
        return;
    }
    claim_collection(b, from, type);
    bool was_claimed = rm_claim_range(b, collection->storage[0]);
    was_claimed |= rm_claim_range(b, collection->storage[1]);
    for (size_t i = 0; i < collection->elements.count; i++) {
        const rm_element *element = &collection->elements.items[i];
        rm_add_reference(b, element->object,
                         element->role == RM_KEY ? collection->key_strength : collection->strength,
                         (rm_role)(RM_ROLE_ELEMENT + (int)element->role), element->index,
                         was_claimed && collection->may_share_storage);
    }
}
