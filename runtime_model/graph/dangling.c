#include "runtime_model/graph/dangling.h"

#include "runtime_model/heap/buffers.h"
#include "runtime_model/heap/strengths.h"
#include "runtime_model/heap/types.h"
#include "runtime_model/memory/pointers.h"
#include "runtime_model/objc/tables/autorelease_pool.h"
#include "runtime_model/swift/references.h"

#include <stdlib.h>

typedef struct search {
    rm_arena *arena;
    const rm_graph *graph;
    const rm_heap *heap;
    uint64_t address;
    rm_buffers buffers;
    rm_map association_slots;
    rm_links links;
} search;

static void add_link(search *s, uint32_t from, rm_strength strength, rm_role role, uint64_t label) {
    rm_edge edge = {
        .strength = strength & 7, .label = label & RM_EDGE_LABEL_MASK, .role = role & 7};
    RM_PUSH(s->arena, s->links, (rm_link){from, edge});
}

static bool is_wanted(const search *s, uint64_t pointer) {
    return rm_strip_memory_tag(s->heap->request, pointer) == s->address;
}

static void add_associations(search *s) {
    const rm_associations *associations = &s->graph->associations;
    for (size_t i = 0; i < associations->count; i++) {
        const rm_association *association = &associations->items[i];
        if (!is_wanted(s, association->value))
            continue;
        uint32_t holder = rm_node_around(s->heap, association->holder);
        if (holder == RM_NO_NODE || !rm_type_at(s->graph, holder))
            holder = s->graph->node_count - 1; // RM_NODE_UNSEEN
        add_link(s, holder, association->retains ? RM_STRONG : RM_UNRETAINED, RM_ROLE_ASSOCIATION,
                 i);
        rm_map_put(s->arena, &s->association_slots, association->value_slot, association);
    }
}

static void add_pool_entries(search *s, uint32_t node) {
    rm_pool_page page = {0};
    if (!rm_read_pool_page(s->heap->request, rm_address_at(s->graph, node), &page))
        return;
    for (size_t i = 0; i < page.slot_count; i++) {
        rm_pool_entry entry = rm_pool_entry_at(&page, i);
        if (entry.object && is_wanted(s, entry.object))
            add_link(s, node, RM_STRONG, RM_ROLE_POOL, entry.releases);
    }
}

static void add_parked_values(search *s) {
    for (size_t i = 0; i < s->heap->threads.count; i++) {
        uint64_t parked = s->heap->threads.items[i].parked;
        uint32_t registers = (uint32_t)(s->heap->nodes.count + i);
        if (parked && is_wanted(s, parked))
            add_link(s, registers, RM_STRONG, RM_ROLE_POOL, 1);
    }
}

static int against_node(const void *node, const void *buffer) {
    return RM_ORDER(*(const uint32_t *)node, ((const rm_buffer *)buffer)->node);
}

// The collection that the node is, or that owns it; or RM_NO_NODE.
static uint32_t collection_of(search *s, uint32_t node) {
    if (rm_is_plain_block(rm_node_at(s->graph, node))) {
        if (!s->buffers.owners.count)
            s->buffers = rm_find_buffers(s->arena, s->heap);
        const rm_buffer *buffer = bsearch(&node, s->buffers.buffers.items, s->buffers.buffers.count,
                                          sizeof *buffer, against_node);
        node = buffer->holder;
    }
    if (node == RM_NO_NODE || rm_kind_at(s->graph, node) != RM_NODE_OBJECT)
        return RM_NO_NODE;
    return rm_type_at(s->graph, node)->decoder->elements ? node : RM_NO_NODE;
}

// Adds the elements that are stored in `node`. False when it is not a collection's storage.
static bool add_elements(search *s, uint32_t node) {
    uint32_t from = collection_of(s, node);
    if (from == RM_NO_NODE)
        return false;
    const rm_heap_type *type = rm_type_at(s->graph, from);
    rm_object object = rm_object_of_type(type, rm_address_at(s->graph, from));
    rm_collection collection = {0};
    if (!type->decoder->elements->read_all(s->heap->request, &object, &collection))
        return false;
    for (size_t i = 0; i < collection.elements.count; i++) {
        const rm_element *element = &collection.elements.items[i];
        if (!is_wanted(s, element->object) || rm_node_around(s->heap, element->slot) != node)
            continue;
        add_link(s, from, element->role == RM_KEY ? collection.key_strength : collection.strength,
                 (rm_role)(RM_ROLE_ELEMENT + (int)element->role), element->index);
    }
    return true;
}

typedef struct wanted_word {
    uint64_t offset;
    bool is_reference;
    rm_strength strength;
} wanted_word;

static void check_reference(void *context, rm_swift_reference reference) {
    wanted_word *wanted = context;
    if (reference.offset == wanted->offset)
        *wanted = (wanted_word){reference.offset, true, reference.strength};
}

// What a word of a Swift object is depends on the object's value.
static wanted_word decode_swift_word(search *s, const rm_node *node, uint64_t offset) {
    rm_request *request = s->heap->request;
    rm_object object = rm_object_of_type(rm_type_of(s->heap, node), rm_node_address(node));
    uint64_t size = rm_node_size(s->heap, node);
    uint8_t *bytes = rm_alloc(s->arena, size, 1);
    wanted_word word = {.offset = offset};
    if (!rm_read(request, object.address, size, "a Swift object", bytes) ||
        !rm_each_reference_in(request, &object, bytes, size,
                              (rm_swift_visitor){&word, check_reference}))
        word = (wanted_word){offset, true, RM_STRENGTH_UNKNOWN};
    rm_release(s->arena, bytes);
    return word;
}

static void add_word(search *s, uint32_t from, size_t pointer) {
    const rm_node *node = rm_node_at(s->graph, from);
    uint64_t offset = rm_pointer_offset(s->heap, node, pointer);
    if (rm_map_get(&s->association_slots, rm_node_address(node) + offset))
        return;
    rm_heap_type *type = rm_kind_of(node) == RM_NODE_OBJECT ? rm_type_of(s->heap, node) : NULL;
    wanted_word word = {offset, true, RM_STRENGTH_UNKNOWN};
    if (type && type->is_swift && rm_node_size(s->heap, node) <= RM_LARGEST_CENSUS_READ)
        word = decode_swift_word(s, node, offset);
    else if (type)
        word.strength = rm_strength_in_type(s->heap, type, offset);
    if (word.is_reference)
        add_link(s, from, word.strength, RM_ROLE_WORD, offset / 8);
}

static void search_node(search *s, uint32_t node) {
    rm_node_kind kind = rm_kind_at(s->graph, node);
    if (kind == RM_NODE_DEINITIALIZED || kind == RM_NODE_SIDE_ENTRY)
        return;
    size_t pointer = s->heap->nodes.items[node].first_pointer;
    size_t end = rm_end_of_pointers(s->heap, node);
    while (pointer < end && rm_pointer_value(s->heap, pointer) != s->address)
        pointer++;
    if (pointer == end || add_elements(s, node))
        return;
    if (kind == RM_NODE_POOL) {
        add_pool_entries(s, node);
        return;
    }
    for (; pointer < end; pointer++)
        if (rm_pointer_value(s->heap, pointer) == s->address)
            add_word(s, node, pointer);
}

static int by_holder(const void *left, const void *right) {
    const rm_link *a = left, *b = right;
    return a->from != b->from ? RM_ORDER(a->from, b->from) : RM_ORDER(a->edge.label, b->edge.label);
}

rm_links rm_find_dangling_links(rm_arena *arena, const rm_graph *graph, uint64_t address) {
    search s = {.arena = arena, .graph = graph, .heap = graph->heap, .address = address};
    add_associations(&s);
    add_parked_values(&s);
    for (uint32_t node = 0; node < s.heap->nodes.count; node++)
        search_node(&s, node);
    if (s.links.count)
        qsort(s.links.items, s.links.count, sizeof(rm_link), by_holder);
    return s.links;
}
