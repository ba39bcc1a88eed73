// The blocks that an allocator reports: each is an object if its first word is an isa.
#include "runtime_model/heap/scanner.h"

// A block larger than an instance is an object with extra bytes, or a buffer that starts with a
// copy of an isa. A second copy gives away an array of isas or of objects' bytes.
static bool has_likely_extra_bytes(rm_scanner *scanner, rm_heap_type *type, rm_range block) {
    const uint64_t *words = rm_words_at(scanner, block.start);
    for (size_t i = 1; i < rm_min(block.size, RM_OBJECT_HEAD) / 8; i++)
        if (words[i] == words[0])
            return false;
    return rm_has_likely_ivars(scanner, type, block.start);
}

static rm_node_kind keep_as_candidate(rm_scanner *scanner, uint64_t address, rm_header header) {
    RM_PUSH(scanner->heap->arena, scanner->candidates,
            (rm_candidate){address, header, RM_POSSIBLE});
    return RM_NODE_BUFFER;
}

static rm_node_kind classify(rm_scanner *scanner, rm_range block, rm_header header) {
    if (header.state == RM_HEADER_INVALID)
        return RM_NODE_BUFFER;
    if (header.state == RM_HEADER_ZOMBIE)
        return RM_NODE_ZOMBIE;
    rm_heap_type *type = &scanner->heap->types.items[header.type];
    bool is_instance_sized = block.size <= rm_largest_block_for(type);
    if (header.state == RM_HEADER_UNEXPECTED)
        return is_instance_sized ? keep_as_candidate(scanner, block.start, header) : RM_NODE_BUFFER;
    bool is_likely = is_instance_sized || type->is_open_ended ||
                     (!scanner->is_guessing && has_likely_extra_bytes(scanner, type, block));
    if (header.state == RM_HEADER_DEALLOCATING && !is_likely)
        return RM_NODE_BUFFER;
    // The block may be in a cache that only the zone knows of.
    if (header.state == RM_HEADER_DEALLOCATING && scanner->is_guessing)
        return RM_NODE_STALE;
    if (header.state == RM_HEADER_DEALLOCATING)
        return type->cls->uses_swift_counts ? RM_NODE_DEINITIALIZED : RM_NODE_OBJECT;
    if (header.state == RM_HEADER_UNKNOWN || !is_likely)
        return keep_as_candidate(scanner, block.start, header);
    return RM_NODE_OBJECT;
}

static void read_or_postpone(rm_scanner *scanner, rm_range block, uint64_t start, uint64_t end) {
    rm_heap *heap = scanner->heap;
    // The graph cannot label an edge that starts further in.
    uint64_t last = rm_min(end, block.start + RM_LARGEST_NODE);
    heap->bytes_skipped_but_pointed_to += end - last;
    if (block.size > RM_LARGEST_CENSUS_READ)
        rm_add_range(heap->arena, &scanner->large_bodies, start, last);
    else
        rm_read_pointers(scanner, start, last, false);
}

static void read_object(rm_scanner *scanner, rm_range block, const rm_node *node) {
    const rm_heap_type *type = rm_type_of(scanner->heap, node);
    uint64_t end_of_ivars = block.start + type->size;
    rm_read_ivars(scanner, type, block.start);
    // Only the Objective-C runtime clears what an object does not use of its block.
    bool has_extra_bytes = type->is_open_ended || block.size > rm_largest_block_for(type);
    if (has_extra_bytes || !type->decoder->has_own_allocator)
        read_or_postpone(scanner, block, end_of_ivars, rm_range_end(block));
}

// Whether the start of the block is in hand. Of a large one, no more is fetched.
static bool look_at_head(rm_scanner *scanner, rm_range block) {
    uint64_t limit = scanner->stream.limit, size = rm_min(block.size, RM_OBJECT_HEAD);
    if (block.size > RM_LARGEST_CENSUS_READ)
        scanner->stream.limit = block.start + size;
    bool is_held = rm_look_at(scanner, block.start, block.start + size, size) == size;
    scanner->stream.limit = limit;
    return is_held;
}

static void record_block(rm_scanner *scanner, rm_range block) {
    bool has_head = look_at_head(scanner, block);
    if (scanner->has_stopped || (!has_head && !rm_scan_goes_on(scanner, block.start)))
        return;
    rm_header header = {.state = RM_HEADER_INVALID};
    if (has_head) {
        const uint64_t *words = rm_words_at(scanner, block.start);
        rm_class_slot *slot =
            rm_find_class(&scanner->classes, words[0], block.size > 8 ? words[1] : 0);
        if (slot)
            header = rm_read_header(scanner, slot, block.start, block.size);
    }
    bool is_pool = has_head && rm_is_pool_page(scanner, block.start, rm_range_end(block));
    rm_node_kind kind = is_pool ? RM_NODE_POOL : classify(scanner, block, header);
    if (kind == RM_NODE_BUFFER && has_head)
        rm_note_side_entry(scanner, block);
    if (kind == RM_NODE_BUFFER && scanner->is_guessing) {
        rm_guess_buffer(scanner, block);
        return;
    }
    rm_node node = rm_make_node(scanner, block.start, block.size, kind);
    if (kind != RM_NODE_BUFFER && kind != RM_NODE_POOL && kind != RM_NODE_STALE)
        rm_apply_header(&node, header);
    rm_add_node(scanner, node);

    if (kind == RM_NODE_POOL)
        rm_keep_pool_entries(scanner);
    else if (kind == RM_NODE_OBJECT || kind == RM_NODE_DEINITIALIZED)
        read_object(scanner, block, &node);
    else if (kind == RM_NODE_BUFFER)
        read_or_postpone(scanner, block, block.start, rm_range_end(block));
}

typedef struct region_walk {
    rm_scanner *scanner;
    uint64_t next, end; // where the next block may lie
    bool is_finished;   // the rest of the region is not wanted
    bool has_bad_run;
} region_walk;

static bool is_possible_run(const region_walk *walk, rm_block_run run) {
    uint64_t before_last, end;
    return run.address >= walk->next && run.size && (run.count == 1 || run.stride >= run.size) &&
           (run.address | run.size | run.stride) % 8 == 0 &&
           !__builtin_mul_overflow(run.count - 1, run.stride, &before_last) &&
           !__builtin_add_overflow(before_last, run.size, &end) && run.address < walk->end &&
           end <= walk->end - run.address;
}

// Done once for each window, so that the inner loop needs no checks.
static bool prepare_window(rm_scanner *scanner, uint64_t address) {
    scanner->prepared_window = scanner->stream.bytes_read;
    size_t words = scanner->stream.held.size / 8 + 1;
    rm_reserve_lists(scanner, words, words);
    return rm_scan_goes_on(scanner, address);
}

static bool visit_run(void *context, rm_block_run run) {
    region_walk *walk = context;
    rm_scanner *scanner = walk->scanner;
    if (!run.count)
        return true;
    walk->has_bad_run = !is_possible_run(walk, run);
    if (walk->has_bad_run)
        return false;
    walk->next = run.address + (run.count - 1) * run.stride + run.size;
    rm_range wanted = scanner->plan.wanted;
    while (run.count && !scanner->has_stopped) {
        if (scanner->prepared_window != scanner->stream.bytes_read &&
            !prepare_window(scanner, run.address))
            break;
        size_t done = 0;
        if (rm_range_has(wanted, run.address)) {
            if (run.address >= scanner->band_end)
                rm_enter_band(scanner, run.address);
            // Only the last of the wanted blocks needs a check of its own.
            if (walk->next <= rm_range_end(wanted))
                done = rm_record_known_objects(scanner, run);
            if (!done)
                record_block(scanner, (rm_range){run.address, run.size});
        } else if (run.address > wanted.start) {
            walk->is_finished = true;
            return false;
        }
        done = rm_max(done, 1);
        run.address += done * run.stride;
        run.count -= done;
    }
    return !scanner->has_stopped;
}

// Takes back all that was recorded from `address` on.
static void roll_back(rm_scanner *scanner, uint64_t address) {
    rm_heap *heap = scanner->heap;
    while (heap->nodes.count &&
           rm_node_address(&heap->nodes.items[heap->nodes.count - 1]) >= address)
        rm_count_node(heap, &heap->nodes.items[--heap->nodes.count], -1);
    heap->pointers.count = rm_first_pointer_from(heap, address);
    while (heap->bands.count && heap->bands.items[heap->bands.count - 1].start >= address)
        heap->bands.count--;
    scanner->band_end =
        heap->bands.count ? heap->bands.items[heap->bands.count - 1].start + RM_BAND_BYTES : 0;
    while (scanner->candidates.count &&
           scanner->candidates.items[scanner->candidates.count - 1].address >= address)
        scanner->candidates.count--;
    scanner->large_bodies.count = rm_range_from(&scanner->large_bodies, address);
}

bool rm_scan_region(rm_scanner *scanner, const rm_zone_region *region) {
    rm_heap *heap = scanner->heap;
    uint64_t unreadable = heap->bytes_unreadable, skipped = heap->bytes_skipped_but_pointed_to;
    region_walk walk = {
        .scanner = scanner, .next = region->range.start, .end = rm_range_end(region->range)};
    // A window that an earlier region left may be used again, so it is prepared anew.
    scanner->prepared_window = UINT64_MAX;
    bool is_walked = region->zone->allocator->each_block(scanner->request, region, &scanner->stream,
                                                         (rm_block_visitor){&walk, visit_run});
    if (!walk.has_bad_run && (is_walked || walk.is_finished))
        return true;
    if (!rm_scan_goes_on(scanner, walk.next))
        return true;
    if (walk.has_bad_run)
        rm_fail(scanner->request, RM_INVALID, walk.next,
                "the blocks of the %s region at " RM_ADDRESS " overlap", region->allocator,
                region->range.start);
    roll_back(scanner, region->range.start);
    heap->bytes_unreadable = unreadable;
    heap->bytes_skipped_but_pointed_to = skipped;
    return false;
}
