// Each thread's autorelease pools, and the classes of the objects in them.
#pragma once

#include "runtime_model/objc/classes/class.h"
#include "runtime_model/objc/tables/thread_slots.h"

// The entries of one pool whose objects have one class.
typedef struct rm_pool_class {
    const char *name; // null for entries that lead to no object
    uint64_t releases, objects;
    uint64_t example; // the lowest address among them
} rm_pool_class;

typedef struct rm_pool {
    // The address of the slot at which it starts, or 1 for a pool that has no page yet. 0 stands
    // for what was autoreleased with no pool in place.
    uint64_t boundary;
    uint64_t releases;
    RM_ARRAY(rm_pool_class) classes; // most releases first
} rm_pool;

typedef struct rm_thread_pools {
    uint32_t thread;         // 0 for pages whose thread cannot be told
    const char *problem;     // why its pools are unknown, or null
    RM_ARRAY(rm_pool) pools; // outermost first
    uint64_t releases;
    uint64_t pages;  // without spare ones
    uint64_t parked; // it is counted in the innermost pool
    const char *parked_class;
} rm_thread_pools;

typedef struct rm_pool_report {
    RM_ARRAY(rm_thread_pools) threads; // those that have a pool or a problem
    // Why no thread's slots could be found, or null. Pages from a scan can then take their place.
    const char *why_no_slots;
    bool has_only_pages;        // so pools without a page, and parked values, are missing
    bool has_unchecked_entries; // past RM_MAX_BAD_POOL_ISAS
} rm_pool_report;

// The newest page in use of each thread that has one, for where slots cannot be found.
typedef struct rm_hot_page {
    uint64_t pthread, address;
} rm_hot_page;

typedef RM_ARRAY(rm_hot_page) rm_hot_pages;

// `thread_number` is 0 for all threads. `scanned` may be null.
bool rm_report_pools(rm_request *request, uint32_t thread_number, const rm_hot_pages *scanned,
                     rm_pool_report *report);
