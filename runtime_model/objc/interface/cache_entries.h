// What a class's method cache holds. objc_msgSend looks there first, and runs what it finds.
#pragma once

#include "runtime_model/objc/classes/class_state.h"
#include "runtime_model/objc/interface/selectors.h"

// From objc4-779.1 on, a cache has at most a quarter of this.
#define RM_MAX_CACHE_BUCKETS 262144

typedef struct rm_cache_entry {
    uint64_t selector, imp;
    size_t bucket;
} rm_cache_entry;

typedef RM_ARRAY(rm_cache_entry) rm_cache_entries;

// In the order of the buckets.
bool rm_read_cache_entries(rm_request *request, const rm_class *cls, rm_cache_entries *entries);
void rm_fetch_cached_selectors(rm_request *request, const rm_cache_entries *entries);
// Sets `imp` to 0 when no entry has the selector.
bool rm_find_cached_imp(rm_request *request, const rm_cache_entries *entries,
                        const rm_selector *selector, uint64_t *imp);

// Whether the IMP is the runtime's own, which starts to forward a message. The cache has it for a
// selector that was sent and not found.
bool rm_is_forwarding_imp(rm_request *request, uint64_t imp);
