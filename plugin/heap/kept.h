// The scan that heap, owners and cycles share, kept until the process runs or its memory is
// written.
#pragma once

#include "plugin/command.h"

// For each of the three commands' lists of options.
#define SCAN_OPTIONS                                                                               \
    {"--range", "START-END", "Look for objects only at these addresses."},                         \
        {"--scan", "all|guess",                                                                    \
         "Also read mappings of no allocator; or ask no allocator, and guess."},                   \
    {                                                                                              \
        "--timeout", "SECONDS", "Stop the scan after this long, with a partial answer."            \
    }

// Fails for a bad --range, --scan or --timeout. It comes first: half a range would pass for an
// operand.
bool check_scan_options(invocation *call);

// These open the runtime, and note what the scan missed. Null after `fail`. Call one of them, once.
const rm_heap *open_heap(invocation *call);
const rm_graph *open_graph(invocation *call);

// After open_graph: all certain or all possible cycles.
const rm_cycles *kept_cycles(invocation *call, bool is_certain);
// After open_graph: each is computed on first use.
const rm_paths *kept_paths(invocation *call);
const rm_dominators *kept_dominators(invocation *call);
// After open_graph: the node of an object. Fails for one that has none.
bool find_node(invocation *call, const rm_object *object, uint32_t *node);
// Why the scan may have no node at an address.
const char *why_not_found(const rm_heap *heap);

// After open_heap.
void set_mark(invocation *call);
// Fails when this process has none.
const rm_mark *kept_mark(invocation *call);

// "scan", or a line on what was read.
void report_scan(invocation *call);
