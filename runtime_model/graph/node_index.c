#include "runtime_model/graph/node_index.h"

#include "runtime_model/heap/large.h"

// Nodes that start further apart than this are in different clusters.
enum { LARGEST_STEP = 4 << 20 };

// The cluster of the nodes from `first` up to `end`. Its table takes two more items than that.
static rm_cluster fill_cluster(const rm_node *nodes, uint32_t first, uint32_t end,
                               uint32_t *table) {
    rm_cluster cluster = {rm_node_address(&nodes[first]), UINT64_MAX, .table = table};
    uint64_t length = rm_node_address(&nodes[end - 1]) - cluster.start;
    while (length >> cluster.shift > end - first)
        cluster.shift++;
    cluster.last_bucket = length >> cluster.shift;
    uint64_t bucket = 0;
    for (uint32_t node = first; node < end; node++)
        while (bucket <= (rm_node_address(&nodes[node]) - cluster.start) >> cluster.shift)
            table[bucket++] = node;
    table[bucket] = end;
    return cluster;
}

static bool ends_cluster(const rm_heap *heap, uint32_t node) {
    const rm_node *at = &heap->nodes.items[node];
    return node + 1 == heap->nodes.count ||
           rm_node_address(at + 1) - rm_node_address(at) > LARGEST_STEP;
}

rm_node_index rm_index_nodes(rm_arena *arena, const rm_heap *heap) {
    rm_node_index index = {.nodes = heap->nodes.items};
    // Only the part that is used takes memory.
    index.tables = rm_reserve_large(arena, 2 * heap->nodes.count + 2, sizeof(uint32_t));
    uint32_t *table = memset(index.tables, 0, 2 * sizeof(uint32_t));
    RM_PUSH(arena, index.clusters, (rm_cluster){.end = UINT64_MAX, .table = table});
    for (uint32_t first = 0, node = 0; node < heap->nodes.count; node++) {
        if (!ends_cluster(heap, node))
            continue;
        rm_cluster *before = &index.clusters.items[index.clusters.count - 1];
        table += before->last_bucket + 2;
        rm_cluster cluster = fill_cluster(index.nodes, first, node + 1, table);
        before->end = cluster.start;
        RM_PUSH(arena, index.clusters, cluster);
        first = node + 1;
    }
    index.recent = index.clusters.items;
    return index;
}

void rm_release_node_index(rm_arena *arena, rm_node_index *index) {
    rm_release(arena, index->tables);
    rm_release(arena, index->clusters.items);
}

const rm_cluster *rm_find_cluster(const rm_node_index *index, uint64_t address) {
    const rm_cluster *found = index->clusters.items;
    for (size_t left = index->clusters.count; left > 1; left -= left / 2)
        found += found[left / 2].start <= address ? left / 2 : 0;
    return found;
}
