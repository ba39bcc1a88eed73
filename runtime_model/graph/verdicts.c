// Each node starts as leaked, and is cleared by the best evidence that leads to it. Stacks and
// buffers are full of old pointers, so one of unknown strength is followed only to an object whose
// count has room for it. That is how counts prove a cycle leaked.
#include "runtime_model/graph/verdicts.h"

#include "runtime_model/graph/search.h"
#include "runtime_model/malloc/malloc.h"

const char *rm_perhaps_reason(rm_verdict verdict) {
    static const char *const reasons[RM_VERDICT_COUNT] = {
        [RM_PERHAPS_UNRETAINED] = "an unretained reference may stand for a manual retain",
        [RM_PERHAPS_INTERIOR] = "only a pointer into the middle of an object leads there",
        [RM_PERHAPS_UNKNOWN_MEMORY] = "memory that may or may not be in use points there",
        [RM_PERHAPS_DEALLOCATING] = "a dealloc has begun, and may yet finish",
        [RM_PERHAPS_ALLOCATING] = "a thread is stopped in malloc, which may be about to return it",
        [RM_PERHAPS_GUESSED] = "no allocator's records confirm that the memory is in use",
        [RM_PERHAPS_UNREAD] = "memory that was not read may point there",
    };
    return reasons[verdict];
}

static void give(rm_graph *graph, rm_queue *queue, uint32_t node, rm_verdict verdict) {
    graph->verdicts[node] = (uint8_t)verdict;
    rm_enqueue(queue, node);
}

static void find_reachable(rm_arena *arena, rm_graph *graph, rm_queue *queue) {
    for (uint32_t node = 0; node < graph->node_count; node++) {
        rm_node_kind kind = rm_kind_at(graph, node);
        if (rm_is_global_root(kind) || rm_is_thread_root(kind)) {
            RM_PUSH(arena, graph->roots, node);
            give(graph, queue, node, RM_VERDICT_REACHABLE);
        }
    }
    for (uint32_t from; rm_dequeue(queue, &from);)
        RM_EACH_EDGE (edge, graph, from)
            if (rm_may_hold(graph, *edge) && graph->verdicts[edge->to] == RM_VERDICT_LEAKED)
                give(graph, queue, edge->to, RM_VERDICT_REACHABLE);
}

// What an edge makes of its target, when its holder is not leaked.
static rm_verdict verdict_through(const rm_graph *graph, uint32_t from, rm_edge edge) {
    if (rm_may_hold(graph, edge))
        return rm_verdict_at(graph, from);
    if (!graph->may_be_held[edge.to])
        return RM_VERDICT_LEAKED;
    if (edge.strength == RM_UNRETAINED)
        return RM_PERHAPS_UNRETAINED;
    if (edge.strength != RM_STRENGTH_UNKNOWN)
        return RM_VERDICT_LEAKED;
    return rm_is_abandoned(rm_kind_at(graph, from)) ? RM_PERHAPS_UNKNOWN_MEMORY
                                                    : RM_PERHAPS_INTERIOR;
}

static void pass_on_doubt(rm_graph *graph, rm_queue *queue, uint32_t from) {
    RM_EACH_EDGE (edge, graph, from) {
        if (graph->verdicts[edge->to] != RM_VERDICT_LEAKED)
            continue;
        rm_verdict verdict = verdict_through(graph, from, *edge);
        if (verdict != RM_VERDICT_LEAKED)
            give(graph, queue, edge->to, verdict);
    }
}

static void spread_doubts(rm_graph *graph, rm_queue *queue) {
    for (uint32_t from; rm_dequeue(queue, &from);)
        pass_on_doubt(graph, queue, from);
}

// The doubt about a node that nothing is seen to hold, or RM_VERDICT_LEAKED.
static rm_verdict doubt_about(const rm_graph *graph, uint32_t node, bool has_unread_holders) {
    if (rm_is_abandoned(rm_kind_at(graph, node)))
        return RM_PERHAPS_UNKNOWN_MEMORY;
    if (!graph->may_be_held[node])
        return RM_VERDICT_LEAKED;
    if (rm_is_deallocating(rm_node_at(graph, node)))
        return RM_PERHAPS_DEALLOCATING;
    if (has_unread_holders)
        return RM_PERHAPS_UNREAD;
    return rm_is_guessed(rm_node_at(graph, node)) ? RM_PERHAPS_GUESSED : RM_VERDICT_LEAKED;
}

static bool is_any_thread_in_malloc(const rm_heap *heap) {
    for (size_t i = 0; i < heap->threads.count; i++)
        if (rm_is_in_libmalloc(heap->request, heap->threads.items[i].thread.program_counter))
            return true;
    return false;
}

// Any plain block that nothing points to may be the one that is being allocated.
static void doubt_new_blocks(rm_arena *arena, rm_graph *graph, rm_queue *queue) {
    bool *is_pointed_to = rm_alloc_large(arena, graph->node_count, sizeof(bool));
    for (size_t i = 0; i < graph->edges.count; i++)
        is_pointed_to[graph->edges.items[i].to] = true;
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (!is_pointed_to[node] && graph->verdicts[node] == RM_VERDICT_LEAKED &&
            rm_kind_at(graph, node) == RM_NODE_BUFFER)
            give(graph, queue, node, RM_PERHAPS_ALLOCATING);
    rm_release(arena, is_pointed_to);
}

static void find_doubtful(rm_arena *arena, rm_graph *graph, rm_queue *queue) {
    rm_empty_queue(queue);
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (graph->verdicts[node] == RM_VERDICT_REACHABLE)
            pass_on_doubt(graph, queue, node);
    spread_doubts(graph, queue);

    bool has_unread_holders = rm_has_unread_holders(graph);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (graph->verdicts[node] != RM_VERDICT_LEAKED)
            continue;
        rm_verdict verdict = doubt_about(graph, node, has_unread_holders);
        if (verdict != RM_VERDICT_LEAKED)
            give(graph, queue, node, verdict);
    }
    if (is_any_thread_in_malloc(graph->heap))
        doubt_new_blocks(arena, graph, queue);
    spread_doubts(graph, queue);
}

// Marks all that `start` holds and that is not marked yet.
static void mark_from(const rm_graph *graph, rm_queue *queue, bool *is_marked, uint32_t start) {
    rm_empty_queue(queue);
    is_marked[start] = true;
    rm_enqueue(queue, start);
    for (uint32_t from; rm_dequeue(queue, &from);)
        RM_EACH_EDGE (edge, graph, from)
            if (rm_may_hold(graph, *edge) && !is_marked[edge->to]) {
                is_marked[edge->to] = true;
                rm_enqueue(queue, edge->to);
            }
}

static void mark_only_reachable(const rm_graph *graph, bool *is_marked) {
    for (uint32_t node = 0; node < graph->node_count; node++)
        is_marked[node] = graph->verdicts[node] == RM_VERDICT_REACHABLE;
}

// A search starts from each node that no earlier search has come to, instances first. No earlier
// start holds a later one, so the leaders are the starts that no later one holds.
static void find_leaders(rm_arena *arena, rm_graph *graph, rm_queue *queue) {
    bool *is_marked = rm_reserve_large(arena, graph->node_count, sizeof(bool));
    uint32_t *starts = rm_reserve_large(arena, graph->node_count, sizeof(uint32_t));
    size_t count = 0;
    mark_only_reachable(graph, is_marked);
    for (int round = 0; round < 2; round++)
        for (uint32_t node = 0; node < graph->node_count; node++)
            if (!is_marked[node] && (round > 0 || rm_is_instance(graph, node))) {
                starts[count++] = node;
                mark_from(graph, queue, is_marked, node);
            }

    mark_only_reachable(graph, is_marked);
    size_t first = count;
    for (size_t i = count; i-- > 0;)
        if (!is_marked[starts[i]]) {
            if (i > 0) // or else there is no earlier start to come to
                mark_from(graph, queue, is_marked, starts[i]);
            starts[--first] = starts[i];
        }
    count -= first;
    memmove(starts, starts + first, count * sizeof *starts);
    graph->leaders = (rm_node_list){rm_resize(arena, starts, count, sizeof *starts), count, count};
    rm_release(arena, is_marked);
}

void rm_give_verdicts(rm_arena *arena, rm_graph *graph) {
    rm_queue queue = rm_new_queue(arena, graph);
    graph->verdicts = rm_alloc_large(arena, graph->node_count, 1);
    find_reachable(arena, graph, &queue);
    if (queue.count < graph->node_count) {
        find_doubtful(arena, graph, &queue);
        find_leaders(arena, graph, &queue);
    }
    rm_release(arena, queue.nodes);
}
