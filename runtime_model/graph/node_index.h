// From any address to the heap's node that covers it, in two cache misses. Private to the builder.
//
// Nodes that lie close together form a cluster. A cluster's addresses are cut into equal buckets,
// about one for each node, and a table gives the first node that starts in each bucket or after it.
#pragma once

#include "runtime_model/heap/heap.h"

typedef struct rm_cluster {
    uint64_t start, end; // it ends where the next starts
    uint64_t last_bucket;
    unsigned shift; // a bucket has 2 to this power of bytes
    uint32_t *table;
} rm_cluster;

typedef struct rm_node_index {
    const rm_node *nodes;
    RM_ARRAY(rm_cluster) clusters; // the first has no node, and starts at 0
    const rm_cluster *recent;
    uint32_t *tables;
} rm_node_index;

rm_node_index rm_index_nodes(rm_arena *arena, const rm_heap *heap);
void rm_release_node_index(rm_arena *arena, rm_node_index *index);
const rm_cluster *rm_find_cluster(const rm_node_index *index, uint64_t address);

// The table's item for an address, which is followed by that of the next bucket.
static inline const uint32_t *rm_bucket_of(rm_node_index *index, uint64_t address) {
    if (address < index->recent->start || address >= index->recent->end)
        index->recent = rm_find_cluster(index, address);
    const rm_cluster *cluster = index->recent;
    uint64_t bucket = (address - cluster->start) >> cluster->shift;
    return cluster->table + rm_min(bucket, cluster->last_bucket);
}

// As rm_node_around.
static inline uint32_t rm_look_up_node(rm_node_index *index, uint64_t address) {
    const uint32_t *bucket = rm_bucket_of(index, address);
    uint32_t low = bucket[0], high = bucket[1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        bool is_past = rm_node_address(&index->nodes[middle]) > address;
        low = is_past ? low : middle + 1;
        high = is_past ? middle : high;
    }
    if (low == 0)
        return RM_NO_NODE;
    const rm_node *node = &index->nodes[low - 1];
    return (address - rm_node_address(node)) / 8 < node->words ? low - 1 : RM_NO_NODE;
}
