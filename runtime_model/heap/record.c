// Turns stretches of memory into nodes and pointers. These are the scan's inner loops.
#include "runtime_model/heap/plain.h"

// So that an offset in a node always fits an edge.
enum { LARGEST_NODE = 1 << 30 };

static void start_band(rm_scanner *scanner, uint64_t slot, size_t first_pointer) {
    uint64_t start = slot - slot % RM_BAND_BYTES;
    RM_PUSH(scanner->request->arena, scanner->heap->bands, (rm_band){start, first_pointer});
    scanner->band_end = start + RM_BAND_BYTES;
}

// Keeps those of the words, which lie at `address`, that may point into the heap.
static inline void keep_pointers(rm_scanner *scanner, uint64_t address, const uint64_t *words,
                                 uint64_t end) {
    uint64_t *pointers = scanner->heap->pointers.items, mask = scanner->pointer_mask;
    size_t count = scanner->heap->pointers.count;
    for (; address < end; address += 8) {
        uint64_t value = *words++ & mask;
        if (!rm_filter_passes(&scanner->heap_areas, value))
            continue;
        if (address >= scanner->band_end)
            start_band(scanner, address, count);
        pointers[count++] = rm_pack_pointer(value, address);
    }
    scanner->heap->pointers.count = count;
}

static void read_pointers(rm_scanner *scanner, uint64_t address, uint64_t end) {
    while (address < end) {
        uint64_t stop = rm_min(address + rm_look_at(scanner, address, 8), end);
        if (stop > address)
            keep_pointers(scanner, address, rm_words_at(scanner, address), stop);
        address = stop > address ? stop : rm_pass_unreadable(scanner, address, end);
    }
}

static inline void add_node(rm_scanner *scanner, uint64_t head, uint64_t detail,
                            size_t first_pointer) {
    RM_PUSH(scanner->request->arena, scanner->heap->nodes,
            (rm_node){head, (uint32_t)detail, (uint32_t)detail, (uint32_t)first_pointer});
}

static inline void add_object(rm_scanner *scanner, rm_candidate object, uint64_t end) {
    rm_heap *heap = scanner->heap;
    // The fast path starts no bands.
    if (object.address >= scanner->band_end)
        start_band(scanner, object.address, heap->pointers.count);
    add_node(scanner, rm_candidate_head(&object, RM_NODE_OBJECT), object.type,
             heap->pointers.count);
    heap->nodes.items[heap->nodes.count - 1].words = (uint32_t)((end - object.address) / 8);
    heap->types.items[object.type].live++;
    if (end <= scanner->window_end)
        keep_pointers(scanner, object.address + 8, rm_words_at(scanner, object.address + 8), end);
    else
        read_pointers(scanner, object.address + 8, end);
}

rm_gap rm_open_gap(const rm_scanner *scanner, uint64_t address, rm_node_kind kind) {
    return (rm_gap){address, scanner->heap->pointers.count, kind};
}

// Memory without pointers needs no node, unless it is a dead object, which may be asked about.
void rm_close_gap(rm_scanner *scanner, const rm_gap *gap, uint64_t end) {
    if (scanner->heap->pointers.count > gap->first_pointer || gap->kind == RM_NODE_STALE)
        add_node(scanner, rm_node_head(gap->start, gap->kind, RM_COUNT_NOT_KEPT),
                 (end - gap->start) / 8, gap->first_pointer);
}

// Closes `gap` and records the page, if there is one at `address`.
static bool add_pool_page(rm_scanner *scanner, const rm_gap *gap, uint64_t address) {
    size_t held = rm_look_at(scanner, address, RM_POOL_PAGE_SIZE);
    if (held < RM_POOL_PAGE_SIZE)
        return false;
    const uint8_t *bytes = (const uint8_t *)rm_words_at(scanner, address);
    if (!rm_parse_pool_page(scanner->request, address, bytes, &scanner->pool))
        return false;
    rm_close_gap(scanner, gap, address);
    add_node(scanner, rm_node_head(address, RM_NODE_POOL, RM_COUNT_NOT_KEPT), RM_POOL_PAGE_SIZE / 8,
             scanner->heap->pointers.count);
    for (size_t i = 0; i < scanner->pool.entries.count; i++) {
        const rm_pool_entry *entry = &scanner->pool.entries.items[i];
        keep_pointers(scanner, entry->slot, &entry->object, entry->slot + 8);
    }
    return true;
}

// The first aligned address before `end` that may start something, or `end`.
static uint64_t next_start(const rm_scanner *scanner, uint64_t address, uint64_t end,
                           bool is_in_buffer) {
    bool seeks_frees = !is_in_buffer && scanner->request->target->is_darwin;
    address = rm_round_up(address, RM_MALLOC_ALIGNMENT);
    for (; address < end; address += RM_MALLOC_ALIGNMENT) {
        const uint64_t *words = rm_words_at(scanner, address);
        if (words[0] &&
            (rm_class_slot_of(scanner, words[0]) || rm_may_be_pool_page(address, words[0]) ||
             (seeks_frees && words[0] >> 48 && address + 16 <= scanner->window_end &&
              rm_looks_freed_by_libmalloc(scanner, address, words))))
            return address;
    }
    return end;
}

static rm_setting setting_in_gap(const rm_scanner *scanner, const rm_gap *gap, uint64_t address) {
    if (gap->kind == RM_NODE_BUFFER)
        return RM_INSIDE_BUFFER;
    uint64_t before = address > gap->start && address > scanner->window_start
                          ? *rm_words_at(scanner, address - 8)
                          : 0;
    return scanner->has_seen_glibc || (before & 1 && rm_class_slot_of(scanner, before))
               ? RM_OUT_OF_PLACE
               : RM_ANYWHERE;
}

static void restart_gap(rm_scanner *scanner, rm_gap *gap, uint64_t address, rm_node_kind kind) {
    if (address > gap->start)
        rm_close_gap(scanner, gap, address);
    *gap = rm_open_gap(scanner, address, kind);
}

// Goes on from the end of an object for as long as plain ones follow. Returns the end of the last.
static uint64_t record_neighbours(rm_scanner *scanner, uint64_t end) {
    rm_run run = rm_begin_run(scanner);
    for (uint64_t address = rm_round_up(end, RM_MALLOC_ALIGNMENT);
         address >= scanner->window_start && address < run.end;) {
        uint64_t size = rm_known_isa_for(scanner, *rm_words_at(scanner, address))->size;
        uint64_t room = rm_round_up(size, RM_MALLOC_ALIGNMENT);
        size_t done =
            room ? rm_record_plain(scanner, &run, address, room, room, (run.end - address) / room)
                 : 0;
        if (!done)
            break;
        address += done * room;
        end = address - room + size;
    }
    scanner->heap->without_allocator += run.node_count - scanner->heap->nodes.count;
    rm_end_run(scanner, &run);
    return end;
}

// Deals with what next_start found. Returns where to go on.
static uint64_t record_start(rm_scanner *scanner, rm_gap *gap, uint64_t address, uint64_t limit) {
    bool is_in_buffer = gap->kind == RM_NODE_BUFFER;
    size_t held = rm_look_at(scanner, address, RM_SCAN_HEAD);
    if (!held)
        return limit;
    uint64_t word = *rm_words_at(scanner, address);
    rm_class_slot *slot = rm_class_slot_of(scanner, word);
    if (slot) {
        uint64_t room = held < RM_SCAN_HEAD ? rm_min(held, limit - address) : limit - address;
        rm_candidate found =
            rm_judge(scanner, slot, address, room, setting_in_gap(scanner, gap, address));
        if (found.verdict == RM_LIVE) {
            const rm_heap_type *type = &scanner->heap->types.items[found.type];
            rm_close_gap(scanner, gap, address);
            add_object(scanner, found, address + type->size);
            scanner->heap->without_allocator++;
            address += type->size;
            *gap = type->is_open_ended
                       ? rm_open_gap(scanner, address, RM_NODE_TAIL)
                       : rm_open_gap(scanner, record_neighbours(scanner, address), RM_NODE_GAP);
            return gap->start;
        }
        if (found.verdict == RM_DEAD)
            restart_gap(scanner, gap, address, RM_NODE_STALE);
        else if (found.verdict != RM_NOT_AN_OBJECT)
            RM_PUSH(scanner->request->arena, scanner->candidates, found);
    } else if (!rm_may_be_pool_page(address, word)) {
        restart_gap(scanner, gap, address, RM_NODE_STALE);
    } else if (address + RM_POOL_PAGE_SIZE <= limit && add_pool_page(scanner, gap, address)) {
        *gap = rm_open_gap(scanner, address + RM_POOL_PAGE_SIZE,
                           is_in_buffer ? RM_NODE_BUFFER : RM_NODE_GAP);
        return gap->start;
    }
    return address + 8;
}

// Objects may start before `end`, and reach as far as `limit`.
static uint64_t record_loose(rm_scanner *scanner, rm_gap *gap, uint64_t address, uint64_t end,
                             uint64_t limit) {
    while (address < end) {
        if (address - gap->start > LARGEST_NODE)
            restart_gap(scanner, gap, address, gap->kind);
        uint64_t stop = rm_min(address + rm_look_at(scanner, address, 8), end);
        if (stop == address) {
            rm_close_gap(scanner, gap, address);
            address = rm_pass_unreadable(scanner, address, limit);
            *gap = rm_open_gap(scanner, address, RM_NODE_GAP);
            continue;
        }
        uint64_t start = next_start(scanner, address, stop, gap->kind == RM_NODE_BUFFER);
        keep_pointers(scanner, address, rm_words_at(scanner, address), start);
        address = start < stop ? record_start(scanner, gap, start, limit) : stop;
    }
    return address;
}

uint64_t rm_record_unknown(rm_scanner *scanner, rm_gap *gap, uint64_t address, uint64_t end) {
    return record_loose(scanner, gap, address, end, scanner->area_end);
}

void rm_record_block(rm_scanner *scanner, uint64_t address, uint64_t size) {
    uint64_t end = rm_min(address + size, scanner->area_end), from = address;
    size_t wanted = rm_min(end - address, RM_SCAN_HEAD);
    rm_class_slot *slot = rm_look_at(scanner, address, wanted) >= wanted
                              ? rm_class_slot_of(scanner, *rm_words_at(scanner, address))
                              : NULL;
    rm_gap gap = rm_open_gap(scanner, address, RM_NODE_BUFFER);
    if (slot) {
        rm_candidate found = rm_judge(scanner, slot, address, end - address, RM_STARTS_BLOCK);
        if (found.verdict == RM_LIVE) {
            const rm_heap_type *type = &scanner->heap->types.items[found.type];
            add_object(scanner, found,
                       type->is_open_ended || !type->decoder->has_own_allocator
                           ? rm_min(end, address + LARGEST_NODE)
                           : address + type->size);
            return;
        }
        if (found.verdict == RM_DEAD) {
            gap.kind = RM_NODE_STALE;
            rm_close_gap(scanner, &gap, end);
            return;
        }
        if (found.verdict != RM_NOT_AN_OBJECT)
            RM_PUSH(scanner->request->arena, scanner->candidates, found);
        from += 8;
    }
    record_loose(scanner, &gap, from, end, end);
    rm_close_gap(scanner, &gap, end);
}

void rm_record_roots(rm_scanner *scanner, uint64_t address, uint64_t end, rm_node_kind kind) {
    for (; address < end; address += LARGEST_NODE) {
        rm_gap gap = rm_open_gap(scanner, address, kind);
        read_pointers(scanner, address, rm_min(end, address + LARGEST_NODE));
        rm_close_gap(scanner, &gap, rm_min(end, address + LARGEST_NODE));
    }
}
