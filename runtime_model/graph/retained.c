// Trial deletion, as in a cycle collector: of all that a node leads to, what is also held from
// elsewhere stays, with all that it holds in turn. The rest goes with the node.
#include "runtime_model/graph/dominators.h"
#include "runtime_model/graph/search.h"

typedef enum fate { UNSEEN, GOES, STAYS } fate;

typedef struct trial {
    const rm_graph *graph;
    uint32_t node;
    uint8_t *fates;
    rm_queue descendants, staying;
} trial;

static void find_descendants(trial *t) {
    t->fates[t->node] = GOES;
    rm_enqueue(&t->descendants, t->node);
    for (uint32_t from; rm_dequeue(&t->descendants, &from);)
        RM_EACH_EDGE (edge, t->graph, from)
            if (t->fates[edge->to] == UNSEEN && rm_may_hold(t->graph, *edge)) {
                t->fates[edge->to] = GOES;
                rm_enqueue(&t->descendants, edge->to);
            }
}

static void keep(trial *t, uint32_t node) {
    if (t->fates[node] != GOES || node == t->node)
        return;
    t->fates[node] = STAYS;
    rm_enqueue(&t->staying, node);
}

static void keep_held_by(trial *t, uint32_t from) {
    RM_EACH_EDGE (edge, t->graph, from)
        if (t->fates[edge->to] == GOES && rm_may_hold(t->graph, *edge))
            keep(t, edge->to);
}

static void keep_held_from_elsewhere(trial *t) {
    const rm_graph *graph = t->graph;
    for (size_t i = 0; i < graph->roots.count; i++)
        keep(t, graph->roots.items[i]);
    for (uint32_t from = 0; from < graph->node_count; from++)
        if (t->fates[from] == UNSEEN)
            keep_held_by(t, from);
    for (uint32_t from; rm_dequeue(&t->staying, &from);)
        keep_held_by(t, from);
}

uint64_t rm_retained_bytes(rm_arena *arena, const rm_graph *graph, uint32_t node) {
    trial t = {graph, node, rm_alloc(arena, graph->node_count, 1), rm_new_queue(arena, graph),
               rm_new_queue(arena, graph)};
    find_descendants(&t);
    if (t.descendants.count > 1)
        keep_held_from_elsewhere(&t);
    uint64_t bytes = 0;
    for (size_t i = 0; i < t.descendants.count; i++)
        if (t.fates[t.descendants.nodes[i]] == GOES)
            bytes += rm_bytes_at(graph, t.descendants.nodes[i]);
    rm_release(arena, t.fates);
    rm_release(arena, t.descendants.nodes);
    rm_release(arena, t.staying.nodes);
    return bytes;
}
