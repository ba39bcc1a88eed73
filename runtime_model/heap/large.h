// Arrays with an item for each object or pointer. Private to the scan and the graph.
#pragma once

#include "runtime_model/base/arena.h"

// As rm_alloc, in large pages where the host has them: with small ones, page faults and misses in
// the translation cache cost more than the work itself.
void *rm_alloc_large(rm_arena *arena, size_t count, size_t size);
// The same without clearing, so that what is never used takes no memory.
void *rm_reserve_large(rm_arena *arena, size_t count, size_t size);

// For a function that only prefetches. GCC would drop a call to it as having no effect.
#define RM_PREFETCHES __attribute__((always_inline)) static inline
