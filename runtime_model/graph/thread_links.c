// What a thread holds apart from its stack: its pools, its parked return value and its registers.
#include "runtime_model/graph/builder.h"
#include "runtime_model/target/threads.h"

void rm_link_pool(rm_builder *b, uint32_t from) {
    rm_request *request = rm_begin_reading(b, from);
    if (!request || !rm_read_pool_page(request, rm_address_at(b->graph, from), &b->pool))
        return;
    for (size_t i = 0; i < b->pool.slot_count; i++) {
        rm_pool_entry entry = rm_pool_entry_at(&b->pool, i);
        if (entry.object)
            rm_add_reference(b, entry.object, RM_STRONG, RM_ROLE_POOL, entry.releases, false);
    }
}

static bool is_skipped(const rm_heap *heap, uint64_t address) {
    for (size_t i = 0; i < heap->skipped.count; i++)
        if (rm_range_has(heap->skipped.items[i].range, address))
            return true;
    return false;
}

void rm_link_registers(rm_builder *b, uint32_t from) {
    const rm_heap_thread *thread = rm_heap_thread_of(b->heap, rm_node_at(b->graph, from));
    if (thread->parked)
        rm_add_reference(b, thread->parked, RM_STRONG, RM_ROLE_POOL, 1, false);
    uint64_t values[RM_REGISTERS_KEPT] = {0};
    if (!rm_read_registers(b->heap->request, thread->thread.number, values))
        return;
    for (size_t i = 0; i < RM_REGISTERS_KEPT; i++) {
        rm_word w = {from, 8 * i, values[i] % RM_ADDRESS_LIMIT, .strength = RM_STRENGTH_UNKNOWN};
        rm_link_through_side_entry(b, w, values[i]);
        uint32_t to = rm_look_up_node(&b->index, w.address);
        if (to != RM_NO_NODE)
            rm_link_word(b, &w, to);
        else if (is_skipped(b->heap, w.address))
            b->graph->has_register_into_skipped = true;
    }
}

// What lies below a stack pointer is dead, unless the function there is a leaf. That takes a
// disassembly to tell, so it is asked only where a pointer is at stake.
static void claim_red_zone(rm_builder *b, const rm_heap_thread *thread) {
    const rm_heap *heap = b->heap;
    uint64_t start = thread->stack.start, end = thread->thread.stack_pointer;
    if (!thread->stack.size || start >= end)
        return;
    size_t first = rm_first_pointer_from(heap, start), last = rm_first_pointer_from(heap, end);
    while (first < last && rm_look_up_node(&b->index, rm_pointer_value(heap, first)) == RM_NO_NODE)
        first++;
    if (first < last && !rm_may_use_red_zone(heap->request, thread->thread.number))
        rm_claim_range(b, (rm_range){start, end - start});
}

void rm_claim_thread_words(rm_builder *b, const rm_heap_thread *thread) {
    claim_red_zone(b, thread);
    if (thread->parked)
        rm_claim_range(b, (rm_range){thread->parked_slot, 8});
}
