#include "runtime_model/graph/builder.h"
#include "runtime_model/heap/large.h"
#include "runtime_model/objc/tables/weak_table.h"

#include <stdlib.h>

enum { USES_OF_ONE_SCRATCH = 256 };

rm_request *rm_begin_reading(rm_builder *b, uint32_t node) {
    rm_request *request = b->heap->request;
    if (b->scratch_uses++ % USES_OF_ONE_SCRATCH == 0) {
        rm_report_progress(request, "following references", node, b->heap->nodes.count);
        rm_arena_clear(request->arena);
        b->collection = (rm_collection){.deleted_marker = b->collection.deleted_marker};
        b->captures = (rm_captures){0};
        b->pool = (rm_pool_page){0};
    }
    return request->reads.worst >= RM_READ_CANCELLED ? NULL : request;
}

static int against_label(const void *label, const void *item) {
    // A holder's words come in order, after any elements and before any associations.
    const rm_edge *edge = item;
    if (edge->role != RM_ROLE_WORD)
        return edge->role == RM_ROLE_ASSOCIATION ? -1 : 1;
    uint64_t wanted = *(const uint64_t *)label;
    return RM_ORDER(wanted, edge->label);
}

static void weaken(rm_graph *graph, uint64_t slot, uint32_t to) {
    uint32_t holder = rm_node_around(graph->heap, slot);
    if (holder == RM_NO_NODE)
        return;
    uint64_t label = (slot - rm_node_address(&graph->heap->nodes.items[holder])) / 8;
    rm_edge_span span = graph->spans[holder];
    rm_edge *edge = bsearch(&label, graph->edges.items + span.first, span.end - span.first,
                            sizeof *edge, against_label);
    if (edge && edge->to == to)
        edge->strength = RM_WEAK;
}

static const char *keep_table_problem(rm_builder *b, const rm_error *error) {
    b->graph->has_unread_table |= error->kind != RM_ABSENT && error->kind != RM_UNSUPPORTED;
    return rm_format(b->arena, "%s", error->message);
}

// Only the weak table tells a weak global or local from any other pointer.
static void find_weak_variables(rm_builder *b, uint32_t node) {
    rm_request *request = rm_begin_reading(b, node);
    rm_object object;
    rm_weak_variables variables = {0};
    if (!request)
        return;
    if (!rm_object_of_node(b->heap, &b->heap->nodes.items[node], &object) ||
        !rm_read_weak_variables(request, object.pointer, &object.isa, &variables)) {
        if (!b->graph->weak_problem)
            b->graph->weak_problem = keep_table_problem(b, &request->error);
        return;
    }
    for (size_t i = 0; i < variables.count; i++)
        weaken(b->graph, variables.items[i], node);
}

static bool may_be_held(rm_builder *b, uint32_t index, uint32_t retains, bool is_worth_a_read) {
    const rm_node *node = &b->heap->nodes.items[index];
    if (rm_kept_count(node) != RM_COUNT_NOT_KEPT)
        return rm_kept_count(node) != retains;
    if (!rm_has_type(node) || !is_worth_a_read)
        return rm_kind_of(node) != RM_NODE_STALE;
    if (!rm_begin_reading(b, index))
        return true;
    rm_retain_count count = rm_node_retains(b->heap, node);
    return count.certainty != RM_EXACT || count.total != retains;
}

// Sets RM_MAY_BE_HELD. A count below the known retains is wrong somehow, and so explains nothing.
static void reconcile_counts(rm_builder *b) {
    rm_graph *graph = b->graph;
    const rm_heap *heap = b->heap;
    uint32_t *retains = rm_alloc_large(b->arena, heap->nodes.count, sizeof *retains);
    // For now, a flag says that the node has a reference that is neither strong nor weak.
    for (const rm_edge *edge = graph->edges.items; edge < graph->edges.items + graph->edges.count;
         edge++) {
        retains[edge->to] += rm_retains_of(*edge);
        if (edge->strength != RM_STRONG && edge->strength != RM_WEAK)
            graph->flags[edge->to] = true;
    }
    for (uint32_t i = 0; i < heap->nodes.count; i++) {
        bool is_in_question = graph->flags[i];
        if (is_in_question && heap->nodes.items[i].head & RM_MAY_HAVE_WEAK_VARIABLES)
            find_weak_variables(b, i);
        graph->flags[i] = may_be_held(b, i, retains[i], is_in_question || !rm_saw_everything(heap))
                              ? RM_MAY_BE_HELD
                              : 0;
        graph->flags[i] |= rm_is_abandoned(rm_kind_at(graph, i)) ? RM_ABANDONED : 0;
    }
    rm_release(b->arena, retains);
}

static void count_unknown_references(rm_graph *graph) {
    for (uint32_t i = 0; i < graph->heap->nodes.count; i++)
        for (uint32_t e = graph->spans[i].first;
             rm_kind_at(graph, i) <= RM_NODE_TAIL && e < graph->spans[i].end; e++) {
            rm_edge edge = graph->edges.items[e];
            graph->unknown_references += edge.strength == RM_STRENGTH_UNKNOWN &&
                                         rm_may_hold(graph, edge) &&
                                         rm_kind_at(graph, edge.to) <= RM_NODE_POSSIBLE;
        }
}

void rm_build_graph(rm_heap *heap, rm_graph *graph) {
    rm_request *request = heap->request;
    rm_arena *arena = heap->arena;
    rm_arena *results = rm_switch_arena(request, arena);
    *graph = (rm_graph){.heap = heap};
    rm_builder b = {.graph = graph, .heap = heap, .arena = arena};
    if (!rm_read_all_associations(heap->request, &graph->associations)) {
        graph->association_problem = keep_table_problem(&b, &heap->request->error);
        graph->associations.count = 0;
    }
    for (size_t i = 0; i <= heap->threads.count; i++) {
        rm_node_kind kind = i < heap->threads.count ? RM_NODE_REGISTERS : RM_NODE_UNSEEN;
        RM_PUSH(arena, heap->nodes,
                (rm_node){.head = rm_node_head(RM_ADDRESS_LIMIT + i, kind, RM_COUNT_NOT_KEPT),
                          .first_pointer = (uint32_t)heap->pointers.count});
    }

    graph->spans = rm_alloc_large(arena, heap->nodes.count, sizeof(rm_edge_span));
    rm_switch_arena(request, &request->process->scratch);
    rm_link_nodes(&b);
    // The edges now say all that the pointers did.
    rm_release(arena, heap->pointers.items);
    heap->pointers = (__typeof__(heap->pointers)){0};

    graph->flags = rm_alloc_large(arena, heap->nodes.count, 1);
    reconcile_counts(&b);
    rm_arena_clear(request->arena);
    rm_switch_arena(request, results);
    graph->was_stopped = request->reads.worst >= RM_READ_CANCELLED;
    count_unknown_references(graph);
    rm_trace_roots(graph);
}
