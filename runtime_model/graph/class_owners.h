// Who holds the instances of a class. Those whose routes from a root have the same shape form a
// group: they start at the same global or thread, or at tangles with the same fields, and go
// through the same fields. How often a route repeats a stretch, as along a linked list, makes no
// difference.
#pragma once

#include "runtime_model/graph/leak_holder.h"
#include "runtime_model/graph/usage.h"

typedef struct rm_owner_group {
    uint64_t count, retained;
    uint32_t node;          // the example, whose route is the shortest
    uint64_t address;       // of the example
    const char *class_name; // of the example
    rm_path path;           // to the example from a root; empty when there is none
    rm_leak_holder leak;
} rm_owner_group;

typedef struct rm_class_owners {
    RM_ARRAY(rm_owner_group) groups; // most retained bytes first, up to the limit
    uint64_t group_count, instances, retained;
} rm_class_owners;

typedef struct rm_owner_limits {
    uint64_t rows, steps; // of a list, and of a path
} rm_owner_limits;

rm_class_owners rm_find_class_owners(rm_arena *arena, const rm_graph *graph,
                                     const rm_dominators *dominators, const rm_selection *selection,
                                     rm_owner_limits limits);
