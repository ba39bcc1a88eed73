// Lengauer and Tarjan's algorithm (1979) with path compression, which takes O(m log n) on any
// graph. Until the last step a node goes by its rank: its place in a depth-first search from the
// root.
#include "runtime_model/graph/dominators.h"

#include "runtime_model/graph/components.h"
#include "runtime_model/graph/predecessors.h"
#include "runtime_model/graph/search.h"

enum { NEAR = 8, FAR = 16 };

// A node's place in the forest of those that are done, which are those above the current rank.
typedef struct vertex {
    uint32_t ancestor; // at first its parent in the search
    uint32_t best;     // of the nodes from here to below `ancestor`, the one with the least `semi`
    uint32_t best_semi;
    uint32_t semi; // its semidominator
} vertex;

typedef struct solver {
    const rm_graph *graph;
    uint32_t count;  // of ranks given
    uint32_t *ranks; // by node; 0, the root's, until it has one
    // By rank.
    uint32_t *nodes;
    vertex *forest;
    uint32_t *dominators; // until one is known, the next rank in the same bucket
    uint32_t *buckets;    // the first of the ranks whose semidominator this is, or 0
    uint32_t *stack;
} solver;

static uint32_t give_rank(solver *s, uint32_t node, uint32_t parent) {
    uint32_t rank = s->count++;
    s->ranks[node] = rank;
    s->nodes[rank] = node;
    // While the search is at a node or below it, `best` and `best_semi` span its remaining edges.
    rm_edge_span span = s->graph->spans[node];
    s->forest[rank] = (vertex){parent, span.first, span.end, parent};
    for (uint32_t e = span.first; e < span.end && e < span.first + NEAR; e++)
        __builtin_prefetch(&s->graph->spans[s->graph->edges.items[e].to]);
    return rank;
}

static void search_from(solver *s, uint32_t start) {
    const rm_graph *graph = s->graph;
    uint32_t rank = s->ranks[start] ? 0 : give_rank(s, start, 0);
    while (rank) {
        vertex *at = &s->forest[rank];
        if (at->best == at->best_semi) {
            rank = at->ancestor;
            continue;
        }
        rm_edge edge = graph->edges.items[at->best++];
        if (!s->ranks[edge.to] && rm_may_hold(graph, edge))
            rank = give_rank(s, edge.to, rank);
    }
    s->forest[s->ranks[start]].semi = 0; // the root holds it, whoever else does
}

// Makes a node that is done point past all others that are, and returns it.
static const vertex *compress(const solver *s, uint32_t rank, uint32_t current) {
    vertex *forest = s->forest;
    size_t depth = 0;
    for (; forest[rank].ancestor > current; rank = forest[rank].ancestor)
        s->stack[depth++] = rank;
    const vertex *above = &forest[rank];
    while (depth > 0) {
        vertex *below = &forest[s->stack[--depth]];
        below->ancestor = above->ancestor;
        if (above->best_semi < below->best_semi) {
            below->best = above->best;
            below->best_semi = above->best_semi;
        }
        above = below;
    }
    return above;
}

// Each gets its dominator, or a node above `current` that has the same one.
static void empty_bucket(const solver *s, uint32_t current) {
    for (uint32_t rank = s->buckets[current], next; rank; rank = next) {
        next = s->dominators[rank];
        const vertex *found = compress(s, rank, current);
        s->dominators[rank] = found->best_semi < current ? found->best : current;
    }
}

static void find_semidominator(const solver *s, rm_predecessors edges, uint32_t current) {
    vertex *at = &s->forest[current];
    uint32_t node = s->nodes[current];
    for (uint32_t i = edges.first[node]; i < edges.first[node + 1]; i++) {
        uint32_t rank = edges.holders[i];
        uint32_t semi = rank > current ? compress(s, rank, current)->best_semi : rank;
        if (semi < at->semi)
            at->semi = semi;
    }
    at->best = current;
    at->best_semi = at->semi;
    s->dominators[current] = s->buckets[at->semi];
    s->buckets[at->semi] = current;
}

static void solve(rm_arena *arena, solver *s) {
    rm_predecessors edges = rm_find_predecessors(arena, s->graph);
    for (uint32_t i = 0; i < edges.first[s->graph->node_count]; i++)
        edges.holders[i] = s->ranks[edges.holders[i]];
    s->buckets = rm_alloc_large(arena, s->count, sizeof(uint32_t));
    s->stack = s->ranks; // which are no longer needed
    for (uint32_t rank = s->count - 1; rank > 0; rank--) {
        if (rank > FAR) {
            __builtin_prefetch(&edges.first[s->nodes[rank - FAR]]);
            __builtin_prefetch(edges.holders + edges.first[s->nodes[rank - NEAR]]);
        }
        empty_bucket(s, rank);
        find_semidominator(s, edges, rank);
    }
    empty_bucket(s, 0);
    s->dominators[0] = 0;
    for (uint32_t rank = 1; rank < s->count; rank++)
        if (s->dominators[rank] != s->forest[rank].semi)
            s->dominators[rank] = s->dominators[s->dominators[rank]];
    rm_release_predecessors(arena, edges);
    rm_release(arena, s->buckets);
}

static uint32_t *find_tangle_leaders(rm_arena *arena, const rm_graph *graph) {
    uint32_t *leaders = rm_reserve_large(arena, (size_t)graph->node_count + 1, sizeof *leaders);
    for (uint32_t node = 0; node <= graph->node_count; node++)
        leaders[node] = node;
    if (!graph->leaders.count)
        return leaders;
    uint32_t *components = rm_find_components(arena, graph, false);
    uint32_t *by_component = rm_reserve_large(arena, graph->node_count, sizeof *by_component);
    memset(by_component, 0xff, graph->node_count * sizeof *by_component); // RM_NO_NODE
    for (size_t i = 0; i < graph->leaders.count; i++)
        by_component[components[graph->leaders.items[i]]] = graph->leaders.items[i];
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (by_component[components[node]] != RM_NO_NODE)
            leaders[node] = by_component[components[node]];
    rm_release(arena, by_component);
    rm_release(arena, components);
    return leaders;
}

rm_dominators rm_find_dominators(rm_arena *arena, const rm_graph *graph) {
    uint32_t root = graph->node_count;
    size_t count = (size_t)root + 1;
    solver s = {.graph = graph,
                .count = 1,
                .ranks = rm_alloc_large(arena, count, sizeof(uint32_t)),
                .nodes = rm_reserve_large(arena, count, sizeof(uint32_t)),
                .forest = rm_reserve_large(arena, count, sizeof(vertex)),
                .dominators = rm_reserve_large(arena, count, sizeof(uint32_t))};
    s.nodes[0] = root;
    for (size_t i = 0; i < graph->roots.count; i++)
        search_from(&s, graph->roots.items[i]);
    for (size_t i = 0; i < graph->leaders.count; i++)
        search_from(&s, graph->leaders.items[i]);
    solve(arena, &s);
    rm_release(arena, s.forest);

    rm_dominators result = {.parent = s.ranks,
                            .retained = rm_alloc_large(arena, count, sizeof(uint64_t)),
                            .order = s.nodes,
                            .leader = find_tangle_leaders(arena, graph)};
    for (uint32_t node = 0; node < root; node++)
        result.retained[node] = rm_bytes_at(graph, node);
    result.parent[root] = root;
    for (uint32_t rank = s.count - 1; rank > 0; rank--) {
        uint32_t node = s.nodes[rank];
        uint32_t parent = s.nodes[s.dominators[rank]];
        result.parent[node] = parent;
        result.retained[parent] += result.retained[node];
    }
    rm_release(arena, s.dominators);
    return result;
}
