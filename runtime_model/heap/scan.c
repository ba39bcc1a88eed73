// The order of a scan: each region goes to its allocator or, failing that, is guessed at.
#include "runtime_model/heap/large.h"
#include "runtime_model/heap/scanner.h"

enum { MOST_BYTES_RESERVED_FOR = 1 << 29 };

// Room for a heap full of small objects, so that the lists seldom have to move.
static void reserve_lists(rm_heap *heap, uint64_t bytes) {
    bytes = rm_min(bytes, MOST_BYTES_RESERVED_FOR);
    heap->nodes.capacity = bytes / 32 + RM_LARGEST_FETCH / 4;
    heap->nodes.items = rm_reserve_large(heap->arena, heap->nodes.capacity, sizeof(rm_node));
    heap->pointers.capacity = bytes / 16 + RM_LARGEST_FETCH / 2;
    heap->pointers.items = rm_reserve_large(heap->arena, heap->pointers.capacity, sizeof(uint64_t));
}

static void guess(rm_scanner *scanner, rm_range range, const char *reason) {
    rm_heap *heap = scanner->heap;
    rm_range wanted = scanner->plan.wanted;
    uint64_t start = rm_round_up(rm_max(range.start, wanted.start), 8);
    uint64_t end = rm_round_down(rm_min(rm_range_end(range), rm_range_end(wanted)), 8);
    if (start >= end)
        return;
    if (!heap->why_guessed)
        heap->why_guessed = reason;
    rm_guess_range(scanner, (rm_range){start, end - start});
}

// Goes through the zones' regions and the other mappings that may hold blocks, by address.
static void find_blocks(rm_scanner *scanner) {
    const rm_plan *plan = &scanner->plan;
    size_t region_count = plan->regions.count;
    size_t other_count = plan->guesses_others ? plan->others.count : 0;
    for (size_t i = 0; i < region_count; i++)
        scanner->bytes_planned += plan->regions.items[i].range.size;
    for (size_t i = 0; i < other_count; i++)
        scanner->bytes_planned += plan->others.items[i].size;
    reserve_lists(scanner->heap, scanner->bytes_planned);

    size_t region = 0, other = 0;
    while (region < region_count || other < other_count) {
        bool is_region = other == other_count ||
                         (region < region_count && plan->regions.items[region].range.start <
                                                       plan->others.items[other].start);
        scanner->area =
            is_region ? plan->regions.items[region++].range : plan->others.items[other++];
        if (!rm_scan_goes_on(scanner, scanner->area.start))
            return;
        if (!is_region)
            guess(scanner, scanner->area, plan->why_guessed);
        else if (!rm_scan_region(scanner, &plan->regions.items[region - 1]))
            guess(scanner, scanner->area, rm_keep_error(scanner->request));
        scanner->bytes_before += scanner->area.size;
    }
}

static bool check_limits(const rm_scanner *scanner) {
    if (!scanner->is_over_limit)
        return true;
    rm_fail(scanner->request, RM_OVER_LIMIT, 0, "the heap has more than %d blocks or %d pointers",
            RM_MAX_HEAP_NODES, RM_MAX_HEAP_POINTERS);
    return rm_suggest(scanner->request, RM_NARROW_RANGE);
}

static void count_bytes(const rm_scanner *scanner) {
    rm_heap *heap = scanner->heap;
    heap->bytes_read = scanner->stream.bytes_read;
    uint64_t met = heap->bytes_read + heap->bytes_unreadable + heap->bytes_left;
    uint64_t all = rm_max(scanner->plan.readable_bytes, scanner->bytes_planned);
    heap->bytes_skipped = all - rm_min(met, all);
}

static bool run_second_pass(rm_scanner *scanner) {
    rm_heap *heap = scanner->heap;
    if (!rm_read_roots(scanner) || !check_limits(scanner))
        return false;
    rm_free_fast_bins(scanner);
    rm_resolve_candidates(scanner);
    rm_prepare_types(heap);
    count_bytes(scanner);
    rm_close_stream(&scanner->stream);
    rm_release(heap->arena, scanner->classes.slots.entries);
    rm_release(heap->arena, scanner->candidates.items);
    rm_release(heap->arena, scanner);
    heap->scanner = NULL;
    return true;
}

static bool run_first_pass(rm_heap *heap, rm_scan_scope scope) {
    rm_request *request = heap->request;
    rm_scanner *scanner = rm_alloc(heap->arena, 1, sizeof *scanner);
    scanner->heap = scanner->lists = scanner->classes.heap = heap;
    scanner->request = request;
    scanner->mode = scope.mode;
    scanner->untagged_bits = ~rm_memory_tag_bits(request);
    if (!rm_plan_scan(heap, scope, &scanner->plan))
        return request->reads.worst == RM_READ_CANCELLED;
    heap->scanner = scanner;
    scanner->stream = rm_open_stream(request);
    scanner->classes.stream = &scanner->stream;
    rm_choose_targets(scanner);
    find_blocks(scanner);
    if (!check_limits(scanner))
        return false;
    rm_check_unprobed(&scanner->classes);
    rm_match_side_entries(scanner);
    // Any pointer helps to tell a guessed object, those in the roots too.
    if (heap->bytes_guessed || scope.mode == RM_SCAN_ALL)
        return run_second_pass(scanner);
    rm_resolve_candidates(scanner);
    count_bytes(scanner);
    return true;
}

bool rm_scan_heap(rm_request *request, rm_arena *arena, rm_scan_scope scope, rm_heap *heap) {
    *heap = (rm_heap){.request = request, .arena = arena, .is_restricted = scope.range.size != 0};
    rm_arena *results = rm_switch_arena(request, arena);
    bool is_scanned = run_first_pass(heap, scope);
    rm_switch_arena(request, results);
    heap->was_stopped = request->reads.worst >= RM_READ_CANCELLED;
    return is_scanned;
}

static bool resume_scan(rm_heap *heap) {
    rm_scanner *scanner = heap->scanner;
    rm_request *request = heap->request;
    scanner->request = scanner->stream.request = request;
    rm_arena *results = rm_switch_arena(request, heap->arena);
    bool is_scanned = run_second_pass(scanner);
    rm_switch_arena(request, results);
    heap->was_stopped = request->reads.worst >= RM_READ_CANCELLED;
    return is_scanned;
}

bool rm_scan_roots(rm_heap *heap) {
    if (heap->scanner && !resume_scan(heap))
        return false;
    if (heap->bytes_guessed && !heap->has_inferred_buffers)
        rm_infer_buffers(heap);
    heap->has_inferred_buffers = true;
    return true;
}
