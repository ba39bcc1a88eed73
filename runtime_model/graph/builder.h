// The state of rm_build_graph, which first makes the edges (links.c), then sets them against the
// retain counts (counts.c), and then gives the verdicts (verdicts.c). Private to it.
#pragma once

#include "runtime_model/blocks/captures.h"
#include "runtime_model/graph/graph.h"
#include "runtime_model/graph/node_index.h"
#include "runtime_model/objc/tables/autorelease_pool.h"

typedef struct rm_builder {
    rm_graph *graph;
    const rm_heap *heap;
    rm_arena *arena;

    rm_node_index index;
    uint8_t *claimed;    // a bit for each pointer that a decoder has accounted for
    uint32_t last_table; // of associations, that was claimed

    // What the decoders allocate goes in the process's scratch arena, which is cleared now and
    // then.
    unsigned scratch_uses;
    rm_collection collection;
    rm_captures captures;
    rm_pool_page pool;
} rm_builder;

// The request for one more read about `node`. Null once the user has stopped the job.
rm_request *rm_begin_reading(rm_builder *builder, uint32_t node);
// Reads the cell of a __block variable that a node starts with, into the builder's captures.
bool rm_read_cell(rm_builder *builder, uint32_t node, rm_byref *cell);
// The current error, as the reason why one of the runtime's tables was not used.
const char *rm_keep_table_problem(rm_builder *builder);

// Fills in the graph's edges and spans.
void rm_link_nodes(rm_builder *builder);
// Fills in `may_be_held`, and marks the edges that the weak table knows to be weak.
void rm_reconcile_counts(rm_builder *builder);
