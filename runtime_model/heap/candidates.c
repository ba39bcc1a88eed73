// What points to a candidate decides whether it is an object.
#include "runtime_model/heap/scanner.h"
#include "runtime_model/heap/strengths.h"

#include <stdlib.h>

typedef struct resolver {
    rm_scanner *scanner;
    rm_heap *heap;
    rm_filter *filter;               // of the candidates' addresses
    RM_ARRAY(rm_candidate *) proven; // whose own references are still to be followed
} resolver;

static int against_candidate(const void *address, const void *item) {
    uint64_t a = *(const uint64_t *)address, b = ((const rm_candidate *)item)->address;
    return RM_ORDER(a, b);
}

static inline rm_candidate *target_of(const resolver *r, size_t pointer) {
    uint64_t value = rm_pointer_value(r->heap, pointer);
    if (!rm_filter_passes(r->filter, value) || rm_pointer_has_high_bits(r->heap, pointer))
        return NULL;
    return bsearch(&value, r->scanner->candidates.items, r->scanner->candidates.count,
                   sizeof(rm_candidate), against_candidate);
}

static void prove(resolver *r, rm_candidate *candidate) {
    if (candidate->likelihood == RM_LIVE)
        return;
    candidate->likelihood = RM_LIVE;
    RM_PUSH(r->heap->arena, r->proven, candidate);
}

// A closure's strong word may be a __block cell, but no cell starts with an isa.
static bool holds_an_object(rm_heap *heap, uint32_t type, uint64_t offset) {
    rm_prepare_type(heap, &heap->types.items[type]);
    rm_strength strength = rm_strength_in_type(heap, &heap->types.items[type], offset);
    return strength == RM_STRONG || strength == RM_WEAK;
}

static void follow_pointer(resolver *r, size_t pointer, rm_candidate *candidate) {
    uint64_t slot = rm_pointer_slot(r->heap, pointer);
    uint32_t found = rm_node_around(r->heap, slot);
    if (found == RM_NO_NODE)
        return;
    const rm_node *holder = &r->heap->nodes.items[found];
    rm_node_kind kind = rm_kind_of(holder);
    if (kind == RM_NODE_STALE || kind == RM_NODE_FREED)
        return;
    if (kind == RM_NODE_POOL || candidate->likelihood == RM_LIVE_IF_POINTED_TO ||
        (kind == RM_NODE_OBJECT &&
         holds_an_object(r->heap, holder->type, slot - rm_node_address(holder))))
        prove(r, candidate);
    else if (candidate->likelihood == RM_POSSIBLE_IF_POINTED_TO)
        candidate->likelihood = RM_POSSIBLE;
}

static void follow_proven(resolver *r, const rm_candidate *object) {
    rm_heap *heap = r->heap;
    uint32_t type = object->header.type;
    size_t end = rm_first_pointer_from(heap, object->address + heap->types.items[type].size);
    for (size_t i = rm_first_pointer_from(heap, object->address); i < end; i++) {
        rm_candidate *candidate = target_of(r, i);
        if (candidate && holds_an_object(heap, type, rm_pointer_slot(heap, i) - object->address))
            prove(r, candidate);
    }
}

static rm_node node_of(const rm_candidate *candidate, uint64_t words) {
    rm_node_kind kind = candidate->likelihood == RM_LIVE ? RM_NODE_OBJECT : RM_NODE_POSSIBLE;
    rm_node node = {.head = rm_node_head(candidate->address, kind, 0), .words = (uint32_t)words};
    rm_apply_header(&node, candidate->header);
    return node;
}

static void replace_buffer(rm_heap *heap, rm_node *buffer, const rm_candidate *candidate) {
    rm_node node = node_of(candidate, buffer->words);
    node.head |= buffer->head & RM_IS_GUESSED;
    node.first_pointer = buffer->first_pointer;
    rm_count_node(heap, buffer, -1);
    rm_count_node(heap, &node, 1);
    *buffer = node;
}

// Adds the candidate's node, and one for what is left of the gap or the buffer that it lay in.
static void cut_out_of_gap(rm_heap *heap, const rm_node *gap, const rm_candidate *candidate,
                           rm_new_nodes *added) {
    const rm_heap_type *type = &heap->types.items[candidate->header.type];
    // The rest of the gap after an earlier candidate may start here or later.
    while (added->count && rm_node_address(&added->items[added->count - 1]) >= candidate->address)
        added->count--;
    rm_node node = node_of(candidate, type->size / 8);
    node.head |= RM_IS_GUESSED;
    RM_PUSH(heap->arena, *added, node);
    rm_count_node(heap, &node, 1);
    if (!gap || rm_node_end(&node) >= rm_node_end(gap))
        return;
    bool ends_block = candidate->likelihood == RM_LIVE && !type->is_open_ended &&
                      rm_kind_of(gap) > RM_NODE_BUFFER;
    RM_PUSH(heap->arena, *added,
            rm_rest_of_node(gap, rm_node_end(&node), ends_block ? RM_NODE_GAP : RM_NODE_TAIL));
}

static void add_nodes(rm_scanner *scanner) {
    rm_heap *heap = scanner->heap;
    rm_new_nodes added = {0};
    uint64_t end_of_object = 0; // a Class in a live object's ivar is no object
    for (size_t i = 0; i < scanner->candidates.count; i++) {
        const rm_candidate *candidate = &scanner->candidates.items[i];
        if (candidate->likelihood == RM_POSSIBLE_IF_POINTED_TO ||
            candidate->address < end_of_object)
            continue;
        uint32_t found = rm_node_around(heap, candidate->address);
        rm_node *around = found == RM_NO_NODE ? NULL : &heap->nodes.items[found];
        if (around && rm_kind_of(around) == RM_NODE_FREED)
            continue;
        if (around && rm_kind_of(around) == RM_NODE_BUFFER &&
            rm_node_address(around) == candidate->address)
            replace_buffer(heap, around, candidate);
        else
            cut_out_of_gap(heap, around, candidate, &added);
        if (candidate->likelihood == RM_LIVE)
            end_of_object = candidate->address + heap->types.items[candidate->header.type].size;
    }
    rm_insert_nodes(heap, &added);
}

void rm_resolve_candidates(rm_scanner *scanner) {
    if (!scanner->candidates.count)
        return;
    rm_heap *heap = scanner->heap;
    resolver r = {scanner, heap, rm_alloc(heap->arena, 1, sizeof(rm_filter)), {0}};
    for (size_t i = 0; i < scanner->candidates.count; i++) {
        uint64_t address = scanner->candidates.items[i].address;
        rm_filter_add(r.filter, address, address + 1);
    }
    for (size_t i = 0; i < heap->pointers.count; i++) {
        rm_candidate *candidate = target_of(&r, i);
        if (candidate)
            follow_pointer(&r, i, candidate);
    }
    while (r.proven.count)
        follow_proven(&r, r.proven.items[--r.proven.count]);
    add_nodes(scanner);
    scanner->candidates.count = 0;
    rm_release(heap->arena, r.proven.items);
    rm_release(heap->arena, r.filter);
}
