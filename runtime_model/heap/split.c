#include "runtime_model/heap/split.h"

#include "runtime_model/heap/filter.h"
#include "runtime_model/malloc/layouts.h"

#include <stdlib.h>

void rm_insert_nodes(rm_heap *heap, rm_new_nodes *added) {
    rm_arena *arena = heap->arena;
    size_t old = heap->nodes.count, left = added->count, total = old + left, free = total;
    if (total > heap->nodes.capacity) {
        heap->nodes.items = rm_resize(arena, heap->nodes.items, total, sizeof(rm_node));
        heap->nodes.capacity = total;
    }
    rm_node *nodes = heap->nodes.items;
    while (left > 0) {
        rm_node node = added->items[--left];
        uint64_t address = rm_node_address(&node);
        while (old > 0 && rm_node_address(&nodes[old - 1]) > address)
            nodes[--free] = nodes[--old];
        old -= old > 0 && rm_node_address(&nodes[old - 1]) == address;
        node.first_pointer = (uint32_t)rm_first_pointer_from(heap, address);
        nodes[--free] = node;
    }
    if (free > old)
        memmove(nodes + old, nodes + free, (total - free) * sizeof *nodes);
    heap->nodes.count = old + total - free;
    rm_release(arena, added->items);
}

static bool is_unbounded(const rm_node *node) {
    rm_node_kind kind = rm_kind_of(node);
    return kind == RM_NODE_GAP || kind == RM_NODE_TAIL || kind == RM_NODE_STALE;
}

static int by_address(const void *left, const void *right) {
    uint64_t a = ((const rm_node *)left)->head, b = ((const rm_node *)right)->head;
    return RM_ORDER(a, b);
}

// Each start, reaching to the end of its gap; some more than once.
static rm_new_nodes find_starts(const rm_heap *heap) {
    rm_arena *arena = heap->arena;
    rm_filter *gaps = rm_alloc(arena, 1, sizeof *gaps);
    for (size_t i = 0; i < heap->nodes.count; i++) {
        const rm_node *node = &heap->nodes.items[i];
        if (is_unbounded(node) && node->words)
            rm_filter_add(gaps, rm_node_address(node),
                          rm_node_address(node) + rm_node_size(heap, node));
    }
    rm_new_nodes starts = {0};
    for (size_t i = 0; i < heap->pointers.count; i++) {
        uint64_t value = rm_pointer_value(heap, i);
        uint32_t found = rm_filter_passes(gaps, value) ? rm_node_around(heap, value) : RM_NO_NODE;
        const rm_node *gap = found == RM_NO_NODE ? NULL : &heap->nodes.items[found];
        // Every allocation is aligned, and a pointer to the start of freed memory only dangles.
        if (gap && is_unbounded(gap) && value % RM_MALLOC_ALIGNMENT == 0 &&
            (rm_kind_of(gap) != RM_NODE_STALE || value != rm_node_address(gap)) &&
            heap->nodes.count + starts.count < RM_MAX_HEAP_NODES)
            RM_PUSH(arena, starts,
                    rm_stretch(value, rm_node_address(gap) + rm_node_size(heap, gap),
                               RM_NODE_INFERRED));
    }
    rm_release(arena, gaps);
    return starts;
}

void rm_split_gaps(rm_heap *heap) {
    rm_new_nodes starts = find_starts(heap);
    if (starts.count)
        qsort(starts.items, starts.count, sizeof(rm_node), by_address);
    size_t kept = 0;
    for (size_t i = 0; i < starts.count; i++)
        if (!kept || starts.items[i].head != starts.items[kept - 1].head)
            starts.items[kept++] = starts.items[i];
    starts.count = kept;
    rm_insert_nodes(heap, &starts);
}
