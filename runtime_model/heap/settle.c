// What points to a candidate decides what it is.
#include "runtime_model/heap/scanner.h"
#include "runtime_model/heap/split.h"

#include <stdlib.h>

typedef struct settler {
    rm_scanner *scanner;
    rm_heap *heap;
    rm_filter *candidates;
    RM_ARRAY(rm_candidate *) proven; // whose own references are still to be followed
} settler;

static int against_candidate(const void *address, const void *item) {
    uint64_t a = *(const uint64_t *)address, b = ((const rm_candidate *)item)->address;
    return RM_ORDER(a, b);
}

static rm_candidate *target_of(const settler *s, size_t pointer) {
    uint64_t value = rm_pointer_value(s->heap, pointer);
    return rm_filter_passes(s->candidates, value)
               ? bsearch(&value, s->scanner->candidates.items, s->scanner->candidates.count,
                         sizeof(rm_candidate), against_candidate)
               : NULL;
}

static void prove(settler *s, rm_candidate *candidate) {
    if (candidate->verdict == RM_LIVE)
        return;
    candidate->verdict = RM_LIVE;
    rm_prepare_type(s->heap, &s->heap->types.items[candidate->type]);
    RM_PUSH(s->scanner->request->arena, s->proven, candidate);
}

// A block's strong word may be a __block cell, but no cell starts with an isa.
static bool is_managed(rm_heap *heap, uint32_t type, uint64_t offset) {
    rm_strength strength = rm_strength_in_type(heap, &heap->types.items[type], offset);
    return strength == RM_STRONG || strength == RM_WEAK;
}

static void follow_pointer(settler *s, size_t pointer, rm_candidate *candidate) {
    uint64_t slot = rm_pointer_slot(s->heap, pointer);
    uint32_t found = rm_node_around(s->heap, slot);
    const rm_node *holder = found == RM_NO_NODE ? NULL : &s->heap->nodes.items[found];
    // No node covers the bytes that an object has past its instance size.
    rm_node_kind kind = holder ? rm_kind_of(holder) : RM_NODE_TAIL;
    if (kind == RM_NODE_FREED || kind == RM_NODE_STALE)
        return;
    if (kind == RM_NODE_POOL || candidate->verdict == RM_LIVE_IF_POINTED_TO ||
        (kind == RM_NODE_OBJECT &&
         is_managed(s->heap, holder->type, slot - rm_node_address(holder))))
        prove(s, candidate);
    else if (candidate->verdict == RM_POSSIBLE_IF_POINTED_TO)
        candidate->verdict = RM_POSSIBLE;
}

static void follow_proven(settler *s, const rm_candidate *object) {
    rm_heap *heap = s->heap;
    size_t end =
        rm_first_pointer_from(heap, object->address + heap->types.items[object->type].size);
    for (size_t i = rm_first_pointer_from(heap, object->address); i < end; i++) {
        rm_candidate *candidate = target_of(s, i);
        if (candidate && is_managed(heap, object->type, rm_pointer_slot(heap, i) - object->address))
            prove(s, candidate);
    }
}

// Adds the candidate's node, and one for what is left of the buffer or gap that it lay in.
static void add_nodes(rm_heap *heap, const rm_candidate *candidate, rm_new_nodes *added) {
    rm_arena *arena = heap->arena;
    rm_heap_type *type = &heap->types.items[candidate->type];
    bool is_live = candidate->verdict == RM_LIVE;
    uint32_t found = rm_node_around(heap, candidate->address);
    const rm_node *around = found == RM_NO_NODE ? NULL : &heap->nodes.items[found];
    if (around && rm_kind_of(around) == RM_NODE_FREED)
        return;
    while (added->count && rm_node_address(&added->items[added->count - 1]) >= candidate->address)
        added->count--;
    RM_PUSH(
        arena, *added,
        (rm_node){.head = rm_candidate_head(candidate, is_live ? RM_NODE_OBJECT : RM_NODE_POSSIBLE),
                  .type = candidate->type,
                  .words = (uint32_t)(type->size / 8)});
    ++*(is_live ? &type->live : &type->possible);
    if (!around || candidate->starts_block)
        return;
    bool is_in_buffer = rm_kind_of(around) == RM_NODE_BUFFER;
    uint64_t rest = candidate->address + type->size;
    uint64_t end = rm_node_address(around) + rm_node_size(heap, around);
    if (rest < end)
        RM_PUSH(arena, *added,
                rm_stretch(rest, end,
                           is_in_buffer || !is_live || type->is_open_ended ? RM_NODE_TAIL
                                                                           : RM_NODE_GAP));
}

void rm_settle_candidates(rm_scanner *scanner) {
    rm_heap *heap = scanner->heap;
    rm_arena *arena = scanner->request->arena;
    rm_candidate *candidates = scanner->candidates.items;
    size_t count = scanner->candidates.count;
    if (!count)
        return;
    settler s = {scanner, heap, rm_alloc(arena, 1, sizeof(rm_filter)), {0}};
    for (size_t i = 0; i < count; i++)
        rm_filter_add(s.candidates, candidates[i].address, candidates[i].address + 1);
    for (size_t i = 0; i < heap->pointers.count; i++) {
        rm_candidate *candidate = target_of(&s, i);
        if (candidate)
            follow_pointer(&s, i, candidate);
    }
    while (s.proven.count)
        follow_proven(&s, s.proven.items[--s.proven.count]);

    rm_new_nodes added = {0};
    uint64_t taken = 0; // a Class in a live object's ivar is no object
    for (const rm_candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        if (candidate->verdict == RM_POSSIBLE_IF_POINTED_TO || candidate->address < taken)
            continue;
        add_nodes(heap, candidate, &added);
        if (candidate->verdict == RM_LIVE)
            taken = candidate->address + heap->types.items[candidate->type].size;
    }
    rm_insert_nodes(heap, &added);
    rm_release(arena, s.proven.items);
    rm_release(arena, s.candidates);
}
