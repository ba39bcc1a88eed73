// Gives each node its edges: first those that a decoder or a table vouches for, and then one for
// each of the scan's pointers that none of them has claimed.
#include "runtime_model/graph/builder.h"
#include "runtime_model/heap/strengths.h"
#include "runtime_model/target/images.h"
#include "runtime_model/target/threads.h"

static inline void push_edge(rm_builder *b, uint32_t to, rm_strength strength, rm_role role,
                             uint64_t label, bool is_shared, bool is_doubtful) {
    RM_PUSH(b->arena, b->graph->edges,
            (rm_edge){to & RM_EDGE_NODE_MASK, strength & 7, label & RM_EDGE_LABEL_MASK, role & 7,
                      is_shared, is_doubtful});
}

static void add_edge(rm_builder *b, uint32_t to, rm_strength strength, rm_role role, uint64_t label,
                     bool is_shared, bool is_doubtful) {
    // The lookup has just fetched the heap's node, whereas the graph's kind is another cache miss.
    bool is_object = rm_kind_of(&b->heap->nodes.items[to]) == RM_NODE_OBJECT;
    rm_node_kind kind = is_object ? RM_NODE_OBJECT : rm_kind_at(b->graph, to);
    if (kind > RM_NODE_STALE)
        return;
    // A dangling reference holds nothing of what now has its address.
    if (strength == RM_STRONG && kind >= RM_NODE_DEINITIALIZED && kind <= RM_NODE_GAP)
        strength = RM_STRENGTH_UNKNOWN;
    push_edge(b, to, strength, role, label, is_shared, is_doubtful);
}

void rm_add_buffer_reference(rm_builder *b, uint32_t to, rm_strength strength, uint64_t label) {
    push_edge(b, to, strength, RM_ROLE_HELD, label, false, false);
}

void rm_add_reference(rm_builder *b, uint64_t pointer, rm_strength strength, rm_role role,
                      uint64_t label, bool is_shared) {
    uint64_t address = rm_strip_memory_tag(b->heap->request, pointer);
    uint32_t to = rm_look_up_node(&b->index, address);
    if (to != RM_NO_NODE && rm_address_at(b->graph, to) == address)
        add_edge(b, to, strength, role, label, is_shared, false);
}

// The last word of a glibc block is also where the next chunk starts, to which the allocator's own
// lists point. Only glibc's blocks have an odd number of words.
static bool is_next_chunk(const rm_builder *b, const rm_word *w, const rm_node *target) {
    uint64_t size = rm_node_size(b->heap, target);
    if (size % 16 != 8 || w->address != rm_node_address(target) + size - 8)
        return false;
    if (rm_has_type(target))
        return true;
    rm_place place;
    return rm_kind_at(b->graph, w->from) == RM_NODE_GLOBALS &&
           rm_locate(b->heap->request, rm_address_at(b->graph, w->from) + w->offset, &place) &&
           strncmp(place.image.name, "libc.so", strlen("libc.so")) == 0;
}

void rm_link_word(rm_builder *b, const rm_word *w, uint32_t to) {
    const rm_node *target = &b->heap->nodes.items[to];
    uint64_t depth = w->address - rm_node_address(target);
    rm_strength strength = w->strength;
    bool is_doubtful = rm_is_abandoned(rm_kind_at(b->graph, w->from));
    // Flags in the spare bits leave a pointer a reference, but no longer one that its type
    // explains.
    if (strength == RM_STRONG && (depth > 0 || w->has_high_bits))
        strength = RM_STRENGTH_UNKNOWN;
    if (depth >= sizeof(uint64_t)) {
        if (to == w->from || rm_kind_of(target) >= RM_NODE_TAIL || is_next_chunk(b, w, target))
            return;
        // Buffers are often held by their middle, and objects hardly ever.
        is_doubtful |= rm_kind_of(target) == RM_NODE_OBJECT;
        strength = is_doubtful ? RM_STRENGTH_UNKNOWN : strength;
    }
    if (to != w->from || rm_has_type(target))
        add_edge(b, to, strength, RM_ROLE_WORD, w->offset / 8, false, is_doubtful);
}

bool rm_claim_range(rm_builder *b, rm_range range) {
    if (!range.size)
        return false;
    size_t first = rm_first_pointer_from(b->heap, range.start);
    size_t end = rm_first_pointer_from(b->heap, rm_range_end(range));
    bool was_claimed = first < end && rm_is_claimed(b, first);
    for (size_t i = first; i < end; i++)
        rm_claim_pointer(b, i);
    return was_claimed;
}

static void recognize_cell(rm_builder *b, uint32_t node) {
    rm_node_kind kind = rm_kind_at(b->graph, node);
    rm_byref cell;
    if ((kind == RM_NODE_BUFFER || kind == RM_NODE_INFERRED) && rm_read_cell(b, node, &cell)) {
        b->graph->kinds[node] = RM_NODE_CELL;
        if (cell.destructor.members.count)
            RM_PUSH(b->arena, b->cxx.cells, node);
    }
}

void rm_link_words(rm_builder *b, uint32_t from) {
    const rm_heap *heap = b->heap;
    const rm_node *node = &heap->nodes.items[from];
    rm_heap_type *type = rm_kind_of(node) == RM_NODE_OBJECT ? rm_type_of(heap, node) : NULL;
    rm_byref cell;
    bool is_cell = rm_kind_at(b->graph, from) == RM_NODE_CELL && rm_read_cell(b, from, &cell);
    for (size_t i = node->first_pointer, end = rm_end_of_pointers(heap, from); i < end; i++) {
        rm_look_ahead(b, i);
        rm_word w = {from, rm_pointer_offset(heap, node, i), rm_pointer_value(heap, i),
                     rm_pointer_has_high_bits(heap, i), RM_STRENGTH_UNKNOWN};
        uint32_t to = rm_is_claimed(b, i) ? RM_NO_NODE : rm_look_up_node(&b->index, w.address);
        if (to == RM_NO_NODE)
            continue;
        if (type)
            w.strength = rm_strength_in_type(heap, type, w.offset);
        if (is_cell) {
            const rm_capture *capture = rm_capture_at(&b->captures, w.offset);
            // A variable that is no object may still point to a buffer.
            if (!capture && rm_kind_at(b->graph, to) != RM_NODE_BUFFER)
                continue;
            w.strength = capture ? capture->strength : RM_STRENGTH_UNKNOWN;
        } else if (type && type->decoder->is_closure) {
            const rm_ivar *capture = rm_ivar_at(type->layout, w.offset);
            if (capture && capture->is_byref)
                recognize_cell(b, to);
        }
        rm_link_word(b, &w, to);
    }
}

static void link_tail(rm_builder *b, uint32_t from) {
    if (rm_kind_at(b->graph, from + 1) != RM_NODE_TAIL)
        return;
    uint64_t size = rm_node_size(b->heap, rm_node_at(b->graph, from));
    if (rm_address_at(b->graph, from + 1) == rm_address_at(b->graph, from) + size)
        add_edge(b, from + 1, RM_STRENGTH_UNKNOWN, RM_ROLE_WORD, size / 8, false, false);
}

static void link_object(rm_builder *b, uint32_t from) {
    const rm_node *node = &b->heap->nodes.items[from];
    const rm_heap_type *type = rm_type_of(b->heap, node);
    bool is_proven = rm_kind_of(node) == RM_NODE_OBJECT;
    if (is_proven && type->decoder->elements)
        rm_link_collection(b, from, type);
    if (is_proven && type->decoder->list_held)
        rm_link_listed(b, from);
    if (type->has_cxx_ivars)
        rm_link_cxx_ivars(b, from);
    if (is_proven && type->is_swift && !type->decoder->elements)
        rm_link_swift_object(b, from);
    else
        rm_link_words(b, from);
    if (is_proven && type->closure.wraps_swift_closure)
        rm_note_wrapped_closure(b, from);
    link_tail(b, from);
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
        link_object(b, i);
        for (; next < associations->count &&
               associations->items[next].holder <= rm_node_address(node);
             next++)
            if (associations->items[next].holder == rm_node_address(node))
                rm_link_association(b, next);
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
    uint32_t last = graph->node_count - 1; // RM_NODE_UNSEEN
    index_list unseen = {0};
    b->index = rm_index_nodes(b->arena, b->heap);
    b->claimed = rm_alloc(b->arena, b->heap->pointers.count / 8 + 1, 1);
    graph->edges.capacity = b->heap->pointers.count + RM_REGISTERS_KEPT * b->heap->threads.count;
    graph->edges.items = rm_reserve_large(b->arena, graph->edges.capacity, sizeof(rm_edge));
    for (size_t i = 0; i < b->heap->threads.count; i++)
        rm_claim_thread_words(b, &b->heap->threads.items[i]);
    link_objects(b, &unseen);
    rm_link_cells_and_controls(b);

    graph->spans[last].first = (uint32_t)graph->edges.count;
    for (size_t i = 0; i < unseen.count; i++)
        rm_link_association(b, unseen.items[i]);
    rm_link_zones(b);
    rm_link_kept_objects(b);
    graph->spans[last].end = (uint32_t)graph->edges.count;

    bool has_deinitialized = false;
    for (uint32_t i = 0; i < last; i++) {
        rm_node_kind kind = rm_kind_at(graph, i);
        has_deinitialized |= kind == RM_NODE_DEINITIALIZED;
        if (kind <= RM_NODE_POSSIBLE || kind == RM_NODE_FREED || kind == RM_NODE_DEINITIALIZED ||
            rm_is_linked(graph, i))
            continue;
        graph->spans[i].first = (uint32_t)graph->edges.count;
        if (kind == RM_NODE_POOL)
            rm_link_pool(b, i);
        else if (kind == RM_NODE_REGISTERS)
            rm_link_registers(b, i);
        else if (kind == RM_NODE_SIDE_ENTRY)
            rm_link_side_entry(b, i);
        else
            rm_link_words(b, i);
        graph->spans[i].end = (uint32_t)graph->edges.count;
    }
    if (has_deinitialized)
        rm_link_deinitialized(b);
    rm_finish_swift_links(b);
    rm_release(b->arena, unseen.items);
    rm_release(b->arena, b->claimed);
    rm_release_node_index(b->arena, &b->index);
}
