// Puts one leak in the group of its cause. Private to the search for leaks.
#pragma once

#include "runtime_model/graph/leaks.h"

typedef struct rm_leak_parts {
    const uint32_t *nodes; // the leader, and then what it holds
    size_t count;
    RM_ARRAY(uint32_t) cycle; // the edges of a shortest one from the leader, if there is one
    bool is_certain;          // they are all strong
} rm_leak_parts;

// All zeros, with the first two, at the start.
typedef struct rm_leak_sorter {
    rm_arena *arena;
    const rm_graph *graph;
    rm_map groups;

    rm_map by_outline; // the group of each outline of a cycle that has been explained
    rm_map counted;    // for each field or type, the number of the last sum that it is in
    size_t sums;
    uint32_t *components[2]; // possible, certain
} rm_leak_sorter;

// Counts the leak in its group, which it returns.
rm_leak_group *rm_sort_leak(rm_leak_sorter *sorter, const rm_leak_parts *leak);
