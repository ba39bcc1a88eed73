// The shortest path from a root to each reachable node.
#pragma once

#include "runtime_model/graph/graph.h"

// For each node, the one before it on its path. A root has itself, and a node that no root of that
// kind reaches has RM_NO_NODE.
typedef struct rm_paths {
    uint32_t *from_globals, *from_threads;
} rm_paths;

rm_paths rm_find_paths(rm_arena *arena, const rm_graph *graph);
