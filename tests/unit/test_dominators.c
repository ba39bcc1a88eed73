// Verdicts, leaders and dominators on graphs that no heap stands behind.
#include "check.h"

#include "runtime_model/graph/dominators.h"
#include "runtime_model/graph/groups.h"
#include "runtime_model/graph/search.h"
#include "runtime_model/graph/verdicts.h"

// Node 0 is a global and the rest are buffers. Each has `degree` edges, to the nodes in `targets`.
static rm_graph new_graph(uint32_t count, uint32_t degree, const uint32_t *targets) {
    rm_heap *heap = rm_alloc(test_arena, 1, sizeof *heap);
    heap->nodes.items = rm_alloc(test_arena, count, sizeof(rm_node));
    heap->nodes.count = count;
    rm_graph graph = {.heap = heap,
                      .node_count = count,
                      .spans = rm_alloc(test_arena, count, sizeof(rm_edge_span)),
                      .kinds = rm_alloc(test_arena, count, 1),
                      .may_be_held = rm_alloc(test_arena, count, sizeof(bool))};
    for (uint32_t i = 0; i < count; i++) {
        graph.kinds[i] = i ? RM_NODE_BUFFER : RM_NODE_GLOBALS;
        graph.may_be_held[i] = true;
        graph.spans[i] = (rm_edge_span){i * degree, (i + 1) * degree};
        heap->nodes.items[i] = (rm_node){rm_node_head(0, graph.kinds[i], 0), .words = 1 + i % 7};
        for (uint32_t e = i * degree; e < (i + 1) * degree; e++)
            RM_PUSH(test_arena, graph.edges, (rm_edge){.to = targets[e]});
    }
    rm_give_verdicts(test_arena, &graph);
    return graph;
}

// The bytes that the root leads to without going through one node.
static uint64_t bytes_without(const rm_graph *graph, uint32_t removed) {
    bool *is_seen = rm_alloc(test_arena, graph->node_count + 1, sizeof(bool));
    rm_node_list pending = {0};
    RM_PUSH(test_arena, pending, 0);
    for (size_t i = 0; i < graph->leaders.count; i++)
        RM_PUSH(test_arena, pending, graph->leaders.items[i]);
    uint64_t bytes = 0;
    is_seen[removed] = true;
    while (pending.count) {
        uint32_t node = pending.items[--pending.count];
        if (is_seen[node])
            continue;
        is_seen[node] = true;
        bytes += rm_bytes_at(graph, node);
        RM_EACH_EDGE (edge, graph, node)
            RM_PUSH(test_arena, pending, (uint32_t)edge->to);
    }
    return bytes;
}

// Nothing outside a leader's tangle holds the leader, so a node that leads to one is in its tangle.
static uint32_t leader_or_itself(const rm_graph *graph, uint32_t node) {
    bool *is_seen = rm_alloc(test_arena, graph->node_count, sizeof(bool));
    rm_node_list seen = {0};
    RM_PUSH(test_arena, seen, node);
    for (size_t i = 0; i < seen.count; i++)
        RM_EACH_EDGE (edge, graph, seen.items[i])
            if (!is_seen[edge->to]) {
                is_seen[edge->to] = true;
                RM_PUSH(test_arena, seen, (uint32_t)edge->to);
            }
    for (size_t i = 0; i < graph->leaders.count; i++)
        if (is_seen[graph->leaders.items[i]])
            return graph->leaders.items[i];
    return node;
}

TEST(retained_bytes_are_what_removing_a_node_frees) {
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        uint32_t count = 2 + next_random(&seed) % 60, degree = 1 + next_random(&seed) % 3;
        uint32_t targets[62 * 3];
        for (uint32_t e = 0; e < count * degree; e++)
            targets[e] = (e / degree + next_random(&seed) % (round % 2 ? count : 4)) % count;
        rm_graph graph = new_graph(count, degree, targets);
        rm_dominators dominators = rm_find_dominators(test_arena, &graph);
        uint64_t all = 0;
        for (uint32_t node = 0; node < count; node++)
            all += rm_bytes_at(&graph, node);
        CHECK_EQUAL(dominators.retained[count], all);
        for (uint32_t node = 0; node < count; node++) {
            uint64_t freed = all - bytes_without(&graph, node);
            CHECK_EQUAL(dominators.retained[node], freed);
            uint64_t kept = all - bytes_without(&graph, leader_or_itself(&graph, node));
            CHECK_EQUAL(rm_bytes_kept_by(&dominators, node), kept);
            CHECK_EQUAL(rm_retained_bytes(test_arena, &graph, node), kept);
            uint32_t *group_of = rm_new_grouping(test_arena, &graph);
            group_of[node] = 0;
            CHECK_EQUAL(*rm_retained_by_groups(test_arena, &graph, &dominators, group_of, 1), kept);
        }
    }
}

TEST(a_long_leaked_list_with_links_both_ways_has_one_leader) {
    enum { COUNT = 1000000 };
    uint32_t *targets = rm_alloc(test_arena, COUNT, 2 * sizeof *targets);
    for (size_t node = 1; node < COUNT; node++) {
        targets[2 * node] = rm_min(node + 1, COUNT - 1);
        targets[2 * node + 1] = node - 1;
    }
    rm_graph graph = new_graph(COUNT, 2, targets);
    rm_dominators dominators = rm_find_dominators(test_arena, &graph);
    CHECK_EQUAL(graph.leaders.count, 1);
    CHECK_EQUAL(dominators.parent[COUNT - 1], COUNT - 2);
    CHECK_EQUAL(dominators.retained[1], dominators.retained[COUNT]);
}
