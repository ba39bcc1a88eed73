#include "runtime_model/heap/plan.h"

#include <stdlib.h>

static void distrust_zones(rm_plan *plan, const char *reason) {
    if (!plan->why_guessed)
        plan->why_guessed = reason;
}

// Objects come from the default zone, the one that it passes large requests on to, or the one that
// malloc stack logging puts in their place. Others, such as WebKit's, may reserve gigabytes, and
// are treated as any other mapping.
static bool may_hold_objects(const rm_zones *zones, size_t index) {
    const char *name = zones->zones.items[index].name;
    return index == 0 || strcmp(name, "(unnamed)") == 0 || strcmp(name, "DefaultMallocZone") == 0 ||
           strcmp(name, "MallocHelperZone") == 0 || strcmp(name, "MallocStackLoggingLiteZone") == 0;
}

static void list_zone_regions(rm_heap *heap, rm_plan *plan) {
    rm_request *request = heap->request;
    const rm_zones *zones = rm_find_zones(request);
    if (zones->problem)
        distrust_zones(plan, rm_format(heap->arena, "%s", zones->problem));
    if (!zones->zones.count)
        distrust_zones(plan, "the allocator is not one whose records are known");
    for (size_t i = 0; i < zones->zones.count; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        if (!zone->allocator && may_hold_objects(zones, i))
            distrust_zones(plan, rm_format(heap->arena, "%s", zone->problem));
        else if (zone->allocator && !zone->allocator->list_regions(request, zone, &plan->regions))
            distrust_zones(plan, rm_keep_error(request));
    }
}

static int by_start(const void *left, const void *right) {
    const rm_zone_region *a = left, *b = right;
    return RM_ORDER(a->range.start, b->range.start);
}

static bool is_possible_region(rm_range range, uint64_t end_of_last) {
    return range.start >= end_of_last && range.start < RM_ADDRESS_LIMIT &&
           range.size <= RM_ADDRESS_LIMIT - range.start && (range.start | range.size) % 8 == 0;
}

// Sorts the regions and keeps those that are wanted. Returns the memory of all.
static rm_ranges choose_regions(rm_heap *heap, rm_plan *plan) {
    rm_zone_regions *regions = &plan->regions;
    rm_ranges taken = {0};
    uint64_t end = 0;
    size_t kept = 0;
    if (regions->count)
        qsort(regions->items, regions->count, sizeof(rm_zone_region), by_start);
    for (size_t i = 0; i < regions->count; i++) {
        rm_range range = regions->items[i].range;
        if (!is_possible_region(range, end)) {
            distrust_zones(plan, "the allocator lists a region where there can be none");
            continue;
        }
        end = rm_range_end(range);
        rm_add_range(heap->arena, &taken, range.start, end);
        if (range.start < rm_range_end(plan->wanted) && end > plan->wanted.start)
            regions->items[kept++] = regions->items[i];
    }
    regions->count = kept;
    return taken;
}

// Sets the plan's globals, and returns all segments.
static rm_ranges list_segments(rm_heap *heap, rm_plan *plan) {
    rm_request *request = heap->request;
    rm_ranges segments = {0};
    rm_image image;
    rm_region segment;
    for (size_t i = 0; rm_image_at(request, i, &image); i++) {
        // Apple's libraries have far more data than a range is meant to cost.
        bool is_left_out =
            heap->is_restricted && request->target->is_darwin && rm_is_system_image(&image);
        for (size_t j = 0; rm_image_segment(request, i, j, &segment); j++) {
            if (!segment.is_readable)
                continue;
            uint64_t end = rm_range_end(segment.range);
            rm_add_range(heap->arena, &segments, segment.range.start, end);
            if (segment.is_writable && !is_left_out)
                rm_add_range(heap->arena, &plan->globals, segment.range.start, end);
        }
    }
    rm_sort_ranges(&plan->globals);
    rm_sort_ranges(&segments);
    for (size_t i = 0; i < segments.count; i++)
        plan->readable_bytes += segments.items[i].size;
    return segments;
}

static void list_writable(rm_heap *heap, rm_plan *plan, const rm_mappings *mappings) {
    for (size_t i = 0; i < mappings->regions.count; i++) {
        const rm_region *region = &mappings->regions.items[i];
        plan->readable_bytes += region->range.size;
        if (region->is_writable || !mappings->knows_writable)
            rm_add_range(heap->arena, &plan->unclaimed, region->range.start,
                         rm_range_end(region->range));
    }
}

// Adds to the globals those of the zones' roots that nothing else would read.
static void add_zone_roots(rm_heap *heap, rm_plan *plan, const rm_ranges *images,
                           const rm_ranges *taken) {
    const rm_zones *zones = rm_find_zones(heap->request);
    for (size_t i = 0; i < zones->zones.count; i++) {
        rm_range roots = zones->zones.items[i].roots;
        if (!roots.size || rm_range_around(images, roots.start) ||
            rm_range_around(&plan->unclaimed, roots.start))
            continue;
        // xzone's lie in its own regions, and so do those of a zone that is itself a block.
        rm_malloc_block block;
        if (!rm_range_around(taken, roots.start) ||
            (rm_block_at(heap->request, roots.start, &block) && block.state == RM_ZONE_OVERHEAD))
            rm_add_range(heap->arena, &plan->globals, roots.start, rm_range_end(roots));
    }
    rm_sort_ranges(&plan->globals);
}

static void choose_others(rm_heap *heap, rm_plan *plan) {
    for (size_t i = 0; i < plan->unclaimed.count; i++) {
        rm_range range = plan->unclaimed.items[i];
        rm_add_range(heap->arena, &plan->others, rm_max(range.start, plan->wanted.start),
                     rm_min(rm_range_end(range), rm_range_end(plan->wanted)));
    }
}

// With no list of mappings, all that is known is the zones' regions and the user's range.
static bool plan_without_list(rm_heap *heap, rm_plan *plan, const rm_ranges *images,
                              const rm_ranges *zones) {
    if (heap->is_restricted) {
        rm_add_range(heap->arena, &plan->others, plan->wanted.start, rm_range_end(plan->wanted));
        rm_subtract_ranges(heap->arena, &plan->others, images);
        rm_subtract_ranges(heap->arena, &plan->others, zones);
        return true;
    }
    if (plan->regions.count) {
        heap->missing_blocks = "the target lists no memory regions, so a large block that is a "
                               "mapping of its own is not seen";
        return true;
    }
    rm_fail(heap->request, RM_ABSENT, 0,
            "the target lists no memory regions, so there is no telling where the heap is");
    return rm_suggest(heap->request, RM_GIVE_RANGE);
}

bool rm_plan_scan(rm_heap *heap, rm_scan_scope scope, rm_plan *plan) {
    const rm_mappings *mappings = rm_list_mappings(heap->request);
    if (!mappings)
        return false;
    plan->wanted = heap->is_restricted ? scope.range : (rm_range){0, RM_ADDRESS_LIMIT};
    if (scope.mode == RM_SCAN_GUESS)
        distrust_zones(plan, "guessing was asked for");
    else
        list_zone_regions(heap, plan);
    if (rm_must_stop(heap->request))
        return rm_fail_read(heap->request, 0, "the allocator's records");

    rm_ranges images = list_segments(heap, plan);
    rm_ranges zones = choose_regions(heap, plan);
    rm_subtract_ranges(heap->arena, &plan->globals, &zones);
    list_writable(heap, plan, mappings);
    rm_subtract_ranges(heap->arena, &plan->unclaimed, &zones);
    if (plan->regions.count)
        add_zone_roots(heap, plan, &images, &zones);
    choose_others(heap, plan);
    if (!mappings->is_listed && !plan_without_list(heap, plan, &images, &zones))
        return false;

    plan->guesses_others = plan->others.count && (plan->why_guessed || heap->is_restricted);
    if (!plan->guesses_others)
        return true;
    // The kernel may list one of an allocator's regions as several.
    rm_join_ranges(&plan->others);
    return rm_find_stacks(heap, plan);
}
