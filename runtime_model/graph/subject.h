// What lies at an address whose owners are asked for.
#pragma once

#include "runtime_model/graph/graph.h"

typedef enum rm_life { RM_LIFE_UNKNOWN, RM_LIFE_LIVE, RM_LIFE_DEALLOCATING, RM_LIFE_FREED } rm_life;

typedef struct rm_subject {
    uint64_t address; // where the object or the block starts
    uint64_t offset;  // from there to the address that was asked about
    uint64_t bytes;   // of a block in use; else 0
    uint32_t node;    // RM_NO_NODE when the graph has no edges to it
    rm_life life;
    bool is_object; // only then are the next two set
    rm_object object;
    rm_retain_count count;
} rm_subject;

// Fails for an address that is in neither a block nor the free space of the heap.
bool rm_find_subject(const rm_graph *graph, uint64_t pointer, rm_subject *subject);

// False when the address is unmapped or in an image, which spares a scan.
bool rm_may_be_in_heap(rm_request *request, uint64_t pointer);
