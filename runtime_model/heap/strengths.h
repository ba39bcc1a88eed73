// How the words of an instance hold what they point to: as its layout says, or else as the property
// that the ivar backs does.
#pragma once

#include "runtime_model/heap/heap.h"

// For rm_strength_in_type, when its memo has no answer.
rm_strength rm_find_strength_in_type(const rm_heap *heap, rm_heap_type *type, uint64_t offset);

// The type is prepared.
static inline rm_strength rm_strength_in_type(const rm_heap *heap, rm_heap_type *type,
                                              uint64_t offset) {
    uint8_t memo = offset / 8 < type->strength_count ? type->strengths[offset / 8] : 0;
    return memo ? (rm_strength)(memo - 1) : rm_find_strength_in_type(heap, type, offset);
}

// Reads, in few round trips, the properties that asking about every pointer of the heap's objects
// would read one class at a time. The types are prepared.
void rm_read_properties_at_stake(const rm_heap *heap);
