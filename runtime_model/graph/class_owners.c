#include "runtime_model/graph/class_owners.h"

#include "runtime_model/graph/fields.h"
#include "runtime_model/graph/groups.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

// How far back a route is searched for an earlier use of a field.
enum { LONGEST_REPEAT = 64 };

// A route's fields, as the last one and the shape before it. Equal shapes are one record.
typedef struct shape {
    const struct shape *before;
    uint64_t field;
    uint64_t ivar; // the last field up to here that is an ivar, a capture or a root
    uint64_t hash;
    uint32_t group;
    bool starts_at_certain_cycle;
} shape;

typedef struct grouper {
    rm_arena *arena;
    const rm_graph *graph;
    rm_leak_finder leaks;
    const rm_routes *routes;
    rm_map shapes;    // by hash
    shape **shape_of; // for each node
    uint32_t *group_of;
    rm_class_owners result;
} grouper;

static shape *shape_after(grouper *g, const shape *before, uint64_t field, uint64_t ivar) {
    uint64_t hash = rm_mix(before ? before->hash : 0, field);
    shape *found = rm_map_get(&g->shapes, hash);
    if (!found) {
        found = rm_alloc(g->arena, 1, sizeof *found);
        *found = (shape){before, field,       ivar,
                         hash,   RM_NO_GROUP, before && before->starts_at_certain_cycle};
        rm_map_put(g->arena, &g->shapes, hash, found);
    }
    return found;
}

// All the words of one global are one field, and so are those of one stack.
static uint64_t field_of_root(const rm_graph *graph, rm_link link) {
    rm_node_kind kind = rm_kind_at(graph, link.from);
    if (kind == RM_NODE_POOL || kind == RM_NODE_UNSEEN)
        return rm_field_of(graph, link);
    uint64_t start = rm_address_at(graph, link.from);
    if (kind != RM_NODE_GLOBALS)
        return start;
    uint64_t slot = start + UINT64_C(8) * link.edge.label;
    rm_place place;
    return rm_locate(graph->heap->request, slot, &place) ? slot - place.offset : slot;
}

static shape *extend(grouper *g, const shape *before, rm_link link) {
    rm_node_kind kind = rm_kind_at(g->graph, link.from);
    if (rm_is_global_root(kind) || rm_is_thread_root(kind)) {
        uint64_t root = field_of_root(g->graph, link);
        return shape_after(g, NULL, root, root);
    }
    // Collections and buffers are everywhere, and only the ivar before them tells them apart.
    uint64_t field = rm_field_of(g->graph, link);
    uint64_t ivar = field;
    if (!rm_ivar_of(g->graph, link)) {
        ivar = before->ivar;
        field = rm_mix(ivar, field);
    }
    const shape *earlier = before;
    for (int i = 0; earlier && i < LONGEST_REPEAT; i++, earlier = earlier->before)
        if (earlier->field == field)
            return shape_after(g, earlier->before, field, ivar);
    return shape_after(g, before, field, ivar);
}

// Null for a node that is part of no such tangle.
static shape *shape_of_tangle(grouper *g, bool is_certain, uint32_t node) {
    const rm_tangle *tangle = rm_tangle_of(&g->leaks, is_certain, node);
    if (!tangle)
        return NULL;
    uint64_t kind = rm_mix(rm_verdict_at(g->graph, node), is_certain);
    shape *found = shape_after(g, NULL, rm_mix(tangle->shape->number, kind), 0);
    found->starts_at_certain_cycle = is_certain;
    return found;
}

// As in rm_find_leak_holder, a possible cycle counts only where no certain one leads to the node.
static shape *shape_of_leaked_cycle(grouper *g, uint32_t node) {
    shape *certain = shape_of_tangle(g, true, node);
    uint32_t before = g->routes->before[node];
    if (certain || (before != node && g->shape_of[before]->starts_at_certain_cycle))
        return certain;
    return shape_of_tangle(g, false, node);
}

// The node before this one already has its shape.
static shape *find_shape(grouper *g, uint32_t node) {
    const rm_graph *graph = g->graph;
    rm_verdict verdict = rm_verdict_at(graph, node);
    shape *of_cycle = verdict == RM_VERDICT_REACHABLE ? NULL : shape_of_leaked_cycle(g, node);
    if (of_cycle)
        return of_cycle;
    uint32_t before = g->routes->before[node];
    if (before != node) {
        rm_link link = {before, graph->edges.items[g->routes->edges[node]]};
        return extend(g, g->shape_of[before], link);
    }
    const rm_heap_type *type = rm_type_at(graph, node);
    return shape_after(g, NULL, rm_mix(type ? type->cls->address : 0, verdict), 0);
}

static bool is_wanted(const rm_graph *graph, const bool *is_selected, uint32_t node) {
    const rm_node *found = rm_node_at(graph, node);
    return rm_is_live_object(found) && is_selected[found->type];
}

// Marks the wanted nodes, and all that their routes pass through.
static bool *mark_routes(const grouper *g, const bool *is_selected) {
    bool *is_on_route = rm_alloc(g->arena, g->graph->node_count, sizeof(bool));
    for (size_t i = g->routes->count; i-- > 0;) {
        uint32_t node = g->routes->order[i];
        if (is_on_route[node] || is_wanted(g->graph, is_selected, node)) {
            is_on_route[node] = true;
            is_on_route[g->routes->before[node]] = true;
        }
    }
    return is_on_route;
}

static void add_instance(grouper *g, uint32_t node) {
    shape *found = g->shape_of[node];
    if (found->group == RM_NO_GROUP) {
        found->group = (uint32_t)g->result.groups.count;
        RM_PUSH(g->arena, g->result.groups,
                (rm_owner_group){.node = node,
                                 .address = rm_address_at(g->graph, node),
                                 .class_name = rm_type_at(g->graph, node)->cls->name});
    }
    g->group_of[node] = found->group;
    g->result.groups.items[found->group].count++;
    g->result.instances++;
}

static void group_instances(grouper *g, const bool *is_selected) {
    bool *is_on_route = mark_routes(g, is_selected);
    g->shape_of = rm_alloc(g->arena, g->graph->node_count, sizeof(shape *));
    for (size_t i = 0; i < g->routes->count; i++) {
        uint32_t node = g->routes->order[i];
        if (!is_on_route[node])
            continue;
        g->shape_of[node] = find_shape(g, node);
        if (is_wanted(g->graph, is_selected, node))
            add_instance(g, node);
    }
    rm_release(g->arena, g->shape_of);
    rm_release(g->arena, is_on_route);
}

static void add_retained(grouper *g, const rm_dominators *dominators) {
    rm_class_owners *result = &g->result;
    const uint64_t *retained =
        rm_retained_by_groups(g->arena, g->graph, dominators, g->group_of, result->groups.count);
    for (size_t i = 0; i < result->groups.count; i++)
        result->groups.items[i].retained = retained[i];
    // One group may retain another, so the total is not their sum.
    for (uint32_t node = 0; node < g->graph->node_count; node++)
        if (g->group_of[node] != RM_NO_GROUP)
            g->group_of[node] = 0;
    result->retained = rm_retained_by_groups(g->arena, g->graph, dominators, g->group_of, 1)[0];
}

static int by_size(const void *left, const void *right) {
    const rm_owner_group *a = left, *b = right;
    if (a->retained != b->retained)
        return RM_ORDER(b->retained, a->retained);
    return a->count != b->count ? RM_ORDER(b->count, a->count) : RM_ORDER(a->node, b->node);
}

rm_class_owners rm_find_class_owners(rm_arena *arena, const rm_graph *graph,
                                     const rm_dominators *dominators, const rm_selection *selection,
                                     rm_owner_limits limits) {
    grouper g = {.arena = arena,
                 .graph = graph,
                 .leaks = {.arena = arena, .graph = graph},
                 .group_of = rm_new_grouping(arena, graph)};
    g.routes = rm_routes_of(&g.leaks);
    group_instances(&g, rm_select_types(arena, graph->heap, selection));
    rm_class_owners *result = &g.result;
    if (!result->instances)
        return *result;
    add_retained(&g, dominators);
    qsort(result->groups.items, result->groups.count, sizeof(rm_owner_group), by_size);
    result->group_count = result->groups.count;
    result->groups.count = rm_min(result->group_count, limits.rows);
    for (size_t i = 0; i < result->groups.count; i++) {
        rm_owner_group *group = &result->groups.items[i];
        group->leak = rm_find_leak_holder(&g.leaks, group->node, limits.steps);
        if (group->leak.verdict == RM_VERDICT_REACHABLE)
            group->path = rm_describe_path(arena, graph, g.routes->before, RM_NO_NODE, group->node,
                                           limits.steps);
    }
    return *result;
}
