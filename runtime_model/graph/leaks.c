// One breadth-first search from each leader finds its leak's blocks, and a shortest cycle through
// it.
#include "runtime_model/graph/leak_causes.h"
#include "runtime_model/graph/search.h"

#include <stdlib.h>

// What a node belongs to: one of these, or the leak with the number FIRST_LEAK or above.
enum { NOT_LEAKED, UNCLAIMED, IGNORED, SHARED, FIRST_LEAK };

typedef struct finder {
    rm_arena *arena;
    const rm_graph *graph;
    rm_leak_filter filter;
    bool *is_new; // for each node; null without a mark
    uint32_t *owners;
    rm_queue queue;
    uint32_t *before; // for each place in the queue, that of the node which led there
    RM_ARRAY(rm_leak_group *) groups; // for each leak, from FIRST_LEAK on; null if it is left out
    bool have_leaks_met;
    rm_leak_parts parts;
    rm_leaks result;
} finder;

// Memory that is only guessed at counts for nothing, unless it is recognized.
static bool is_counted(const finder *f, uint32_t node) {
    rm_node_kind kind = rm_kind_at(f->graph, node);
    if (kind > RM_NODE_BUFFER || (f->is_new && !f->is_new[node]))
        return false;
    return kind != RM_NODE_POSSIBLE || !rm_is_guessed(rm_node_at(f->graph, node));
}

static void find_new_blocks(finder *f) {
    const rm_heap *heap = f->graph->heap;
    f->is_new = rm_alloc(f->arena, f->graph->node_count, sizeof(bool));
    rm_object_walk walk = {.heap = heap, .since = f->filter.since};
    for (const rm_node *node; (node = rm_next_block(&walk));)
        f->is_new[node - heap->nodes.items] = true;
}

static bool matches_filter(const finder *f, uint32_t node) {
    rm_node_kind kind = rm_kind_at(f->graph, node);
    if (kind != RM_NODE_OBJECT)
        return f->filter.ignores_plain_blocks && kind != RM_NODE_CELL;
    return f->filter.ignores_type[rm_node_at(f->graph, node)->type];
}

// Hands a leaked node, and all the leaked ones that it holds, to IGNORED or SHARED.
static void hand_over(finder *f, uint32_t start, uint32_t owner) {
    if (f->owners[start] == NOT_LEAKED || f->owners[start] == IGNORED || f->owners[start] == owner)
        return;
    rm_empty_queue(&f->queue);
    f->owners[start] = owner;
    rm_enqueue(&f->queue, start);
    for (uint32_t from; rm_dequeue(&f->queue, &from);)
        RM_EACH_EDGE (edge, f->graph, from) {
            uint32_t now = f->owners[edge->to];
            if ((now == UNCLAIMED || now >= FIRST_LEAK) && rm_may_hold(f->graph, *edge)) {
                f->owners[edge->to] = owner;
                rm_enqueue(&f->queue, edge->to);
            }
        }
}

static void apply_filter(finder *f) {
    const rm_graph *graph = f->graph;
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (f->owners[node] == UNCLAIMED && rm_is_instance(graph, node) && matches_filter(f, node))
            hand_over(f, node, IGNORED);
    for (size_t i = 0; i < graph->leaders.count; i++)
        if (matches_filter(f, graph->leaders.items[i]))
            hand_over(f, graph->leaders.items[i], IGNORED);
}

// The strongest edge between two nodes, of which one holds the other.
static uint32_t edge_between(const rm_graph *graph, uint32_t from, uint32_t to) {
    const rm_edge *found = NULL;
    RM_EACH_EDGE (edge, graph, from)
        if (edge->to == to && rm_may_hold(graph, *edge) && (!found || found->strength != RM_STRONG))
            found = edge;
    return (uint32_t)(found - graph->edges.items);
}

// The node at `last` in the queue holds the leader.
static void keep_cycle(finder *f, uint32_t last) {
    const uint32_t *nodes = f->queue.nodes;
    size_t length = 1;
    for (uint32_t place = last; place > 0; place = f->before[place])
        length++;
    while (f->parts.cycle.count < length)
        RM_PUSH(f->arena, f->parts.cycle, 0);
    uint32_t to = nodes[0];
    for (uint32_t place = last; length > 0; place = f->before[place]) {
        f->parts.cycle.items[--length] = edge_between(f->graph, nodes[place], to);
        to = nodes[place];
    }
}

// Goes through the whole queue. Returns whether it passed over an edge for not being strong.
static bool extend_leak(finder *f, uint32_t leak, bool is_strong_only) {
    rm_queue *queue = &f->queue;
    bool has_passed_over = false;
    queue->next = 0;
    for (uint32_t from, place = 0; rm_dequeue(queue, &from); place++)
        RM_EACH_EDGE (edge, f->graph, from) {
            uint32_t owner = f->owners[edge->to];
            if (owner == NOT_LEAKED || !rm_may_hold(f->graph, *edge))
                continue;
            if (is_strong_only && edge->strength != RM_STRONG) {
                has_passed_over = true;
            } else if (owner == UNCLAIMED) {
                f->owners[edge->to] = leak;
                f->before[queue->count] = place;
                rm_enqueue(queue, edge->to);
            } else if (owner != leak) {
                f->have_leaks_met = true;
            } else if (edge->to == queue->nodes[0] && !f->parts.cycle.count) {
                keep_cycle(f, place);
                f->parts.is_certain = is_strong_only;
            }
        }
    return has_passed_over;
}

static bool has_counted_block(const finder *f) {
    for (size_t i = 0; i < f->queue.count; i++)
        if (is_counted(f, f->queue.nodes[i]))
            return true;
    return false;
}

static void add_leak(finder *f, rm_leak_sorter *sorter, uint32_t leader) {
    uint32_t leak = FIRST_LEAK + (uint32_t)f->groups.count;
    f->owners[leader] = leak;
    f->parts.cycle.count = 0;
    f->before[0] = 0;
    rm_empty_queue(&f->queue);
    rm_enqueue(&f->queue, leader);
    // Strong edges go first, so that a certain cycle is found wherever there is one.
    if (extend_leak(f, leak, true))
        extend_leak(f, leak, false);
    f->parts.nodes = f->queue.nodes;
    f->parts.count = f->queue.count;

    rm_leak_group *group = has_counted_block(f) ? rm_sort_leak(sorter, &f->parts) : NULL;
    RM_PUSH(f->arena, f->groups, group);
    if (group && group->count == 1)
        RM_PUSH(f->arena, f->result.groups, group);
    f->result.count += group != NULL;
}

static rm_leak_group *group_at(const finder *f, uint32_t node) {
    uint32_t owner = f->owners[node];
    return owner >= FIRST_LEAK ? f->groups.items[owner - FIRST_LEAK] : NULL;
}

static void find_shared(finder *f) {
    for (uint32_t from = 0; from < f->graph->node_count; from++) {
        const rm_leak_group *group = group_at(f, from);
        if (!group)
            continue;
        RM_EACH_EDGE (edge, f->graph, from)
            if (f->owners[edge->to] >= FIRST_LEAK && group_at(f, edge->to) != group &&
                rm_may_hold(f->graph, *edge))
                hand_over(f, edge->to, SHARED);
    }
}

static void add_block(rm_block_total *tally, uint64_t bytes) {
    tally->count++;
    tally->bytes += bytes;
}

// `rows` has those of `blocks`, by rm_row_key.
static rm_leaked_class *row_of(finder *f, rm_leaked_blocks *blocks, rm_map *rows, uint32_t node) {
    if (rm_kind_at(f->graph, node) != RM_NODE_OBJECT)
        return &blocks->plain;
    const rm_class *cls = rm_type_at(f->graph, node)->cls;
    rm_leaked_class *row = rm_map_get(rows, rm_row_key(cls));
    if (!row) {
        row = rm_alloc(f->arena, 1, sizeof *row);
        row->name = cls->name;
        rm_map_put(f->arena, rows, rm_row_key(cls), row);
        RM_PUSH(f->arena, blocks->classes, row);
    }
    return row;
}

static void count_block(finder *f, rm_leaked_blocks *blocks, rm_map *rows, uint32_t node) {
    uint64_t bytes = rm_bytes_at(f->graph, node);
    rm_leaked_class *row = row_of(f, blocks, rows, node);
    if (!row->tally.count)
        row->example = rm_address_at(f->graph, node);
    row->verdicts |= 1u << rm_verdict_at(f->graph, node);
    add_block(&row->tally, bytes);
    add_block(&blocks->total, bytes);
}

static void count_blocks(finder *f) {
    rm_leaks *result = &f->result;
    rm_map leaked_rows = {0}, perhaps_rows = {0};
    for (uint32_t node = 0; node < f->graph->node_count; node++) {
        rm_verdict verdict = rm_verdict_at(f->graph, node);
        if (verdict == RM_VERDICT_REACHABLE || !is_counted(f, node))
            continue;
        uint64_t bytes = rm_bytes_at(f->graph, node);
        if (rm_is_perhaps(verdict) ? matches_filter(f, node) : f->owners[node] == IGNORED) {
            add_block(&result->ignored, bytes);
        } else if (rm_is_perhaps(verdict)) {
            count_block(f, &result->perhaps, &perhaps_rows, node);
        } else {
            rm_leak_group *group = group_at(f, node);
            add_block(group ? &group->retained : &result->shared, bytes);
            count_block(f, &result->leaked, &leaked_rows, node);
        }
    }
}

static int by_group_bytes(const void *left, const void *right) {
    const rm_leak_group *a = *(rm_leak_group *const *)left, *b = *(rm_leak_group *const *)right;
    if (a->retained.bytes != b->retained.bytes)
        return RM_ORDER(b->retained.bytes, a->retained.bytes);
    return RM_ORDER(a->examples[0], b->examples[0]);
}

static int by_class_bytes(const void *left, const void *right) {
    const rm_leaked_class *a = *(rm_leaked_class *const *)left;
    const rm_leaked_class *b = *(rm_leaked_class *const *)right;
    if (a->tally.bytes != b->tally.bytes)
        return RM_ORDER(b->tally.bytes, a->tally.bytes);
    return strcmp(a->name, b->name);
}

static void sort_classes(rm_leaked_blocks *blocks) {
    if (blocks->classes.count)
        qsort(blocks->classes.items, blocks->classes.count, sizeof(void *), by_class_bytes);
}

rm_leaks rm_find_leaks(rm_arena *arena, const rm_graph *graph, rm_leak_filter filter) {
    finder f = {.arena = arena,
                .graph = graph,
                .filter = filter,
                .owners = rm_reserve_large(arena, graph->node_count, sizeof(uint32_t)),
                .queue = rm_new_queue(arena, graph),
                .before = rm_reserve_large(arena, graph->node_count, sizeof(uint32_t))};
    for (uint32_t node = 0; node < graph->node_count; node++)
        f.owners[node] = rm_verdict_at(graph, node) == RM_VERDICT_LEAKED ? UNCLAIMED : NOT_LEAKED;
    if (filter.since)
        find_new_blocks(&f);
    apply_filter(&f);

    rm_leak_sorter sorter = {.arena = arena, .graph = graph};
    for (size_t i = 0; i < graph->leaders.count; i++)
        if (f.owners[graph->leaders.items[i]] == UNCLAIMED)
            add_leak(&f, &sorter, graph->leaders.items[i]);
    if (f.have_leaks_met && f.result.groups.count > 1)
        find_shared(&f);
    count_blocks(&f);

    rm_leaks result = f.result;
    if (result.groups.count)
        qsort(result.groups.items, result.groups.count, sizeof(void *), by_group_bytes);
    sort_classes(&result.leaked);
    sort_classes(&result.perhaps);
    return result;
}
