// From an address to its image, through a sorted table of every image's segments. An app has
// thousands, so the target is asked about the first few addresses instead.
#include "runtime_model/target/images.h"

#include <stdlib.h>

enum { WIDEST_PADDING = 128 << 10, MOST_SINGLE_LOOKUPS = 64 };

typedef struct image_segment {
    rm_region region;
    size_t image_index;
} image_segment;

typedef RM_ARRAY(image_segment) segment_list;

typedef struct rm_segment_table {
    RM_ARRAY(rm_image) images; // the first ones, as far as they have been asked for
    segment_list segments;
    bool is_listed;
    // Until it is: the target's answers. One for an address in no image has just that address.
    RM_ARRAY(rm_region) answers;
    segment_list of_executable; // listed by themselves, if they are needed sooner
} rm_segment_table;

static rm_segment_table *table_so_far(rm_request *request) {
    rm_process *process = request->process;
    if (!process->segments)
        process->segments = rm_alloc(&process->segment_arena, 1, sizeof *process->segments);
    return process->segments;
}

bool rm_image_at(rm_request *request, size_t index, rm_image *image) {
    rm_segment_table *table = table_so_far(request);
    if (index < table->images.count) {
        *image = table->images.items[index];
        return true;
    }
    if (!request->target->image(request->target->context, index, image))
        return false;
    if (index == table->images.count)
        RM_PUSH(&request->process->segment_arena, table->images, *image);
    return true;
}

static int by_start(const void *left, const void *right) {
    const image_segment *a = left, *b = right;
    return RM_ORDER(a->region.range.start, b->region.range.start);
}

static void add_segments(rm_request *request, size_t image_index, segment_list *list) {
    rm_region region;
    for (size_t i = 0; rm_image_segment(request, image_index, i, &region); i++)
        // An executable's __PAGEZERO is not readable, and is no part of it.
        if (region.range.size && region.is_readable)
            RM_PUSH(&request->process->segment_arena, *list, (image_segment){region, image_index});
}

static void list_segments(rm_request *request, rm_segment_table *table) {
    // An earlier attempt may have run out of memory.
    table->segments.count = 0;
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        add_segments(request, i, &table->segments);
    if (table->segments.count)
        qsort(table->segments.items, table->segments.count, sizeof(image_segment), by_start);
    table->is_listed = true;
}

static int against_segment(const void *key, const void *item) {
    rm_range wanted = *(const rm_range *)key, range = ((const image_segment *)item)->region.range;
    bool overlaps = rm_range_has(range, wanted.start) || rm_range_has(wanted, range.start);
    return overlaps ? 0 : RM_ORDER(wanted.start, range.start);
}

static const rm_segment_table *segment_table(rm_request *request) {
    rm_segment_table *table = table_so_far(request);
    if (!table->is_listed)
        list_segments(request, table);
    return table;
}

static const image_segment *find_segment(rm_request *request, rm_range range) {
    const rm_segment_table *table = segment_table(request);
    if (!table->segments.count)
        return NULL;
    return bsearch(&range, table->segments.items, table->segments.count, sizeof(image_segment),
                   against_segment);
}

// Null when the table should be used. The answer is not readable if the address is in no image.
static const rm_region *look_up_one(rm_request *request, uint64_t address) {
    const rm_target *target = request->target;
    rm_segment_table *table = table_so_far(request);
    if (table->is_listed || !target->segment_at)
        return NULL;
    for (size_t i = 0; i < table->answers.count; i++)
        if (rm_range_has(table->answers.items[i].range, address))
            return &table->answers.items[i];
    rm_region answer;
    if (table->answers.count == MOST_SINGLE_LOOKUPS ||
        !target->segment_at(target->context, address, &answer))
        return NULL;
    if (!answer.is_readable)
        answer.range = (rm_range){address, 1};
    RM_PUSH(&request->process->segment_arena, table->answers, answer);
    return &table->answers.items[table->answers.count - 1];
}

bool rm_segment_at(rm_request *request, uint64_t address, rm_region *segment) {
    const rm_region *answer = look_up_one(request, address);
    if (answer && answer->is_readable)
        *segment = *answer;
    if (answer)
        return answer->is_readable;
    const image_segment *found = find_segment(request, (rm_range){address, 1});
    if (found)
        *segment = found->region;
    return found != NULL;
}

bool rm_is_in_image(rm_request *request, uint64_t address) {
    rm_region segment;
    return rm_segment_at(request, address, &segment);
}

size_t rm_image_of_data(rm_request *request, uint64_t address) {
    const image_segment *found = find_segment(request, (rm_range){address, 1});
    return found && found->region.is_writable ? found->image_index : RM_NO_IMAGE;
}

static rm_region whole_pages(rm_region segment) {
    uint64_t start = rm_round_down(segment.range.start, RM_PAGE);
    segment.range = (rm_range){start, rm_round_up(rm_range_end(segment.range), RM_PAGE) - start};
    return segment;
}

rm_region rm_segment_pages(rm_request *request, uint64_t address) {
    const image_segment *found = find_segment(request, (rm_range){address, 1});
    if (!found)
        found = find_segment(request, (rm_range){rm_round_down(address, RM_PAGE), RM_PAGE});
    return found ? whole_pages(found->region) : (rm_region){0};
}

rm_region rm_segment_pages_quickly(rm_request *request, uint64_t address) {
    const rm_region *answer = look_up_one(request, address);
    if (!answer)
        return rm_segment_pages(request, address);
    return answer->is_readable ? whole_pages(*answer) : (rm_region){0};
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

// Most addresses that get a name are in the executable or in no image, and need no table.
static const image_segment *find_segment_sparingly(rm_request *request, uint64_t address) {
    const rm_region *answer = look_up_one(request, address);
    if (answer && !answer->is_readable)
        return NULL;
    segment_list *first = &table_so_far(request)->of_executable;
    if (answer && !first->count)
        add_segments(request, 0, first);
    for (size_t i = 0; answer && i < first->count; i++)
        if (rm_range_has(first->items[i].region.range, address))
            return &first->items[i];
    return find_segment(request, (rm_range){address, 1});
}

// These mark the edge of a section, and a debugger stretches them over whatever follows.
static bool is_linker_marker(const char *symbol) {
    static const char *const names[] = {
        "__bss_start",      "_edata",           "_end",         "__data_start",
        "data_start",       "__TMC_END__",      "__dso_handle", "_mh_execute_header",
        "_mh_dylib_header", "_mh_bundle_header"};
    for (size_t i = 0; i < RM_COUNT_OF(names); i++)
        if (strcmp(symbol, names[i]) == 0)
            return true;
    return strncmp(symbol, "__start_", strlen("__start_")) == 0 ||
           strncmp(symbol, "__stop_", strlen("__stop_")) == 0;
}

bool rm_locate(rm_request *request, uint64_t address, rm_place *place) {
    const image_segment *found = find_segment_sparingly(request, address);
    *place = (rm_place){0};
    if (!found || !rm_image_at(request, found->image_index, &place->image))
        return false;
    place->image_index = found->image_index;
    request->target->symbol_at(request->target->context, address, place);
    if (place->symbol && is_linker_marker(place->symbol))
        *place = (rm_place){.image = place->image, .image_index = place->image_index};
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
