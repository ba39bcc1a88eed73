// V8's .heapsnapshot format: one JSON object with flat lists of numbers for the nodes and the
// edges, and then the strings that those refer to by index.
#pragma once

#include "plugin/command.h"

extern const file_kind snapshot_kind;

// Streams the graph to the file. Fails when the user cancels.
bool write_snapshot(invocation *call, const rm_graph *graph, output_file *file);

// Ids below this are for the nodes that the file adds.
enum { FIRST_FREE_ID = 64 };

// Those that have been given out. Set the arena, and leave the rest zero.
typedef struct snapshot_ids {
    rm_arena *arena;
    rm_map pages; // of bits
} snapshot_ids;

// A new id, which follows from the address. So a block has the same one in every snapshot of its
// process, even in those that another debugger takes from a core.
uint32_t take_snapshot_id(snapshot_ids *ids, uint64_t address);
