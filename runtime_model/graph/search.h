// The queue of a breadth-first search of the graph. Private to this folder.
#pragma once

#include "runtime_model/graph/graph.h"
#include "runtime_model/heap/large.h"

// It has room for each node once.
typedef struct rm_queue {
    const rm_graph *graph;
    uint32_t *nodes;
    size_t next, count;
} rm_queue;

static inline rm_queue rm_new_queue(rm_arena *arena, const rm_graph *graph) {
    return (rm_queue){graph, rm_reserve_large(arena, graph->node_count, sizeof(uint32_t)), 0, 0};
}

static inline void rm_empty_queue(rm_queue *queue) {
    queue->next = 0;
    queue->count = 0;
}

static inline void rm_enqueue(rm_queue *queue, uint32_t node) {
    queue->nodes[queue->count++] = node;
}

// False when no node is waiting. Edges lead all over the heap, so this also starts the cache misses
// of nodes further down the queue.
static inline bool rm_dequeue(rm_queue *queue, uint32_t *node) {
    enum { NEAR = 8, FAR = 16 };
    if (queue->next == queue->count)
        return false;
    const uint32_t *waiting = queue->nodes + queue->next;
    const rm_graph *graph = queue->graph;
    if (queue->next + FAR < queue->count) {
        __builtin_prefetch(&graph->spans[waiting[FAR]]);
        __builtin_prefetch(graph->edges.items + graph->spans[waiting[NEAR]].first);
    }
    *node = waiting[0];
    queue->next++;
    return true;
}

// Goes through the edges out of a node, with `edge` as a pointer to each.
#define RM_EACH_EDGE(edge, graph, node)                                                            \
    for (const rm_edge *(edge) = (graph)->edges.items + (graph)->spans[node].first,                \
                       *end_ = (graph)->edges.items + (graph)->spans[node].end;                    \
         (edge) < end_; (edge)++)
