// Every reference to one object, and the way to it from a root.
#pragma once

#include "runtime_model/graph/describe.h"
#include "runtime_model/graph/paths.h"

// Through how many buffers one is traced to something with a name.
#define RM_MAX_NESTED_BUFFERS 256
// Of one stack's slots that lead the same way, how many are tried for a variable's name.
#define RM_MAX_SLOTS_TRIED 16

typedef struct rm_owner {
    rm_link link;
    rm_link through; // what leads to the holder, when that is a buffer or a cell
} rm_owner;

typedef RM_ARRAY(rm_link) rm_path; // from the root on

typedef struct rm_owners {
    RM_ARRAY(rm_owner) owners; // the strong ones first, and the unknown ones last
    uint64_t retains;          // that the strong ones account for
    uint64_t candidates;       // owners of unknown strength
    uint64_t abandoned;        // pointers in memory that nothing points to, which are no owners
    uint64_t first_abandoned;
    rm_path path;        // the shortest; empty when no root reaches the object
    rm_path global_path; // the shortest from a global, when `path` starts at a thread
} rm_owners;

// `side_entry` is where Swift's weak references to the object point, or 0.
rm_owners rm_find_owners(rm_arena *arena, const rm_graph *graph, const rm_paths *paths,
                         uint32_t node, uint64_t side_entry);
