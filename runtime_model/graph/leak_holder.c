#include "runtime_model/graph/leak_holder.h"

#include "runtime_model/graph/components.h"

const rm_routes *rm_routes_of(rm_leak_finder *finder) {
    if (!finder->routes.before)
        finder->routes = rm_find_routes(finder->arena, finder->graph);
    return &finder->routes;
}

static void index_tangles(rm_leak_finder *finder) {
    const rm_graph *graph = finder->graph;
    const rm_cycles *cycles = &finder->cycles;
    finder->components = rm_find_components(finder->arena, graph, true);
    finder->cycles = rm_find_cycles(finder->arena, graph, true, RM_NO_NODE);
    for (size_t i = 0; i < cycles->tangles.count; i++) {
        const rm_tangle *tangle = &cycles->tangles.items[i];
        rm_link link = rm_cycle_link(graph, cycles, cycles->cycles.items[tangle->first_cycle], 0);
        rm_map_put(finder->arena, &finder->tangles, finder->components[link.from], tangle);
    }
}

const rm_tangle *rm_tangle_of(rm_leak_finder *finder, uint32_t node) {
    if (!finder->components)
        index_tangles(finder);
    return rm_map_get(&finder->tangles, finder->components[node]);
}

rm_leak_holder rm_find_leak_holder(rm_leak_finder *finder, uint32_t node, uint64_t most_steps) {
    rm_leak_holder holder = {.verdict = rm_verdict_at(finder->graph, node)};
    if (holder.verdict == RM_VERDICT_REACHABLE)
        return holder;
    const uint32_t *before = rm_routes_of(finder)->before;
    uint32_t start = node;
    while (!rm_tangle_of(finder, start) && before[start] != start && before[start] != RM_NO_NODE)
        start = before[start];
    const rm_tangle *tangle = rm_tangle_of(finder, start);
    if (tangle)
        holder.cycle =
            rm_explain_tangle(finder->arena, finder->graph, &finder->cycles, tangle).items;
    holder.path = rm_describe_path(finder->arena, finder->graph, before, start, node, most_steps);
    return holder;
}
