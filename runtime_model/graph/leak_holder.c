#include "runtime_model/graph/leak_holder.h"

#include "runtime_model/graph/components.h"

const rm_routes *rm_routes_of(rm_leak_finder *finder) {
    if (!finder->routes.before)
        finder->routes = rm_find_routes(finder->arena, finder->graph);
    return &finder->routes;
}

static rm_tangle_index *index_of(rm_leak_finder *finder, bool is_certain) {
    const rm_graph *graph = finder->graph;
    rm_tangle_index *index = is_certain ? &finder->certain : &finder->possible;
    if (index->components)
        return index;
    const rm_cycles *cycles = &index->cycles;
    index->components = rm_find_components(finder->arena, graph, is_certain);
    index->cycles = rm_find_cycles(finder->arena, graph, is_certain, RM_NO_NODE);
    for (size_t i = 0; i < cycles->tangles.count; i++) {
        const rm_tangle *tangle = &cycles->tangles.items[i];
        rm_link link = rm_cycle_link(graph, cycles, cycles->cycles.items[tangle->first_cycle], 0);
        rm_map_put(finder->arena, &index->tangles, index->components[link.from], tangle);
    }
    return index;
}

const rm_tangle *rm_tangle_of(rm_leak_finder *finder, bool is_certain, uint32_t node) {
    if (!is_certain && !finder->graph->unknown_references)
        return NULL;
    const rm_tangle_index *index = index_of(finder, is_certain);
    return rm_map_get(&index->tangles, index->components[node]);
}

// Goes up the node's route to the first member of a tangle, or else to the route's start. Returns
// that node, and sets `cycle` if it is a member.
static uint32_t climb_to_cycle(rm_leak_finder *finder, bool is_certain, uint32_t node,
                               const rm_explained_cycle **cycle) {
    const uint32_t *before = rm_routes_of(finder)->before;
    while (!rm_tangle_of(finder, is_certain, node) && before[node] != node &&
           before[node] != RM_NO_NODE)
        node = before[node];
    const rm_tangle *tangle = rm_tangle_of(finder, is_certain, node);
    if (tangle)
        *cycle = rm_explain_tangle(finder->arena, finder->graph,
                                   &index_of(finder, is_certain)->cycles, tangle)
                     .items;
    return node;
}

rm_leak_holder rm_find_leak_holder(rm_leak_finder *finder, uint32_t node, uint64_t most_steps) {
    rm_leak_holder holder = {.verdict = rm_verdict_at(finder->graph, node)};
    if (holder.verdict == RM_VERDICT_REACHABLE)
        return holder;
    uint32_t start = climb_to_cycle(finder, true, node, &holder.cycle);
    if (!holder.cycle)
        start = climb_to_cycle(finder, false, node, &holder.cycle);
    holder.path = rm_describe_path(finder->arena, finder->graph, rm_routes_of(finder)->before,
                                   start, node, most_steps);
    return holder;
}
