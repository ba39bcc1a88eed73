// Which of a chunk's blocks are free.
//
// A small chunk has a bitmap, or like a tiny one a list that runs through its free blocks. Such a
// list's count also covers the blocks at the chunk's end that have not been handed out yet. A
// thread that takes a chunk into its cache takes the list too, and other threads start a new one.
#include "runtime_model/malloc/xzone_records.h"

static rm_xzone_free_list shared_list(const rm_xzone_span *chunk) {
    return (rm_xzone_free_list){
        .head = (unsigned)rm_field(chunk->state, 0, RM_XZ_HEAD_BITS),
        .count = (unsigned)rm_field(chunk->state, RM_XZ_FREE_COUNT_SHIFT, RM_XZ_FREE_COUNT_BITS),
    };
}

static uint64_t slot_of(const rm_xzone_span *chunk) {
    return rm_field(chunk->state, RM_XZ_SLOT_SHIFT, RM_XZ_SLOT_BITS);
}

static uint32_t free_bitmap(const rm_xzone_span *chunk) {
    return (uint32_t)chunk->state;
}

static uint64_t used_count(const rm_xzone_span *chunk) {
    return chunk->state >> 32;
}

bool rm_is_empty_xzone_chunk(const rm_xzone_span *chunk) {
    if (chunk->kind == RM_XZ_SMALL)
        return used_count(chunk) == 0;
    if (chunk->zone_index == RM_XZ_NO_ZONE && chunk->state == 0)
        return true;
    rm_xzone_free_list list = shared_list(chunk);
    return list.count == 0 && (list.head == RM_XZ_MADVISED || list.head == RM_XZ_MADVISING);
}

static bool is_consistent(const rm_xzone_main *main, const uint8_t *record,
                          const rm_xzone_span *chunk) {
    if (chunk->zone_index > main->highest_zone_index)
        return false;
    if (chunk->kind == RM_XZ_LARGE || chunk->kind == RM_XZ_HUGE)
        return chunk->zone_index != RM_XZ_NO_ZONE;
    if (!chunk->block_size || chunk->kind != rm_xzone_chunk_kind(main, chunk->block_size) ||
        chunk->range.size != rm_xzone_chunk_size(chunk->kind))
        return false;
    // Such a chunk is set aside for its size class.
    if (chunk->zone_index == RM_XZ_NO_ZONE)
        return rm_is_empty_xzone_chunk(chunk);
    if (chunk->kind == RM_XZ_SMALL) {
        unsigned free_count = (unsigned)__builtin_popcount(free_bitmap(chunk));
        return free_bitmap(chunk) >> chunk->capacity == 0 &&
               free_count + used_count(chunk) == chunk->capacity;
    }
    return rm_u16(record + RM_XZ_SLICE_BLOCK_SIZE) == chunk->block_size &&
           rm_u16(record + RM_XZ_SLICE_CAPACITY) == chunk->capacity &&
           shared_list(chunk).count <= chunk->capacity;
}

void rm_decode_xzone_chunk(const rm_xzone_main *main, const uint8_t *record, rm_xzone_span *chunk) {
    chunk->zone_index = rm_u16(record + RM_XZ_SLICE_ZONE);
    if (chunk->kind != RM_XZ_LARGE && chunk->kind != RM_XZ_HUGE) {
        chunk->state = rm_u64(record + RM_XZ_SLICE_STATE);
        chunk->block_size = rm_xzone_block_size(main, record[RM_XZ_SLICE_XZONE]);
    }
    if (chunk->block_size)
        chunk->capacity = (uint32_t)chunk->range.size / chunk->block_size;
    chunk->is_inconsistent = !is_consistent(main, record, chunk);
}

// Each slice of a chunk with a bitmap is given back as soon as no block in use touches it.
static uint64_t bytes_before_free_slice(const rm_xzone_span *chunk) {
    uint64_t end = 0;
    for (uint64_t i = 0; i < chunk->capacity; i++) {
        uint64_t offset = i * chunk->block_size;
        if (offset >= end + RM_XZ_SLICE)
            break;
        if (!(free_bitmap(chunk) >> i & 1))
            end = rm_round_up(offset + chunk->block_size, RM_XZ_SLICE);
    }
    return end;
}

uint64_t rm_xzone_bytes_in_use(const rm_xzone_span *span) {
    if (!span->capacity || span->is_inconsistent || rm_is_empty_xzone_chunk(span))
        return 0;
    if (span->kind == RM_XZ_SMALL)
        return bytes_before_free_slice(span);
    // A tiny chunk is one page, and a chunk leaves its slot only once it has been full.
    uint64_t handed_out = span->capacity;
    if (span->kind == RM_XZ_SMALL_FREELIST && slot_of(span) != RM_XZ_NO_SLOT)
        handed_out -= shared_list(span).count;
    return rm_round_up(handed_out * span->block_size, RM_XZ_SLICE);
}

bool rm_is_in_thread_cache(const rm_xzone_span *span) {
    return span->kind == RM_XZ_TINY && slot_of(span) == RM_XZ_THREAD_SLOT;
}

typedef struct chunk_walk {
    rm_request *request;
    const rm_xzone_span *chunk;
    uint64_t cookie;
    // The chunk's first bytes: all of a tiny one.
    const uint8_t *bytes;
    uint64_t size;
    bool *is_free;
} chunk_walk;

static bool fail_list(const chunk_walk *walk) {
    uint64_t start = walk->chunk->range.start;
    return rm_fail(walk->request, RM_INVALID, start,
                   "the free list of the xzone chunk at " RM_ADDRESS " is damaged or being changed",
                   start);
}

static bool is_cookie(const chunk_walk *walk, uint64_t offset, uint64_t word) {
    uint64_t expected = walk->cookie ^ (walk->chunk->range.start + offset);
    return rm_strip_memory_tag(walk->request, word ^ expected) == 0;
}

static bool read_free_block(const chunk_walk *walk, uint64_t offset, uint8_t *block) {
    if (offset + RM_XZ_FREE_SIZE <= walk->size) {
        memcpy(block, walk->bytes + offset, RM_XZ_FREE_SIZE);
        return true;
    }
    uint64_t address = walk->chunk->range.start + offset;
    // A read on demand would read ahead, into pages that were never used.
    rm_prefetch(walk->request, address, RM_XZ_FREE_SIZE);
    return rm_read(walk->request, address, RM_XZ_FREE_SIZE, "a free block", block);
}

// Marks the blocks on a list, and says how many of its count were not on it.
static bool mark_list(const chunk_walk *walk, rm_xzone_free_list list, unsigned *unlisted) {
    const rm_xzone_span *chunk = walk->chunk;
    uint64_t granule = chunk->kind == RM_XZ_TINY ? RM_XZ_GRANULE : RM_XZ_SMALL_GRANULE;
    unsigned left = list.count;
    for (uint64_t next = list.head; next != RM_XZ_END_OF_LIST; left--) {
        uint64_t offset = next * granule, index = offset / chunk->block_size;
        if (left == 0 || offset % chunk->block_size != 0 || index >= chunk->capacity ||
            walk->is_free[index])
            return fail_list(walk);
        uint8_t block[RM_XZ_FREE_SIZE];
        if (!read_free_block(walk, offset, block))
            return false;
        uint64_t link = rm_u64(block + RM_XZ_FREE_LINK);
        if (!is_cookie(walk, offset, rm_u64(block + RM_XZ_FREE_COOKIE)) ||
            rm_field(link, RM_XZ_LINK_ZEROS_SHIFT, RM_XZ_LINK_ZEROS_BITS) != 0)
            return fail_list(walk);
        walk->is_free[index] = true;
        next = rm_field(link, 0, RM_XZ_HEAD_BITS);
    }
    *unlisted = left;
    return true;
}

// Checks the blocks that no list holds against their first words, where those are at hand, and
// marks the last `unused` of them.
static bool mark_unused(const chunk_walk *walk, unsigned unused) {
    const rm_xzone_span *chunk = walk->chunk;
    // calloc relies on the smaller sizes being zeroed. Only those can leave a thread's cache before
    // they have been full.
    bool is_zeroed = chunk->block_size <= RM_XZ_LARGEST_ZEROED;
    if (unused > chunk->capacity || (unused && !is_zeroed && slot_of(chunk) == RM_XZ_NO_SLOT))
        return fail_list(walk);
    for (uint64_t i = 0; i < chunk->capacity; i++) {
        bool is_unused = i >= chunk->capacity - unused;
        if (walk->is_free[i] && is_unused)
            return fail_list(walk);
        uint64_t offset = i * chunk->block_size;
        walk->is_free[i] |= is_unused;
        if (offset >= walk->size)
            continue;
        uint64_t word = rm_u64(walk->bytes + offset);
        bool has_cookie = is_cookie(walk, offset, word);
        // On its way to or from a list, or on one that this layout does not have.
        if (!walk->is_free[i] && has_cookie)
            return fail_list(walk);
        // It holds something, so it was handed out after all.
        if (is_unused && (is_zeroed || chunk->is_pristine) && word != 0 && !has_cookie)
            return fail_list(walk);
    }
    return true;
}

static bool mark_free_blocks(const chunk_walk *walk, const rm_xzone_free_list *cached) {
    unsigned unused;
    if (!mark_list(walk, shared_list(walk->chunk), &unused))
        return false;
    if (rm_is_in_thread_cache(walk->chunk)) {
        if (!cached || unused != 0)
            return fail_list(walk);
        if (!mark_list(walk, *cached, &unused))
            return false;
    }
    return mark_unused(walk, unused);
}

// A larger chunk may lack pages in a core, since a block in use need never be written to.
static bool walk_with_bytes(chunk_walk *walk, const rm_xzone_free_list *cached,
                            const uint8_t *bytes, uint64_t size) {
    if (walk->chunk->kind == RM_XZ_TINY && size < RM_XZ_SLICE)
        return rm_fail_read(walk->request, walk->chunk->range.start, "an xzone chunk");
    walk->bytes = bytes;
    walk->size = rm_round_down(size, RM_XZ_FREE_SIZE);
    return mark_free_blocks(walk, cached);
}

static bool walk_in_stream(chunk_walk *walk, const rm_xzone_free_list *cached, rm_stream *stream) {
    uint64_t start = walk->chunk->range.start, size = rm_xzone_bytes_in_use(walk->chunk);
    const uint8_t *bytes = size ? rm_stream_at(stream, start, RM_XZ_SLICE) : NULL;
    size = bytes ? rm_min(size, rm_range_end(stream->held) - start) : 0;
    return walk_with_bytes(walk, cached, bytes, size);
}

static bool walk_in_cache(chunk_walk *walk, const rm_xzone_free_list *cached) {
    rm_request *request = walk->request;
    uint64_t start = walk->chunk->range.start, size = rm_xzone_bytes_in_use(walk->chunk);
    // A larger chunk is worth fetching only for the sake of its list.
    if (walk->chunk->kind != RM_XZ_TINY && shared_list(walk->chunk).head == RM_XZ_END_OF_LIST)
        size = 0;
    uint8_t *bytes = rm_alloc(request->arena, size, 1);
    rm_prefetch(request, start, size);
    bool is_marked =
        walk_with_bytes(walk, cached, bytes, rm_read_some(request, start, size, bytes));
    rm_release(request->arena, bytes);
    return is_marked;
}

bool rm_find_free_xzone_blocks(rm_request *request, const rm_xzone_zone *zone,
                               const rm_xzone_span *chunk, const rm_xzone_free_list *cached,
                               rm_stream *stream, bool *is_free) {
    bool is_all_free = rm_is_empty_xzone_chunk(chunk);
    memset(is_free, is_all_free, chunk->capacity);
    if (is_all_free)
        return true;
    if (chunk->kind == RM_XZ_SMALL) {
        for (unsigned i = 0; i < chunk->capacity; i++)
            is_free[i] = free_bitmap(chunk) >> i & 1;
        return true;
    }
    chunk_walk walk = {
        .request = request, .chunk = chunk, .cookie = zone->cookie, .is_free = is_free};
    return stream ? walk_in_stream(&walk, cached, stream) : walk_in_cache(&walk, cached);
}
