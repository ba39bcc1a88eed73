// Walking every zone, and comparing what the back ends say with a recording's answers.
#include "tests/unit/recording.h"

#include <stdlib.h>

// block_at is asked about this many of the blocks in use, spread evenly.
enum { MOST_LOOKUPS = 2000 };

typedef struct collector {
    rm_arena *arena;
    rm_range rest; // of the region, after the blocks so far
    heap_walk *walk;
} collector;

static bool collect(void *context, rm_block_run run) {
    collector *state = context;
    for (uint64_t i = 0; i < run.count; i++) {
        rm_range block = {run.address + i * run.stride, run.size};
        uint64_t end = rm_range_end(state->rest);
        if (!rm_range_has(state->rest, block.start) || block.size - 1 >= end - block.start) {
            state->walk->fault = "a block is empty, out of order or outside its region";
            return false;
        }
        state->rest = (rm_range){rm_range_end(block), end - rm_range_end(block)};
        RM_PUSH(state->arena, state->walk->blocks, block);
    }
    return true;
}

static void note_refusal(heap_walk *walk, const char *reason) {
    walk->refusals++;
    walk->refusal = reason;
    if (!reason || !reason[0])
        walk->fault = "a failure has no reason";
}

static void walk_zone(rm_request *request, const rm_zone *zone, rm_stream *stream,
                      heap_walk *walk) {
    rm_zone_regions regions = {0};
    if (!zone->allocator->list_regions(request, zone, &regions))
        note_refusal(walk, rm_keep_error(request));
    walk->regions += regions.count;
    for (size_t i = 0; i < regions.count; i++) {
        const rm_zone_region *region = &regions.items[i];
        collector state = {request->arena, region->range, walk};
        size_t before = walk->blocks.count;
        if (!zone->allocator->each_block(request, region, stream,
                                         (rm_block_visitor){&state, collect})) {
            note_refusal(walk, rm_keep_error(request));
            walk->blocks.count = before;
        }
    }
}

static int by_address(const void *left, const void *right) {
    return RM_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

heap_walk walk_heap(rm_request *request) {
    heap_walk walk = {0};
    const rm_zones *zones = rm_find_zones(request);
    if (zones->problem)
        note_refusal(&walk, zones->problem);
    rm_stream stream = rm_open_stream(request);
    for (size_t i = 0; i < zones->zones.count; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        if (zone->allocator)
            walk_zone(request, zone, &stream, &walk);
        else
            note_refusal(&walk, zone->problem);
    }
    rm_close_stream(&stream);
    if (walk.blocks.count)
        qsort(walk.blocks.items, walk.blocks.count, sizeof(rm_range), by_address);
    return walk;
}

// The first block of `part` that `whole` lacks, or null.
static const rm_range *first_missing(const block_list *part, const block_list *whole) {
    for (size_t i = 0; i < part->count; i++) {
        const rm_range *block = &part->items[i];
        const rm_range *found =
            whole->count ? bsearch(block, whole->items, whole->count, sizeof *block, by_address)
                         : NULL;
        if (!found || found->size != block->size)
            return block;
    }
    return NULL;
}

static const char *compare_walk(rm_request *request, const recording *recorded, bool may_refuse) {
    heap_walk walk = walk_heap(request);
    if (walk.fault)
        return walk.fault;
    if (walk.refusals && !may_refuse)
        return walk.refusal;
    const rm_range *extra = first_missing(&walk.blocks, &recorded->used);
    const rm_range *missing = walk.refusals ? NULL : first_missing(&recorded->used, &walk.blocks);
    const rm_range *wrong = extra ? extra : missing;
    if (wrong)
        return rm_format(request->arena, "the block of %" PRIu64 " bytes at " RM_ADDRESS " is %s",
                         wrong->size, wrong->start, extra ? "not in use" : "missing");
    return walk.blocks.count > recorded->used.count ? "a block is listed twice" : NULL;
}

// `used` is null for an address that is free.
static const char *compare_lookup(rm_request *request, uint64_t address, const rm_range *used,
                                  bool may_refuse) {
    rm_malloc_block block;
    if (!rm_block_at(request, address, &block))
        return may_refuse ? NULL : rm_keep_error(request);
    bool is_right = used ? block.state == RM_BLOCK_IN_USE && block.range.start == used->start &&
                               block.range.size == used->size
                         : block.state == RM_BLOCK_FREE && rm_range_has(block.range, address);
    if (is_right)
        return NULL;
    return rm_format(request->arena,
                     "at " RM_ADDRESS ", which is %s, block_at gives state %d and %" PRIu64
                     " bytes at " RM_ADDRESS,
                     address, used ? "in use" : "free", (int)block.state, block.range.size,
                     block.range.start);
}

static const char *compare_good_size(rm_request *request, recorded_size good) {
    const rm_zones *zones = rm_find_zones(request);
    uint64_t size = 0;
    for (size_t i = 0; i < zones->zones.count && !size; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        size = zone->allocator->good_size(zone, good.request);
    }
    if (size == good.size)
        return NULL;
    return rm_format(request->arena, "the good size of %" PRIu64 " is %" PRIu64 ", not %" PRIu64,
                     good.request, good.size, size);
}

const char *compare_with_recording(rm_request *request, const recording *recorded,
                                   bool may_refuse) {
    const char *difference = compare_walk(request, recorded, may_refuse);
    size_t step = recorded->used.count / MOST_LOOKUPS + 1;
    for (size_t i = 0; !difference && i < recorded->used.count; i += step) {
        const rm_range *used = &recorded->used.items[i];
        uint64_t address = i / step % 2 ? rm_range_end(*used) - 1 : used->start;
        difference = compare_lookup(request, address, used, may_refuse);
    }
    for (size_t i = 0; !difference && i < recorded->freed.count; i++)
        difference = compare_lookup(request, recorded->freed.items[i], NULL, may_refuse);
    for (size_t i = 0; !difference && !may_refuse && i < recorded->good_sizes.count; i++)
        difference = compare_good_size(request, recorded->good_sizes.items[i]);
    return difference;
}
