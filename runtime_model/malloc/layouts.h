// The allocators' own records: offsets and sizes in bytes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RM_MALLOC_ALIGNMENT = 16 };

// libmalloc's magazine_zone.h and thresholds.h. A region starts with its records.
enum {
    RM_REGION_BYTES_USED = 16,
    RM_REGION_RECORDS = 40,

    RM_TINY_REGION_SIZE = 1 << 20,
    RM_TINY_QUANTUM = 16,
    RM_TINY_QUANTA = 64504, // for each 32 of them, a u32 of block starts and a u32 of those in use
    RM_TINY_MOST_QUANTA = 63,

    RM_SMALL_REGION_SIZE = 1 << 23,
    RM_SMALL_QUANTUM = 512,
    RM_SMALL_QUANTA = 16319, // for each, a u16: the length of the block that starts there
    RM_SMALL_IS_FREE = 1 << 15,
};

// libmalloc's nano_zone_common.h and nanov2_zone.h.
enum { RM_NANO_SLOTS_PER_BLOCK = 1024 };

static inline bool rm_is_in_nano_zone(bool is_device, uint64_t address) {
    return is_device ? address >> 29 == 0x14 : address >> 44 == 6;
}

// glibc's malloc.c and arena.c. A chunk is the size of a free one before it, its own size with
// three flags, then the caller's bytes, which run on over the next chunk's first word.
enum {
    RM_CHUNK_HEADER_SIZE = 16,
    RM_CHUNK_SMALLEST = 32,
    RM_CHUNK_PREVIOUS_IN_USE = 1,
    RM_CHUNK_IS_MAPPED = 2,
    RM_CHUNK_FLAGS = 7,
    RM_CHUNK_LARGEST_FAST = 176,
    RM_CHUNK_LARGEST_CACHED = 1040,
};
