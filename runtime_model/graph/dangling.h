// The references to an address that has no edges in the graph, such as a freed block.
#pragma once

#include "runtime_model/graph/describe.h"

typedef RM_ARRAY(rm_link) rm_links;

// In order of holder. The `to` of their edges means nothing.
rm_links rm_find_dangling_links(rm_arena *arena, const rm_graph *graph, uint64_t address);
