#include "runtime_model/graph/held.h"

#include "runtime_model/foundation/observers.h"
#include "runtime_model/graph/builder.h"
#include "runtime_model/graph/fields.h"
#include "runtime_model/heap/types.h"

enum { PREFETCHED_OBJECTS = 1024, PREFETCHED_BYTES = 256 };

// Decoders give the same few names again and again.
static const char *keep_name(rm_builder *b, const char *name) {
    if (!name)
        return NULL;
    uint64_t hash = rm_hash_name(name);
    const char *kept = rm_map_get(&b->edge_names, hash);
    if (kept && strcmp(kept, name) == 0)
        return kept;
    kept = rm_copy_string(b->arena, name, strlen(name));
    rm_map_put(b->arena, &b->edge_names, hash, kept);
    return kept;
}

// Returns the label of its edge.
static uint32_t name_edge(rm_builder *b, const rm_held_list *list, const rm_held *held) {
    RM_PUSH(b->arena, b->graph->named_edges,
            (rm_named_edge){.holder_name = keep_name(b, list->holder_name),
                            .ivar = list->ivar,
                            .name = keep_name(b, held->name),
                            .slot = held->slot,
                            .teardown = held->teardown});
    return (uint32_t)b->graph->named_edges.count - 1;
}

// Fetches the start of this object, and of the next ones whose decoders list references.
static void prefetch_holders(rm_builder *b, rm_request *request, uint32_t from) {
    const rm_heap *heap = b->heap;
    if (from < b->prefetched_until || request->target->is_core)
        return;
    rm_batch batch = {0};
    for (size_t count = 0; from < heap->nodes.count && count < PREFETCHED_OBJECTS; from++) {
        const rm_node *node = &heap->nodes.items[from];
        if (rm_kind_of(node) != RM_NODE_OBJECT || !rm_type_of(heap, node)->decoder->list_held)
            continue;
        rm_want(request, &batch, rm_node_address(node),
                rm_min(rm_node_size(heap, node), PREFETCHED_BYTES));
        count++;
    }
    b->prefetched_until = from;
    rm_fetch(request, &batch);
}

void rm_note_kept_object(rm_builder *b, uint32_t node, const char *keeper, bool is_internal) {
    uint32_t label = name_edge(b, &(rm_held_list){0}, &(rm_held){.name = keeper});
    RM_PUSH(b->arena, b->kept_objects,
            (rm_kept_object){rm_address_at(b->graph, node), label, is_internal});
}

void rm_link_held(rm_builder *b, uint32_t from, const rm_held_list *list) {
    if (b->graph->named_edges.count + list->references.count >= RM_EDGE_LABEL_MASK)
        return;
    for (size_t i = 0; i < list->explained.count; i++)
        rm_claim_range(b, list->explained.items[i]);
    for (size_t i = 0; i < list->references.count; i++) {
        const rm_held *held = &list->references.items[i];
        uint64_t address = rm_strip_memory_tag(b->heap->request, held->pointer);
        uint32_t to = rm_look_up_node(&b->index, address);
        // A pointer into the middle of a block stays a plain word.
        if (to == RM_NO_NODE || rm_address_at(b->graph, to) != address)
            continue;
        rm_claim_range(b, (rm_range){held->slot, sizeof(uint64_t)});
        if (held->is_to_buffer)
            rm_add_buffer_reference(b, to, held->strength, name_edge(b, list, held));
        else
            rm_add_reference(b, address, held->strength, RM_ROLE_HELD, name_edge(b, list, held),
                             held->is_internal);
    }
    if (list->keeper)
        rm_note_kept_object(b, from, list->keeper, true);
}

void rm_link_listed(rm_builder *b, uint32_t from) {
    const rm_node *node = &b->heap->nodes.items[from];
    const rm_heap_type *type = rm_type_of(b->heap, node);
    rm_request *request = rm_begin_reading(b, from);
    if (!request)
        return;
    prefetch_holders(b, request, from);
    rm_object object = rm_object_of_type(type, rm_node_address(node));
    // A guessed node ends with its class's fields.
    rm_held_list list = {.room = rm_is_guessed(node) ? 0 : rm_node_size(b->heap, node)};
    if (type->decoder->list_held(request, &object, &list))
        rm_link_held(b, from, &list);
}

void rm_link_kept_objects(rm_builder *b) {
    for (size_t i = 0; i < b->kept_objects.count; i++) {
        rm_kept_object kept = b->kept_objects.items[i];
        rm_add_reference(b, kept.address, RM_STRONG, RM_ROLE_HELD, kept.label, kept.is_internal);
    }
    rm_release(b->arena, b->kept_objects.items);
    rm_release(b->arena, b->edge_names.entries);
}

rm_teardown rm_teardown_of(const rm_graph *graph, rm_link link) {
    if (link.edge.role == RM_ROLE_HELD)
        return rm_named_edge_of(graph, link)->teardown;
    const rm_ivar *ivar = rm_ivar_of(graph, link);
    return ivar ? rm_teardown_of_ivar(graph->heap->request, ivar) : RM_NO_TEARDOWN;
}
