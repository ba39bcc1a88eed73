#include "runtime_model/memory/cache.h"

// A cache that has grown past this starts again, so that a walk of any size takes bounded memory.
// A walk that jumps about, as through a hash table, comes back to its pages, and may keep more.
enum { LARGEST_CACHE = 32 << 20, LARGEST_SCATTERED_CACHE = 256 << 20 };
// Misses are counted for each stretch of this size.
enum { CLUSTER_SIZE = 64 << 10 };

// The counts of misses share the table with the lines, under keys that no line has.
#define CLUSTER_KEY(address) (UINT64_C(1) << 63 | (address) / CLUSTER_SIZE)

static const rm_extent *find_in(const rm_cache *cache, uint64_t address) {
    const rm_extent *extent = rm_cache_get(cache, address / RM_CACHE_LINE);
    return extent && rm_range_has(extent->range, address) ? extent : NULL;
}

const rm_extent *rm_cached_extent(rm_request *request, uint64_t address) {
    const rm_extent *extent = request->reads.recent;
    if (extent && rm_range_has(extent->range, address))
        return extent;
    extent = find_in(&request->process->snapshot.pages, address);
    if (!extent)
        extent = find_in(&request->process->constant_pages, address);
    if (extent)
        request->reads.recent = extent;
    return extent;
}

static rm_cache *cache_with_room(rm_request *request, bool is_constant) {
    rm_process *process = request->process;
    rm_cache *cache = is_constant ? &process->constant_pages : &process->snapshot.pages;
    bool is_scattered = cache->backward_fetches > cache->fetches / 4;
    if (cache->bytes > (is_scattered ? LARGEST_SCATTERED_CACHE : LARGEST_CACHE)) {
        rm_clear_cache(cache);
        request->reads.recent = NULL;
    }
    return cache;
}

size_t rm_fetch_extent(rm_request *request, rm_source source, rm_range range, rm_region segment) {
    if (rm_must_stop(request))
        return 0;
    const rm_target *target = request->target;
    bool is_constant = !segment.is_writable && rm_range_has(segment.range, rm_range_end(range) - 1);
    rm_cache *cache = cache_with_room(request, is_constant);
    rm_extent *extent = rm_alloc(&cache->arena, 1, sizeof *extent + range.size);
    size_t size = source == RM_FROM_FILE
                      ? target->read_file(target->context, range.start, extent->bytes, range.size)
                      : target->read(target->context, range.start, extent->bytes, range.size);
    if (size == 0) {
        rm_release(&cache->arena, extent);
        return 0;
    }
    extent->range = (rm_range){range.start, size};
    cache->bytes += range.size;
    cache->fetches++;
    cache->backward_fetches += range.start < cache->last_fetch;
    cache->last_fetch = range.start;
    uint64_t last_line = (range.start + size - 1) / RM_CACHE_LINE;
    for (uint64_t line = range.start / RM_CACHE_LINE; line <= last_line; line++)
        rm_cache_put(cache, line, extent);
    return size;
}

rm_range rm_add_margin(rm_range range, uint64_t margin, rm_region segment) {
    uint64_t start = range.start, end = rm_range_end(range);
    if (rm_range_has(segment.range, start))
        start -= rm_min(margin, start - segment.range.start);
    if (rm_range_has(segment.range, end))
        end += rm_min(margin, rm_range_end(segment.range) - end);
    start = rm_round_down(start, RM_CACHE_LINE);
    return (rm_range){start, rm_round_up(end, RM_CACHE_LINE) - start};
}

rm_range rm_read_ahead(rm_request *request, uint64_t address) {
    // The size for each miss in a cluster. The last is for one that could not be read whole.
    static const size_t sizes[] = {RM_CACHE_LINE, RM_CACHE_LINE, RM_CACHE_LINE,
                                   RM_PAGE,       CLUSTER_SIZE,  RM_PAGE};
    const size_t *last_size = &sizes[RM_COUNT_OF(sizes) - 1], *whole = last_size - 1;
    rm_cache *cache = &request->process->snapshot.pages;
    const size_t *size = rm_cache_get(cache, CLUSTER_KEY(address));
    if (size)
        size += size != last_size;
    else if (rm_cache_get(cache, CLUSTER_KEY(address - CLUSTER_SIZE)) == whole ||
             rm_cache_get(cache, CLUSTER_KEY(address + CLUSTER_SIZE)) == whole)
        size = whole; // a walk is going on from the next cluster
    else
        size = sizes;
    rm_cache_put(cache, CLUSTER_KEY(address), size);
    return (rm_range){rm_round_down(address, *size), *size};
}
