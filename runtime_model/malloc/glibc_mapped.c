// Mapped chunks. glibc keeps only their total size, so they are looked for until that is reached.
//
// One starts on a page, but not always where a mapping does: the kernel joins neighbours.
#include "runtime_model/malloc/glibc.h"
#include "runtime_model/target/images.h"
#include "runtime_model/target/mappings.h"

#include <stdlib.h>

enum {
    // Reading an untouched page can add it to a live process, so the search gives up after these.
    MOST_PAGES_SWEPT = 512,
    PAGES_AT_ONCE = 16,
    LARGEST_MOVED_ALIGNMENT = 256 << 10,
};

typedef struct search {
    rm_request *request;
    const rm_mappings *mappings;
    RM_ARRAY(rm_range) unclaimed; // writable memory where another chunk may start
    uint64_t missing_bytes;
    rm_mapped_chunks *found;
} search;

bool rm_decode_mapped_chunk(uint64_t chunk, rm_chunk_header header, rm_mapped_chunk *mapped) {
    // An aligned block has its chunk further into the mapping, and says how far.
    uint64_t size = rm_chunk_size(header), offset = header.previous_size;
    if ((header.size_and_flags & RM_GLIBC_FLAGS) != RM_GLIBC_IS_MAPPED || offset > chunk ||
        chunk >= RM_ADDRESS_LIMIT || size <= RM_GLIBC_HEADER_SIZE ||
        size > RM_ADDRESS_LIMIT - chunk || (chunk - offset) % RM_PAGE || (chunk + size) % RM_PAGE)
        return false;
    mapped->mapping = (rm_range){chunk - offset, offset + size};
    mapped->block = (rm_range){chunk + RM_GLIBC_HEADER_SIZE, size - RM_GLIBC_HEADER_SIZE};
    return true;
}

// struct malloc_par is known by the address of the main heap, which it holds.
static bool read_mapped_bytes(rm_request *request, rm_glibc *glibc, uint64_t *bytes) {
    const rm_glibc_arenas *main_arena = rm_read_main_arena(request, glibc);
    if (!main_arena)
        return false;
    rm_range data = glibc->image->data;
    rm_prefetch(request, data.start, data.size);
    for (uint64_t at = data.start; main_arena->heaps.count && at + 32 <= rm_range_end(data);
         at += 8) {
        struct {
            uint64_t mapped_bytes, most_mapped_bytes, heap_start, cache_bins;
        } record;
        if (!rm_read(request, at, sizeof record, "libc's variables", &record))
            return false;
        if (record.heap_start == main_arena->heaps.items[0]->range.start &&
            record.mapped_bytes <= record.most_mapped_bytes && record.cache_bins < RM_PAGE &&
            (record.mapped_bytes | record.most_mapped_bytes) % RM_PAGE == 0) {
            *bytes = record.mapped_bytes;
            return true;
        }
    }
    return rm_fail(request, RM_UNSUPPORTED, data.start,
                   "cannot tell how much glibc has mapped for large blocks");
}

static bool read_mapped_chunk(rm_request *request, uint64_t chunk, uint64_t mapping,
                              rm_mapped_chunk *mapped) {
    rm_chunk_header header;
    return rm_read_some(request, chunk, sizeof header, &header) == sizeof header &&
           header.previous_size == chunk - mapping && rm_decode_mapped_chunk(chunk, header, mapped);
}

// memalign leaves the first header as it was, with zeros after it, and writes another before the
// aligned block.
static void find_aligned_block(rm_request *request, rm_mapped_chunk *mapped) {
    uint64_t start = mapped->mapping.start, limit = rm_range_end(mapped->mapping);
    uint64_t checked = start + RM_GLIBC_HEADER_SIZE;
    for (uint64_t alignment = 64;; alignment *= 2) {
        uint64_t block = rm_round_up(start + RM_GLIBC_HEADER_SIZE, alignment);
        uint64_t chunk = block - RM_GLIBC_HEADER_SIZE;
        for (uint64_t word; checked < chunk && rm_read_cached(request, checked, 8, &word);
             checked += 8)
            if (word)
                return;
        if (block >= limit || read_mapped_chunk(request, chunk, start, mapped))
            return;
    }
}

static void claim(search *s, uint64_t start, uint64_t end) {
    for (size_t i = 0, count = s->unclaimed.count; i < count; i++) {
        rm_range range = s->unclaimed.items[i];
        if (range.start >= end || rm_range_end(range) <= start)
            continue;
        s->unclaimed.items[i].size = start - rm_min(start, range.start);
        if (rm_range_end(range) > end)
            RM_PUSH(s->request->arena, s->unclaimed, (rm_range){end, rm_range_end(range) - end});
    }
}

// Takes the chunks that lie in a row from `start`, a page of an unclaimed range.
static bool claim_from(search *s, rm_range range, uint64_t start) {
    uint64_t at = start;
    rm_mapped_chunk mapped;
    while (s->missing_bytes && rm_range_has(range, at) &&
           read_mapped_chunk(s->request, at, at, &mapped)) {
        find_aligned_block(s->request, &mapped);
        if (mapped.mapping.size > s->missing_bytes ||
            !rm_mapping_at(s->mappings, rm_range_end(mapped.mapping) - 1))
            break;
        RM_PUSH(rm_snapshot_arena(s->request), s->found->chunks, mapped);
        s->missing_bytes -= mapped.mapping.size;
        at += mapped.mapping.size;
    }
    if (at > start)
        claim(s, start, at);
    return at > start;
}

static void add_unclaimed(search *s, uint64_t start, uint64_t end) {
    start = rm_round_up(start, RM_PAGE);
    end = rm_round_down(end, RM_PAGE);
    if (start < end)
        RM_PUSH(s->request->arena, s->unclaimed, (rm_range){start, end - start});
}

static void list_unclaimed(search *s, const rm_glibc_arenas *arenas) {
    const rm_mappings *mappings = s->mappings;
    size_t next = 0;
    for (size_t i = 0; i < mappings->regions.count; i++) {
        rm_region region = mappings->regions.items[i];
        if (!region.is_writable && mappings->knows_writable)
            continue;
        uint64_t start = region.range.start, end = rm_range_end(region.range);
        for (; next < arenas->heaps.count && arenas->heaps.items[next]->range.start < end; next++) {
            rm_range heap = arenas->heaps.items[next]->range;
            add_unclaimed(s, start, heap.start);
            start = rm_max(start, rm_range_end(heap));
            if (start > end)
                break; // it goes on in the next mapping
        }
        add_unclaimed(s, start, end);
    }
}

static bool is_mapped(const search *s, uint64_t address) {
    rm_region segment;
    return rm_mapping_at(s->mappings, address) || rm_segment_at(s->request, address, &segment);
}

// A thread's stack has one page below it that cannot be read.
static bool may_be_stack(const search *s, rm_range range) {
    return !is_mapped(s, range.start - RM_PAGE) &&
           is_mapped(s, range.start - UINT64_C(2) * RM_PAGE);
}

static void try_starts(search *s, bool tries_stacks) {
    for (size_t i = 0; i < s->unclaimed.count && s->missing_bytes; i++) {
        rm_range range = s->unclaimed.items[i];
        if (may_be_stack(s, range) == tries_stacks)
            claim_from(s, range, range.start);
    }
}

static void try_ends(search *s) {
    for (size_t i = 0; i < s->unclaimed.count && s->missing_bytes; i++) {
        rm_range range = s->unclaimed.items[i];
        if (range.size > s->missing_bytes)
            claim_from(s, range, rm_range_end(range) - s->missing_bytes);
    }
}

// When realloc moves an aligned block it loses its alignment, and the first header keeps the old
// size. So it was taken for a smaller, plain chunk. Its real header still ends a page.
static void try_moved_blocks(search *s) {
    uint64_t pages_left = MOST_PAGES_SWEPT;
    for (size_t i = 0; i < s->found->chunks.count && s->missing_bytes; i++) {
        rm_mapped_chunk *taken = &s->found->chunks.items[i], moved;
        rm_range old = taken->mapping;
        uint64_t word;
        if (taken->block.start != old.start + RM_GLIBC_HEADER_SIZE ||
            !rm_read_word(s->request, taken->block.start, "a large block", &word) || word)
            continue;
        uint64_t end = old.start + rm_min(old.size, LARGEST_MOVED_ALIGNMENT + RM_PAGE);
        for (uint64_t block = old.start + RM_PAGE; block < end && pages_left; block += RM_PAGE) {
            pages_left--;
            if (!read_mapped_chunk(s->request, block - RM_GLIBC_HEADER_SIZE, old.start, &moved) ||
                moved.mapping.size - old.size > s->missing_bytes)
                continue;
            s->missing_bytes -= moved.mapping.size - old.size;
            claim(s, old.start, rm_range_end(moved.mapping));
            *taken = moved;
            try_starts(s, false);
            break;
        }
    }
}

// A stack has no chunk in it, but may have been joined to one above it.
static void try_above_stacks(search *s, rm_glibc *glibc) {
    rm_glibc_addresses ends = {0};
    if (s->missing_bytes)
        rm_list_stack_ends(s->request, glibc, &ends);
    // The main thread's control block comes first, and is not on its stack.
    for (size_t i = 1; i < ends.count; i++)
        for (size_t j = 0; j < s->unclaimed.count; j++) {
            rm_range *range = &s->unclaimed.items[j];
            if (!rm_range_has(*range, ends.items[i] - 1))
                continue;
            uint64_t start = rm_round_up(ends.items[i], RM_PAGE);
            *range = (rm_range){start, rm_range_end(*range) - start};
            claim_from(s, *range, start);
            break;
        }
}

// Tries each page of a part of an unclaimed range, until one starts a chunk.
static bool try_pages(search *s, size_t index, rm_range part) {
    if (!s->request->target->is_core)
        rm_prefetch(s->request, part.start, part.size);
    for (uint64_t page = part.start; page < rm_range_end(part); page += RM_PAGE)
        if (claim_from(s, s->unclaimed.items[index], page))
            return true;
    return false;
}

// Goes into each unclaimed range from both ends, a little at a time.
static void sweep(search *s) {
    uint64_t pages_left = s->request->target->is_core ? UINT64_MAX : MOST_PAGES_SWEPT;
    uint64_t step = (uint64_t)PAGES_AT_ONCE * RM_PAGE;
    for (bool has_more = true; has_more && !rm_must_stop(s->request);) {
        has_more = false;
        for (size_t i = 0; i < s->unclaimed.count; i++)
            for (int from_end = 0; from_end < 2 && s->unclaimed.items[i].size; from_end++) {
                rm_range range = s->unclaimed.items[i];
                uint64_t size = rm_min(range.size, step);
                if (!s->missing_bytes || pages_left < size / RM_PAGE)
                    return;
                pages_left -= size / RM_PAGE;
                has_more = true;
                uint64_t start = from_end ? rm_range_end(range) - size : range.start;
                if (!try_pages(s, i, (rm_range){start, size}))
                    s->unclaimed.items[i] =
                        (rm_range){range.start + (from_end ? 0 : size), range.size - size};
            }
    }
}

static int by_start(const void *left, const void *right) {
    const rm_mapped_chunk *a = left, *b = right;
    return RM_ORDER(a->mapping.start, b->mapping.start);
}

static bool overlaps_a_heap(const rm_glibc_arenas *arenas, rm_range range) {
    for (size_t i = 0; i < arenas->heaps.count; i++)
        if (rm_range_has(range, arenas->heaps.items[i]->range.start))
            return true;
    return false;
}

// Something that only looks like a chunk shows by overlapping another.
static bool sort_chunks(rm_request *request, const rm_glibc_arenas *arenas,
                        rm_mapped_chunks *found) {
    rm_mapped_chunk *chunks = found->chunks.items;
    if (found->chunks.count)
        qsort(chunks, found->chunks.count, sizeof *chunks, by_start);
    for (size_t i = 0; i < found->chunks.count; i++)
        if ((i && rm_range_end(chunks[i - 1].mapping) > chunks[i].mapping.start) ||
            overlaps_a_heap(arenas, chunks[i].mapping)) {
            found->chunks.count = 0;
            return rm_fail(request, RM_INVALID, chunks[i].mapping.start,
                           "glibc's large block at " RM_ADDRESS " overlaps another",
                           chunks[i].block.start);
        }
    return true;
}

static bool search_mappings(search *s, rm_glibc *glibc) {
    rm_request *request = s->request;
    const rm_glibc_arenas *arenas = rm_read_all_arenas(request, glibc);
    s->mappings = arenas ? rm_list_mappings(request) : NULL;
    if (!s->mappings)
        return false;
    if (!s->mappings->is_listed)
        return rm_fail(request, RM_ABSENT, 0,
                       "the target lists no memory regions, so the %" PRIu64
                       " bytes that glibc has mapped for large blocks cannot be found",
                       s->missing_bytes);
    list_unclaimed(s, arenas);
    // Each step does nothing once all is found, so the likeliest and cheapest go first.
    try_starts(s, false);
    try_above_stacks(s, glibc);
    try_starts(s, true);
    try_ends(s);
    sweep(s);
    try_moved_blocks(s);
    return sort_chunks(request, arenas, s->found) &&
           (!s->missing_bytes ||
            rm_fail(request, RM_ABSENT, 0,
                    "%" PRIu64 " bytes that glibc has mapped for large blocks were not found",
                    s->missing_bytes));
}

const rm_mapped_chunks *rm_find_mapped_chunks(rm_request *request, rm_glibc *glibc) {
    if (glibc->mapped)
        return glibc->mapped;
    size_t failures = request->reads.failures;
    search s = {.request = request,
                .found = rm_alloc(rm_snapshot_arena(request), 1, sizeof(rm_mapped_chunks))};
    if (!read_mapped_bytes(request, glibc, &s.missing_bytes) ||
        (s.missing_bytes && !search_mappings(&s, glibc)))
        s.found->problem = rm_keep_for_snapshot(request);
    if (request->reads.failures == failures && !rm_must_stop(request))
        glibc->mapped = s.found;
    return s.found;
}
