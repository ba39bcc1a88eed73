#include "runtime_model/graph/groups.h"

#include "runtime_model/heap/large.h"

static uint32_t *new_list_of_none(rm_arena *arena, const rm_graph *graph) {
    size_t count = (size_t)graph->node_count + 1;
    return memset(rm_reserve_large(arena, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

uint32_t *rm_new_grouping(rm_arena *arena, const rm_graph *graph) {
    return new_list_of_none(arena, graph);
}

typedef struct tally {
    const rm_dominators *dominators;
    const uint32_t *group_of;
    uint32_t *next_in_tangle; // a list from each leader through the rest of its tangle
    uint32_t *members_above;  // for each group
    uint64_t *retained;
} tally;

static uint32_t *list_tangles(rm_arena *arena, const rm_graph *graph,
                              const rm_dominators *dominators) {
    uint32_t *next = new_list_of_none(arena, graph);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t leader = dominators->leader[node];
        if (leader == node)
            continue;
        next[node] = next[leader];
        next[leader] = node;
    }
    return next;
}

// A leader stands for every member of its tangle, and the other members for none.
static uint32_t first_member(const tally *t, uint32_t node) {
    return t->dominators->leader[node] == node ? node : RM_NO_NODE;
}

static void enter(tally *t, uint32_t node) {
    for (uint32_t at = first_member(t, node); at != RM_NO_NODE; at = t->next_in_tangle[at]) {
        uint32_t group = t->group_of[at];
        if (group != RM_NO_GROUP && t->members_above[group]++ == 0)
            t->retained[group] += t->dominators->retained[node];
    }
}

static void leave(tally *t, uint32_t node) {
    for (uint32_t at = first_member(t, node); at != RM_NO_NODE; at = t->next_in_tangle[at])
        if (t->group_of[at] != RM_NO_GROUP)
            t->members_above[t->group_of[at]]--;
}

// Depth first through the tree of dominators. A member counts unless the walk is inside another.
uint64_t *rm_retained_by_groups(rm_arena *arena, const rm_graph *graph,
                                const rm_dominators *dominators, const uint32_t *group_of,
                                size_t group_count) {
    uint32_t root = graph->node_count;
    uint32_t *next_child = new_list_of_none(arena, graph);
    uint32_t *sibling = new_list_of_none(arena, graph);
    for (uint32_t node = 0; node < root; node++) {
        sibling[node] = next_child[dominators->parent[node]];
        next_child[dominators->parent[node]] = node;
    }

    tally t = {.dominators = dominators,
               .group_of = group_of,
               .next_in_tangle = list_tangles(arena, graph, dominators),
               .members_above = rm_alloc(arena, group_count, sizeof(uint32_t)),
               .retained = rm_alloc(arena, group_count, sizeof(uint64_t))};
    for (uint32_t node = root; node != root || next_child[root] != RM_NO_NODE;) {
        uint32_t child = next_child[node];
        if (child == RM_NO_NODE) {
            leave(&t, node);
            node = dominators->parent[node];
            continue;
        }
        next_child[node] = sibling[child];
        node = child;
        enter(&t, node);
    }
    rm_release(arena, next_child);
    rm_release(arena, sibling);
    rm_release(arena, t.next_in_tangle);
    return t.retained;
}
