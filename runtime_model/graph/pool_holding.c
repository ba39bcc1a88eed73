#include "runtime_model/graph/pool_holding.h"

#include "runtime_model/objc/tables/pool_layouts.h"
#include "runtime_model/objc/tables/thread_slots.h"

// 0 when unknown.
static uint32_t thread_of_page(const rm_heap *heap, uint64_t page) {
    uint64_t pthread;
    if (heap->threads.count == 1)
        return heap->threads.items[0].thread.number;
    if (!rm_read_word(heap->request, page + RM_POOL_THREAD, "a pool page", &pthread))
        return 0;
    return rm_thread_with_pthread(heap->request, pthread);
}

void rm_describe_pool(const rm_heap *heap, const rm_node *holder, rm_holding *holding) {
    holding->kind = RM_HELD_BY_POOL;
    if (rm_kind_of(holder) == RM_NODE_POOL) {
        holding->thread = thread_of_page(heap, rm_node_address(holder));
        return;
    }
    const rm_heap_thread *thread = rm_heap_thread_of(heap, holder);
    holding->thread = thread->thread.number;
    holding->holder = 0;
    holding->slot = thread->parked_slot;
    holding->name = "parked return value";
}
