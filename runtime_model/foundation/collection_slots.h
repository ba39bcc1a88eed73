// Where a collection's slots are, whatever its class. Private to collections.c.
#pragma once

#include "runtime_model/foundation/collections.h"

typedef struct rm_slots {
    uint64_t values, keys; // of slot 0; only a dictionary has keys
    uint64_t stride;       // in words
    uint64_t capacity;
    uint64_t first; // the slot of a list's element 0
    bool is_hashed; // entries are scattered among free slots
} rm_slots;

// Reads the object's own fields: all of `collection` but its elements.
bool rm_find_slots(rm_request *request, const rm_class *cls, const rm_collection_layout *layout,
                   uint64_t address, rm_collection *collection, rm_slots *slots);

// Fails with RM_INVALID.
bool rm_fail_collection(rm_request *request, const rm_collection_layout *layout, uint64_t address,
                        const char *reason);
