// A quick test that says of most addresses that they are in none of some ranges, and never says so
// wrongly. Private to the scan and the graph.
#pragma once

#include "runtime_model/target/target.h"

enum { RM_FILTER_SIZE = 65536, RM_FILTER_GRAIN_BITS = 14 };

// All zeros holds nothing.
typedef struct rm_filter {
    uint64_t lowest, span;
    bool grains[RM_FILTER_SIZE];
} rm_filter;

static inline void rm_filter_add(rm_filter *filter, uint64_t start, uint64_t end) {
    uint64_t highest = filter->lowest + filter->span;
    if (!filter->span || start < filter->lowest)
        filter->lowest = start;
    filter->span = (end > highest ? end : highest) - filter->lowest;
    uint64_t first = start >> RM_FILTER_GRAIN_BITS, last = (end - 1) >> RM_FILTER_GRAIN_BITS;
    for (uint64_t grain = first; grain <= last && grain - first < RM_FILTER_SIZE; grain++)
        filter->grains[grain % RM_FILTER_SIZE] = true;
}

static inline bool rm_filter_passes(const rm_filter *filter, uint64_t address) {
    return address - filter->lowest < filter->span &&
           filter->grains[(address >> RM_FILTER_GRAIN_BITS) % RM_FILTER_SIZE];
}
