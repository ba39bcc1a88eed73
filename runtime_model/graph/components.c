// Pearce's variant of Tarjan's algorithm, which needs one number for each node, with its recursion
// kept in an array.
#include "runtime_model/graph/components.h"
#include "runtime_model/heap/large.h"

typedef struct visit {
    unsigned node : 31;
    unsigned is_root : 1;
    uint32_t edge;
} visit;

typedef struct search {
    rm_arena *arena;
    const rm_graph *graph;
    // 0 before a node's visit, then its order counting up, then its component counting down.
    uint32_t *rank;
    uint32_t order, component;
    RM_ARRAY(visit) visits;
    RM_ARRAY(uint32_t) waiting;
} search;

static void enter(search *s, uint32_t node) {
    s->rank[node] = ++s->order;
    RM_PUSH(s->arena, s->visits,
            (visit){node & RM_EDGE_NODE_MASK, true, s->graph->spans[node].first});
}

static void leave(search *s) {
    visit done = s->visits.items[--s->visits.count];
    if (!done.is_root) {
        RM_PUSH(s->arena, s->waiting, done.node);
        return;
    }
    while (s->waiting.count &&
           s->rank[s->waiting.items[s->waiting.count - 1]] >= s->rank[done.node])
        s->rank[s->waiting.items[--s->waiting.count]] = s->component;
    s->rank[done.node] = s->component--;
}

uint32_t *rm_find_components(rm_arena *arena, const rm_graph *graph, bool is_certain) {
    size_t nodes = graph->node_count;
    search s = {arena, graph, rm_alloc_large(arena, nodes, sizeof(uint32_t)), 0, UINT32_MAX,
                {0},   {0}};
    // What an object holds was mostly made after it. From the top down that is finished already,
    // and the search stays in order of address.
    for (uint32_t start = (uint32_t)nodes; start-- > 0;) {
        if (!s.rank[start])
            enter(&s, start);
        while (s.visits.count) {
            visit *top = &s.visits.items[s.visits.count - 1];
            if (top->edge == graph->spans[top->node].end) {
                leave(&s);
                continue;
            }
            rm_edge edge = graph->edges.items[top->edge];
            bool is_followed = rm_is_cycle_edge(graph, edge, is_certain) &&
                               (is_certain || !rm_is_abandoned(rm_kind_at(graph, edge.to)));
            if (is_followed && !s.rank[edge.to]) {
                enter(&s, edge.to);
                continue;
            }
            if (is_followed && s.rank[edge.to] < s.rank[top->node]) {
                s.rank[top->node] = s.rank[edge.to];
                top->is_root = false;
            }
            top->edge++;
        }
    }
    for (size_t i = 0; i < nodes; i++)
        s.rank[i] = UINT32_MAX - s.rank[i];
    rm_release(arena, s.visits.items);
    rm_release(arena, s.waiting.items);
    return s.rank;
}
