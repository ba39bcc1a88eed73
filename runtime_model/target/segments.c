// From an address to its image, through a sorted table of every image's segments.
#include "runtime_model/target/images.h"

#include <stdlib.h>

enum { WIDEST_PADDING = 128 << 10 };

typedef struct image_segment {
    rm_region region;
    size_t image_index;
} image_segment;

typedef struct rm_segment_table {
    RM_ARRAY(image_segment) segments;
} rm_segment_table;

static int by_start(const void *left, const void *right) {
    const image_segment *a = left, *b = right;
    return RM_ORDER(a->region.range.start, b->region.range.start);
}

static const rm_segment_table *list_segments(rm_request *request, rm_arena *arena) {
    rm_segment_table *table = rm_alloc(arena, 1, sizeof *table);
    rm_image image;
    rm_region region;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        for (size_t j = 0; rm_image_segment(request, i, j, &region); j++)
            // An executable's __PAGEZERO is not readable, and is no part of it.
            if (region.range.size && region.is_readable)
                RM_PUSH(arena, table->segments, (image_segment){region, i});
    if (table->segments.count)
        qsort(table->segments.items, table->segments.count, sizeof(image_segment), by_start);
    return table;
}

static int against_segment(const void *key, const void *item) {
    rm_range wanted = *(const rm_range *)key, range = ((const image_segment *)item)->region.range;
    bool overlaps = rm_range_has(range, wanted.start) || rm_range_has(wanted, range.start);
    return overlaps ? 0 : RM_ORDER(wanted.start, range.start);
}

static const rm_segment_table *segment_table(rm_request *request) {
    rm_process *process = request->process;
    if (!process->segments)
        process->segments = list_segments(request, &process->segment_arena);
    return process->segments;
}

static const image_segment *find_segment(rm_request *request, rm_range range) {
    const rm_segment_table *table = segment_table(request);
    if (!table->segments.count)
        return NULL;
    return bsearch(&range, table->segments.items, table->segments.count, sizeof(image_segment),
                   against_segment);
}

bool rm_segment_at(rm_request *request, uint64_t address, rm_region *segment) {
    const image_segment *found = find_segment(request, (rm_range){address, 1});
    if (found)
        *segment = found->region;
    return found != NULL;
}

size_t rm_image_of_data(rm_request *request, uint64_t address) {
    const image_segment *found = find_segment(request, (rm_range){address, 1});
    return found && found->region.is_writable ? found->image_index : RM_NO_IMAGE;
}

rm_region rm_segment_pages(rm_request *request, uint64_t address) {
    const image_segment *found = find_segment(request, (rm_range){address, 1});
    if (!found)
        found = find_segment(request, (rm_range){rm_round_down(address, RM_PAGE), RM_PAGE});
    if (!found)
        return (rm_region){0};
    rm_region pages = found->region;
    uint64_t start = rm_round_down(pages.range.start, RM_PAGE);
    pages.range = (rm_range){start, rm_round_up(rm_range_end(pages.range), RM_PAGE) - start};
    return pages;
}

// A loader reserves the padding between an image's segments with them. Images in the dyld shared
// cache have their segments far apart, with other memory between.
static bool is_padding(const image_segment *before, const image_segment *after, uint64_t size) {
    return before && after && before->image_index == after->image_index && size <= WIDEST_PADDING;
}

bool rm_next_gap(rm_request *request, size_t *next, rm_range *gap) {
    const rm_segment_table *table = segment_table(request);
    while (*next <= table->segments.count) {
        size_t index = (*next)++;
        const image_segment *before = index ? &table->segments.items[index - 1] : NULL;
        const image_segment *after =
            index < table->segments.count ? &table->segments.items[index] : NULL;
        uint64_t start = before ? rm_round_up(rm_range_end(before->region.range), RM_PAGE) : 0;
        uint64_t end = rm_round_down(after ? after->region.range.start : UINT64_MAX, RM_PAGE);
        if (start < end && !is_padding(before, after, end - start)) {
            *gap = (rm_range){start, end - start};
            return true;
        }
    }
    return false;
}

bool rm_locate(rm_request *request, uint64_t address, rm_place *place) {
    const image_segment *found = find_segment(request, (rm_range){address, 1});
    *place = (rm_place){0};
    if (!found || !rm_image_at(request, found->image_index, &place->image))
        return false;
    place->image_index = found->image_index;
    request->target->symbol_at(request->target->context, address, place);
    return true;
}

const char *rm_symbol_at(rm_request *request, uint64_t address) {
    rm_place place;
    return rm_locate(request, address, &place) && place.offset == 0 ? place.symbol : NULL;
}

rm_source_line rm_source_at(rm_request *request, uint64_t address) {
    if (!find_segment(request, (rm_range){address, 1}))
        return (rm_source_line){0};
    rm_source_line source = request->target->source_at(request->target->context, address);
    return source.file && source.line ? source : (rm_source_line){0};
}
