// libmalloc's own records: offsets and sizes in bytes.
#pragma once

#include <stdint.h>

enum { RM_MALLOC_ALIGNMENT = 16 };

// libmalloc's malloc.h: malloc_zone_t, with which every zone starts, and its introspection table.
enum {
    RM_ZONE_NAME = 72,
    RM_ZONE_INTROSPECTION = 96,
    RM_ZONE_VERSION = 104,
    RM_ZONE_SHORTEST = 144, // in libmalloc-283
    RM_ZONE_LONGEST = 200,  // from 646

    RM_INTROSPECTION_ZONE_TYPE = 128,
    RM_FIRST_VERSION_WITH_TYPE = 14,
    RM_ZONE_TYPE_XZONE = 1,
    RM_ZONE_TYPE_SANITIZER = 3,
};

// PAGE_MAX_SIZE, to which nano and magazine pad their malloc_zone_t, is one of these.
enum { RM_SMALL_PAGE = 4096, RM_LARGE_PAGE = 16384 };

// libmalloc's magazine_rack.h: rack_t. The tiny, small and medium racks follow the zone's padding,
// each aligned to a cache line. That is 128 bytes, or 64 in the older releases for arm64.
enum {
    RM_RACK_LOCK = 0,
    RM_RACK_TYPE = 4, // 1 for tiny, 2 for small, 3 for medium
    RM_RACK_REGIONS_ADDED = 8,
    RM_RACK_REGIONS_REMOVED = 16,
    RM_RACK_GENERATION = 24, // points to one of the two at RM_RACK_GENERATIONS
    RM_RACK_GENERATIONS = 32,
    RM_RACK_MAGAZINE_COUNT = 608,
    RM_RACK_MAGAZINES = 624, // the depot lies just before the first
    RM_RACK_SIZE = 648,
    RM_RACK_MOST_MAGAZINES = 64,

    RM_GENERATION_CAPACITY = 0,
    RM_GENERATION_TABLE = 16,
    RM_GENERATION_NEXT = 24,
    RM_GENERATION_SIZE = 32,
};

// libmalloc's magazine_zone.h: magazine_t.
enum {
    RM_MAGAZINE_LOCK = 0,
    RM_MAGAZINE_LAST_FREE = 8,
    RM_MAGAZINE_UNUSED_AT_END = 2128,
    RM_MAGAZINE_UNUSED_AT_START = 2136,
    RM_MAGAZINE_LAST_REGION = 2144,
    RM_MAGAZINE_FIRST_TRAILER = 2176,
    RM_MAGAZINE_SIZE = 2560,
};

// The rest of szone_t, after the racks, and large_entry_t. A zone with no cache ends earlier.
enum {
    RM_LARGE_LOCK = 0,
    RM_LARGE_IN_USE = 4,
    RM_LARGE_CAPACITY = 8,
    RM_LARGE_TABLE = 16,
    RM_LARGE_CACHE_OLDEST = 32,
    RM_LARGE_CACHE_NEWEST = 36,
    RM_LARGE_CACHE = 40,
    RM_LARGE_CACHE_DEPTH = 1576,
    RM_LARGE_RECORDS_SIZE = 1584,
    RM_LARGE_CACHE_DEEPEST = 64,

    RM_LARGE_ENTRY_ADDRESS = 0,
    RM_LARGE_ENTRY_LENGTH = 8,
    RM_LARGE_ENTRY_SIZE = 24,
};

// magazine_zone.h and thresholds.h. A region's records are its region_trailer_t, then a description
// of each quantum. They start the region, but up to libmalloc-283.60 they followed its blocks.
enum {
    RM_REGION_BYTES_USED = 16,
    RM_REGION_MAGAZINE = 24,
    RM_REGION_PINS = 28,
    RM_OLD_REGION_PINS = 4,
    RM_OLD_REGION_BYTES_USED = 28,
    RM_OLD_REGION_MAGAZINE = 36,
    RM_REGION_RECORDS = 40,

    RM_TINY_REGION_SIZE = 1 << 20,
    RM_TINY_QUANTUM = 16,
    RM_TINY_QUANTA = 64504, // for each 32 of them, a u32 of block starts and a u32 of those in use
    RM_TINY_MOST_QUANTA = 63,
    RM_TINY_LARGEST = 1008,

    RM_SMALL_REGION_SIZE = 1 << 23,
    RM_SMALL_QUANTUM = 512,
    RM_SMALL_QUANTA = 16319, // for each, a u16: the length of the block that starts there
    RM_SMALL_IS_FREE = 1 << 15,
    RM_SMALL_LARGEST = 32 << 10,
    RM_SMALL_LARGEST_ON_DEVICES = 15 << 10,

    RM_MEDIUM_REGION_SIZE = 1 << 27,
    RM_MEDIUM_QUANTUM = 32 << 10,
    RM_MEDIUM_QUANTA = 4095, // described as in a small region
    RM_MEDIUM_LARGEST = 8 << 20,
};

// libmalloc's nano_zone_common.h and nanov2_zone.h.
enum {
    RM_NANO_REGION_SIZE = 1 << 29,
    RM_NANO_ARENA_SIZE = 1 << 26,
    RM_NANO_BLOCK_SIZE = 1 << 14,
    RM_NANO_BLOCKS_PER_ARENA = 4096,
    RM_NANO_BLOCKS_PER_UNIT = 64, // each size class has a whole number of units in an arena
    RM_NANO_SLOTS_PER_BLOCK = 1024,
    RM_NANO_LARGEST = 256,

    // nanozonev2_t, from the end of its padding. Before libmalloc-409, a lock came first.
    RM_NANO_COOKIES = 12296,
    RM_OLD_NANO_COOKIES = 12304,
    // From there:
    RM_NANO_ASLR_COOKIE = 0,
    RM_NANO_ASLR_COOKIE_ALIGNED = 8,
    RM_NANO_SLOT_COOKIE = 16,
    RM_NANO_REGIONS_LOCK = 36,
    RM_NANO_FIRST_REGION = 40,
    RM_NANO_NEXT_ARENA = 48,
    // Before libmalloc-374, these three stood in place of the last.
    RM_OLD_NANO_CURRENT_REGION = 48,
    RM_OLD_NANO_NEXT_ARENA = 56,
    RM_OLD_NANO_REGION_LIMIT = 64,
    RM_NANO_FIELDS_SIZE = 72,

    // nanov2_block_meta_t: `next_slot` is the first free slot, counted from 1, or one of these.
    RM_NANO_NEXT_SLOT_BITS = 11,
    RM_NANO_FREE_COUNT_BITS = 10,
    RM_NANO_NEVER_USED = 0,
    RM_NANO_GUARD = 0x7fa,
    RM_NANO_END_OF_LIST = 0x7fb,
    RM_NANO_FULL = 0x7fc, // those above it mark a block that has been emptied

    RM_NANO_SLOT_NEXT = 8, // nanov2_free_slot_t, after the slot's address xor the slot cookie
};

#define RM_NANO_SLOT_COOKIE_MASK UINT64_C(0x0000ffffffff0000)

// libmalloc's pgm_malloc.c: pgm_zone_t, from its pointer to the zone that it wraps, and slot_t.
enum {
    RM_PGM_SLOT_COUNT = 8,
    RM_PGM_SIZE = 40,
    RM_PGM_BEGIN = 48,
    RM_PGM_END = 56,
    RM_PGM_RESERVED_SIZE = 64,
    RM_PGM_RESERVED_BEGIN = 72,
    RM_PGM_SLOTS = 80,
    RM_OLD_PGM_SLOTS = 64, // libmalloc-317 reserved no more than it used
    RM_PGM_FIELDS_SIZE = 96,

    RM_PGM_SLOT_STATE_MASK = 3,
    RM_PGM_SLOT_IN_USE = 1,
    RM_PGM_SLOT_FREED = 2,
    RM_PGM_SLOT_LENGTH = 4,
    RM_PGM_SLOT_OFFSET = 6,
    RM_PGM_SLOT_SIZE = 8,
};

// libmalloc's sanitizer_malloc.c, called quarantine_malloc.c before 474. A page of padding starts
// this far after the zone's pointer to the zone that it wraps, and the quarantine follows it.
enum {
    RM_SANITIZER_PADDING = 56,
    RM_OLD_SANITIZER_PADDING = 48,

    RM_QUARANTINE_LOCK = 0,
    RM_QUARANTINE_HEAD = 8,
    RM_QUARANTINE_COUNT = 24,
    RM_QUARANTINE_BYTES = 32,
    RM_QUARANTINE_SIZE = 40,
    RM_QUARANTINE_LINK_BITS = 48, // of a block's first word; the rest is its size
};
