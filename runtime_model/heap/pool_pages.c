#include "runtime_model/heap/pool_pages.h"

#include "runtime_model/objc/tables/autorelease_pool.h"

typedef struct newest_page {
    size_t index; // in the result
    uint32_t depth;
} newest_page;

rm_hot_pages rm_find_hot_pages(const rm_heap *heap) {
    rm_request *request = heap->request;
    rm_hot_pages found = {0};
    rm_map newest_of_thread = {0};
    rm_pool_page page;
    for (size_t i = 0; i < heap->nodes.count; i++) {
        const rm_node *node = &heap->nodes.items[i];
        // A pop can leave an empty page after the hot one.
        if (rm_kind_of(node) != RM_NODE_POOL ||
            !rm_read_pool_page(request, rm_node_address(node), &page) ||
            (page.depth > 0 && page.slot_count == 0))
            continue;
        newest_page *newest = rm_map_get(&newest_of_thread, page.thread);
        if (!newest) {
            newest = rm_alloc(request->arena, 1, sizeof *newest);
            newest->index = found.count;
            rm_map_put(request->arena, &newest_of_thread, page.thread, newest);
            RM_PUSH(request->arena, found, (rm_hot_page){page.thread, 0});
        }
        if (page.depth >= newest->depth) {
            newest->depth = page.depth;
            found.items[newest->index].address = page.extent.start;
        }
    }
    return found;
}
