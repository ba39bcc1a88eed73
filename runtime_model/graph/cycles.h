// Retain cycles. A knot of n objects can have exponentially many, so the list is one that covers:
// each reference that lies on any cycle lies on a listed one, the shortest through it.
#pragma once

#include "runtime_model/graph/describe.h"

// The edges looked at for the cycles after each knot's first: this many, and a few for each edge.
#define RM_MAX_CYCLE_SEARCH 4000000

typedef enum rm_leak { RM_LEAKED, RM_MAYBE_LEAKED, RM_NOT_LEAKED } rm_leak;

// Cycles through the same classes and ivars, and leaked or not alike.
typedef struct rm_shape {
    size_t example; // an index in `cycles`
    uint64_t count;
    uint32_t objects; // in each
    uint32_t number;  // from 1, in the order of `shapes`
    rm_leak leak;
} rm_shape;

typedef struct rm_cycle {
    const rm_shape *shape;
    uint32_t first_step, length;
} rm_cycle;

typedef struct rm_cycles {
    RM_ARRAY(rm_cycle) cycles;
    RM_ARRAY(rm_shape *) shapes; // the leaked first, and then the most frequent
    RM_ARRAY(uint32_t) steps;    // indexes of edges
    uint64_t unlisted;           // references on cycles that the limit kept off the list
} rm_cycles;

// Certain cycles have only strong edges, and the others at least one of unknown strength. With a
// node, only those through it, starting there; otherwise pass RM_NO_NODE.
rm_cycles rm_find_cycles(rm_arena *arena, const rm_graph *graph, bool is_certain, uint32_t through);

// The link out of a cycle's member, which may be an object, a cell or a buffer.
static inline rm_link rm_cycle_link(const rm_graph *graph, const rm_cycles *cycles, rm_cycle cycle,
                                    size_t member) {
    const uint32_t *steps = cycles->steps.items + cycle.first_step;
    return (rm_link){graph->edges.items[steps[(member ? member : cycle.length) - 1]].to,
                     graph->edges.items[steps[member]]};
}

// Equal for links from the same class through the same ivar, or from one kind of collection.
uint64_t rm_link_shape(const rm_graph *graph, rm_link link);
