// The zones of Apple's libmalloc, other than xzone, for rm_probe_libmalloc.
//
// A zone's name and version say little: programs rename zones, and layouts have changed within one
// version. So each back end looks for its own invariants in the zone at `zone->address`. If they
// hold, it sets the zone's back end and returns true. A "no" is not an error.
#pragma once

#include "runtime_model/malloc/allocator.h"

// The sum of a few such addresses and sizes cannot overflow.
static inline bool rm_is_user_address(uint64_t address) {
    return address >> RM_MEMORY_TAG_SHIFT == 0;
}

// As rm_read, but a page that a core leaves out reads as zeros. A Mac's core has no page that was
// never written, and also none that was compressed, so the caller must check that zeros make sense.
// `before_hole` is how many bytes came before the first such page, or the range's size.
bool rm_read_sparse(rm_request *request, rm_range range, const char *what, uint8_t *buffer,
                    size_t *before_hole);

// `padding` is the size to which the zone's malloc_zone_t may have been padded.
bool rm_open_nano(rm_request *request, uint64_t padding, rm_zone *zone);
bool rm_open_magazine(rm_request *request, uint64_t padding, rm_zone *zone);

// Probabilistic Guard Malloc, which serves a sample of the requests to the zone that it wraps.
// `fields` is the address of its pointer to that zone.
bool rm_open_pgm(rm_request *request, uint64_t fields, rm_zone *zone);

// The sanitizer zone has no blocks of its own, but keeps freed ones from the zones that it wraps.
// This makes those zones report them as free. `padding` is where the sanitizer zone's starts.
void rm_apply_quarantine(rm_request *request, uint64_t padding, rm_zones *zones);
