// Each span is a region of its own, so that one damaged chunk leaves the rest exact.
#include "runtime_model/malloc/xzone_records.h"

// The records of this many segments are fetched together.
enum { SEGMENTS_PER_BATCH = 256 };

static const char allocator_name[] = "xzone";

// The detail of a region in a segment. Other regions have none.
typedef struct listed_span {
    rm_xzone_span span;
    const rm_xzone_free_list *cached;
} listed_span;

typedef struct listing {
    rm_request *request;
    const rm_zone *zone;
    rm_zone_regions *regions;
    rm_map cached_lists;
} listing;

static rm_range early_arena_of(const rm_xzone_zone *zone) {
    bool has_one = zone->index == RM_XZ_MAIN_ZONE && zone->main.early_arena;
    return has_one ? (rm_range){zone->main.early_arena, RM_XZ_EARLY_SIZE} : (rm_range){0};
}

// The malloc_zone_t that comes first is left out, because it holds the block with the zone's name.
static rm_range private_record(const rm_xzone_zone *zone) {
    uint64_t size = rm_round_up(zone->record.size, RM_PAGE);
    return (rm_range){zone->record.start + RM_XZ_ZONE_PUBLIC_SIZE, size - RM_XZ_ZONE_PUBLIC_SIZE};
}

// The main zone answers for whatever no other zone has.
static bool belongs_to(const rm_xzone_span *span, const rm_xzone_zone *zone) {
    bool has_zone = span->zone_index != RM_XZ_NO_ZONE && !span->is_inconsistent;
    return zone->index == (has_zone ? span->zone_index : RM_XZ_MAIN_ZONE);
}

static bool is_one_block(const rm_xzone_span *span) {
    return span->kind == RM_XZ_LARGE || span->kind == RM_XZ_HUGE;
}

static bool check_span(rm_request *request, const rm_xzone_span *span) {
    if (!span->is_inconsistent)
        return true;
    return rm_fail(request, RM_INVALID, span->range.start,
                   "the xzone %s at " RM_ADDRESS " is damaged or being changed",
                   span->kind == RM_XZ_INVALID ? "segment" : "chunk", span->range.start);
}

static void add_region(listing *list, rm_range range, const listed_span *detail) {
    RM_PUSH(list->request->arena, *list->regions,
            (rm_zone_region){range, list->zone, allocator_name, detail});
}

static bool list_segment(listing *list, rm_xzone_entry entry) {
    rm_request *request = list->request;
    const rm_xzone_zone *zone = list->zone->detail;
    rm_xzone_segment segment;
    if (!rm_read_xzone_segment(request, &zone->main, entry, &segment))
        return false;
    if (segment.range.start != entry.range.start ||
        rm_round_up(segment.range.size, RM_XZ_SEGMENT) != entry.range.size)
        return check_span(request, &(rm_xzone_span){.range = entry.range, .is_inconsistent = true});

    size_t count = 0;
    for (size_t i = 0; i < segment.span_count; i++)
        if (belongs_to(&segment.spans[i], zone))
            segment.spans[count++] = segment.spans[i];
    listed_span *listed = rm_alloc(request->arena, count, sizeof *listed);
    for (size_t i = 0; i < count; i++) {
        const rm_xzone_span *span = &segment.spans[i];
        listed[i] = (listed_span){*span, rm_map_get(&list->cached_lists, span->record)};
        add_region(list, span->range, &listed[i]);
    }
    return true;
}

static void fetch_segments(rm_request *request, const rm_xzone_entries *entries, size_t first) {
    rm_batch batch = {0};
    for (size_t i = first; i < entries->count && i < first + SEGMENTS_PER_BATCH; i++)
        rm_want(request, &batch, rm_xzone_segment_record(entries->items[i]),
                RM_XZ_SEGMENT_RECORD_SIZE);
    rm_fetch(request, &batch);
}

// Goes on past a segment that fails, whose error stays.
static bool list_segments(listing *list) {
    rm_request *request = list->request;
    const rm_xzone_zone *zone = list->zone->detail;
    rm_xzone_entries entries = {0};
    bool is_whole = rm_list_xzone_entries(request, &zone->main, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        if (i % SEGMENTS_PER_BATCH == 0)
            fetch_segments(request, &entries, i);
        is_whole &= list_segment(list, entries.items[i]);
    }
    rm_release(request->arena, entries.items);
    return is_whole;
}

static bool list_regions(rm_request *request, const rm_zone *zone, rm_zone_regions *regions) {
    const rm_xzone_zone *xzone = zone->detail;
    listing list = {.request = request, .zone = zone, .regions = regions};
    add_region(&list, private_record(xzone), NULL);
    if (xzone->index != RM_XZ_MAIN_ZONE)
        return list_segments(&list);

    if (xzone->main.early_arena)
        add_region(&list, early_arena_of(xzone), NULL);
    // Without these, only the chunks that threads have taken will fail.
    rm_read_xzone_thread_caches(request, &xzone->main, &list.cached_lists);
    bool has_segments = list_segments(&list);
    rm_zone_region records = {.zone = zone, .allocator = allocator_name};
    return rm_list_xzone_records(request, &xzone->main, records, regions) && has_segments;
}

static void visit_runs(const rm_xzone_span *chunk, const bool *is_free, rm_stream *stream,
                       rm_block_visitor visitor) {
    uint64_t size = chunk->block_size;
    for (uint64_t first = 0, end; first < chunk->capacity; first = end + 1) {
        for (end = first; end < chunk->capacity && !is_free[end];)
            end++;
        if (end == first)
            continue;
        stream->limit = rm_max(chunk->read_limit, chunk->range.start + end * size);
        rm_block_run run = {chunk->range.start + first * size, size, size, end - first};
        if (!visitor.visit(visitor.context, run))
            return;
    }
}

static bool each_block(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor) {
    const rm_xzone_zone *zone = region->zone->detail;
    const listed_span *listed = region->detail;
    if (!listed && rm_range_has(early_arena_of(zone), region->range.start))
        return rm_each_early_block(request, zone->main.early_arena, stream, visitor);
    if (!listed)
        return true;

    const rm_xzone_span *span = &listed->span;
    if (!check_span(request, span))
        return false;
    stream->limit = span->read_limit;
    if (is_one_block(span)) {
        rm_range range = span->range;
        visitor.visit(visitor.context, (rm_block_run){range.start, range.size, range.size, 1});
    } else if (span->capacity) {
        bool is_free[RM_XZ_MOST_BLOCKS];
        if (!rm_find_free_xzone_blocks(request, zone, span, listed->cached, stream, is_free))
            return false;
        visit_runs(span, is_free, stream, visitor);
    }
    return true;
}

static bool block_in_chunk(rm_request *request, const rm_xzone_zone *zone,
                           const rm_xzone_span *chunk, uint64_t address, rm_malloc_block *block) {
    uint64_t size = chunk->block_size;
    uint64_t index = (address - chunk->range.start) / size;
    uint64_t start = chunk->range.start + index * size;
    if (index >= chunk->capacity) {
        block->state = RM_ZONE_OVERHEAD;
        block->range = (rm_range){start, rm_range_end(chunk->range) - start};
        return true;
    }
    const struct rm_allocation *mark = request->arena->newest;
    rm_map cached_lists = {0};
    bool is_free[RM_XZ_MOST_BLOCKS];
    bool is_known = !rm_is_in_thread_cache(chunk) ||
                    rm_read_xzone_thread_caches(request, &zone->main, &cached_lists);
    const rm_xzone_free_list *cached = rm_map_get(&cached_lists, chunk->record);
    is_known = is_known && rm_find_free_xzone_blocks(request, zone, chunk, cached, NULL, is_free);
    rm_release_after(request->arena, mark);
    if (!is_known)
        return false;
    block->state = is_free[index] ? RM_BLOCK_FREE : RM_BLOCK_IN_USE;
    block->range = (rm_range){start, size};
    return true;
}

static bool block_in_span(rm_request *request, const rm_xzone_zone *zone, const rm_xzone_span *span,
                          uint64_t address, rm_malloc_block *block) {
    if (!check_span(request, span))
        return false;
    if (span->capacity)
        return block_in_chunk(request, zone, span, address, block);
    block->range = span->range;
    if (is_one_block(span))
        block->state = RM_BLOCK_IN_USE;
    else if (span->kind == RM_XZ_GUARD || span->is_pristine)
        block->state = RM_ZONE_OVERHEAD;
    else
        block->state = RM_BLOCK_FREE;
    return true;
}

// The zone's span that covers an address; its range is empty if there is none.
static bool find_span(rm_request *request, const rm_xzone_zone *zone, uint64_t address,
                      rm_xzone_span *span) {
    *span = (rm_xzone_span){0};
    rm_xzone_entry entry;
    if (!rm_read_xzone_entry(request, &zone->main, address, &entry))
        return false;
    if (!entry.value)
        return true;
    rm_xzone_segment segment;
    if (!rm_read_xzone_segment(request, &zone->main, entry, &segment))
        return false;
    for (size_t i = 0; i < segment.span_count; i++)
        if (rm_range_has(segment.spans[i].range, address) && belongs_to(&segment.spans[i], zone))
            *span = segment.spans[i];
    return true;
}

static bool block_at(rm_request *request, const rm_zone *zone, uint64_t address,
                     rm_malloc_block *block) {
    const rm_xzone_zone *xzone = zone->detail;
    *block = (rm_malloc_block){.state = RM_NOT_IN_ZONE, .allocator = allocator_name};
    if (rm_range_has(early_arena_of(xzone), address))
        return rm_early_block_at(request, xzone->main.early_arena, address, block);
    if (rm_range_has(private_record(xzone), address)) {
        block->state = RM_ZONE_OVERHEAD;
        block->range = private_record(xzone);
        return true;
    }
    rm_xzone_span span;
    if (!find_span(request, xzone, address, &span))
        return false;
    return !span.range.size || block_in_span(request, xzone, &span, address, block);
}

// A free block of a size that is zeroed starts with a cookie or with 0, and never with an isa.
static bool confirm_object(rm_request *request, const rm_zone *zone, uint64_t address,
                           rm_malloc_block *block) {
    rm_xzone_span span;
    if (rm_range_has(early_arena_of(zone->detail), address) ||
        !find_span(request, zone->detail, address, &span) || span.kind != RM_XZ_TINY ||
        span.is_inconsistent || span.block_size > RM_XZ_LARGEST_ZEROED ||
        rm_is_empty_xzone_chunk(&span))
        return false;
    uint64_t offset = address - span.range.start;
    if (offset % span.block_size != 0 || offset / span.block_size >= span.capacity)
        return false;
    *block = (rm_malloc_block){RM_BLOCK_IN_USE, {address, span.block_size}, allocator_name};
    return true;
}

static uint64_t good_size(const rm_zone *zone, uint64_t size) {
    (void)zone;
    return rm_xzone_good_size(size);
}

bool rm_open_xzone(rm_request *request, rm_zone *zone) {
    static const rm_allocator allocator = {
        .list_regions = list_regions,
        .each_block = each_block,
        .block_at = block_at,
        .confirm_object = confirm_object,
        .good_size = good_size,
    };
    rm_xzone_zone *detail = rm_alloc(request->arena, 1, sizeof *detail);
    if (!rm_read_xzone_zone(request, zone->address, detail))
        return false;
    zone->allocator = &allocator;
    zone->detail = detail;
    return true;
}
