// All that is leaked, grouped by cause. One leak is one of the graph's leaders, with all that it
// holds. "Block" means a block from malloc here, object or not.
#pragma once

#include "runtime_model/graph/advice.h"
#include "runtime_model/heap/census.h"

typedef enum rm_leak_cause {
    RM_CAUSE_CYCLE,
    RM_CAUSE_UNBALANCED, // an object with a retain that nothing is left to release
    RM_CAUSE_MALLOC,     // a plain block that nothing is left to free
} rm_leak_cause;

typedef struct rm_block_total {
    uint64_t count, bytes;
} rm_block_total;

enum { RM_LEAK_EXAMPLES = 5 };

// Leaks through the same fields, of the same class, or of plain blocks of one size.
typedef struct rm_leak_group {
    rm_leak_cause cause;
    const rm_heap_type *type;            // null for plain blocks
    uint64_t block_size;                 // only for plain blocks
    uint64_t count;                      // of leaks
    rm_block_total retained;             // what no other group holds
    uint64_t examples[RM_LEAK_EXAMPLES]; // one address from each of the first leaks
    rm_explained_cycle cycle;            // where that is the cause
} rm_leak_group;

typedef struct rm_leaked_class {
    const char *name;
    rm_block_total tally;
    uint64_t example;
    unsigned verdicts; // a bit for each rm_verdict that its instances have
} rm_leaked_class;

// Either the blocks that are leaked, or those that perhaps are.
typedef struct rm_leaked_blocks {
    rm_block_total total;
    RM_ARRAY(rm_leaked_class *) classes; // most bytes first
    rm_leaked_class plain;               // the rest, without a name
} rm_leaked_blocks;

typedef struct rm_leaks {
    uint64_t count;
    RM_ARRAY(rm_leak_group *) groups; // most bytes first
    rm_leaked_blocks leaked, perhaps;
    rm_block_total shared;  // the part of `leaked` that several groups hold
    rm_block_total ignored; // no part of the others
} rm_leaks;

typedef struct rm_leak_filter {
    // Unless null, only blocks that the mark lacks count, and only leaks with such a block.
    const rm_mark *since;
    // An ignored block is left out with all that it holds. So that ignoring a library's classes
    // hides no cycle that runs through them, a collection, a closure or a plain block is ignored
    // only when it leads a leak.
    const bool *ignores_type; // for each of the heap's types
    bool ignores_plain_blocks;
} rm_leak_filter;

rm_leaks rm_find_leaks(rm_arena *arena, const rm_graph *graph, rm_leak_filter filter);
