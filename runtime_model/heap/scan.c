// The pass itself: each area goes to the walker of its allocator, or is searched for isas.
#include "runtime_model/heap/large.h"
#include "runtime_model/heap/plan.h"
#include "runtime_model/heap/scanner.h"
#include "runtime_model/heap/split.h"

enum { MOST_BYTES_RESERVED_FOR = 1 << 29 };

// Where an allocator's memory starts at or soon after `address`, or 0. Sets `region_size` for
// libmalloc. glibc's first chunk is on a page, except in a thread's heap, a range, or after damage.
static uint64_t find_allocator(rm_scanner *scanner, uint64_t address, bool is_adrift,
                               uint64_t *region_size) {
    if (!scanner->request->target->is_darwin)
        return rm_find_glibc_chunks(scanner, address,
                                    is_adrift ? RM_SCAN_PAGE : RM_CHUNK_HEADER_SIZE);
    *region_size = rm_find_malloc_region(scanner, address);
    return *region_size ? address : 0;
}

static void scan_heap_area(rm_scanner *scanner) {
    bool is_darwin = scanner->request->target->is_darwin, is_adrift = true;
    uint64_t step = is_darwin ? RM_TINY_REGION_SIZE : RM_SCAN_PAGE;
    uint64_t address = scanner->area_start, end = scanner->area_end;
    rm_gap gap = rm_open_gap(scanner, address, RM_NODE_GAP);
    while (address < end && !scanner->has_stopped) {
        uint64_t size = 0, start = find_allocator(scanner, address, is_adrift, &size);
        uint64_t stop = start ? start : address - address % step + step;
        // What precedes glibc's first chunk is its arena, or part of a block that a range cuts.
        address = rm_record_unknown(scanner, &gap, address, stop < end ? stop : end);
        is_adrift = is_adrift && address - scanner->area_start < RM_SCAN_PAGE;
        if (!start || address > start)
            continue;
        rm_close_gap(scanner, &gap, address);
        address = is_darwin ? rm_walk_malloc_region(scanner, start, size)
                            : rm_walk_glibc_chunks(scanner, start);
        gap = rm_open_gap(scanner, address, RM_NODE_GAP);
        is_adrift = true;
    }
    rm_close_gap(scanner, &gap, address);
}

// Room for a heap full of small objects, so that the arrays seldom have to move.
static void reserve_arrays(rm_heap *heap, uint64_t bytes) {
    rm_arena *arena = heap->arena;
    bytes = bytes < MOST_BYTES_RESERVED_FOR ? bytes : MOST_BYTES_RESERVED_FOR;
    heap->nodes.capacity = bytes / 32 + RM_SCAN_WINDOW / 4;
    heap->nodes.items = rm_reserve_large(arena, heap->nodes.capacity, sizeof(rm_node));
    heap->pointers.capacity = bytes / 16 + RM_SCAN_WINDOW / 2;
    heap->pointers.items = rm_reserve_large(arena, heap->pointers.capacity, sizeof(uint64_t));
}

static void scan_areas(rm_scanner *scanner, const rm_areas *areas) {
    for (size_t i = 0; i < areas->count; i++) {
        const rm_area *area = &areas->items[i];
        scanner->bytes_planned += area->end - area->start;
        if (area->kind == RM_AREA_HEAP)
            rm_filter_add(&scanner->heap_areas, area->start, area->end);
    }
    reserve_arrays(scanner->heap, scanner->bytes_planned);
    for (size_t i = 0; i < areas->count && !scanner->has_stopped; i++) {
        const rm_area *area = &areas->items[i];
        scanner->area_start = area->start;
        scanner->area_end = area->end;
        if (area->kind == RM_AREA_HEAP)
            scan_heap_area(scanner);
        else
            rm_record_roots(scanner, area->start, area->end,
                            area->kind == RM_AREA_STACK ? RM_NODE_STACK : RM_NODE_GLOBALS);
        scanner->bytes_before += area->end - area->start;
    }
    for (size_t i = 0; i < RM_COUNT_OF(scanner->known_isas); i++)
        rm_forget_isa(scanner->heap, &scanner->known_isas[i]);
}

static bool scan(rm_heap *heap, rm_range range) {
    rm_request *request = heap->request;
    rm_arena *arena = heap->arena;
    rm_scanner *scanner = rm_alloc(arena, 1, sizeof *scanner);
    scanner->heap = heap;
    scanner->request = request;
    scanner->pointer_mask = ~rm_memory_tag_bits(request);
    rm_areas areas = {0};
    if (!rm_plan_scan(heap, range, &areas) || !rm_index_classes(scanner))
        return request->reads.worst == RM_READ_CANCELLED;
    scanner->window = rm_alloc(arena, RM_SCAN_WINDOW, 1);
    scan_areas(scanner, &areas);
    if (scanner->is_over_limit) {
        rm_fail(request, RM_OVER_LIMIT, 0, "the heap has more than %d blocks or %d pointers",
                RM_MAX_HEAP_NODES, RM_MAX_HEAP_POINTERS);
        return rm_suggest(request, RM_NARROW_RANGE);
    }
    rm_settle_fast_lists(scanner);
    rm_settle_candidates(scanner);
    rm_split_gaps(heap);

    // The rest is free memory that an allocator's records let the scan pass over.
    uint64_t met = heap->bytes_read + heap->bytes_unreadable + heap->bytes_left;
    heap->bytes_skipped += scanner->bytes_planned > met ? scanner->bytes_planned - met : 0;
    void *finished[] = {areas.items,
                        scanner->window,
                        scanner->classes.entries,
                        scanner->class_slots,
                        scanner->linked.items,
                        scanner->candidates.items,
                        scanner};
    for (size_t i = 0; i < RM_COUNT_OF(finished); i++)
        rm_release(arena, finished[i]);
    return true;
}

bool rm_scan_heap(rm_request *request, rm_arena *arena, rm_scan_scope scope, rm_heap *heap) {
    rm_range range = scope.range;
    *heap = (rm_heap){.request = request, .arena = arena, .is_restricted = range.size != 0};
    rm_arena *results = rm_switch_arena(request, arena);
    bool is_scanned = scan(heap, range);
    rm_switch_arena(request, results);
    heap->was_stopped = request->reads.worst >= RM_READ_CANCELLED;
    return is_scanned;
}

bool rm_scan_roots(rm_heap *heap) {
    (void)heap; // rm_scan_heap reads them
    return true;
}
