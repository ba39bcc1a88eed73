// Sets each node's retain count against the strong references to it.
#include "runtime_model/graph/builder.h"
#include "runtime_model/graph/search.h"
#include "runtime_model/heap/large.h"
#include "runtime_model/objc/tables/weak_table.h"

#include <stdlib.h>

enum { LOOK_AHEAD = 32 }; // edges

static int against_label(const void *label, const void *item) {
    // A holder's words come in order, after any elements and before any associations.
    const rm_edge *edge = item;
    if (edge->role != RM_ROLE_WORD)
        return edge->role == RM_ROLE_ASSOCIATION ? -1 : 1;
    uint64_t wanted = *(const uint64_t *)label;
    return RM_ORDER(wanted, edge->label);
}

static void weaken(rm_graph *graph, uint64_t slot, uint32_t to, uint32_t *candidates) {
    uint32_t holder = rm_node_around(graph->heap, slot);
    if (holder == RM_NO_NODE)
        return;
    uint64_t label = (slot - rm_node_address(&graph->heap->nodes.items[holder])) / 8;
    rm_edge_span span = graph->spans[holder];
    rm_edge *edge = bsearch(&label, graph->edges.items + span.first, span.end - span.first,
                            sizeof *edge, against_label);
    if (!edge || edge->to != to)
        return;
    *candidates -= rm_is_candidate(*edge);
    edge->strength = RM_WEAK;
}

// Only the weak table tells a weak global or local from any other pointer.
static void find_weak_variables(rm_builder *b, uint32_t node, uint32_t *candidates) {
    rm_request *request = rm_begin_reading(b, node);
    rm_object object;
    rm_weak_variables variables = {0};
    if (!request)
        return;
    if (!rm_object_of_node(b->heap, &b->heap->nodes.items[node], &object) ||
        !rm_read_weak_variables(request, object.pointer, &object.isa, &variables)) {
        if (!b->graph->weak_problem)
            b->graph->weak_problem = rm_keep_table_problem(b);
        return;
    }
    for (size_t i = 0; i < variables.count; i++)
        weaken(b->graph, variables.items[i], node, candidates);
}

// For a node with a type: whether it is known to have just so many retains, and no other holder.
static inline bool is_held_exactly(rm_builder *b, uint32_t index, uint64_t retains,
                                   bool is_worth_a_read) {
    const rm_node *node = rm_node_at(b->graph, index);
    if (rm_is_deallocating(node))
        return false;
    if (rm_kept_count(node) != RM_COUNT_NOT_KEPT)
        return rm_kept_count(node) == retains;
    if (!is_worth_a_read || !rm_begin_reading(b, index))
        return false;
    rm_retain_count count = rm_node_retains(b->heap, node);
    return count.certainty == RM_EXACT && count.total == retains && !count.has_uncounted_holders;
}

// A count below the known retains is wrong somehow, and so explains nothing. A count that the scan
// did not keep is read only if it can change a verdict.
static inline bool may_be_held(rm_builder *b, uint32_t index, uint32_t retains,
                               bool is_worth_a_read) {
    const rm_node *node = rm_node_at(b->graph, index);
    rm_byref cell;
    if (rm_kind_at(b->graph, index) == RM_NODE_CELL)
        return !rm_read_cell(b, index, &cell) || cell.holders != retains;
    if (rm_kind_of(node) == RM_NODE_DEINITIALIZED)
        return !retains || rm_kept_count(node) == RM_COUNT_NOT_KEPT ||
               rm_kept_count(node) != retains;
    if (!rm_has_type(node))
        return rm_kind_of(node) != RM_NODE_STALE && rm_kind_of(node) != RM_NODE_ZOMBIE &&
               !rm_is_fully_shared(b, index, retains);
    return !is_held_exactly(b, index, retains, is_worth_a_read);
}

// Registers mostly hold copies and leftovers.
static void discount_registers(const rm_graph *graph, uint32_t *candidates) {
    for (uint32_t from = (uint32_t)graph->heap->nodes.count; from < graph->node_count; from++) {
        if (rm_kind_at(graph, from) != RM_NODE_REGISTERS)
            continue;
        RM_EACH_EDGE (edge, graph, from)
            candidates[edge->to] -= rm_is_candidate(*edge);
    }
}

void rm_reconcile_counts(rm_builder *b) {
    rm_graph *graph = b->graph;
    uint32_t *retains = rm_alloc_large(b->arena, graph->node_count, sizeof *retains);
    uint32_t *candidates = rm_alloc_large(b->arena, graph->node_count, sizeof *candidates);
    // Whether the node has a reference that may or may not hold it.
    bool *is_in_question = rm_alloc_large(b->arena, graph->node_count, sizeof(bool));
    for (size_t i = 0; i < graph->edges.count; i++) {
        if (i + LOOK_AHEAD < graph->edges.count)
            __builtin_prefetch(&retains[graph->edges.items[i + LOOK_AHEAD].to]);
        rm_edge edge = graph->edges.items[i];
        if (edge.strength == RM_STRONG)
            retains[edge.to] += rm_retains_of(edge);
        else if (edge.strength == RM_UNOWNED) // these are all that a deinitialized object counts
            retains[edge.to] += rm_kind_at(graph, edge.to) == RM_NODE_DEINITIALIZED;
        else if (edge.strength != RM_WEAK) {
            is_in_question[edge.to] = true;
            if (rm_is_candidate(edge))
                candidates[edge.to]++;
        }
    }
    discount_registers(graph, candidates);
    graph->has_matching_count = rm_alloc_large(b->arena, graph->node_count, sizeof(bool));
    bool has_unread_holders = rm_has_unread_holders(graph);
    graph->may_be_held = rm_reserve_large(b->arena, graph->node_count, sizeof(bool));
    for (uint32_t i = 0; i < graph->node_count; i++) {
        if (is_in_question[i] && rm_node_at(graph, i)->head & RM_MAY_HAVE_WEAK_VARIABLES)
            find_weak_variables(b, i, &candidates[i]);
        // Only its count can prove a guessed object leaked.
        bool needs_count =
            has_unread_holders || (retains[i] && rm_is_guessed(rm_node_at(graph, i)));
        graph->may_be_held[i] = may_be_held(b, i, retains[i], is_in_question[i] || needs_count);
        if (is_in_question[i] && candidates[i] && rm_kind_at(graph, i) == RM_NODE_OBJECT)
            graph->has_matching_count[i] =
                is_held_exactly(b, i, (uint64_t)retains[i] + candidates[i], true);
    }
    rm_release(b->arena, is_in_question);
    rm_release(b->arena, candidates);
    rm_release(b->arena, retains);
}
