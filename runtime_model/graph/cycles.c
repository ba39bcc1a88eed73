#include "runtime_model/graph/cycles.h"

#include "runtime_model/graph/components.h"

#include <stdlib.h>

enum { SEARCH_FOR_EACH_EDGE = 4, EDGES_OF_A_HUB = 8 };

typedef struct trail {
    uint32_t edge, before; // `before` is an index in the queue
} trail;

typedef struct finder {
    rm_arena *arena;
    const rm_graph *graph;
    bool is_certain;
    uint32_t through;
    uint32_t *components;
    bool *is_queued, *has_cycle; // for each node, and for each component
    uint8_t *covered;            // a bit for each edge
    RM_ARRAY(trail) queue;
    int64_t budget;
    rm_map shapes;
    rm_cycles result;
} finder;

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

// Ivars sort first, and among them the classes in order of address, so that a cycle starts at one.
uint64_t rm_link_shape(const rm_graph *graph, rm_link link) {
    const rm_node *node = &graph->heap->nodes.items[link.from];
    if (!rm_has_type(node))
        return UINT64_MAX - rm_kind_of(node);
    const rm_heap_type *type = rm_type_of(graph->heap, node);
    bool is_block = type->decoder->is_closure;
    uint64_t place = link.edge.role == RM_ROLE_WORD ? link.edge.label
                     : link.edge.role == RM_ROLE_ASSOCIATION
                         ? mix(0, graph->associations.items[link.edge.label].key)
                         : UINT32_MAX - link.edge.role;
    return (uint64_t)(is_block || type->decoder->elements) << 62 |
           (is_block ? type->closure.code : type->cls->address) >> 3 << 18 | (place & 0x3ffff);
}

static uint64_t shape_at(const finder *f, rm_cycle cycle, size_t member) {
    member -= member < cycle.length ? 0 : cycle.length;
    return rm_link_shape(f->graph, rm_cycle_link(f->graph, &f->result, cycle, member));
}

// The start that gives the least sequence of shapes, in linear time.
static size_t least_rotation(const finder *f, rm_cycle cycle) {
    size_t a = 0, b = 1, same = 0;
    while (a < cycle.length && b < cycle.length && same < cycle.length) {
        uint64_t left = shape_at(f, cycle, a + same), right = shape_at(f, cycle, b + same);
        if (left == right) {
            same++;
            continue;
        }
        *(left > right ? &a : &b) += same + 1;
        b += a == b;
        same = 0;
    }
    return a < b ? a : b;
}

// The cycle's length when the node is not on it.
static size_t place_of(const finder *f, rm_cycle cycle, uint32_t node) {
    size_t member = 0;
    while (member < cycle.length && rm_cycle_link(f->graph, &f->result, cycle, member).from != node)
        member++;
    return member;
}

static void reverse(uint32_t *steps, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t first = steps[i];
        steps[i] = steps[count - 1 - i];
        steps[count - 1 - i] = first;
    }
}

static const rm_shape *count_shape(finder *f, rm_cycle cycle) {
    uint8_t flags = f->graph->flags[rm_cycle_link(f->graph, &f->result, cycle, 0).from];
    rm_shape new = {.example = f->result.cycles.count,
                    .leak = flags & RM_REACHED         ? RM_NOT_LEAKED
                            : flags & RM_MAYBE_REACHED ? RM_MAYBE_LEAKED
                                                       : RM_LEAKED};
    uint64_t hash = mix(cycle.length, (uint64_t) new.leak << 32);
    for (size_t i = 0; i < cycle.length; i++) {
        rm_link link = rm_cycle_link(f->graph, &f->result, cycle, i);
        hash = mix(hash, rm_link_shape(f->graph, link));
        new.objects += rm_kind_at(f->graph, link.from) <= RM_NODE_POSSIBLE;
    }
    rm_shape *shape = rm_map_get(&f->shapes, hash);
    if (!shape) {
        shape = memcpy(rm_alloc(f->arena, 1, sizeof new), &new, sizeof new);
        rm_map_put(f->arena, &f->shapes, hash, shape);
        RM_PUSH(f->arena, f->result.shapes, shape);
    }
    shape->count++;
    return shape;
}

// The queue's last entry closes the cycle that its first began.
static void add_cycle(finder *f) {
    rm_cycles *result = &f->result;
    rm_cycle cycle = {.first_step = (uint32_t)result->steps.count};
    bool has_unknown = false;
    for (uint32_t i = (uint32_t)f->queue.count - 1; i != UINT32_MAX; i = f->queue.items[i].before) {
        RM_PUSH(f->arena, result->steps, f->queue.items[i].edge);
        has_unknown |= f->graph->edges.items[f->queue.items[i].edge].strength != RM_STRONG;
        cycle.length++;
    }
    uint32_t *steps = result->steps.items + cycle.first_step;
    reverse(steps, cycle.length);
    size_t start =
        f->through == RM_NO_NODE ? least_rotation(f, cycle) : place_of(f, cycle, f->through);
    if (start == cycle.length || has_unknown == f->is_certain) {
        result->steps.count = cycle.first_step;
        return;
    }
    for (size_t i = 0; i < cycle.length; i++)
        f->covered[steps[i] / 8] |= (uint8_t)(1 << steps[i] % 8);
    reverse(steps, start);
    reverse(steps + start, cycle.length - start);
    reverse(steps, cycle.length);
    cycle.shape = count_shape(f, cycle);
    RM_PUSH(f->arena, result->cycles, cycle);
}

static bool is_on_a_cycle(const finder *f, uint32_t from, rm_edge edge) {
    return rm_is_cycle_edge(f->graph, edge, f->is_certain) &&
           f->components[edge.to] == f->components[from];
}

// Breadth first from the edge's end back to `home`, its start. Returns the edges looked at.
static int64_t find_way_back(finder *f, uint32_t home, uint32_t first_edge) {
    const rm_graph *graph = f->graph;
    const rm_edge *edges = graph->edges.items;
    int64_t work = 1;
    f->queue.count = 0;
    RM_PUSH(f->arena, f->queue, (trail){first_edge, UINT32_MAX});
    f->is_queued[edges[first_edge].to] = true;
    for (uint32_t next = 0; next < f->queue.count && !f->is_queued[home]; next++) {
        uint32_t from = edges[f->queue.items[next].edge].to;
        for (uint32_t e = graph->spans[from].first;
             e < graph->spans[from].end && !f->is_queued[home]; e++, work++)
            if (is_on_a_cycle(f, from, edges[e]) && !f->is_queued[edges[e].to]) {
                f->is_queued[edges[e].to] = true;
                RM_PUSH(f->arena, f->queue, (trail){e, next});
            }
    }
    if (f->is_queued[home])
        add_cycle(f);
    for (size_t i = 0; i < f->queue.count; i++)
        f->is_queued[edges[f->queue.items[i].edge].to] = false;
    return work;
}

// A possible cycle is listed for the unknown reference that it needs, or for the object asked
// about.
static bool deserves_cycle(const finder *f, uint32_t from, uint32_t e) {
    rm_edge edge = f->graph->edges.items[e];
    return is_on_a_cycle(f, from, edge) && !(f->covered[e / 8] >> e % 8 & 1) &&
           (f->is_certain || from == f->through ||
            (edge.strength == RM_STRENGTH_UNKNOWN &&
             rm_kind_at(f->graph, edge.to) <= RM_NODE_POSSIBLE));
}

static void cover_edges_of(finder *f, uint32_t from) {
    for (uint32_t e = f->graph->spans[from].first; e < f->graph->spans[from].end; e++) {
        if (!deserves_cycle(f, from, e))
            continue;
        bool *has_cycle = &f->has_cycle[f->components[from]];
        if (*has_cycle && f->budget <= 0) {
            f->result.unlisted++;
            continue;
        }
        int64_t work = find_way_back(f, from, e);
        f->budget -= *has_cycle ? work : 0;
        *has_cycle = true;
    }
}

static int by_importance(const void *left, const void *right) {
    const rm_shape *a = *(rm_shape *const *)left, *b = *(rm_shape *const *)right;
    return a->leak != b->leak         ? (int)a->leak - (int)b->leak
           : a->count != b->count     ? RM_ORDER(b->count, a->count)
           : a->objects != b->objects ? RM_ORDER(a->objects, b->objects)
                                      : RM_ORDER(a->example, b->example);
}

rm_cycles rm_find_cycles(rm_arena *arena, const rm_graph *graph, bool is_certain,
                         uint32_t through) {
    size_t nodes = graph->heap->nodes.count;
    if (!is_certain && !graph->unknown_references)
        return (rm_cycles){0};
    finder f = {.arena = arena,
                .graph = graph,
                .is_certain = is_certain,
                .through = through,
                .components = rm_find_components(arena, graph, is_certain),
                .is_queued = rm_alloc(arena, nodes, sizeof(bool)),
                .has_cycle = rm_alloc(arena, nodes, sizeof(bool)),
                .covered = rm_alloc(arena, graph->edges.count / 8 + 1, 1),
                .budget = RM_MAX_CYCLE_SEARCH + SEARCH_FOR_EACH_EDGE * (int64_t)graph->edges.count};
    if (through != RM_NO_NODE)
        cover_edges_of(&f, through);
    // Hubs go first: the way from a child to its parent is short, but from the parent to one child
    // leads past all the others.
    for (int wants_hubs = 1; wants_hubs >= 0; wants_hubs--)
        for (uint32_t i = 0; i < nodes; i++)
            if ((graph->spans[i].end - graph->spans[i].first > EDGES_OF_A_HUB) == wants_hubs &&
                (through == RM_NO_NODE ||
                 (i != through && f.components[i] == f.components[through])))
                cover_edges_of(&f, i);

    rm_cycles result = f.result;
    if (result.shapes.count)
        qsort(result.shapes.items, result.shapes.count, sizeof(rm_shape *), by_importance);
    for (size_t i = 0; i < result.shapes.count; i++)
        result.shapes.items[i]->number = (uint32_t)i + 1;
    void *finished[] = {f.components, f.is_queued, f.has_cycle, f.covered, f.queue.items};
    for (size_t i = 0; i < RM_COUNT_OF(finished); i++)
        rm_release(arena, finished[i]);
    return result;
}
