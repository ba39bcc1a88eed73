// Reading memory through the stream, and appending nodes and pointers.
#include "runtime_model/heap/scanner.h"
#include "runtime_model/target/threads.h"

bool rm_scan_goes_on(rm_scanner *scanner, uint64_t address) {
    if (scanner->has_stopped)
        return false;
    uint64_t done =
        scanner->bytes_before + rm_min(address - scanner->area.start, scanner->area.size);
    if (!scanner->is_over_limit &&
        rm_report_progress(scanner->request, "scanning memory", done, scanner->bytes_planned))
        return true;
    scanner->has_stopped = true;
    scanner->heap->bytes_left = scanner->bytes_planned - done;
    return false;
}

static size_t bytes_held(const rm_stream *stream, uint64_t address, uint64_t end) {
    if (!rm_range_has(stream->held, address))
        return 0;
    return rm_round_down(rm_min(rm_range_end(stream->held), end) - address, 8);
}

size_t rm_look_at(rm_scanner *scanner, uint64_t address, uint64_t end, size_t wanted) {
    wanted = rm_min(wanted, end - address);
    size_t held = bytes_held(&scanner->stream, address, end);
    if (held >= wanted || !rm_scan_goes_on(scanner, address))
        return held;
    rm_refill_stream(&scanner->stream, address, wanted);
    return bytes_held(&scanner->stream, address, end);
}

uint64_t rm_pass_unreadable(rm_scanner *scanner, uint64_t address, uint64_t end,
                            bool allows_holes) {
    if (!rm_scan_goes_on(scanner, address))
        return end;
    rm_region region;
    if (allows_holes && rm_region_at(scanner->request, address, &region)) {
        uint64_t hole_end = region.is_readable ? region.range.start : rm_range_end(region.range);
        if (hole_end > address)
            return rm_round_up(rm_min(hole_end, end), 8);
    }
    // Steps grow with the hole, so that a huge one takes few reads.
    uint64_t next = address;
    do {
        next = rm_round_up(next + 1 + (next - address) / 16, RM_PAGE);
    } while (next < end && !rm_is_readable(scanner->request, next) &&
             rm_scan_goes_on(scanner, address));
    if (scanner->has_stopped)
        return end;
    next = rm_min(next, end);
    scanner->heap->bytes_unreadable += next - address;
    return next;
}

void rm_reserve_lists(rm_scanner *scanner, size_t nodes, size_t pointers) {
    rm_heap *lists = scanner->lists;
    if (lists->nodes.capacity - lists->nodes.count < nodes) {
        size_t capacity = 2 * lists->nodes.capacity + nodes;
        lists->nodes.items = rm_resize(lists->arena, lists->nodes.items, capacity, sizeof(rm_node));
        lists->nodes.capacity = capacity;
    }
    if (lists->pointers.capacity - lists->pointers.count < pointers) {
        size_t capacity = 2 * lists->pointers.capacity + pointers;
        lists->pointers.items =
            rm_resize(lists->arena, lists->pointers.items, capacity, sizeof(uint64_t));
        lists->pointers.capacity = capacity;
    }
    // Each candidate may become two nodes.
    scanner->is_over_limit |=
        lists->nodes.count + 2 * scanner->candidates.count > RM_MAX_HEAP_NODES ||
        lists->pointers.count > RM_MAX_HEAP_POINTERS;
}

void rm_enter_band(rm_scanner *scanner, uint64_t address) {
    if (address < scanner->band_end)
        return;
    rm_heap *lists = scanner->lists;
    uint64_t start = rm_round_down(address, RM_BAND_BYTES);
    RM_PUSH(lists->arena, lists->bands, (rm_band){start, lists->pointers.count});
    scanner->band_end = start + RM_BAND_BYTES;
}

void rm_choose_targets(rm_scanner *scanner) {
    const rm_plan *plan = &scanner->plan;
    rm_ranges *targets = &scanner->targets;
    targets->count = 0;
    for (size_t i = 0; i < plan->regions.count; i++)
        RM_PUSH(scanner->heap->arena, *targets, plan->regions.items[i].range);
    for (size_t i = 0; i < plan->others.count; i++)
        RM_PUSH(scanner->heap->arena, *targets, plan->others.items[i]);
    rm_sort_ranges(targets);
    rm_join_ranges(targets);
    memset(&scanner->target_filter, 0, sizeof scanner->target_filter);
    for (size_t i = 0; i < targets->count; i++)
        rm_filter_add(&scanner->target_filter, targets->items[i].start,
                      rm_range_end(targets->items[i]));
}

void rm_keep_pointers(rm_scanner *scanner, const uint64_t *words, uint64_t address, uint64_t end) {
    rm_reserve_lists(scanner, 0, (end - address) / 8);
    rm_heap *lists = scanner->lists;
    const rm_filter *filter = &scanner->target_filter;
    for (uint64_t untagged_bits = scanner->untagged_bits; address < end; address += 8) {
        uint64_t word = *words++ & untagged_bits, value = word % RM_ADDRESS_LIMIT;
        if (!rm_filter_passes(filter, value) || (word != value && !rm_is_target(scanner, value)))
            continue;
        rm_enter_band(scanner, address);
        lists->pointers.items[lists->pointers.count++] =
            rm_pack_pointer(value, word != value, address);
    }
}

void rm_read_pointers(rm_scanner *scanner, uint64_t address, uint64_t end, bool allows_holes) {
    scanner->stream.limit = rm_max(scanner->stream.limit, end);
    while (address < end) {
        size_t held = rm_look_at(scanner, address, end, 8);
        if (held) {
            rm_keep_pointers(scanner, rm_words_at(scanner, address), address, address + held);
            address += held;
        } else {
            address = rm_pass_unreadable(scanner, address, end, allows_holes);
        }
    }
}

void rm_read_ivars(rm_scanner *scanner, const rm_heap_type *type, uint64_t object) {
    uint64_t first_ivar = object + 8;
    // A Swift object's count word may hold the only pointer to its side entry, shifted.
    if (type->cls->uses_swift_counts && type->size > RM_SWIFT_OBJECT_COUNTS) {
        uint64_t slot = object + RM_SWIFT_OBJECT_COUNTS;
        uint64_t entry = rm_decode_swift_counts(*rm_words_at(scanner, slot)).side_entry;
        rm_keep_pointers(scanner, &entry, slot, slot + 8);
        scanner->unmatched_objects += entry != 0;
        first_ivar += 8;
    }
    rm_read_pointers(scanner, first_ivar, object + type->size, false);
}

rm_node rm_make_node(const rm_scanner *scanner, uint64_t address, uint64_t size,
                     rm_node_kind kind) {
    uint64_t flags = scanner->is_guessing ? RM_IS_GUESSED : 0;
    return (rm_node){.head = rm_node_head(address, kind, RM_COUNT_NOT_KEPT) | flags,
                     .words = (uint32_t)rm_min(size / 8, UINT32_MAX),
                     .first_pointer = (uint32_t)scanner->lists->pointers.count};
}

void rm_apply_header(rm_node *node, rm_header header) {
    node->type = header.type;
    node->head = (node->head & ~(uint64_t)RM_COUNT_NOT_KEPT) | header.bits;
}

void rm_count_node(rm_heap *heap, const rm_node *node, int change) {
    uint64_t count = (uint64_t)change, bytes = count * rm_node_bytes(heap, node);
    if (rm_has_type(node) || rm_kind_of(node) == RM_NODE_DEINITIALIZED)
        rm_type_of(heap, node)->has_nodes = true;
    if (rm_is_live_object(node)) {
        rm_type_of(heap, node)->live += count;
        rm_type_of(heap, node)->live_bytes += bytes;
        heap->without_allocator += rm_is_guessed(node) ? count : 0;
    } else if (rm_kind_of(node) == RM_NODE_POSSIBLE) {
        rm_type_of(heap, node)->possible += count;
    } else if (rm_is_plain_block(node)) {
        heap->plain_blocks += count;
        heap->plain_bytes += bytes;
    }
}

void rm_add_node(rm_scanner *scanner, rm_node node) {
    rm_reserve_lists(scanner, 1, 0);
    scanner->lists->nodes.items[scanner->lists->nodes.count++] = node;
    rm_count_node(scanner->heap, &node, 1);
}

bool rm_is_pool_page(rm_scanner *scanner, uint64_t address, uint64_t end) {
    return rm_may_be_pool_page(address, *rm_words_at(scanner, address)) &&
           rm_look_at(scanner, address, end, RM_POOL_PAGE_SIZE) >= RM_POOL_PAGE_SIZE &&
           rm_parse_pool_page(scanner->request, address,
                              (const uint8_t *)rm_words_at(scanner, address), &scanner->pool);
}

void rm_keep_pool_entries(rm_scanner *scanner) {
    for (size_t i = 0; i < scanner->pool.slot_count; i++) {
        rm_pool_entry entry = rm_pool_entry_at(&scanner->pool, i);
        if (entry.object)
            rm_keep_pointers(scanner, &entry.object, entry.slot, entry.slot + 8);
    }
}
