#include "runtime_model/graph/owners.h"

#include "runtime_model/graph/closures.h"
#include "runtime_model/graph/dangling.h"
#include "runtime_model/graph/fields.h"
#include "runtime_model/inspect/dump.h"
#include "runtime_model/swift/counts.h"

#include <stdlib.h>

typedef struct reference {
    rm_link link;
    rm_link through; // as in rm_owner
} reference;

typedef RM_ARRAY(reference) owner_list;

// Whether only what points to the node tells what it is for.
static bool needs_holder(const rm_graph *graph, uint32_t node) {
    rm_node_kind kind = rm_kind_at(graph, node);
    if (kind == RM_NODE_OBJECT)
        return rm_is_box(graph, node);
    return kind <= RM_NODE_TAIL && kind != RM_NODE_DEINITIALIZED;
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
        if (!needs_holder(graph, before[to]))
            return rm_link_between(graph, before[to], to);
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
        if (needs_holder(graph, buffer) &&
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
            owners->items[i].through =
                needs_holder(graph, holder->from) ? climb(graph, paths, *holder) : *holder;
    }
}

static owner_list find_edges_to(rm_arena *arena, const rm_graph *graph, uint32_t node,
                                uint32_t side_entry) {
    owner_list found = {0};
    for (uint32_t from = 0; from < graph->node_count; from++)
        for (uint32_t e = graph->spans[from].first; e < graph->spans[from].end; e++) {
            rm_edge edge = graph->edges.items[e];
            if ((edge.to != node && edge.to != side_entry) || from == side_entry)
                continue;
            if (edge.is_doubtful && !rm_is_abandoned(rm_kind_at(graph, from)))
                continue;
            if (edge.to == side_entry && from == node && edge.label == RM_SWIFT_OBJECT_COUNTS / 8)
                continue;
            if (edge.to == side_entry)
                edge.strength = RM_WEAK;
            RM_PUSH(arena, found, (reference){{from, edge}, {.from = RM_NO_NODE}});
        }
    return found;
}

// The weak table vouches for a variable wherever it is.
static bool is_in_abandoned_memory(const rm_graph *graph, const reference *owner) {
    rm_node_kind kind = rm_kind_at(graph, owner->link.from);
    return owner->link.edge.strength != RM_WEAK &&
           (rm_is_abandoned(kind) ||
            (kind == RM_NODE_INFERRED && owner->through.from == RM_NO_NODE));
}

// Registers, and the stack below its pointer, mostly hold leftovers.
static bool is_leftover(rm_arena *arena, const rm_graph *graph, rm_link link) {
    const rm_heap *heap = graph->heap;
    const rm_node *holder = rm_node_at(graph, link.from);
    uint64_t start = rm_node_address(holder), slot = start + UINT64_C(8) * link.edge.label;
    for (size_t i = 0; rm_kind_of(holder) == RM_NODE_STACK && i < heap->threads.count; i++)
        if (heap->threads.items[i].stack.start == start)
            return slot < heap->threads.items[i].thread.stack_pointer &&
                   !rm_describe_link(arena, graph, link).name;
    return rm_kind_of(holder) == RM_NODE_REGISTERS;
}

static owner_list find_references(rm_arena *arena, const rm_graph *graph,
                                  const rm_subject *subject) {
    if (subject->node != RM_NO_NODE) {
        // Swift's weak references point to an object's side entry.
        uint64_t entry = subject->count.swift_side_entry;
        uint32_t side_entry = entry ? rm_node_around(graph->heap, entry) : RM_NO_NODE;
        return find_edges_to(arena, graph, subject->node, side_entry);
    }
    owner_list found = {0};
    rm_links links = rm_find_dangling_links(arena, graph, subject->address);
    for (size_t i = 0; i < links.count; i++)
        RM_PUSH(arena, found, (reference){links.items[i], {.from = RM_NO_NODE}});
    return found;
}

typedef struct listing {
    rm_arena *arena;
    const rm_graph *graph;
    const rm_subject *subject;
    uint64_t limit;
    const reference *leftover; // the last one met
    rm_map forwarders;         // for rm_expected_class
    rm_owners result;
} listing;

static rm_owner describe_owner(listing *l, const reference *found, uint32_t times) {
    rm_owner owner = {.holding = rm_describe_link(l->arena, l->graph, found->link),
                      .times = times,
                      .is_shared =
                          found->link.edge.is_shared && found->link.edge.role != RM_ROLE_HELD};
    if (found->through.from != RM_NO_NODE) {
        rm_holding *through = rm_alloc(l->arena, 1, sizeof *through);
        *through = rm_describe_link(l->arena, l->graph, found->through);
        owner.through = through;
    }
    const rm_ivar *ivar = rm_ivar_of(l->graph, found->link);
    if (ivar && ivar->type && l->subject->is_object)
        owner.declared_class = rm_expected_class(l->graph->heap->request, ivar->type,
                                                 &l->subject->object, &l->forwarders);
    return owner;
}

static void add_owner(listing *l, const reference *found) {
    rm_edge edge = found->link.edge;
    uint32_t times = edge.role == RM_ROLE_POOL ? rm_retains_of(edge) : 1;
    if (l->result.count < l->limit)
        RM_PUSH(l->arena, l->result.owners, describe_owner(l, found, times));
    l->result.count++;
    l->result.times += times;
    l->result.retains += rm_retains_of(edge);
    l->result.candidates += edge.strength == RM_STRENGTH_UNKNOWN;
}

static void consider(listing *l, const reference *found) {
    rm_link link = found->link;
    if (link.edge.strength == RM_STRENGTH_UNKNOWN && is_leftover(l->arena, l->graph, link)) {
        l->leftover = found;
    } else if (is_in_abandoned_memory(l->graph, found)) {
        if (!l->result.abandoned)
            l->result.first_abandoned =
                rm_address_at(l->graph, link.from) + UINT64_C(8) * link.edge.label;
        l->result.abandoned++;
    } else {
        add_owner(l, found);
    }
}

// The graph also counts a few pointers that are not listed here.
static bool is_count_matched(const rm_graph *graph, const rm_subject *subject,
                             const rm_owners *found) {
    return subject->node != RM_NO_NODE && graph->has_matching_count[subject->node] &&
           subject->count.total == found->retains + found->candidates;
}

static void list_owners(listing *l, const rm_paths *paths) {
    static const rm_strength order[] = {RM_STRONG, RM_WEAK, RM_UNOWNED, RM_UNRETAINED,
                                        RM_STRENGTH_UNKNOWN};
    owner_list found = find_references(l->arena, l->graph, l->subject);
    find_holders(l->arena, l->graph, paths, &found);
    for (size_t i = 0; i < RM_COUNT_OF(order); i++)
        for (size_t j = 0; j < found.count; j++)
            if (found.items[j].link.edge.strength == order[i])
                consider(l, &found.items[j]);
    l->result.is_count_matched = is_count_matched(l->graph, l->subject, &l->result);
    // A leftover is listed only when nothing else could explain a retain.
    uint32_t node = l->subject->node;
    if (l->leftover && !l->result.candidates && node != RM_NO_NODE && l->graph->may_be_held[node])
        add_owner(l, l->leftover);
    rm_release(l->arena, found.items);
}

static void find_paths(listing *l, const rm_paths *paths, uint64_t most_steps) {
    uint32_t node = l->subject->node;
    rm_path global =
        rm_describe_path(l->arena, l->graph, paths->from_globals, RM_NO_NODE, node, most_steps);
    rm_path local =
        rm_describe_path(l->arena, l->graph, paths->from_threads, RM_NO_NODE, node, most_steps);
    bool is_local_shorter = local.length && (!global.length || local.length < global.length);
    l->result.path = is_local_shorter ? local : global;
    if (is_local_shorter)
        l->result.global_path = global;
    rm_leak_finder finder = {.arena = l->arena, .graph = l->graph};
    l->result.leak = rm_find_leak_holder(&finder, node, most_steps);
}

rm_owners rm_find_owners(rm_arena *arena, const rm_graph *graph, const rm_paths *paths,
                         const rm_subject *subject, rm_owner_limits limits) {
    listing l = {.arena = arena, .graph = graph, .subject = subject, .limit = limits.rows};
    list_owners(&l, paths);
    if (subject->node != RM_NO_NODE) {
        find_paths(&l, paths, limits.steps);
        l.result.retained = rm_retained_bytes(arena, graph, subject->node);
    }
    return l.result;
}
