// The state of rm_build_graph. Private to it.
#pragma once

#include "runtime_model/blocks/captures.h"
#include "runtime_model/graph/graph.h"
#include "runtime_model/objc/tables/autorelease_pool.h"

typedef struct rm_builder {
    rm_graph *graph;
    rm_heap *heap;
    rm_arena *arena;

    uint32_t *index; // open addressing, from a node's address to its number plus 1
    unsigned index_shift;
    uint8_t *claimed; // a bit for each pointer that a reader has accounted for

    // What the decoders allocate goes in the process's scratch arena, which is cleared now and
    // then.
    unsigned scratch_uses;
    rm_collection collection;
    rm_captures captures;
    rm_pool_page pool;
} rm_builder;

// The request for one more read about `node`. Null once the user has stopped the job.
rm_request *rm_begin_reading(rm_builder *builder, uint32_t node);

// Fills in the graph's edges and spans.
void rm_link_nodes(rm_builder *builder);
