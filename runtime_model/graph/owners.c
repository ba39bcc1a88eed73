#include "runtime_model/graph/owners.h"

#include <stdlib.h>

typedef RM_ARRAY(rm_owner) owner_list;

static bool needs_holder(rm_node_kind kind) {
    return kind > RM_NODE_OBJECT && kind <= RM_NODE_TAIL;
}

// The strongest edge from one node to another that may hold it.
static rm_link link_between(const rm_graph *graph, uint32_t from, uint32_t to) {
    rm_link link = {.from = RM_NO_NODE};
    for (uint32_t e = graph->spans[from].first;
         e < graph->spans[from].end && link.edge.strength != RM_STRONG; e++) {
        rm_edge edge = graph->edges.items[e];
        if (edge.to == to && rm_may_hold(graph, edge) &&
            (link.from == RM_NO_NODE || edge.strength == RM_STRONG))
            link = (rm_link){from, edge};
    }
    return link;
}

// Objects explain a buffer best, and other buffers least.
static int rank(const rm_graph *graph, uint32_t from) {
    rm_node_kind kind = from == RM_NO_NODE ? RM_NODE_GAP : rm_kind_at(graph, from);
    return kind == RM_NODE_OBJECT    ? 4
           : kind == RM_NODE_GLOBALS ? 3
           : kind == RM_NODE_STACK   ? 2
                                     : !rm_is_abandoned(kind);
}

static rm_link climb(const rm_graph *graph, const rm_paths *paths, rm_link link) {
    const uint32_t *before =
        paths->from_globals[link.from] != RM_NO_NODE ? paths->from_globals : paths->from_threads;
    uint32_t to = link.from;
    for (int i = 0; i < RM_MAX_NESTED_BUFFERS && before[to] != RM_NO_NODE; i++, to = before[to])
        if (!needs_holder(rm_kind_at(graph, before[to])))
            return link_between(graph, before[to], to);
    return link;
}

static int against_holder(const void *node, const void *item) {
    uint32_t a = *(const uint32_t *)node, b = ((const rm_link *)item)->edge.to;
    return RM_ORDER(a, b);
}

// One pass finds what points to each of the buffers. The owners are in order of holder.
static void find_holders(rm_arena *arena, const rm_graph *graph, const rm_paths *paths,
                         owner_list *owners) {
    RM_ARRAY(rm_link) holders = {0};
    for (size_t i = 0; i < owners->count; i++) {
        uint32_t buffer = owners->items[i].link.from;
        if (needs_holder(rm_kind_at(graph, buffer)) &&
            (!holders.count || holders.items[holders.count - 1].edge.to != buffer))
            RM_PUSH(arena, holders, (rm_link){RM_NO_NODE, {.to = buffer & RM_EDGE_NODE_MASK}});
    }
    if (!holders.count)
        return;
    uint32_t lowest = holders.items[0].edge.to;
    uint32_t span = holders.items[holders.count - 1].edge.to - lowest;
    for (uint32_t from = 0; from < graph->node_count; from++)
        for (uint32_t e = graph->spans[from].first; e < graph->spans[from].end; e++) {
            uint32_t to = graph->edges.items[e].to;
            rm_link *best = to - lowest <= span ? bsearch(&to, holders.items, holders.count,
                                                          sizeof *best, against_holder)
                                                : NULL;
            if (best && rank(graph, from) > rank(graph, best->from))
                *best = (rm_link){from, graph->edges.items[e]};
        }
    for (size_t i = 0; i < owners->count; i++) {
        const rm_link *holder = bsearch(&owners->items[i].link.from, holders.items, holders.count,
                                        sizeof *holder, against_holder);
        if (holder && holder->from != RM_NO_NODE)
            owners->items[i].through = needs_holder(rm_kind_at(graph, holder->from))
                                           ? climb(graph, paths, *holder)
                                           : *holder;
    }
}

static owner_list find_references(rm_arena *arena, const rm_graph *graph, uint32_t node,
                                  uint32_t side_entry) {
    owner_list found = {0};
    for (uint32_t from = 0; from < graph->node_count; from++)
        for (uint32_t e = graph->spans[from].first; e < graph->spans[from].end; e++) {
            rm_edge edge = graph->edges.items[e];
            if ((edge.to != node && edge.to != side_entry) || from == side_entry)
                continue;
            if (edge.is_doubtful && !rm_is_abandoned(rm_kind_at(graph, from)))
                continue;
            if (edge.to == side_entry)
                edge.strength = RM_WEAK;
            RM_PUSH(arena, found, (rm_owner){{from, edge}, {.from = RM_NO_NODE}});
        }
    return found;
}

// The weak table vouches for a variable wherever it is.
static bool is_in_abandoned_memory(const rm_graph *graph, const rm_owner *owner) {
    rm_node_kind kind = rm_kind_at(graph, owner->link.from);
    return owner->link.edge.strength != RM_WEAK &&
           (rm_is_abandoned(kind) ||
            (kind == RM_NODE_INFERRED && owner->through.from == RM_NO_NODE));
}

static bool is_variable(rm_arena *arena, const rm_graph *graph, rm_link link) {
    return rm_describe_link(arena, graph, link).name != NULL;
}

// Registers, and the stack below its pointer, mostly hold leftovers.
static bool is_leftover(rm_arena *arena, const rm_graph *graph, rm_link link) {
    const rm_heap *heap = graph->heap;
    const rm_node *holder = rm_node_at(graph, link.from);
    uint64_t start = rm_node_address(holder), slot = start + UINT64_C(8) * link.edge.label;
    for (size_t i = 0; rm_kind_of(holder) == RM_NODE_STACK && i < heap->threads.count; i++)
        if (heap->threads.items[i].stack.start == start)
            return slot < heap->threads.items[i].thread.stack_pointer &&
                   !is_variable(arena, graph, link);
    return rm_kind_of(holder) == RM_NODE_REGISTERS;
}

// Of the slots of one stack that lead the same way, a variable says most.
static rm_link prefer_variable(rm_arena *arena, const rm_graph *graph, rm_link link) {
    rm_edge_span span = graph->spans[link.from];
    for (uint32_t e = span.first, tries = 0; e < span.end && tries < RM_MAX_SLOTS_TRIED; e++) {
        rm_edge edge = graph->edges.items[e];
        if (edge.to != link.edge.to || !rm_may_hold(graph, edge))
            continue;
        tries++;
        link.edge = edge;
        if (is_variable(arena, graph, link))
            break;
    }
    return link;
}

static rm_path trace(rm_arena *arena, const rm_graph *graph, const uint32_t *before,
                     uint32_t node) {
    rm_path path = {0};
    if (before[node] == RM_NO_NODE)
        return path;
    for (uint32_t to = node; before[to] != to; to = before[to])
        path.count++;
    path.items = rm_alloc(arena, path.count, sizeof(rm_link));
    size_t step = path.count;
    for (uint32_t to = node; step > 0; to = before[to])
        path.items[--step] = link_between(graph, before[to], to);
    if (path.count && rm_kind_at(graph, path.items[0].from) == RM_NODE_STACK)
        path.items[0] = prefer_variable(arena, graph, path.items[0]);
    return path;
}

rm_owners rm_find_owners(rm_arena *arena, const rm_graph *graph, const rm_paths *paths,
                         uint32_t node, uint64_t side_entry) {
    static const rm_strength order[] = {RM_STRONG, RM_WEAK, RM_UNOWNED, RM_UNRETAINED,
                                        RM_STRENGTH_UNKNOWN};
    owner_list found = find_references(
        arena, graph, node, side_entry ? rm_node_around(graph->heap, side_entry) : RM_NO_NODE);
    find_holders(arena, graph, paths, &found);
    rm_owners result = {0};
    const rm_owner *last_resort = NULL;
    for (size_t i = 0; i < RM_COUNT_OF(order); i++)
        for (size_t j = 0; j < found.count; j++) {
            const rm_owner *owner = &found.items[j];
            rm_link link = owner->link;
            if (link.edge.strength != order[i])
                continue;
            if (order[i] == RM_STRENGTH_UNKNOWN && is_leftover(arena, graph, link)) {
                last_resort = owner;
                continue;
            }
            if (is_in_abandoned_memory(graph, owner)) {
                if (!result.abandoned++)
                    result.first_abandoned =
                        rm_address_at(graph, link.from) + UINT64_C(8) * link.edge.label;
                continue;
            }
            result.retains += rm_retains_of(link.edge);
            result.candidates += order[i] == RM_STRENGTH_UNKNOWN;
            RM_PUSH(arena, result.owners, *owner);
        }
    if (last_resort && !result.candidates && graph->may_be_held[node]) {
        RM_PUSH(arena, result.owners, *last_resort);
        result.candidates++;
    }
    rm_release(arena, found.items);

    rm_path global = trace(arena, graph, paths->from_globals, node);
    rm_path local = trace(arena, graph, paths->from_threads, node);
    bool is_local_shorter = local.count && (!global.count || local.count < global.count);
    result.path = is_local_shorter ? local : global;
    if (is_local_shorter)
        result.global_path = global;
    return result;
}
