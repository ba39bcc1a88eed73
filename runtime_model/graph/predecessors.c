// A counting sort of the edges by target.
#include "runtime_model/graph/predecessors.h"

#include "runtime_model/graph/search.h"

rm_predecessors rm_find_predecessors(rm_arena *arena, const rm_graph *graph) {
    uint32_t count = graph->node_count;
    uint32_t *first = rm_alloc_large(arena, (size_t)count + 1, sizeof *first);
    for (size_t i = 0; i < graph->edges.count; i++)
        first[graph->edges.items[i].to] += rm_may_hold(graph, graph->edges.items[i]);
    for (uint32_t node = 0; node < count; node++)
        first[node + 1] += first[node];

    // Each item is now where its node's list ends, and moves back as the list is filled.
    uint32_t *holders = rm_reserve_large(arena, first[count], sizeof *holders);
    for (uint32_t from = count; from-- > 0;)
        RM_EACH_EDGE (edge, graph, from)
            if (rm_may_hold(graph, *edge))
                holders[--first[edge->to]] = from;
    return (rm_predecessors){first, holders};
}

void rm_release_predecessors(rm_arena *arena, rm_predecessors predecessors) {
    rm_release(arena, predecessors.first);
    rm_release(arena, predecessors.holders);
}
