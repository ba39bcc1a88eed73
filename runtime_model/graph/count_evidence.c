#include "runtime_model/graph/count_evidence.h"

// A buffer has no count, and so speaks neither for the cycle nor against it.
bool rm_counts_point_to_cycle(const rm_graph *graph, const uint32_t *steps, size_t length) {
    bool has_evidence = false;
    for (size_t i = 0; i < length; i++) {
        rm_edge edge = graph->edges.items[steps[i]];
        if (edge.strength == RM_STRONG || !rm_type_at(graph, edge.to))
            continue;
        if (!rm_count_points_to(graph, edge))
            return false;
        has_evidence = true;
    }
    return has_evidence;
}
