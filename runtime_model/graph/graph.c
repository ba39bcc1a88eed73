#include "runtime_model/graph/builder.h"
#include "runtime_model/graph/search.h"
#include "runtime_model/graph/verdicts.h"
#include "runtime_model/heap/strengths.h"

enum { USES_OF_ONE_SCRATCH = 256 };

rm_request *rm_begin_reading(rm_builder *b, uint32_t node) {
    rm_request *request = b->heap->request;
    if (b->scratch_uses++ % USES_OF_ONE_SCRATCH == 0) {
        rm_report_progress(request, "following references", node, b->heap->nodes.count);
        rm_arena_clear(request->arena);
        b->collection = (rm_collection){.deleted_marker = b->collection.deleted_marker};
        b->captures = (rm_captures){0};
    }
    return request->reads.worst >= RM_READ_CANCELLED ? NULL : request;
}

bool rm_read_cell(rm_builder *b, uint32_t node, rm_byref *cell) {
    rm_request *request = rm_begin_reading(b, node);
    uint64_t address = rm_address_at(b->graph, node);
    return request && rm_read_byref(request, address, cell, &b->captures) &&
           cell->address == address;
}

const char *rm_keep_table_problem(rm_builder *b) {
    const rm_error *error = &b->heap->request->error;
    b->graph->has_unread_table |= error->kind != RM_ABSENT && error->kind != RM_UNSUPPORTED;
    return rm_format(b->arena, "%s", error->message);
}

static void add_nodes(rm_arena *arena, rm_graph *graph) {
    const rm_heap *heap = graph->heap;
    size_t threads = heap->threads.count;
    graph->node_count = (uint32_t)(heap->nodes.count + threads + 1);
    graph->added = rm_alloc(arena, threads + 1, sizeof(rm_node));
    for (size_t i = 0; i <= threads; i++) {
        rm_node_kind kind = i < threads ? RM_NODE_REGISTERS : RM_NODE_UNSEEN;
        graph->added[i].head = rm_node_head(RM_ADDRESS_LIMIT + i, kind, RM_COUNT_NOT_KEPT);
    }
    graph->spans = rm_alloc_large(arena, graph->node_count, sizeof(rm_edge_span));
    graph->kinds = rm_reserve_large(arena, graph->node_count, 1);
    for (uint32_t i = 0; i < graph->node_count; i++)
        graph->kinds[i] = (uint8_t)rm_kind_of(rm_node_at(graph, i));
}

static void count_unknown_references(rm_graph *graph) {
    for (uint32_t from = 0; from < graph->node_count; from++) {
        if (rm_kind_at(graph, from) > RM_NODE_TAIL)
            continue;
        RM_EACH_EDGE (edge, graph, from)
            graph->unknown_references += edge->strength == RM_STRENGTH_UNKNOWN &&
                                         rm_may_hold(graph, *edge) &&
                                         rm_kind_at(graph, edge->to) <= RM_NODE_POSSIBLE;
    }
}

void rm_build_graph(const rm_heap *heap, rm_graph *graph) {
    rm_request *request = heap->request;
    rm_arena *arena = heap->arena;
    rm_arena *results = rm_switch_arena(request, arena);
    *graph = (rm_graph){.heap = heap};
    rm_builder b = {.graph = graph, .heap = heap, .arena = arena, .last_table = RM_NO_NODE};
    if (!rm_read_all_associations(request, &graph->associations)) {
        graph->association_problem = rm_keep_table_problem(&b);
        graph->associations.count = 0;
    }
    add_nodes(arena, graph);

    rm_switch_arena(request, &request->process->scratch);
    rm_read_properties_at_stake(heap);
    rm_link_nodes(&b);
    rm_reconcile_counts(&b);
    rm_arena_clear(request->arena);
    rm_switch_arena(request, results);

    graph->was_stopped = request->reads.worst >= RM_READ_CANCELLED;
    count_unknown_references(graph);
    rm_give_verdicts(arena, graph);
}
