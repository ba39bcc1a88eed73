// Sorts the entries of pools by class. Private to pool_report.c.
#pragma once

#include "runtime_model/inspect/pool_report.h"

// Each first word that looks like an isa and is none costs reads. After this many, no more classes
// are looked up.
#define RM_MAX_BAD_POOL_ISAS 1000

typedef struct rm_pending_entry {
    uint64_t object;
    uint32_t releases;
    uint32_t pool; // an index in the list of pools that goes with the entries
} rm_pending_entry;

// Fills in the classes of the pools, and reorders the entries. False past the limit above.
bool rm_count_pool_classes(rm_request *request, rm_pending_entry *entries, size_t count,
                           rm_pool *pools, size_t pool_count);

// Null for what is no object.
const char *rm_name_pool_entry(rm_request *request, uint64_t object);
