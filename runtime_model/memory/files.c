#include "runtime_model/memory/files.h"

#include "runtime_model/memory/cache.h"
#include "runtime_model/target/images.h"

enum { FILE_BLOCK = 16 << 10 };

static bool is_same_in_file(rm_request *request, uint64_t address, rm_region *segment) {
    if (request->target->is_core || !rm_segment_at(request, address, segment) ||
        segment->is_writable)
        return false;
    // The dyld shared cache moves an image's segments apart, and rewrites the offsets between them.
    rm_place place;
    return !request->target->is_darwin ||
           (rm_locate(request, address, &place) && !rm_is_system_image(&place.image));
}

static void fetch_block(rm_request *request, uint64_t address, rm_region segment) {
    uint64_t block = rm_round_down(address, FILE_BLOCK);
    uint64_t end = rm_min(block + FILE_BLOCK, rm_range_end(segment.range));
    // A read from a file stops where its section ends, so the block can take several.
    uint64_t starts[] = {block, rm_round_down(address, RM_CACHE_LINE), address};
    for (size_t i = 0; i < RM_COUNT_OF(starts) && !rm_cached_extent(request, address); i++) {
        uint64_t start = rm_max(starts[i], segment.range.start);
        rm_fetch_extent(request, RM_FROM_FILE, (rm_range){start, end - start}, segment);
    }
}

size_t rm_prefetch_from_file(rm_request *request, uint64_t address) {
    rm_region segment;
    if (!rm_cached_extent(request, address) && is_same_in_file(request, address, &segment))
        fetch_block(request, address, segment);
    const rm_extent *extent = rm_cached_extent(request, address);
    return extent ? rm_range_end(extent->range) - address : 0;
}
