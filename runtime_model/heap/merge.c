// Adding nodes and pointers in the middle of a heap's lists. Both work from the end of a list down,
// so that each item moves once and no second list is needed.
#include "runtime_model/heap/scanner.h"

static void cut_at_next(rm_node *node) {
    uint64_t words = (rm_node_address(node + 1) - rm_node_address(node)) / 8;
    node->words = (uint32_t)rm_min(node->words, words);
}

void rm_insert_nodes(rm_heap *heap, rm_new_nodes *added) {
    size_t old = heap->nodes.count, total = old + added->count, filled = total;
    if (total > heap->nodes.capacity) {
        heap->nodes.items = rm_resize(heap->arena, heap->nodes.items, total, sizeof(rm_node));
        heap->nodes.capacity = total;
    }
    rm_node *nodes = heap->nodes.items;
    for (size_t left = added->count; left > 0; left--) {
        rm_node node = added->items[left - 1];
        uint64_t address = rm_node_address(&node);
        while (old > 0 && rm_node_address(&nodes[old - 1]) > address)
            nodes[--filled] = nodes[--old];
        if (old > 0 && rm_node_address(&nodes[old - 1]) == address)
            old--;
        else if (old > 0 && rm_node_end(&nodes[old - 1]) > address)
            nodes[old - 1].words = (uint32_t)((address - rm_node_address(&nodes[old - 1])) / 8);
        node.first_pointer = (uint32_t)rm_first_pointer_from(heap, address);
        nodes[--filled] = node;
        if (filled + 1 < total)
            cut_at_next(&nodes[filled]);
    }
    if (filled > old)
        memmove(nodes + old, nodes + filled, (total - filled) * sizeof *nodes);
    heap->nodes.count = old + total - filled;
    rm_release(heap->arena, added->items);
}

// Each node's pointers will move up by the number of new ones that are stored below it.
static void renumber_pointers(rm_heap *heap, const rm_heap *from) {
    size_t below = from->pointers.count;
    uint64_t highest = rm_pointer_slot(from, below - 1);
    for (size_t i = heap->nodes.count; i-- > 0;) {
        rm_node *node = &heap->nodes.items[i];
        if (highest >= rm_node_address(node)) {
            below = rm_first_pointer_from(from, rm_node_address(node));
            if (!below)
                return;
            highest = rm_pointer_slot(from, below - 1);
        }
        node->first_pointer += (uint32_t)below;
    }
}

// The part of a heap's bands and pointers that has not been moved yet.
typedef struct remainder {
    const rm_heap *heap;
    size_t bands, pointers;
} remainder;

static uint64_t last_band(const remainder *r) {
    return r->bands ? r->heap->bands.items[r->bands - 1].start : 0;
}

// Takes the last band if it starts there. Returns the index of the first pointer that goes with it.
static size_t take_band(remainder *r, uint64_t start) {
    if (!r->bands || last_band(r) != start)
        return r->pointers;
    return r->heap->bands.items[--r->bands].first_pointer;
}

static bool is_stored_after(uint64_t pointer, uint64_t other) {
    const uint64_t band_words = RM_BAND_BYTES / 8;
    return pointer % band_words > other % band_words;
}

static void merge_pointers(rm_heap *heap, const rm_heap *from) {
    size_t total = heap->pointers.count + from->pointers.count;
    if (total > heap->pointers.capacity) {
        heap->pointers.items =
            rm_resize(heap->arena, heap->pointers.items, total, sizeof(uint64_t));
        heap->pointers.capacity = total;
    }
    uint64_t *pointers = heap->pointers.items;
    size_t band_capacity = heap->bands.count + from->bands.count, first_band = band_capacity;
    rm_band *bands = rm_alloc(heap->arena, band_capacity, sizeof *bands);
    remainder old = {heap, heap->bands.count, heap->pointers.count};
    remainder added = {from, from->bands.count, from->pointers.count};
    while (old.bands || added.bands) {
        uint64_t start = rm_max(last_band(&old), last_band(&added));
        size_t first_old = take_band(&old, start), first_added = take_band(&added, start);
        while (added.pointers > first_added) {
            uint64_t *place = &pointers[old.pointers + added.pointers - 1];
            uint64_t next = from->pointers.items[added.pointers - 1];
            if (old.pointers > first_old && is_stored_after(pointers[old.pointers - 1], next))
                *place = pointers[--old.pointers];
            else
                *place = from->pointers.items[--added.pointers];
        }
        if (added.pointers)
            memmove(pointers + first_old + added.pointers, pointers + first_old,
                    (old.pointers - first_old) * sizeof *pointers);
        old.pointers = first_old;
        bands[--first_band] = (rm_band){start, old.pointers + added.pointers};
    }
    rm_release(heap->arena, heap->bands.items);
    heap->bands.count = band_capacity - first_band;
    heap->bands.capacity = band_capacity;
    heap->bands.items = memmove(bands, bands + first_band, heap->bands.count * sizeof *bands);
    heap->pointers.count = total;
}

void rm_merge_lists(rm_heap *heap, rm_heap *from) {
    if (from->pointers.count) {
        renumber_pointers(heap, from);
        merge_pointers(heap, from);
    }
    rm_insert_nodes(heap,
                    &(rm_new_nodes){from->nodes.items, from->nodes.count, from->nodes.capacity});
    rm_release(from->arena, from->pointers.items);
    rm_release(from->arena, from->bands.items);
}
