// The last step of rm_build_graph, which needs no more than the edges. Private to it.
#pragma once

#include "runtime_model/graph/graph.h"

// Fills in the graph's roots, verdicts and leaders.
void rm_give_verdicts(rm_arena *arena, rm_graph *graph);
