// What the roots keep alive. Stacks and buffers are full of old pointers, so one of unknown
// strength is followed only to an object whose count has room for it.
#include "runtime_model/graph/graph.h"
#include "runtime_model/heap/large.h"

enum { LOOK_AHEAD = 8 };

typedef struct tracer {
    rm_graph *graph;
    uint32_t *queue;
    size_t count;
} tracer;

static bool is_global_root(rm_node_kind kind) {
    return kind == RM_NODE_GLOBALS || kind == RM_NODE_UNSEEN;
}

static bool is_thread_root(rm_node_kind kind) {
    return kind == RM_NODE_POOL || kind == RM_NODE_STACK || kind == RM_NODE_REGISTERS;
}

// Starts the cache misses of nodes further down the queue.
RM_PREFETCHES void look_ahead(const tracer *t, size_t next) {
    if (next + (size_t)2 * LOOK_AHEAD >= t->count)
        return;
    const rm_edge_span *spans = t->graph->spans;
    __builtin_prefetch(&spans[t->queue[next + (size_t)2 * LOOK_AHEAD]]);
    __builtin_prefetch(t->graph->edges.items + spans[t->queue[next + LOOK_AHEAD]].first);
}

static uint32_t *find_paths(tracer *t, bool (*is_root)(rm_node_kind)) {
    rm_graph *graph = t->graph;
    size_t nodes = graph->heap->nodes.count;
    uint32_t *before = rm_reserve_large(graph->heap->arena, nodes, sizeof *before);
    t->count = 0;
    for (uint32_t i = 0; i < nodes; i++) {
        before[i] = is_root(rm_kind_at(graph, i)) ? i : RM_NO_NODE;
        if (before[i] == i)
            t->queue[t->count++] = i;
    }
    for (size_t next = 0; next < t->count; next++) {
        look_ahead(t, next);
        uint32_t from = t->queue[next];
        graph->flags[from] |= RM_REACHED;
        for (uint32_t e = graph->spans[from].first;
             !(graph->flags[from] & RM_ABANDONED) && e < graph->spans[from].end; e++) {
            rm_edge edge = graph->edges.items[e];
            if (before[edge.to] == RM_NO_NODE && rm_may_hold(graph, edge)) {
                before[edge.to] = from;
                t->queue[t->count++] = edge.to;
            }
        }
    }
    return before;
}

// From all that is reached, from abandoned memory, and where the scan missed some memory from every
// object that such memory may hold. An unretained pointer may stand for a manual retain.
static void find_doubts(tracer *t) {
    rm_graph *graph = t->graph;
    bool has_unseen_holders = !rm_saw_everything(graph->heap) || graph->was_stopped;
    t->count = 0;
    for (uint32_t i = 0; i < graph->heap->nodes.count; i++)
        if (graph->flags[i] & (RM_REACHED | RM_ABANDONED) ||
            (has_unseen_holders && graph->flags[i] & RM_MAY_BE_HELD)) {
            graph->flags[i] |= RM_MAYBE_REACHED;
            t->queue[t->count++] = i;
        }
    for (size_t next = 0; next < t->count; next++) {
        rm_edge_span span = graph->spans[t->queue[next]];
        for (uint32_t e = span.first; e < span.end; e++) {
            rm_edge edge = graph->edges.items[e];
            uint8_t *flags = &graph->flags[edge.to];
            if (!(*flags & RM_MAYBE_REACHED) &&
                (rm_may_hold(graph, edge) ||
                 (edge.strength == RM_UNRETAINED && *flags & RM_MAY_BE_HELD))) {
                *flags |= RM_MAYBE_REACHED;
                t->queue[t->count++] = edge.to;
            }
        }
    }
}

void rm_trace_roots(rm_graph *graph) {
    rm_arena *arena = graph->heap->arena;
    tracer t = {graph, rm_reserve_large(arena, graph->heap->nodes.count, sizeof(uint32_t)), 0};
    graph->from_globals = find_paths(&t, is_global_root);
    graph->from_threads = find_paths(&t, is_thread_root);
    find_doubts(&t);
    rm_release(arena, t.queue);
}
