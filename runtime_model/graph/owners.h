// Every reference to one object or block, and the way to it from a root or from a leaked cycle.
#pragma once

#include "runtime_model/graph/class_owners.h"
#include "runtime_model/graph/paths.h"
#include "runtime_model/graph/subject.h"

// Through how many buffers one is traced to something with a name.
#define RM_MAX_NESTED_BUFFERS 256

typedef struct rm_owner {
    rm_holding holding;
    const rm_holding *through; // what leads to the holder, when that is a buffer or a cell; or null
    uint32_t times;            // more than 1 for a pool with several releases pending
    bool is_shared;            // as in rm_edge
    // The class that the ivar is declared with, when the object is not of that class; else null.
    const char *declared_class;
} rm_owner;

typedef struct rm_owners {
    RM_ARRAY(rm_owner) owners; // up to the limit: the strong ones first, and the unknown ones last
    uint64_t count;            // without the limit
    uint64_t times;            // the sum of theirs, without the limit
    uint64_t retains;          // that the strong ones account for
    uint64_t candidates;       // owners of unknown strength
    bool is_count_matched;     // there is one candidate for each unexplained retain
    uint64_t abandoned;        // pointers in memory that nothing points to, which are no owners
    uint64_t first_abandoned;

    // These need a subject with a node.
    uint64_t retained;   // bytes
    rm_path path;        // the shortest; empty when no root reaches the subject
    rm_path global_path; // the shortest from a global, when `path` starts at a thread
    rm_leak_holder leak;
} rm_owners;

rm_owners rm_find_owners(rm_arena *arena, const rm_graph *graph, const rm_paths *paths,
                         const rm_subject *subject, rm_owner_limits limits);
