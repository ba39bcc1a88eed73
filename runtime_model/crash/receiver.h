// What has become of the object that the runtime was given.
#pragma once

#include "runtime_model/malloc/allocator.h"
#include "runtime_model/objc/objects/object.h"

typedef enum rm_receiver_state {
    RM_RECEIVER_UNKNOWN,
    RM_RECEIVER_LIVE,
    RM_RECEIVER_DEALLOCATING,
    RM_RECEIVER_ZOMBIE,
    RM_RECEIVER_FREED,
    RM_RECEIVER_CORRUPT, // it starts a block that is not free, and has no isa
} rm_receiver_state;

// The block that ends where a corrupt one starts.
typedef struct rm_neighbour {
    rm_range range; // empty when there is none, or the allocator cannot tell
    bool is_free;
    const rm_class *cls; // null for a buffer
    bool runs_on;        // its last word is the corrupt one's first, or both are text
} rm_neighbour;

typedef struct rm_receiver {
    uint64_t pointer, address; // with and without a memory tag
    rm_receiver_state state;
    bool is_object; // live, deallocating or a zombie
    rm_object object;
    const rm_class *former_class; // whose isa a freed block still has; or null
    rm_range block;               // empty when unknown; a free one may be merged with others
    uint64_t first_word;          // of a corrupt one
    rm_neighbour before;

    // For an unknown state.
    const char *problem; // what is known of the address
    bool is_wild;        // no memory is there
    bool is_mid_store;   // it is what objc_storeStrong keeps in a variable while it changes it
} rm_receiver;

rm_receiver rm_examine_receiver(rm_request *request, uint64_t pointer);
