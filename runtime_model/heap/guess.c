// Finding objects by their contents, in memory of which no allocator's records say anything.
//
// An object starts at an aligned isa, and has a live header and likely ivars. What lies between
// objects is a gap, which is later cut into buffers at the addresses that something points to.
#include "runtime_model/heap/scanner.h"
#include "runtime_model/inspect/freed.h"
#include "runtime_model/malloc/layouts.h"

#include <stdlib.h>

enum { TINY_LINK_SHIFT = 4 };

typedef struct guesser {
    rm_scanner *scanner;
    uint64_t end;
    rm_node gap; // the open one, which has no size yet
} guesser;

static rm_node make_guessed(const rm_scanner *scanner, uint64_t address, uint64_t size,
                            rm_node_kind kind) {
    rm_node node = rm_make_node(scanner, address, size, kind);
    node.head |= RM_IS_GUESSED;
    return node;
}

static uint64_t open_gap(guesser *g, uint64_t address, rm_node_kind kind) {
    g->gap = make_guessed(g->scanner, address, 0, kind);
    return address;
}

// Memory without pointers needs no node, unless it looks freed, and so may be asked about.
static void close_gap(guesser *g, uint64_t end) {
    g->gap.words = (uint32_t)((end - rm_node_address(&g->gap)) / 8);
    bool has_pointers = g->scanner->lists->pointers.count > g->gap.first_pointer;
    if (g->gap.words && (has_pointers || rm_kind_of(&g->gap) == RM_NODE_STALE))
        rm_add_node(g->scanner, g->gap);
}

static void restart_gap(guesser *g, uint64_t address, rm_node_kind kind) {
    close_gap(g, address);
    open_gap(g, address, kind);
}

// A cookie XOR the slot's address, then the number of the next free slot.
static bool is_free_nano_slot(const rm_scanner *scanner, uint64_t address,
                              const uint64_t words[2]) {
    uint16_t next = (uint16_t)words[1];
    return ((words[0] ^ address) & ~RM_NANO_SLOT_COOKIE_MASK) == 0 && next &&
           next >> RM_NANO_NEXT_SLOT_BITS == 0 && !rm_is_target(scanner, words[0]);
}

// An address that is shifted right under a checksum, or null.
static bool is_tiny_link(const rm_scanner *scanner, uint64_t word) {
    uint64_t address = word << TINY_LINK_SHIFT;
    return !address || rm_is_target(scanner, address);
}

static bool looks_freed(const rm_scanner *scanner, uint64_t address, const uint64_t words[2]) {
    if (words[0] == RM_SCRIBBLE_FREED || is_free_nano_slot(scanner, address, words))
        return true;
    return (words[0] | words[1]) << TINY_LINK_SHIFT && is_tiny_link(scanner, words[0]) &&
           is_tiny_link(scanner, words[1]);
}

// The first aligned address before `end` that may start something, or `end`.
static uint64_t next_start(const rm_scanner *scanner, uint64_t address, uint64_t end) {
    address = rm_round_up(address, RM_MALLOC_ALIGNMENT);
    for (; address < end; address += RM_MALLOC_ALIGNMENT) {
        const uint64_t *words = rm_words_at(scanner, address);
        if (!words[0])
            continue;
        if (rm_known_class(&scanner->classes, words[0]) || rm_may_be_pool_page(address, words[0]) ||
            (address + 16 <= end && looks_freed(scanner, address, words)))
            return address;
    }
    return end;
}

static bool is_packed_isa(const rm_scanner *scanner, uint64_t word) {
    return word & 1 && rm_known_class(&scanner->classes, word);
}

static bool follows_an_isa(const guesser *g, uint64_t address) {
    return address > rm_node_address(&g->gap) && address > g->scanner->stream.held.start &&
           is_packed_isa(g->scanner, *rm_words_at(g->scanner, address - 8));
}

// calloc leaves it zero, but malloc stack logging keeps a number there, and glibc a size.
static bool has_likely_padding(const rm_scanner *scanner, const rm_heap_type *type,
                               uint64_t address, uint64_t room) {
    if (type->size % RM_MALLOC_ALIGNMENT == 0 || type->size >= rm_min(room, RM_OBJECT_HEAD) ||
        type->is_open_ended)
        return true;
    uint64_t word = *rm_words_at(scanner, address + type->size);
    return !word || (!rm_is_target(scanner, word & scanner->untagged_bits) &&
                     !rm_known_class(&scanner->classes, word));
}

static rm_likelihood weigh(guesser *g, uint64_t address, uint64_t room, rm_header header) {
    if (header.state == RM_HEADER_UNEXPECTED)
        return RM_POSSIBLE_IF_POINTED_TO;
    if (header.state == RM_HEADER_UNKNOWN || follows_an_isa(g, address))
        return RM_POSSIBLE;
    rm_heap_type *type = &g->scanner->heap->types.items[header.type];
    if (!type->decoder->has_own_allocator && !(rm_has_likely_ivars(g->scanner, type, address) &&
                                               has_likely_padding(g->scanner, type, address, room)))
        return RM_POSSIBLE;
    // A plain class pointer is all that such an object has, and any variable may hold the same.
    return header.state == RM_HEADER_RAW ? RM_LIVE_IF_POINTED_TO : RM_LIVE;
}

// The next three return where to go on.

static uint64_t record_object(guesser *g, uint64_t address, rm_header header) {
    rm_scanner *scanner = g->scanner;
    const rm_heap_type *type = &scanner->heap->types.items[header.type];
    close_gap(g, address);
    rm_node node = make_guessed(scanner, address, type->size, RM_NODE_OBJECT);
    rm_apply_header(&node, header);
    rm_add_node(scanner, node);
    rm_read_pointers(scanner, address + 8, address + type->size, false);
    return open_gap(g, address + type->size, type->is_open_ended ? RM_NODE_TAIL : RM_NODE_GAP);
}

static uint64_t record_isa(guesser *g, rm_class_slot *slot, uint64_t address, uint64_t room) {
    rm_header header = rm_read_header(g->scanner, slot, address, room);
    // Freed memory keeps the isa that its object had in dealloc.
    if (header.state == RM_HEADER_DEALLOCATING || header.state == RM_HEADER_ZOMBIE) {
        restart_gap(g, address, RM_NODE_STALE);
    } else if (header.state != RM_HEADER_INVALID) {
        rm_likelihood likelihood = weigh(g, address, room, header);
        if (likelihood == RM_LIVE)
            return record_object(g, address, header);
        RM_PUSH(g->scanner->heap->arena, g->scanner->candidates,
                (rm_candidate){address, header, likelihood});
    }
    return address + 8;
}

static uint64_t record_start(guesser *g, uint64_t address) {
    rm_scanner *scanner = g->scanner;
    size_t held = rm_look_at(scanner, address, g->end, RM_OBJECT_HEAD);
    if (!held)
        return address + 8;
    uint64_t word = *rm_words_at(scanner, address);
    rm_class_slot *slot = rm_known_class(&scanner->classes, word);
    if (slot)
        return record_isa(g, slot, address, held < RM_OBJECT_HEAD ? held : g->end - address);
    if (rm_is_pool_page(scanner, address, g->end)) {
        close_gap(g, address);
        rm_add_node(scanner, make_guessed(scanner, address, RM_POOL_PAGE_SIZE, RM_NODE_POOL));
        rm_keep_pool_entries(scanner);
        return open_gap(g, address + RM_POOL_PAGE_SIZE, RM_NODE_GAP);
    }
    if (!rm_may_be_pool_page(address, word))
        restart_gap(g, address, RM_NODE_STALE);
    return address + 8;
}

void rm_guess_range(rm_scanner *scanner, rm_range range) {
    rm_read_all_class_lists(&scanner->classes);
    scanner->heap->bytes_guessed += range.size;
    guesser g = {.scanner = scanner, .end = rm_range_end(range)};
    scanner->stream.limit = g.end;
    uint64_t address = open_gap(&g, range.start, RM_NODE_GAP);
    while (address < g.end && !scanner->has_stopped) {
        if (address - rm_node_address(&g.gap) > RM_LARGEST_NODE)
            restart_gap(&g, address, rm_kind_of(&g.gap));
        uint64_t stop = address + rm_look_at(scanner, address, g.end, 8);
        if (stop == address) {
            close_gap(&g, address);
            address = open_gap(&g, rm_pass_unreadable(scanner, address, g.end, true), RM_NODE_GAP);
            continue;
        }
        uint64_t start = next_start(scanner, address, stop);
        rm_keep_pointers(scanner, rm_words_at(scanner, address), address, start);
        address = start < stop ? record_start(&g, start) : stop;
    }
    close_gap(&g, address);
}

static bool has_unknown_end(const rm_node *node) {
    rm_node_kind kind = rm_kind_of(node);
    return kind == RM_NODE_GAP || kind == RM_NODE_TAIL || kind == RM_NODE_STALE;
}

static bool starts_buffer(const rm_node *around, uint64_t address) {
    // A pointer to the start of freed memory only dangles.
    bool dangles = rm_kind_of(around) == RM_NODE_STALE && address == rm_node_address(around);
    return has_unknown_end(around) && !dangles;
}

static int by_address(const void *left, const void *right) {
    uint64_t a = ((const rm_node *)left)->head, b = ((const rm_node *)right)->head;
    return RM_ORDER(a, b);
}

// Each reaches to the end of its gap, and some are listed more than once.
static rm_new_nodes find_buffers(const rm_heap *heap) {
    rm_filter *gaps = rm_alloc(heap->arena, 1, sizeof *gaps);
    for (size_t i = 0; i < heap->nodes.count; i++) {
        const rm_node *node = &heap->nodes.items[i];
        if (has_unknown_end(node) && node->words)
            rm_filter_add(gaps, rm_node_address(node), rm_node_end(node));
    }
    rm_new_nodes buffers = {0};
    for (size_t i = 0; i < heap->pointers.count; i++) {
        uint64_t value = rm_pointer_value(heap, i);
        if (value % RM_MALLOC_ALIGNMENT || rm_pointer_has_high_bits(heap, i) ||
            !rm_filter_passes(gaps, value))
            continue;
        uint32_t around = rm_node_around(heap, value);
        if (around != RM_NO_NODE && starts_buffer(&heap->nodes.items[around], value) &&
            heap->nodes.count + buffers.count < RM_MAX_HEAP_NODES)
            RM_PUSH(heap->arena, buffers,
                    rm_rest_of_node(&heap->nodes.items[around], value, RM_NODE_INFERRED));
    }
    rm_release(heap->arena, gaps);
    return buffers;
}

void rm_infer_buffers(rm_heap *heap) {
    rm_new_nodes buffers = find_buffers(heap);
    if (buffers.count)
        qsort(buffers.items, buffers.count, sizeof(rm_node), by_address);
    size_t kept = 0;
    for (size_t i = 0; i < buffers.count; i++)
        if (!kept || buffers.items[i].head != buffers.items[kept - 1].head)
            buffers.items[kept++] = buffers.items[i];
    buffers.count = kept;
    rm_insert_nodes(heap, &buffers);
}
