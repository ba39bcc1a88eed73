#include "runtime_model/graph/routes.h"

#include "runtime_model/graph/search.h"

rm_link rm_link_between(const rm_graph *graph, uint32_t from, uint32_t to) {
    rm_link link = {.from = RM_NO_NODE};
    RM_EACH_EDGE (edge, graph, from) {
        if (edge->to != to || !rm_may_hold(graph, *edge))
            continue;
        if (edge->strength == RM_STRONG)
            return (rm_link){from, *edge};
        if (link.from == RM_NO_NODE)
            link = (rm_link){from, *edge};
    }
    return link;
}

// Of the slots of one stack that lead the same way, a variable says most.
static rm_holding describe_step(rm_arena *arena, const rm_graph *graph, uint32_t from,
                                uint32_t to) {
    if (rm_kind_at(graph, from) != RM_NODE_STACK)
        return rm_describe_link(arena, graph, rm_link_between(graph, from, to));
    rm_holding holding = {0};
    unsigned tries = 0;
    RM_EACH_EDGE (edge, graph, from) {
        if (edge->to != to || !rm_may_hold(graph, *edge))
            continue;
        holding = rm_describe_link(arena, graph, (rm_link){from, *edge});
        tries++;
        if (holding.name || tries == RM_MAX_SLOTS_TRIED)
            break;
    }
    return holding;
}

rm_path rm_describe_path(rm_arena *arena, const rm_graph *graph, const uint32_t *before,
                         uint32_t start, uint32_t node, uint64_t most_steps) {
    rm_path path = {0};
    if (before[node] == RM_NO_NODE)
        return path;
    for (uint32_t to = node; to != start && before[to] != to; to = before[to])
        path.length++;
    path.steps.count = rm_min(path.length, most_steps);
    path.steps.items = rm_alloc(arena, path.steps.count, sizeof(rm_holding));

    size_t first_left_out = path.steps.count / 2;
    size_t left_out = path.length - path.steps.count;
    size_t filled_from = path.steps.count;
    uint32_t to = node;
    for (size_t step = path.length; step-- > 0; to = before[to])
        if (step < first_left_out || step >= first_left_out + left_out)
            path.steps.items[--filled_from] = describe_step(arena, graph, before[to], to);
    return path;
}

static bool is_any_kind(rm_node_kind kind) {
    (void)kind;
    return true;
}

static void spread(rm_routes *routes, rm_queue *queue, const rm_node_list *starts,
                   bool (*is_start)(rm_node_kind)) {
    const rm_graph *graph = queue->graph;
    for (size_t i = 0; i < starts->count; i++) {
        uint32_t start = starts->items[i];
        if (routes->before[start] == RM_NO_NODE && is_start(rm_kind_at(graph, start))) {
            routes->before[start] = start;
            rm_enqueue(queue, start);
        }
    }
    for (uint32_t from; rm_dequeue(queue, &from);)
        RM_EACH_EDGE (edge, graph, from)
            if (routes->before[edge->to] == RM_NO_NODE && rm_may_hold(graph, *edge)) {
                routes->before[edge->to] = from;
                routes->edges[edge->to] = (uint32_t)(edge - graph->edges.items);
                rm_enqueue(queue, edge->to);
            }
}

rm_routes rm_find_routes(rm_arena *arena, const rm_graph *graph) {
    rm_queue queue = rm_new_queue(arena, graph);
    rm_routes routes = {.before = rm_reserve_large(arena, graph->node_count, sizeof(uint32_t)),
                        .edges = rm_reserve_large(arena, graph->node_count, sizeof(uint32_t)),
                        .order = queue.nodes};
    memset(routes.before, 0xff, graph->node_count * sizeof(uint32_t)); // RM_NO_NODE
    spread(&routes, &queue, &graph->roots, rm_is_global_root);
    spread(&routes, &queue, &graph->roots, is_any_kind);
    spread(&routes, &queue, &graph->leaders, is_any_kind);
    routes.count = queue.count;
    return routes;
}
