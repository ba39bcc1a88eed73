// Offsets and sizes in bytes, from xzone_malloc.h and early_malloc.c of libmalloc-792.41.1. They
// are the same on macOS and iOS, and with or without memory tagging.
#pragma once

enum {
    RM_XZ_GRANULE = 16,
    RM_XZ_SMALL_GRANULE = 1 << 10,
    RM_XZ_SLICE = 16 << 10,
    RM_XZ_SEGMENT = 4 << 20,
    RM_XZ_SLICES_PER_SEGMENT = RM_XZ_SEGMENT / RM_XZ_SLICE,

    RM_XZ_SMALL_CHUNK = 64 << 10,
    RM_XZ_SMALL_FREELIST_CHUNK = 128 << 10,
    RM_XZ_MOST_BLOCKS = RM_XZ_SLICE / RM_XZ_GRANULE, // in a chunk

    RM_XZ_LARGEST_ZEROED = 1 << 10,
    RM_XZ_LARGEST_TINY = 4 << 10,
    RM_XZ_LARGEST_SMALL = 32 << 10,
    RM_XZ_SIZE_CLASSES = 40,
    RM_XZ_CACHED_SIZE_CLASSES = 12,
};

// xzm_malloc_zone_s. Its arrays follow it, in the order of the pointers to them.
enum {
    RM_XZ_ZONE_PUBLIC_SIZE = 200, // a malloc_zone_t
    RM_XZ_ZONE_TOTAL_SIZE = 200,
    RM_XZ_ZONE_INDEX = 208,              // u16
    RM_XZ_ZONE_XZONE_COUNT = 210,        // u8
    RM_XZ_ZONE_SLOT_COUNT = 211,         // u8
    RM_XZ_ZONE_CACHED_XZONE_COUNT = 212, // u8
    RM_XZ_ZONE_XZONES = 216,
    RM_XZ_ZONE_SLOTS = 224,
    RM_XZ_ZONE_PARTIAL_LISTS = 232,
    RM_XZ_ZONE_MAIN = 240,               // null in the main zone
    RM_XZ_ZONE_HAS_SMALL_FREELIST = 250, // u8
    RM_XZ_ZONE_COOKIE = 320,
    RM_XZ_ZONE_SIZE = 384,

    RM_XZ_SLOT_SIZE = 32,
    RM_XZ_PARTIAL_LIST_SIZE = 16,

    RM_XZ_NO_ZONE = 0,
    RM_XZ_MAIN_ZONE = 1,
};

// xzm_main_malloc_zone_s, which extends it.
enum {
    RM_XZ_MAIN_TOTAL_SIZE = 384,
    RM_XZ_MAIN_RANGE_GROUP_COUNT = 410,   // u8
    RM_XZ_MAIN_SEGMENT_GROUP_COUNT = 413, // u8
    RM_XZ_MAIN_METAPOOL_COUNT = 414,      // u8
    RM_XZ_MAIN_EARLY_ARENA = 416,
    RM_XZ_MAIN_BIN_COUNT = 425, // u8
    RM_XZ_MAIN_BIN_SIZES = 432,
    RM_XZ_MAIN_BIN_BUCKET_COUNTS = 440,
    RM_XZ_MAIN_BIN_OFFSETS = 448,
    RM_XZ_MAIN_ISOLATION_ZONES = 456,
    RM_XZ_MAIN_RANGE_GROUPS = 464,
    RM_XZ_MAIN_SEGMENT_GROUPS = 472,
    RM_XZ_MAIN_METAPOOLS = 480,
    RM_XZ_MAIN_SEGMENT_TABLE = 488,
    RM_XZ_MAIN_EXTENDED_COUNT = 496, // 0 on iOS, where one table covers every address
    RM_XZ_MAIN_EXTENDED_TABLE = 504,
    RM_XZ_MAIN_HIGHEST_ZONE_INDEX = 516, // u16
    RM_XZ_MAIN_THREAD_CACHES = 560,
    RM_XZ_MAIN_RECLAIM_BUFFER = 568,
    RM_XZ_MAIN_SIZE = 576,

    RM_XZ_ISOLATION_ZONE_SIZE = 16,
    RM_XZ_RANGE_GROUP_SIZE = 80,
    RM_XZ_SEGMENT_GROUP_SIZE = 496,
    // A u16 in the second segment group: freed huge segments that it keeps, which no table has.
    RM_XZ_CACHED_HUGE_COUNT = RM_XZ_SEGMENT_GROUP_SIZE + 482,
};

// xzm_xzone_s: one size class, for one bucket of types. The first in the array is not used.
enum {
    RM_XZ_XZONE_EARLY_BUDGET = 40, // u16
    RM_XZ_XZONE_BLOCK_SIZE = 48,
    RM_XZ_XZONE_CAPACITY = 68,   // u32
    RM_XZ_XZONE_INDEX = 80,      // u8
    RM_XZ_XZONE_ZONE_INDEX = 82, // u16
    RM_XZ_XZONE_SIZE = 96,
};

// xzm_metapool_s, which allocates records, and the nodes of its two lists.
enum {
    RM_XZ_METAPOOL_ID = 4,        // u8
    RM_XZ_METAPOOL_SLAB_SIZE = 8, // u32
    RM_XZ_METAPOOL_SLABS = 24,
    RM_XZ_METAPOOL_FREE_RECORDS = 32,
    RM_XZ_METAPOOL_USED_OF_LAST_SLAB = 48, // u32
    RM_XZ_METAPOOL_SIZE = 64,

    RM_XZ_NODE_NEXT = 0,
    RM_XZ_NODE_BASE = 8,
    RM_XZ_NODE_SIZE = 16,

    RM_XZ_SEGMENT_METAPOOL = 0,
    RM_XZ_METAPOOLS = 5,
    RM_XZ_LARGEST_SLAB = 512 << 10,
};

// xzm_reclaim_buffer_s
enum {
    RM_XZ_RECLAIM_RING = 0,
    RM_XZ_RECLAIM_LENGTH = 8, // u32: the entries that the ring started with
    RM_XZ_RECLAIM_SIZE = 12,

    RM_XZ_RECLAIM_ENTRY_SIZE = 16,
    RM_XZ_LONGEST_RECLAIM_RING = 1 << 22,
};

// A segment table has a u32 for each 4 MB: the address of the segment's record, shifted, under a
// bit that is set unless it is huge. The extended table has a u32 for each further segment table:
// its address divided by its size.
enum {
    RM_XZ_TABLE_ENTRIES = 16384,
    RM_XZ_TABLE_SIZE = RM_XZ_TABLE_ENTRIES * 4,
    RM_XZ_EXTENDED_ENTRIES = 2048,
    RM_XZ_ENTRY_ADDRESS_BITS = 31,
    RM_XZ_ENTRY_SHIFT = 14,
};

// xzm_segment_s
enum {
    RM_XZ_SEGMENT_GROUP = 0,
    RM_XZ_SEGMENT_USED = 8,         // u32: chunks and guards
    RM_XZ_SEGMENT_SLICE_COUNT = 12, // u32
    RM_XZ_SEGMENT_ENTRY_COUNT = 16, // u32: the slices that have a record
    RM_XZ_SEGMENT_IS_HUGE = 20,     // u8
    RM_XZ_SEGMENT_BODY = 40,
    RM_XZ_SEGMENT_SLICES = 2104,
    RM_XZ_SEGMENT_RECORD_SIZE = 14392,
};

// xzm_slice_s. Only the first and last records of a span are kept up to date.
enum {
    RM_XZ_SLICE_STATE = 0,      // see below
    RM_XZ_SLICE_BLOCK_SIZE = 8, // u16, in a chunk with a free list
    RM_XZ_SLICE_CAPACITY = 10,  // u16, likewise
    RM_XZ_SLICE_BITS = 32,      // u8
    RM_XZ_SLICE_XZONE = 33,     // u8
    RM_XZ_SLICE_ZONE = 34,      // u16
    RM_XZ_SLICE_BACK = 36,      // u32: the distance to the span's first record
    RM_XZ_SLICE_COUNT = 40,     // u32
    RM_XZ_SLICE_RECORD_SIZE = 48,

    RM_XZ_KIND_MASK = 0xf,
    RM_XZ_IS_PRISTINE = 0x10,
};

// xzm_slice_kind_t
typedef enum rm_xzone_kind {
    RM_XZ_INVALID,
    RM_XZ_SINGLE_FREE,
    RM_XZ_TINY,
    RM_XZ_MULTI_FREE,
    RM_XZ_MULTI_BODY,
    RM_XZ_SMALL,
    RM_XZ_SMALL_FREELIST,
    RM_XZ_LARGE,
    RM_XZ_HUGE,
    RM_XZ_GUARD,
} rm_xzone_kind;

// The state of a small chunk is a u32 with a bit for each free block, then a u32 that counts the
// others. That of a chunk with a free list is xzm_chunk_atomic_meta_u, whose fields are in bits.
enum {
    RM_XZ_HEAD_BITS = 11, // an offset in granules, or one of the three values below
    RM_XZ_FREE_COUNT_SHIFT = 11,
    RM_XZ_FREE_COUNT_BITS = 11,
    RM_XZ_SLOT_SHIFT = 22,
    RM_XZ_SLOT_BITS = 6,

    RM_XZ_END_OF_LIST = 0x400,
    RM_XZ_MADVISED = 0x7fe,
    RM_XZ_MADVISING = 0x7ff,

    RM_XZ_NO_SLOT = 0,
    RM_XZ_THREAD_SLOT = 63,
};

// xzm_block_inline_meta_s, which starts a free block.
enum {
    RM_XZ_FREE_COOKIE = 0, // the zone's cookie XOR the block's address, with its memory tag
    RM_XZ_FREE_LINK = 8,   // the next offset, as in a head; on arm64e the top bits are a signature
    RM_XZ_FREE_SIZE = 16,

    RM_XZ_LINK_ZEROS_SHIFT = 24,
    RM_XZ_LINK_ZEROS_BITS = 13,
};

// xzm_thread_cache_s, then a xzm_xzone_thread_cache_u for each xzone that can be cached.
enum {
    RM_XZ_CACHE_NEXT = 0,
    RM_XZ_CACHE_MAIN = 16,
    RM_XZ_CACHE_TEARDOWN = 32, // 0 until its thread exits, then a number that rises with each exit
    RM_XZ_CACHE_ENTRIES = 40,

    RM_XZ_ENTRY_CHUNK = 0,       // the slice's record
    RM_XZ_ENTRY_HEAD = 16,       // u16: above RM_XZ_END_OF_LIST when it has no chunk
    RM_XZ_ENTRY_FREE_COUNT = 18, // u16
    RM_XZ_ENTRY_SIZE = 24,
};

// mfm_arena. Sizes and offsets that it stores are in granules. Its bitmap has two words for each 64
// granules: one marks where blocks start, the other the first and last granule of those in use.
enum {
    RM_XZ_EARLY_LOCK = 0, // u32
    RM_XZ_EARLY_USED = 4, // u32
    RM_XZ_EARLY_BUMP = 8,
    RM_XZ_EARLY_HIGHEST_BUMP = 16,
    RM_XZ_EARLY_BLOCK_COUNT = 24,
    RM_XZ_EARLY_FREE_LISTS = 32, // for each, a link that may be signed and one that never is
    RM_XZ_EARLY_FREE_LIST_COUNT = 11,
    RM_XZ_EARLY_SENTINEL = 216, // has only its top bit set
    RM_XZ_EARLY_BITMAP = 224,
    RM_XZ_EARLY_BLOCKS = 64 << 10,
    RM_XZ_EARLY_SIZE = 4 << 20,
};
