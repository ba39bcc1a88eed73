// The instances of one class, one by one.
#pragma once

#include "runtime_model/graph/usage.h"

typedef struct rm_instance {
    uint64_t address;
    const rm_heap_type *type;
    uint64_t bytes, retained;
    uint32_t node;
    // These are as in rm_retain_count, which is too large to keep for millions.
    bool is_pinned;
    rm_certainty certainty;
    rm_count_home home;
    uint64_t retain_count;
} rm_instance;

typedef RM_ARRAY(rm_instance) rm_instance_list;

typedef struct rm_instances {
    rm_usage usage;
    // Up to the limit each; by address, or most retained bytes first.
    rm_instance_list live, possible;
    uint64_t retained;      // by all of them
    uint64_t in_subclasses; // that the selection leaves out
} rm_instances;

rm_instances rm_find_instances(rm_arena *arena, const rm_usage_question *question, uint64_t limit);
