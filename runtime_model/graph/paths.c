#include "runtime_model/graph/paths.h"

#include "runtime_model/graph/search.h"

static uint32_t *search(rm_arena *arena, rm_queue *queue, bool (*is_root)(rm_node_kind)) {
    const rm_graph *graph = queue->graph;
    uint32_t *before = rm_reserve_large(arena, graph->node_count, sizeof *before);
    memset(before, 0xff, graph->node_count * sizeof *before); // RM_NO_NODE
    rm_empty_queue(queue);
    for (size_t i = 0; i < graph->roots.count; i++) {
        uint32_t root = graph->roots.items[i];
        if (is_root(rm_kind_at(graph, root))) {
            before[root] = root;
            rm_enqueue(queue, root);
        }
    }
    for (uint32_t from; rm_dequeue(queue, &from);)
        RM_EACH_EDGE (edge, graph, from)
            if (rm_may_hold(graph, *edge) && before[edge->to] == RM_NO_NODE) {
                before[edge->to] = from;
                rm_enqueue(queue, edge->to);
            }
    return before;
}

rm_paths rm_find_paths(rm_arena *arena, const rm_graph *graph) {
    rm_queue queue = rm_new_queue(arena, graph);
    rm_paths paths;
    paths.from_globals = search(arena, &queue, rm_is_global_root);
    paths.from_threads = search(arena, &queue, rm_is_thread_root);
    rm_release(arena, queue.nodes);
    return paths;
}
