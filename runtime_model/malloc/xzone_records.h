// What the files of the xzone back end share: its records, once read and checked. See xzone.h.
#pragma once

#include "runtime_model/malloc/xzone.h"
#include "runtime_model/malloc/xzone_layouts.h"

// What all zones share, which the main zone keeps.
typedef struct rm_xzone_main {
    uint64_t address;
    uint64_t early_arena; // 0 when there is none
    rm_range segment_groups;
    uint64_t metapools;
    uint64_t segment_table;
    uint64_t extended_table; // 0 when there is none
    uint64_t first_thread_cache;
    uint64_t reclaim_buffer; // 0 when there is none
    unsigned highest_zone_index;
    unsigned xzone_count, cached_xzone_count;
    bool has_small_freelist;
} rm_xzone_main;

typedef struct rm_xzone_zone {
    rm_range record;
    unsigned index;
    uint64_t cookie;
    rm_xzone_main main;
} rm_xzone_zone;

typedef struct rm_xzone_free_list {
    unsigned head;
    unsigned count; // includes the blocks at the chunk's end that have not been handed out yet
} rm_xzone_free_list;

typedef struct rm_xzone_span {
    rm_range range;
    uint64_t record;
    rm_xzone_kind kind;
    bool is_pristine; // all zeros; for a chunk, when it was made
    bool is_inconsistent;

    // Of a chunk.
    unsigned zone_index;
    uint32_t block_size, capacity; // 0 when large or huge
    uint64_t state;

    // Reading ahead from the span's start may go this far, over nothing but pages in use.
    uint64_t read_limit;
} rm_xzone_span;

// One whose spans do not fit together has a single span, which is invalid and inconsistent.
typedef struct rm_xzone_segment {
    rm_range range;
    size_t span_count;
    rm_xzone_span spans[RM_XZ_SLICES_PER_SEGMENT];
} rm_xzone_segment;

// The entry of a segment table for a range of addresses.
typedef struct rm_xzone_entry {
    rm_range range;
    uint32_t value; // 0 when no segment is there
} rm_xzone_entry;

typedef RM_ARRAY(rm_xzone_entry) rm_xzone_entries;

// xzone_zone.c

bool rm_read_xzone_zone(rm_request *request, uint64_t address, rm_xzone_zone *zone);
uint64_t rm_xzone_good_size(uint64_t size);
// The size of the blocks that an xzone holds; 0 if there is no such xzone.
uint32_t rm_xzone_block_size(const rm_xzone_main *main, unsigned xzone_index);
rm_xzone_kind rm_xzone_chunk_kind(const rm_xzone_main *main, uint32_t block_size);
uint32_t rm_xzone_chunk_size(rm_xzone_kind kind);

// xzone_metapools.c

// Appends a copy of `model` for each range that holds records.
bool rm_list_xzone_records(rm_request *request, const rm_xzone_main *main, rm_zone_region model,
                           rm_zone_regions *regions);
// How many segments the tables should have, going by the records that are allocated.
bool rm_count_xzone_segments(rm_request *request, const rm_xzone_main *main, uint64_t *count);

// xzone_segments.c

// Appends an entry for each segment, in order of address.
bool rm_list_xzone_entries(rm_request *request, const rm_xzone_main *main,
                           rm_xzone_entries *entries);
bool rm_read_xzone_entry(rm_request *request, const rm_xzone_main *main, uint64_t address,
                         rm_xzone_entry *entry);
uint64_t rm_xzone_segment_record(rm_xzone_entry entry);
bool rm_read_xzone_segment(rm_request *request, const rm_xzone_main *main, rm_xzone_entry entry,
                           rm_xzone_segment *segment);

// xzone_chunks.c

// Fills in and checks the fields of a chunk whose range and kind are set, from its slice's record.
void rm_decode_xzone_chunk(const rm_xzone_main *main, const uint8_t *record, rm_xzone_span *chunk);
// How many bytes at a span's start are sure to lie in pages that small or tiny blocks are using.
uint64_t rm_xzone_bytes_in_use(const rm_xzone_span *span);
// Whether the chunk's pages have been given back, or never used.
bool rm_is_empty_xzone_chunk(const rm_xzone_span *chunk);
bool rm_is_in_thread_cache(const rm_xzone_span *span);
// Sets a flag for each of the chunk's blocks. `cached` is the free list that a thread keeps for
// it, or null. Reads through the page cache when `stream` is null.
bool rm_find_free_xzone_blocks(rm_request *request, const rm_xzone_zone *zone,
                               const rm_xzone_span *chunk, const rm_xzone_free_list *cached,
                               rm_stream *stream, bool *is_free);

// xzone_thread_caches.c

// Maps the record of each chunk that a thread has taken to that thread's rm_xzone_free_list.
bool rm_read_xzone_thread_caches(rm_request *request, const rm_xzone_main *main, rm_map *lists);

// xzone_early.c

bool rm_each_early_block(rm_request *request, uint64_t address, rm_stream *stream,
                         rm_block_visitor visitor);
// `address` is in the arena. Sets the block's state and range.
bool rm_early_block_at(rm_request *request, uint64_t arena_address, uint64_t address,
                       rm_malloc_block *block);
