// Cutting guessed memory into buffers, at the addresses that something points to.
#include "runtime_model/heap/scanner.h"
#include "runtime_model/malloc/layouts.h"

#include <stdlib.h>

static bool has_unknown_end(const rm_node *node) {
    rm_node_kind kind = rm_kind_of(node);
    return kind == RM_NODE_GAP || kind == RM_NODE_TAIL || kind == RM_NODE_STALE;
}

static bool starts_buffer(const rm_node *around, uint64_t address) {
    // A pointer to the start of freed memory only dangles.
    bool dangles = rm_kind_of(around) == RM_NODE_STALE && address == rm_node_address(around);
    return has_unknown_end(around) && !dangles;
}

static int by_address(const void *left, const void *right) {
    uint64_t a = ((const rm_node *)left)->head, b = ((const rm_node *)right)->head;
    return RM_ORDER(a, b);
}

// Each reaches to the end of its gap, and some are listed more than once.
static rm_new_nodes find_buffers(const rm_heap *heap) {
    rm_filter *gaps = rm_alloc(heap->arena, 1, sizeof *gaps);
    for (size_t i = 0; i < heap->nodes.count; i++) {
        const rm_node *node = &heap->nodes.items[i];
        if (has_unknown_end(node) && node->words)
            rm_filter_add(gaps, rm_node_address(node), rm_node_end(node));
    }
    rm_new_nodes buffers = {0};
    for (size_t i = 0; i < heap->pointers.count; i++) {
        uint64_t value = rm_pointer_value(heap, i);
        if (value % RM_MALLOC_ALIGNMENT || rm_pointer_has_high_bits(heap, i) ||
            !rm_filter_passes(gaps, value))
            continue;
        uint32_t around = rm_node_around(heap, value);
        if (around != RM_NO_NODE && starts_buffer(&heap->nodes.items[around], value) &&
            heap->nodes.count + buffers.count < RM_MAX_HEAP_NODES)
            RM_PUSH(heap->arena, buffers,
                    rm_rest_of_node(&heap->nodes.items[around], value, RM_NODE_INFERRED));
    }
    rm_release(heap->arena, gaps);
    return buffers;
}

void rm_infer_buffers(rm_heap *heap) {
    rm_new_nodes buffers = find_buffers(heap);
    if (buffers.count)
        qsort(buffers.items, buffers.count, sizeof(rm_node), by_address);
    size_t kept = 0;
    for (size_t i = 0; i < buffers.count; i++)
        if (!kept || buffers.items[i].head != buffers.items[kept - 1].head)
            buffers.items[kept++] = buffers.items[i];
    buffers.count = kept;
    rm_insert_nodes(heap, &buffers);
}
