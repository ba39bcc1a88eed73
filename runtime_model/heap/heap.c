#include "runtime_model/heap/heap.h"

#include "runtime_model/heap/types.h"

#define BAND_MASK ((UINT64_C(1) << RM_BAND_BITS) - 1)

// Sets `found` to the first index below `count` for which `is_past`, in terms of `at`, is true.
#define BISECT(found, count, is_past)                                                              \
    for (size_t left_ = ((found) = 0, (count)); left_ > 0;) {                                      \
        size_t at = (found) + left_ / 2;                                                           \
        bool is_past_ = (is_past);                                                                 \
        (found) = is_past_ ? (found) : at + 1;                                                     \
        left_ = is_past_ ? left_ / 2 : (left_ - 1) / 2;                                            \
    }

uint64_t rm_pointer_slot(const rm_heap *heap, size_t pointer) {
    size_t next;
    BISECT(next, heap->bands.count, heap->bands.items[at].first_pointer > pointer)
    return heap->bands.items[next - 1].start + 8 * (heap->pointers.items[pointer] & BAND_MASK);
}

size_t rm_first_pointer_from(const rm_heap *heap, uint64_t slot) {
    size_t next, skipped;
    BISECT(next, heap->bands.count, heap->bands.items[at].start > slot)
    if (next == 0)
        return 0;
    const rm_band *band = &heap->bands.items[next - 1];
    size_t end = next < heap->bands.count ? band[1].first_pointer : heap->pointers.count;
    const uint64_t *pointers = heap->pointers.items + band->first_pointer;
    BISECT(skipped, end - band->first_pointer, 8 * (pointers[at] & BAND_MASK) >= slot - band->start)
    return band->first_pointer + skipped;
}

uint32_t rm_node_around(const rm_heap *heap, uint64_t address) {
    size_t next;
    BISECT(next, heap->nodes.count, rm_node_address(&heap->nodes.items[at]) > address)
    if (next == 0)
        return RM_NO_NODE;
    const rm_node *node = &heap->nodes.items[next - 1];
    return address - rm_node_address(node) < rm_node_size(heap, node) ? (uint32_t)(next - 1)
                                                                      : RM_NO_NODE;
}

bool rm_object_of_node(const rm_heap *heap, const rm_node *node, rm_object *object) {
    uint64_t word;
    if (!rm_read_word(heap->request, rm_node_address(node), "an isa", &word))
        return false;
    *object = rm_object_of_type(rm_type_of(heap, node), rm_node_address(node));
    object->isa = rm_isa_of_word(heap->request, word);
    return true;
}

rm_retain_count rm_node_retains(const rm_heap *heap, const rm_node *node) {
    rm_retain_count count = {.home = RM_COUNTED_SOMEWHERE};
    rm_object object;
    if (rm_kept_count(node) != RM_COUNT_NOT_KEPT) {
        count.certainty = RM_EXACT;
        count.total = rm_kept_count(node);
    } else if (rm_object_of_node(heap, node, &object)) {
        count = rm_count_retains(heap->request, &object);
    }
    return count;
}
