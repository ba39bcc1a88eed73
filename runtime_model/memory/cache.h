// The page cache: what has been fetched, found by cache line. Private to the reader.
#pragma once

#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"

// The bytes of one fetch.
typedef struct rm_extent {
    rm_range range;
    uint8_t bytes[];
} rm_extent;

// Whether a round trip costs so little that reading far ahead would lose time.
static inline bool rm_has_quick_reads(const rm_request *request) {
    return request->target->is_core || request->process->latency.is_low;
}

// Null when the address is not cached. The extent lasts until the next fetch.
const rm_extent *rm_cached_extent(rm_request *request, uint64_t address);

// The segment to fetch an address with. A core needs none: it has one stop, and no margins.
static inline rm_region rm_segment_for_fetch(rm_request *request, uint64_t address) {
    return request->target->is_core ? (rm_region){0} : rm_segment_pages_quickly(request, address);
}

typedef enum rm_source { RM_FROM_PROCESS, RM_FROM_FILE } rm_source;

// Asks for the range in one call, caches what comes, and returns how much that was. `segment` is
// what rm_segment_pages gives for the range's start.
size_t rm_fetch_extent(rm_request *request, rm_source source, rm_range range, rm_region segment);

// The range in whole lines, with a margin on each side as far as its segment goes.
rm_range rm_add_margin(rm_range range, uint64_t margin, rm_region segment);

// What to fetch for a miss. It grows as misses cluster, so that a walk which names no batch still
// takes few round trips.
rm_range rm_read_ahead(rm_request *request, uint64_t address);
