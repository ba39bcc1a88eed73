#include "runtime_model/graph/groups.h"

#include "runtime_model/heap/large.h"

static uint32_t *new_list_of_none(rm_arena *arena, const rm_graph *graph) {
    size_t count = (size_t)graph->node_count + 1;
    return memset(rm_reserve_large(arena, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

uint32_t *rm_new_grouping(rm_arena *arena, const rm_graph *graph) {
    return new_list_of_none(arena, graph);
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

    uint64_t *retained = rm_alloc(arena, group_count, sizeof *retained);
    uint32_t *members_above = rm_alloc(arena, group_count, sizeof *members_above);
    for (uint32_t node = root; node != root || next_child[root] != RM_NO_NODE;) {
        uint32_t child = next_child[node];
        if (child == RM_NO_NODE) {
            if (group_of[node] != RM_NO_GROUP)
                members_above[group_of[node]]--;
            node = dominators->parent[node];
            continue;
        }
        next_child[node] = sibling[child];
        node = child;
        uint32_t group = group_of[node];
        if (group != RM_NO_GROUP && members_above[group]++ == 0)
            retained[group] += dominators->retained[node];
    }
    rm_release(arena, next_child);
    rm_release(arena, sibling);
    return retained;
}
