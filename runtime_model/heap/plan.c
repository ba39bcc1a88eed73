#include "runtime_model/heap/plan.h"

#include "runtime_model/target/threads.h"

#include <stdlib.h>

enum {
    RED_ZONE = 128, // a leaf function's locals lie below the stack pointer
    LARGEST_STACK = 1 << 30,
    FAR_END = 512,
    NEARLY_OVERFLOWED = 1024,
};

typedef RM_ARRAY(rm_region) region_list;

typedef struct planner {
    rm_heap *heap;
    rm_request *request;
    rm_arena *arena;
    region_list regions; // the readable ones
    bool knows_writable; // in a Mach-O core, LLDB calls every region r-x
    rm_areas claims;     // what is known not to be heap
} planner;

static uint64_t end_of(rm_range range) {
    return range.size < RM_ADDRESS_LIMIT - range.start ? range.start + range.size
                                                       : RM_ADDRESS_LIMIT;
}

static void add_area(rm_arena *arena, rm_areas *areas, uint64_t start, uint64_t end,
                     rm_area_kind kind) {
    if (start >= end || end > RM_ADDRESS_LIMIT)
        return;
    // The kernel may list one of an allocator's regions as several.
    size_t last = areas->count - 1;
    if (kind == RM_AREA_HEAP && areas->count && areas->items[last].kind == kind &&
        areas->items[last].end == start)
        areas->items[last].end = end;
    else
        RM_PUSH(arena, *areas, (rm_area){start, end, kind});
}

static bool list_regions(planner *p) {
    rm_region region;
    for (uint64_t address = 0, count = 0;
         address < RM_ADDRESS_LIMIT && rm_region_at(p->request, address, &region) &&
         region.range.start < RM_ADDRESS_LIMIT;
         address = end_of(region.range)) {
        // LLDB 14 may drop the high bits of an arm64 address, and answer about another place.
        if (region.range.size && end_of(region.range) <= address) {
            rm_fail(p->request, RM_INVALID, address,
                    "the debugger cannot list memory from " RM_ADDRESS " on", address);
            return rm_suggest(p->request, RM_WIDEN_ADDRESSES);
        }
        if (!region.range.size)
            break;
        if (++count > RM_MAX_REGIONS)
            return rm_fail(p->heap->request, RM_OVER_LIMIT, address,
                           "the process has more than %d memory regions", RM_MAX_REGIONS);
        uint64_t start = region.range.start > address ? region.range.start : address;
        region.range = (rm_range){start, end_of(region.range) - start};
        if (region.is_readable)
            RM_PUSH(p->arena, p->regions, region);
        p->knows_writable |= region.is_readable && region.is_writable;
    }
    return true;
}

static void claim_images(planner *p) {
    rm_image image;
    rm_region segment;
    for (size_t i = 0; rm_image_at(p->request, i, &image); i++) {
        // Apple's libraries have far more data than a range is meant to cost.
        bool is_left_out =
            p->heap->is_restricted && p->request->target->is_darwin && rm_is_system_image(&image);
        for (size_t j = 0; rm_image_segment(p->request, i, j, &segment); j++)
            if (segment.is_readable && segment.range.start < RM_ADDRESS_LIMIT)
                add_area(p->arena, &p->claims, segment.range.start, end_of(segment.range),
                         segment.is_writable && !is_left_out ? RM_AREA_GLOBALS : RM_AREA_SKIPPED);
    }
}

static int against_region(const void *address, const void *item) {
    rm_range range = ((const rm_region *)item)->range;
    return *(const uint64_t *)address < range.start ? -1
                                                    : *(const uint64_t *)address >= end_of(range);
}

// A signal handler or a coroutine may run on a block of the heap. An allocator's region starts with
// its records, but a stack's far end is unused, unless it has overflowed.
static bool is_a_stack(const planner *p, rm_range region, uint64_t pointer) {
    static const uint8_t unused[FAR_END] = {0};
    uint8_t bytes[FAR_END];
    return region.size <= LARGEST_STACK &&
           (pointer - region.start < NEARLY_OVERFLOWED ||
            rm_read_some(p->heap->request, region.start, FAR_END, bytes) < FAR_END ||
            memcmp(bytes, unused, FAR_END) == 0);
}

// Without a region of its own, a stack ends where its outermost frame within `limit` does.
static uint64_t end_of_frames(const planner *p, const rm_thread *thread, uint64_t limit) {
    uint64_t end = thread->stack_pointer;
    rm_stack_frame frame;
    for (uint32_t i = 0;
         i < RM_MAX_STACK_FRAMES && rm_frame_at(p->request, thread->number, i, &frame); i++)
        if (frame.end > end && frame.end <= limit)
            end = frame.end;
    return end;
}

static void claim_stack(planner *p, rm_heap_thread *found) {
    uint64_t pointer = found->thread.stack_pointer, start = pointer - RED_ZONE, end;
    if (pointer < RED_ZONE || pointer >= RM_ADDRESS_LIMIT)
        return;
    const rm_region *region =
        p->regions.count
            ? bsearch(&pointer, p->regions.items, p->regions.count, sizeof *region, against_region)
            : NULL;
    if (region && is_a_stack(p, region->range, pointer)) {
        start = start > region->range.start ? start : region->range.start;
        end = end_of(region->range);
        add_area(p->arena, &p->claims, region->range.start, start, RM_AREA_SKIPPED);
    } else {
        end = end_of_frames(p, &found->thread,
                            region ? end_of(region->range) : pointer + LARGEST_STACK);
    }
    found->stack = (rm_range){start, end - start};
    add_area(p->arena, &p->claims, start, end, RM_AREA_STACK);
}

// Of claims that start together the shortest wins, so that threads can share a region.
static int by_start(const void *left, const void *right) {
    const rm_area *a = left, *b = right;
    return a->start != b->start ? RM_ORDER(a->start, b->start) : RM_ORDER(a->end, b->end);
}

// Sorts, and cuts each claim short where the next one starts.
static void separate(rm_areas *claims) {
    if (claims->count)
        qsort(claims->items, claims->count, sizeof(rm_area), by_start);
    size_t kept = 0;
    for (size_t i = 0; i < claims->count; i++) {
        rm_area claim = claims->items[i], *last = kept ? &claims->items[kept - 1] : NULL;
        if (last && claim.start == last->start)
            continue;
        if (last && last->end > claim.start)
            last->end = claim.start;
        claims->items[kept++] = claim;
    }
    claims->count = kept;
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
    return value < least ? least : value > most ? most : value;
}

// Divides one region among the claims; what is left of it inside `wanted` is heap.
static void divide(planner *p, rm_range region, rm_range wanted, size_t *next, rm_areas *areas) {
    for (uint64_t at = region.start, end = end_of(region), stop; at < end; at = stop) {
        while (*next < p->claims.count && p->claims.items[*next].end <= at)
            ++*next;
        const rm_area *claim = *next < p->claims.count ? &p->claims.items[*next] : NULL;
        bool is_claimed = claim && claim->start <= at;
        stop = !claim ? end : clamp(is_claimed ? claim->end : claim->start, at, end);
        uint64_t from = is_claimed ? at : clamp(wanted.start, at, stop);
        uint64_t to = is_claimed ? stop : clamp(end_of(wanted), at, stop);
        if (!is_claimed || claim->kind != RM_AREA_SKIPPED)
            add_area(p->arena, areas, rm_round_up(from, 8), to & ~UINT64_C(7),
                     is_claimed ? claim->kind : RM_AREA_HEAP);
    }
}

bool rm_plan_scan(rm_heap *heap, rm_range range, rm_areas *areas) {
    planner p = {.heap = heap, .request = heap->request, .arena = heap->arena};
    if (!list_regions(&p))
        return false;
    if (!p.regions.count && !heap->is_restricted) {
        rm_fail(heap->request, RM_ABSENT, 0,
                "the target lists no memory regions, so there is no telling where the heap is");
        return rm_suggest(heap->request, RM_GIVE_RANGE);
    }
    claim_images(&p);
    rm_heap_thread found = {0};
    for (size_t i = 0; i < RM_MAX_THREADS && rm_thread_at(p.request, i, &found.thread); i++) {
        RM_PUSH(p.arena, heap->threads, found);
        claim_stack(&p, &heap->threads.items[i]);
    }
    if (heap->threads.count == RM_MAX_THREADS &&
        rm_thread_at(p.request, RM_MAX_THREADS, &found.thread))
        return rm_fail(heap->request, RM_OVER_LIMIT, 0, "the process has more than %d threads",
                       RM_MAX_THREADS);
    separate(&p.claims);

    rm_range everything = {0, RM_ADDRESS_LIMIT};
    size_t next = 0;
    if (!p.regions.count)
        divide(&p, everything, range, &next, areas);
    for (size_t i = 0; i < p.regions.count; i++) {
        const rm_region *region = &p.regions.items[i];
        heap->bytes_skipped += region->range.size;
        if (region->is_writable || !p.knows_writable)
            divide(&p, region->range, heap->is_restricted ? range : everything, &next, areas);
    }
    for (size_t i = 0; p.regions.count && i < areas->count; i++)
        heap->bytes_skipped -= areas->items[i].end - areas->items[i].start;
    rm_release(p.arena, p.regions.items);
    rm_release(p.arena, p.claims.items);
    return true;
}
