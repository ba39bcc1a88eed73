// Makes edges of the scan's pointers, and of what collections, pools and associations hold.
#include "runtime_model/graph/builder.h"
#include "runtime_model/heap/large.h"
#include "runtime_model/heap/types.h"
#include "runtime_model/target/threads.h"

enum { LOOK_AHEAD = 16 };

static uint32_t *home_of(const rm_builder *b, uint64_t address) {
    return &b->index[rm_hash_word(address) >> b->index_shift];
}

static uint32_t *next_probe(const rm_builder *b, uint32_t *entry) {
    return b->index + ((size_t)(entry + 1 - b->index) & (UINT64_MAX >> b->index_shift));
}

static void index_nodes(rm_builder *b) {
    size_t count = b->heap->nodes.count;
    unsigned bits = 4;
    while (((size_t)1 << bits) < count + count / 2)
        bits++;
    b->index_shift = 64 - bits;
    b->index = rm_alloc_large(b->arena, (size_t)1 << bits, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            __builtin_prefetch(home_of(b, rm_node_address(&b->heap->nodes.items[i + LOOK_AHEAD])));
        uint32_t *entry = home_of(b, rm_node_address(&b->heap->nodes.items[i]));
        while (*entry)
            entry = next_probe(b, entry);
        *entry = i + 1;
    }
}

static uint32_t node_at(const rm_builder *b, uint64_t address) {
    uint32_t *entry = home_of(b, address);
    while (*entry && rm_node_address(&b->heap->nodes.items[*entry - 1]) != address)
        entry = next_probe(b, entry);
    return *entry - 1;
}

// A pointer into a buffer leads to it. One into an object is no reference to it.
static uint32_t node_pointed_to(const rm_builder *b, uint64_t address) {
    uint32_t found = node_at(b, address);
    if (found != RM_NO_NODE || (found = rm_node_around(b->heap, address)) == RM_NO_NODE)
        return found;
    const rm_node *node = &b->heap->nodes.items[found];
    // A glibc block's last word is also the start of the next chunk, to which free lists point.
    bool is_last_word = address + 8 == rm_node_address(node) + rm_node_size(b->heap, node);
    return rm_kind_of(node) == RM_NODE_INFERRED ||
                   (rm_kind_of(node) == RM_NODE_BUFFER && !is_last_word)
               ? found
               : RM_NO_NODE;
}

static void add_edge(rm_builder *b, uint32_t to, rm_strength strength, rm_role role, uint64_t label,
                     bool is_shared) {
    rm_node_kind kind = to == RM_NO_NODE ? RM_NODE_FREED : rm_kind_at(b->graph, to);
    if (kind > RM_NODE_STALE)
        return;
    // A dangling reference holds nothing of what now has its address.
    if (strength == RM_STRONG && kind > RM_NODE_CELL && kind != RM_NODE_STALE)
        strength = RM_STRENGTH_UNKNOWN;
    RM_PUSH(b->arena, b->graph->edges,
            (rm_edge){to & RM_EDGE_NODE_MASK, strength & 7, label & RM_EDGE_LABEL_MASK, role & 7,
                      is_shared});
}

static uint32_t object_at(const rm_builder *b, uint64_t pointer) {
    uint64_t address = rm_strip_memory_tag(b->heap->request, pointer);
    return address < RM_ADDRESS_LIMIT ? node_at(b, address) : RM_NO_NODE;
}

static bool is_claimed(const rm_builder *b, size_t pointer) {
    return b->claimed[pointer / 8] >> pointer % 8 & 1;
}

// Keeps the pointers in a range from becoming edges. Returns whether that had been done before.
static bool claim(rm_builder *b, rm_range range) {
    size_t first = range.size ? rm_first_pointer_from(b->heap, range.start) : 0;
    size_t end = range.size ? rm_first_pointer_from(b->heap, range.start + range.size) : 0;
    bool was_claimed = first < end && is_claimed(b, first);
    for (size_t i = first; i < end; i++)
        b->claimed[i / 8] |= (uint8_t)(1 << i % 8);
    return was_claimed;
}

static void link_collection(rm_builder *b, uint32_t from, const rm_heap_type *type) {
    uint64_t address = rm_node_address(&b->heap->nodes.items[from]);
    rm_collection *collection = &b->collection;
    rm_request *request = rm_begin_reading(b, from);
    if (!request)
        return;
    rm_object object = rm_object_of_type(type, address);
    if (!type->decoder->elements->read_all(request, &object, collection)) {
        if (!b->graph->unread_collections++)
            b->graph->collection_problem = rm_format(b->arena, "%s", request->error.message);
        return;
    }
    claim(b, (rm_range){address, collection->size});
    bool was_claimed = claim(b, collection->storage[0]);
    was_claimed |= claim(b, collection->storage[1]);
    for (size_t i = 0; i < collection->elements.count; i++) {
        const rm_element *element = &collection->elements.items[i];
        add_edge(b, object_at(b, element->object),
                 element->role == RM_KEY ? collection->key_strength : collection->strength,
                 (rm_role)(RM_ROLE_ELEMENT + (int)element->role), element->index,
                 was_claimed && collection->may_share_storage);
    }
}

static void link_pool(rm_builder *b, uint32_t from) {
    rm_request *request = rm_begin_reading(b, from);
    uint64_t address = rm_node_address(&b->heap->nodes.items[from]);
    if (!request || !rm_read_pool_page(request, address, &b->pool))
        return;
    for (size_t i = 0; i < b->pool.entries.count; i++)
        add_edge(b, object_at(b, b->pool.entries.items[i].object), RM_STRONG, RM_ROLE_POOL,
                 b->pool.entries.items[i].releases, false);
}

static void link_registers(rm_builder *b, uint32_t from) {
    rm_request *request = b->heap->request;
    const rm_thread *thread = rm_thread_of_registers(b->heap, &b->heap->nodes.items[from]);
    uint64_t values[RM_REGISTERS_KEPT] = {0};
    if (!rm_read_registers(request, thread->number, values))
        return;
    for (size_t i = 0; i < RM_REGISTERS_KEPT; i++) {
        uint64_t address = rm_strip_memory_tag(request, values[i]);
        if (address < RM_ADDRESS_LIMIT)
            add_edge(b, node_pointed_to(b, address), RM_STRENGTH_UNKNOWN, RM_ROLE_WORD, i, false);
    }
}

static void link_association(rm_builder *b, size_t index) {
    const rm_association *association = &b->graph->associations.items[index];
    add_edge(b, object_at(b, association->value), association->retains ? RM_STRONG : RM_UNRETAINED,
             RM_ROLE_ASSOCIATION, index, false);
    // The table's keys, and the values of removed entries, hold nothing either.
    uint32_t table = rm_node_around(b->heap, association->value_slot);
    if (table != RM_NO_NODE && rm_kind_at(b->graph, table) == RM_NODE_BUFFER) {
        rm_node *node = &b->heap->nodes.items[table];
        node->head = rm_node_head(rm_node_address(node), RM_NODE_FREED, RM_COUNT_NOT_KEPT);
    } else {
        claim(b, (rm_range){association->value_slot - 16, 24});
    }
}

// Reads the cell that a node starts with, into the builder's captures.
static bool read_cell(rm_builder *b, uint32_t node, rm_byref *cell) {
    rm_request *request = rm_begin_reading(b, node);
    uint64_t address = rm_node_address(&b->heap->nodes.items[node]);
    return request && rm_read_byref(request, address, cell, &b->captures) &&
           cell->address == address;
}

static void recognize_cell(rm_builder *b, uint32_t to) {
    rm_node_kind kind = to == RM_NO_NODE ? RM_NODE_FREED : rm_kind_at(b->graph, to);
    rm_byref cell;
    if ((kind == RM_NODE_BUFFER || kind == RM_NODE_INFERRED) && read_cell(b, to, &cell))
        b->heap->nodes.items[to].head = rm_node_head(cell.address, RM_NODE_CELL, cell.holders);
}

// Pointers lead all over the heap, so the two cache misses of each lookup are started early.
RM_PREFETCHES void look_ahead(const rm_builder *b, size_t pointer) {
    const rm_heap *heap = b->heap;
    if (pointer + (size_t)2 * LOOK_AHEAD >= heap->pointers.count)
        return;
    __builtin_prefetch(home_of(b, rm_pointer_value(heap, pointer + (size_t)2 * LOOK_AHEAD)));
    uint32_t *entry = home_of(b, rm_pointer_value(heap, pointer + LOOK_AHEAD));
    __builtin_prefetch(heap->nodes.items + *entry - (*entry != 0));
    entry = next_probe(b, entry);
    __builtin_prefetch(heap->nodes.items + *entry - (*entry != 0));
}

static void link_words(rm_builder *b, uint32_t from) {
    rm_heap *heap = b->heap;
    const rm_node *node = &heap->nodes.items[from];
    rm_heap_type *type = rm_kind_of(node) == RM_NODE_OBJECT ? rm_type_of(heap, node) : NULL;
    rm_byref cell;
    bool is_cell = rm_kind_of(node) == RM_NODE_CELL && read_cell(b, from, &cell);
    for (size_t i = node->first_pointer, end = rm_end_of_pointers(heap, from); i < end; i++) {
        look_ahead(b, i);
        if (is_claimed(b, i))
            continue;
        uint64_t offset = rm_pointer_slot(heap, i) - rm_node_address(node);
        uint32_t to = node_pointed_to(b, rm_pointer_value(heap, i));
        rm_strength strength = type ? rm_strength_in_type(heap, type, offset) : RM_STRENGTH_UNKNOWN;
        if (is_cell) {
            const rm_capture *capture = rm_capture_at(&b->captures, offset);
            if (!capture)
                continue;
            strength = capture->strength;
        } else if (type && type->decoder->is_closure) {
            const rm_ivar *capture = rm_ivar_at(type->layout, offset);
            if (capture && capture->is_byref)
                recognize_cell(b, to);
        }
        if (to != from || rm_has_type(node))
            add_edge(b, to, strength, RM_ROLE_WORD, offset / 8, false);
    }
}

static void link_tail(rm_builder *b, uint32_t from) {
    const rm_node *node = &b->heap->nodes.items[from];
    uint64_t size = rm_node_size(b->heap, node);
    if (rm_kind_of(node + 1) == RM_NODE_TAIL &&
        rm_node_address(node + 1) == rm_node_address(node) + size)
        add_edge(b, from + 1, RM_STRENGTH_UNKNOWN, RM_ROLE_WORD, size / 8, false);
}

typedef RM_ARRAY(size_t) index_list;

// Associations are in order of holder. Those whose holder is no object go in `unseen`.
static void link_objects(rm_builder *b, index_list *unseen) {
    rm_graph *graph = b->graph;
    const rm_associations *associations = &graph->associations;
    size_t next = 0;
    for (uint32_t i = 0; i < b->heap->nodes.count; i++) {
        const rm_node *node = &b->heap->nodes.items[i];
        if (!rm_has_type(node))
            continue;
        graph->spans[i].first = (uint32_t)graph->edges.count;
        if (rm_kind_of(node) == RM_NODE_OBJECT && rm_type_of(b->heap, node)->decoder->elements)
            link_collection(b, i, rm_type_of(b->heap, node));
        link_words(b, i);
        link_tail(b, i);
        for (; next < associations->count &&
               associations->items[next].holder <= rm_node_address(node);
             next++)
            if (associations->items[next].holder == rm_node_address(node))
                link_association(b, next);
            else
                RM_PUSH(b->arena, *unseen, next);
        graph->spans[i].end = (uint32_t)graph->edges.count;
    }
    for (; next < associations->count; next++)
        RM_PUSH(b->arena, *unseen, next);
}

// Objects go first: they tell which buffers are cells, tables or the storage of collections.
void rm_link_nodes(rm_builder *b) {
    rm_graph *graph = b->graph;
    uint32_t last = (uint32_t)b->heap->nodes.count - 1; // RM_NODE_UNSEEN
    index_list unseen = {0};
    index_nodes(b);
    b->claimed = rm_alloc(b->arena, b->heap->pointers.count / 8 + 1, 1);
    graph->edges.capacity = b->heap->pointers.count + RM_REGISTERS_KEPT * b->heap->threads.count;
    graph->edges.items = rm_reserve_large(b->arena, graph->edges.capacity, sizeof(rm_edge));
    link_objects(b, &unseen);

    graph->spans[last].first = (uint32_t)graph->edges.count;
    for (size_t i = 0; i < unseen.count; i++)
        link_association(b, unseen.items[i]);
    graph->spans[last].end = (uint32_t)graph->edges.count;

    for (uint32_t i = 0; i < last; i++) {
        rm_node_kind kind = rm_kind_at(graph, i);
        if (kind <= RM_NODE_POSSIBLE || kind == RM_NODE_FREED)
            continue;
        graph->spans[i].first = (uint32_t)graph->edges.count;
        (kind == RM_NODE_POOL        ? link_pool
         : kind == RM_NODE_REGISTERS ? link_registers
                                     : link_words)(b, i);
        graph->spans[i].end = (uint32_t)graph->edges.count;
    }
    rm_release(b->arena, unseen.items);
    rm_release(b->arena, b->claimed);
    rm_release(b->arena, b->index);
}
