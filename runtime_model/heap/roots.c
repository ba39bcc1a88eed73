// The second pass: stacks, globals, the bodies of large blocks, and other mappings.
#include "runtime_model/heap/scanner.h"

#include <stdlib.h>

// Reading a page that the program never touched can add it to the program's footprint, and nothing
// tells beforehand. So no more than this is read of the mappings that belong to no one.
#define RM_MAX_OTHER_MAPPING_BYTES 4194304
// How long a chain of such mappings, each pointed to only by the one before, is followed.
#define RM_MAX_MAPPING_CHAIN 8

// Segments this close together are fetched at once.
enum { WIDEST_GAP = 2 * RM_PAGE };

static void read_root(rm_scanner *scanner, rm_range range, rm_node_kind kind) {
    for (uint64_t done = 0; done < range.size; done += RM_LARGEST_NODE) {
        uint64_t start = range.start + done, size = rm_min(range.size - done, RM_LARGEST_NODE);
        rm_node node = rm_make_node(scanner, start, size, kind);
        // A core leaves out the pages of an image that were never written.
        rm_read_pointers(scanner, start, start + size, kind == RM_NODE_GLOBALS);
        if (scanner->lists->pointers.count > node.first_pointer)
            rm_add_node(scanner, node);
    }
}

static uint64_t end_of_neighbours(const rm_ranges *ranges, size_t index) {
    uint64_t start = ranges->items[index].start, end = rm_range_end(ranges->items[index]);
    while (++index < ranges->count && ranges->items[index].start - end <= WIDEST_GAP &&
           end - start < RM_LARGEST_FETCH)
        end = rm_range_end(ranges->items[index]);
    return end;
}

static uint64_t total_size(const rm_ranges *ranges) {
    uint64_t size = 0;
    for (size_t i = 0; i < ranges->count; i++)
        size += ranges->items[i].size;
    return size;
}

// Adds to `found`. The ranges are roots of that kind or, as RM_NODE_BUFFER, parts of known nodes.
static void read_ranges(rm_scanner *scanner, const rm_ranges *ranges, rm_node_kind kind,
                        rm_heap *found) {
    rm_heap lists = {.arena = found->arena};
    scanner->lists = &lists;
    scanner->band_end = 0;
    for (size_t i = 0; i < ranges->count && !scanner->has_stopped; i++) {
        rm_range range = ranges->items[i];
        scanner->area = range;
        scanner->stream.limit = end_of_neighbours(ranges, i);
        if (kind == RM_NODE_BUFFER)
            rm_read_pointers(scanner, range.start, rm_range_end(range), false);
        else
            read_root(scanner, range, kind);
        scanner->bytes_before += range.size;
    }
    scanner->lists = scanner->heap;
    rm_merge_lists(found, &lists);
}

typedef struct mapping {
    rm_range range;
    bool is_pointed_to, is_examined, is_read;
} mapping;

static void mark_pointed_to(const rm_ranges *ranges, mapping *mappings, const rm_heap *lists) {
    // Most pointers fall where the one before did: in one mapping, or between the same two.
    rm_range last = {0};
    for (size_t i = 0; ranges->count && i < lists->pointers.count; i++) {
        uint64_t value = rm_pointer_value(lists, i);
        if (rm_range_has(last, value))
            continue;
        size_t next = rm_range_from(ranges, value);
        if (next < ranges->count && rm_range_has(ranges->items[next], value)) {
            mappings[next].is_pointed_to = true;
            last = ranges->items[next];
            continue;
        }
        uint64_t start = next ? rm_range_end(ranges->items[next - 1]) : 0;
        uint64_t end = next < ranges->count ? ranges->items[next].start : RM_ADDRESS_LIMIT;
        last = (rm_range){start, end - start};
    }
}

static int by_size(const void *left, const void *right) {
    rm_range a = (*(mapping *const *)left)->range, b = (*(mapping *const *)right)->range;
    return a.size != b.size ? RM_ORDER(a.size, b.size) : RM_ORDER(a.start, b.start);
}

static void leave_out_finished_stacks(rm_scanner *scanner, mapping *mappings, uint64_t *allowed) {
    for (size_t i = 0; i < scanner->plan.others.count && *allowed >= RM_PAGE; i++) {
        if (!mappings[i].is_pointed_to || mappings[i].is_examined)
            continue;
        mappings[i].is_examined = true;
        mappings[i].range = rm_without_finished_stack(scanner->heap, mappings[i].range);
        *allowed -= RM_PAGE;
    }
}

// Marks as read, and returns, the smallest that are pointed to and fit in what is `allowed`.
static rm_ranges choose_mappings(rm_scanner *scanner, mapping *mappings, uint64_t *allowed) {
    rm_arena *arena = scanner->heap->arena;
    RM_ARRAY(mapping *) wanted = {0};
    for (size_t i = 0; i < scanner->plan.others.count; i++)
        if (!mappings[i].is_read && (mappings[i].is_pointed_to || scanner->mode == RM_SCAN_ALL))
            RM_PUSH(arena, wanted, &mappings[i]);
    if (wanted.count)
        qsort((void *)wanted.items, wanted.count, sizeof(mapping *), by_size);
    rm_ranges chosen = {0};
    for (size_t i = 0; i < wanted.count && wanted.items[i]->range.size <= *allowed; i++) {
        *allowed -= wanted.items[i]->range.size;
        wanted.items[i]->is_read = true;
        RM_PUSH(arena, chosen, wanted.items[i]->range);
    }
    rm_release(arena, (void *)wanted.items);
    rm_sort_ranges(&chosen);
    return chosen;
}

static void read_other_mappings(rm_scanner *scanner, rm_heap *found) {
    rm_heap *heap = scanner->heap;
    const rm_ranges *others = &scanner->plan.others;
    mapping *mappings = rm_alloc(heap->arena, others->count, sizeof *mappings);
    for (size_t i = 0; i < others->count; i++)
        mappings[i].range = others->items[i];
    mark_pointed_to(others, mappings, heap);
    mark_pointed_to(others, mappings, found);
    uint64_t allowed = scanner->mode == RM_SCAN_ALL ? UINT64_MAX : RM_MAX_OTHER_MAPPING_BYTES;
    for (int length = 0; length < RM_MAX_MAPPING_CHAIN && !scanner->has_stopped; length++) {
        if (!scanner->request->target->is_darwin)
            leave_out_finished_stacks(scanner, mappings, &allowed);
        rm_ranges chosen = choose_mappings(scanner, mappings, &allowed);
        if (!chosen.count)
            break;
        scanner->bytes_planned += total_size(&chosen);
        rm_heap more = {.arena = heap->arena};
        read_ranges(scanner, &chosen, RM_NODE_MAPPING, &more);
        mark_pointed_to(others, mappings, &more);
        rm_merge_lists(found, &more);
        rm_release(heap->arena, chosen.items);
    }
    for (size_t i = 0; i < others->count; i++) {
        if (mappings[i].is_read)
            continue;
        RM_PUSH(heap->arena, heap->skipped,
                (rm_skipped_mapping){mappings[i].range, mappings[i].is_pointed_to});
        if (mappings[i].is_pointed_to)
            heap->bytes_skipped_but_pointed_to += mappings[i].range.size;
    }
    rm_release(heap->arena, mappings);
}

bool rm_read_roots(rm_scanner *scanner) {
    rm_heap *heap = scanner->heap;
    rm_plan *plan = &scanner->plan;
    if (!rm_find_stacks(heap, plan))
        return false;
    rm_choose_targets(scanner);
    scanner->bytes_planned +=
        total_size(&scanner->large_bodies) + total_size(&plan->globals) + total_size(&plan->stacks);
    // Gathered apart, so that the heap's long lists move only once.
    rm_heap found = {.arena = heap->arena};
    read_ranges(scanner, &plan->stacks, RM_NODE_STACK, &found);
    read_ranges(scanner, &plan->globals, RM_NODE_GLOBALS, &found);
    read_ranges(scanner, &scanner->large_bodies, RM_NODE_BUFFER, &found);
    if (!plan->guesses_others)
        read_other_mappings(scanner, &found);
    scanner->is_over_limit |= heap->nodes.count + found.nodes.count > RM_MAX_HEAP_NODES ||
                              heap->pointers.count + found.pointers.count > RM_MAX_HEAP_POINTERS;
    if (!scanner->is_over_limit)
        rm_merge_lists(heap, &found);
    return true;
}
