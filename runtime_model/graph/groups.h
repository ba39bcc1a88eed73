// What a group of nodes retains, such as the instances of one class.
#pragma once

#include "runtime_model/graph/dominators.h"

#define RM_NO_GROUP UINT32_MAX

// A group number for each node and for the root, all RM_NO_GROUP.
uint32_t *rm_new_grouping(rm_arena *arena, const rm_graph *graph);

// For each group, the bytes that its members retain. What one member retains through another counts
// once. What only several retain together is left out, as in Chrome's DevTools.
uint64_t *rm_retained_by_groups(rm_arena *arena, const rm_graph *graph,
                                const rm_dominators *dominators, const uint32_t *group_of,
                                size_t group_count);
