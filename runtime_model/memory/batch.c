// Many small ranges in few round trips.
#include "runtime_model/memory/cache.h"

#include <stdlib.h>

enum {
    // Ranges this close are read as one, unless that wastes too much in all.
    WIDEST_GAP = 32 << 10,
    WIDEST_GAP_IF_QUICK = 2 << 10,
    WASTE_ALLOWED = 512 << 10,
    WASTE_FOR_EACH_BYTE = 2,
    // What is fetched on each side of metadata.
    MARGIN_IF_QUICK = RM_CACHE_LINE,
    NARROWEST_MARGIN = 1 << 10,
    WIDEST_MARGIN = 24 << 10,
    ALL_MARGINS = 128 << 10,
    // A batch stays well within the cache. The rest of it is read on demand.
    LARGEST_BATCH = 8 << 20,
};

// Drops the start of a range as far as it is cached.
static rm_range without_cached_start(rm_request *request, rm_range range) {
    uint64_t start = range.start, end = rm_range_end(range);
    for (const rm_extent *extent; start < end && (extent = rm_cached_extent(request, start));)
        start = rm_range_end(extent->range);
    return (rm_range){start, start < end ? end - start : 0};
}

void rm_want(rm_request *request, rm_batch *batch, uint64_t address, size_t size) {
    rm_range range = {rm_strip_memory_tag(request, address), rm_min(size, LARGEST_BATCH)};
    if (range.start == 0 || range.start > UINT64_MAX - UINT64_C(2) * LARGEST_BATCH)
        return;
    range = without_cached_start(request, range);
    if (!range.size)
        return;
    range = rm_add_margin(range, 0, (rm_region){0});
    // Callers often go up through memory, which then needs no sorting.
    rm_range *last = batch->ranges.count ? &batch->ranges.items[batch->ranges.count - 1] : NULL;
    if (last && range.start - last->start <= last->size)
        last->size = rm_max(last->size, rm_range_end(range) - last->start);
    else
        RM_PUSH(request->arena, batch->ranges, range);
}

static int by_start(const void *left, const void *right) {
    return RM_ORDER(((const rm_range *)left)->start, ((const rm_range *)right)->start);
}

// Sorts the ranges, and joins those that touch.
static void sort_ranges(rm_batch *batch) {
    rm_range *ranges = batch->ranges.items;
    qsort(ranges, batch->ranges.count, sizeof *ranges, by_start);
    size_t count = 1;
    for (size_t i = 1; i < batch->ranges.count; i++) {
        rm_range *last = &ranges[count - 1];
        if (ranges[i].start <= rm_range_end(*last))
            last->size = rm_max(last->size, rm_range_end(ranges[i]) - last->start);
        else
            ranges[count++] = ranges[i];
    }
    batch->ranges.count = count;
}

static uint64_t gap_before(const rm_batch *batch, size_t index) {
    return batch->ranges.items[index].start - rm_range_end(batch->ranges.items[index - 1]);
}

static uint64_t choose_widest_gap(rm_request *request, const rm_batch *batch) {
    if (rm_has_quick_reads(request))
        return WIDEST_GAP_IF_QUICK;
    uint64_t allowed = WASTE_ALLOWED;
    for (size_t i = 0; i < batch->ranges.count; i++)
        allowed += WASTE_FOR_EACH_BYTE * batch->ranges.items[i].size;
    for (uint64_t widest = WIDEST_GAP;; widest /= 2) {
        uint64_t waste = 0;
        for (size_t i = 1; i < batch->ranges.count; i++)
            if (gap_before(batch, i) <= widest)
                waste += gap_before(batch, i);
        if (waste <= allowed)
            return widest;
    }
}

// From the range at `first` to the last that one fetch should bring with it.
static rm_range join_ranges(const rm_batch *batch, size_t first, uint64_t start,
                            uint64_t widest_gap) {
    const rm_range *ranges = batch->ranges.items;
    size_t last = first;
    while (last + 1 < batch->ranges.count && gap_before(batch, last + 1) <= widest_gap &&
           rm_range_end(ranges[last + 1]) - start <= RM_LARGEST_FETCH)
        last++;
    return (rm_range){start, rm_min(rm_range_end(ranges[last]) - start, RM_LARGEST_FETCH)};
}

// A wide margin pays for a few fetches, but would add up over many.
static uint64_t choose_margin(rm_request *request, const rm_batch *batch, uint64_t widest_gap) {
    if (rm_has_quick_reads(request))
        return MARGIN_IF_QUICK;
    size_t fetches = 1;
    for (size_t i = 1; i < batch->ranges.count; i++)
        fetches += gap_before(batch, i) > widest_gap;
    return rm_max(rm_min(ALL_MARGINS / (2 * fetches), WIDEST_MARGIN), NARROWEST_MARGIN);
}

static void fetch_batch(rm_request *request, rm_batch *batch, bool has_margins) {
    if (!batch->ranges.count)
        return;
    sort_ranges(batch);
    uint64_t widest_gap = choose_widest_gap(request, batch), total = 0;
    uint64_t margin = has_margins ? choose_margin(request, batch, widest_gap) : 0;
    for (size_t i = 0; i < batch->ranges.count && total < LARGEST_BATCH;) {
        rm_range wanted = without_cached_start(request, batch->ranges.items[i]);
        if (!wanted.size) {
            i++;
            continue;
        }
        rm_region segment = rm_segment_for_fetch(request, wanted.start);
        rm_range range = join_ranges(batch, i, wanted.start, widest_gap);
        range = without_cached_start(request, rm_add_margin(range, margin, segment));
        size_t size = rm_fetch_extent(request, RM_FROM_PROCESS, range, segment);
        total += range.size;
        // A hole is left for the read on demand to explain.
        if (size < range.size)
            i++;
        // Each failure may wait for a time-out, so a lost target must end the batch.
        if (size == 0 && (rm_must_stop(request) || !rm_check_target(request)))
            break;
        // Some debug servers give nothing of a read that has a hole in it.
        if (size == 0)
            widest_gap /= 2;
    }
    rm_release(request->arena, batch->ranges.items);
    *batch = (rm_batch){0};
}

void rm_fetch(rm_request *request, rm_batch *batch) {
    fetch_batch(request, batch, false);
}

void rm_fetch_metadata(rm_request *request, rm_batch *batch) {
    fetch_batch(request, batch, true);
}

void rm_prefetch(rm_request *request, uint64_t address, size_t size) {
    rm_batch batch = {0};
    rm_want(request, &batch, address, size);
    rm_fetch(request, &batch);
}
