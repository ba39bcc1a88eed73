#include "runtime_model/malloc/recognize.h"

#include "runtime_model/malloc/glibc.h"
#include "runtime_model/malloc/magazine.h"

static bool each_block(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor) {
    (void)request;
    rm_recognized *found = (rm_recognized *)region->detail;
    rm_range block = found->mapped_block;
    if (found->rack_kind)
        return rm_each_block_without_rack(found->rack_kind, region->range.start, stream, visitor);
    if (block.size)
        visitor.visit(visitor.context, (rm_block_run){block.start, block.size, block.size, 1});
    else
        found->end = rm_walk_glibc_chunks(stream, region->range, visitor);
    return true;
}

static bool accept(rm_recognized *found, rm_range range, const char *allocator) {
    static const rm_allocator back_end = {.each_block = each_block};
    static const rm_zone zone = {.name = "(recognized)", .allocator = &back_end};
    found->region = (rm_zone_region){range, &zone, allocator, found};
    found->end = rm_range_end(range);
    return true;
}

static bool recognize_magazine(rm_stream *stream, rm_range range, rm_recognized *found) {
    for (size_t i = 0; i < RM_RACK_KINDS; i++) {
        const rm_rack_kind *kind = &rm_rack_kinds[i];
        if (range.start % kind->region_size == 0 && range.size >= kind->region_size &&
            rm_is_magazine_region(kind, range.start, stream)) {
            found->rack_kind = kind;
            return accept(found, (rm_range){range.start, kind->region_size}, kind->name);
        }
    }
    return false;
}

static bool recognize_mapped_chunk(rm_stream *stream, rm_range range, rm_recognized *found) {
    rm_chunk_header header;
    rm_mapped_chunk mapped;
    const uint8_t *bytes =
        range.size >= RM_PAGE ? rm_stream_at(stream, range.start, sizeof header) : NULL;
    if (!bytes)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (header.previous_size || !rm_decode_mapped_chunk(range.start, header, &mapped) ||
        mapped.mapping.size > range.size)
        return false;
    found->mapped_block = mapped.block;
    return accept(found, mapped.mapping, RM_GLIBC_NAME);
}

// The main heap's first chunk starts a page. That of any other follows the heap's own records.
static bool recognize_heap(const rm_stream *stream, rm_range range, bool may_be_cut,
                           rm_recognized *found) {
    bool may_have_records = range.start % RM_GLIBC_HEAP_ALIGNMENT == 0;
    bool is_anywhere = may_be_cut || may_have_records;
    uint64_t end = rm_range_end(range);
    uint64_t last = rm_min(range.start + (is_anywhere ? RM_PAGE : RM_GLIBC_ALIGNMENT), end);
    for (uint64_t chunk = rm_round_up(range.start, RM_GLIBC_ALIGNMENT); chunk < last;
         chunk += RM_GLIBC_ALIGNMENT) {
        rm_range rest = {chunk, end - chunk};
        // Many a number looks like a chunk's size, and following each would cost a read.
        if (rm_starts_glibc_chunks(stream, rest, may_have_records || chunk == range.start))
            return accept(found, rest, RM_GLIBC_NAME);
    }
    return false;
}

bool rm_recognize_region(rm_stream *stream, rm_range range, bool may_be_cut, rm_recognized *found) {
    *found = (rm_recognized){0};
    if (recognize_magazine(stream, range, found))
        return true;
    if (stream->request->target->is_darwin)
        return false;
    found->is_glibc = recognize_mapped_chunk(stream, range, found) ||
                      recognize_heap(stream, range, may_be_cut, found);
    return found->is_glibc;
}
