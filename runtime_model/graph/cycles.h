// Retain cycles, by tangle. A tangle is a set of objects that all keep each other alive (a strongly
// connected component), and it counts as one leak. It can have exponentially many cycles, but few
// fields: the ivars, captures, association keys and kinds of collection that its references are
// stored in. So each tangle lists just enough short cycles to show each of its fields once.
#pragma once

#include "runtime_model/graph/describe.h"

// The edges looked at for the cycles after each tangle's first: this many, and a few for each edge.
#define RM_MAX_CYCLE_SEARCH 4000000

typedef enum rm_leak { RM_LEAKED, RM_MAYBE_LEAKED, RM_NOT_LEAKED } rm_leak;

static inline rm_leak rm_leak_of(rm_verdict verdict) {
    if (verdict == RM_VERDICT_REACHABLE)
        return RM_NOT_LEAKED;
    return verdict == RM_VERDICT_LEAKED ? RM_LEAKED : RM_MAYBE_LEAKED;
}

typedef struct rm_cycle {
    uint32_t first_step, length;
} rm_cycle;

typedef struct rm_tangle {
    const struct rm_shape *shape;
    uint32_t first_cycle, cycle_count;
    uint32_t objects;
} rm_tangle;

// Tangles with the same fields, and leaked or not alike.
typedef struct rm_shape {
    size_t example; // an index in `tangles`: the smallest of them
    uint64_t count;
    uint32_t least_objects, most_objects;
    bool is_simple;  // each is one cycle, with no other reference among its members
    uint32_t number; // from 1, in the order of `shapes`
    rm_leak leak;
} rm_shape;

typedef struct rm_cycles {
    bool is_certain;
    uint32_t through; // the node that every cycle starts at, or RM_NO_NODE
    RM_ARRAY(rm_tangle) tangles;
    RM_ARRAY(rm_shape *) shapes; // the leaked first, and then the most frequent
    RM_ARRAY(rm_cycle) cycles;
    RM_ARRAY(uint32_t) steps; // indexes of edges
    uint64_t leaked;          // tangles
    uint64_t unlisted;        // references whose field a limit kept off the list
} rm_cycles;

// Certain cycles have only strong edges, and the others at least one of unknown strength. With a
// node, only those through it; otherwise pass RM_NO_NODE.
rm_cycles rm_find_cycles(rm_arena *arena, const rm_graph *graph, bool is_certain, uint32_t through);

// The one tangle that `member` is part of, if any, in time that depends on its size alone.
// `components` comes from rm_find_components, with the same `is_certain`.
rm_cycles rm_find_tangle(rm_arena *arena, const rm_graph *graph, const uint32_t *components,
                         bool is_certain, uint32_t member);

// Fetches what describing the members of some cycles will read, from the one at index `first` on.
// Returns the index after the last of them.
size_t rm_prefetch_members(const rm_graph *graph, const rm_cycles *cycles, size_t first);

// The link out of a cycle's member, which may be an object, a cell or a buffer.
static inline rm_link rm_cycle_link(const rm_graph *graph, const rm_cycles *cycles, rm_cycle cycle,
                                    size_t member) {
    const uint32_t *steps = cycles->steps.items + cycle.first_step;
    size_t before = (member ? member : cycle.length) - 1;
    return (rm_link){graph->edges.items[steps[before]].to, graph->edges.items[steps[member]]};
}
