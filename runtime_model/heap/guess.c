// Finding objects by their contents, in memory that no zone accounts for.
//
// A region that can be recognized by its own records is scanned block by block. Anywhere else an
// object starts at an aligned isa, and has a live header and likely ivars. What lies between
// objects is a gap, which is later cut into buffers at the addresses that something points to.
#include "runtime_model/heap/scanner.h"
#include "runtime_model/malloc/layouts.h"
#include "runtime_model/malloc/recognize.h"

typedef struct guesser {
    rm_scanner *scanner;
    uint64_t end;
    rm_node gap;     // the open one, which has no size yet
    bool is_buffer;  // the memory is one block, which does not start with an object
    bool is_in_heap; // it may be part of a heap whose start is damaged or out of range
} guesser;

static uint64_t open_gap(guesser *g, uint64_t address, rm_node_kind kind) {
    g->gap = rm_make_node(g->scanner, address, 0, kind);
    return address;
}

// A gap without pointers needs no node, unless it may be asked about.
static void close_gap(guesser *g, uint64_t end) {
    g->gap.words = (uint32_t)((end - rm_node_address(&g->gap)) / 8);
    bool has_pointers = g->scanner->lists->pointers.count > g->gap.first_pointer;
    rm_node_kind kind = rm_kind_of(&g->gap);
    if (g->gap.words && (has_pointers || kind == RM_NODE_STALE || kind == RM_NODE_BUFFER))
        rm_add_node(g->scanner, g->gap);
}

static void restart_gap(guesser *g, uint64_t address, rm_node_kind kind) {
    close_gap(g, address);
    open_gap(g, address, kind);
}

// `words` has two.
static bool may_start_block(rm_scanner *scanner, uint64_t address, const uint64_t *words) {
    // No list has most of Swift's classes. This adds the word's, if it names one.
    bool is_swift =
        scanner->request->abi->has_swift && rm_find_class(&scanner->classes, words[0], words[1]);
    return is_swift || rm_may_be_pool_page(address, words[0]) ||
           rm_looks_freed_by_libmalloc(scanner, address, words);
}

// The first aligned address before `end` that may start something, or `end`.
static uint64_t next_start(const guesser *g, uint64_t address, uint64_t end) {
    address = rm_round_up(address, RM_MALLOC_ALIGNMENT);
    for (; address < end; address += RM_MALLOC_ALIGNMENT) {
        const uint64_t *words = rm_words_at(g->scanner, address);
        if (!words[0])
            continue;
        if (rm_known_class(&g->scanner->classes, words[0]) ||
            (!g->is_buffer && address + 16 <= end && may_start_block(g->scanner, address, words)))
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

// glibc keeps all its blocks in heaps and mappings that can be recognized.
static bool is_outside_malloc(const guesser *g) {
    return g->scanner->has_recognized_glibc && !g->is_in_heap;
}

static rm_likelihood weigh(guesser *g, uint64_t address, uint64_t room, rm_header header) {
    if (header.state == RM_HEADER_UNEXPECTED || g->is_buffer)
        return RM_POSSIBLE_IF_POINTED_TO;
    if (header.state == RM_HEADER_UNKNOWN || follows_an_isa(g, address) || is_outside_malloc(g))
        return RM_POSSIBLE;
    rm_heap_type *type = &g->scanner->heap->types.items[header.type];
    if (!type->decoder->has_own_allocator && !(rm_has_likely_ivars(g->scanner, type, address) &&
                                               has_likely_padding(g->scanner, type, address, room)))
        return RM_POSSIBLE;
    // A plain class pointer is all that such an object has, and any variable may hold the same.
    return header.state == RM_HEADER_RAW ? RM_LIVE_IF_POINTED_TO : RM_LIVE;
}

// A quick test, which nearly every object passes: each strong ivar is nil or lies among the heaps.
static bool has_plain_ivars(const rm_filter *targets, uint64_t strong_words,
                            const uint64_t *words) {
    bool is_plain = true;
    for (uint64_t left = strong_words; left; left &= left - 1) {
        uint64_t word = words[__builtin_ctzll(left)];
        is_plain &= (word % 8 == 0) & ((word == 0) | (word - targets->lowest < targets->span));
    }
    return is_plain;
}

// How many objects in hand have the known isa, likely contents, and no room between them.
static uint64_t count_alike(const guesser *g, rm_block_run run, const rm_known_isa *known) {
    rm_scanner *scanner = g->scanner;
    rm_heap_type *type = &scanner->heap->types.items[known->header.type];
    uint64_t end = rm_min(rm_min(rm_range_end(scanner->stream.held), scanner->band_end), g->end);
    uint64_t count = 0;
    rm_prepare_type(scanner->heap, type);
    for (uint64_t at = run.address; at + run.stride <= end; at += run.stride, count++) {
        const uint64_t *words = rm_words_at(scanner, at);
        bool has_padding = run.size < run.stride && words[run.size / 8];
        if (words[0] != known->word || has_padding)
            break;
        if (!has_plain_ivars(&scanner->target_filter, type->strong_words, words) &&
            !rm_has_likely_ivars(scanner, type, at))
            break;
    }
    return count;
}

// The next four return where to go on.

// The usual case, in the scan's inner loop: one object after another, each with a known isa.
static uint64_t record_neighbours(guesser *g, uint64_t end_of_last) {
    rm_scanner *scanner = g->scanner;
    size_t words = scanner->stream.held.size / 8 + 1;
    rm_reserve_lists(scanner, words, words);
    for (;;) {
        uint64_t address = rm_round_up(end_of_last, RM_MALLOC_ALIGNMENT);
        if (!rm_range_has(scanner->stream.held, address + 7))
            return end_of_last;
        // The word that is passed over may be the first of something else.
        if (address > end_of_last && end_of_last >= scanner->stream.held.start &&
            *rm_words_at(scanner, end_of_last))
            return end_of_last;
        uint64_t word = *rm_words_at(scanner, address);
        const rm_known_isa *known = rm_known_isa_for(scanner, word);
        const rm_heap_type *type = &scanner->heap->types.items[known->header.type];
        if (!word || known->word != word || type->is_open_ended)
            return end_of_last;
        rm_block_run run = {address, type->size, rm_round_up(type->size, RM_MALLOC_ALIGNMENT), 0};
        rm_enter_band(scanner, address);
        run.count = count_alike(g, run, known);
        size_t done = run.count ? rm_record_known_objects(scanner, run) : 0;
        if (!done)
            return end_of_last;
        end_of_last = address + (done - 1) * run.stride + run.size;
    }
}

static uint64_t record_object(guesser *g, uint64_t address, rm_header header) {
    rm_scanner *scanner = g->scanner;
    const rm_heap_type *type = &scanner->heap->types.items[header.type];
    close_gap(g, address);
    rm_node node = rm_make_node(scanner, address, type->size, RM_NODE_OBJECT);
    rm_apply_header(&node, header);
    rm_add_node(scanner, node);
    rm_read_ivars(scanner, type, address);
    if (type->is_open_ended)
        return open_gap(g, address + type->size, RM_NODE_TAIL);
    return open_gap(g, record_neighbours(g, address + type->size), RM_NODE_GAP);
}

static uint64_t record_isa(guesser *g, rm_class_slot *slot, uint64_t address, uint64_t room) {
    // A block's first word has been weighed already.
    if (g->is_buffer && address == rm_node_address(&g->gap))
        return address + 8;
    rm_header header = rm_read_header(g->scanner, slot, address, room);
    // Freed memory keeps the isa that its object had in dealloc.
    if (header.state == RM_HEADER_DEALLOCATING || header.state == RM_HEADER_ZOMBIE) {
        if (!g->is_buffer)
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
        rm_add_node(scanner, rm_make_node(scanner, address, RM_POOL_PAGE_SIZE, RM_NODE_POOL));
        rm_keep_pool_entries(scanner);
        return open_gap(g, address + RM_POOL_PAGE_SIZE, RM_NODE_GAP);
    }
    if (!rm_may_be_pool_page(address, word))
        restart_gap(g, address, RM_NODE_STALE);
    return address + 8;
}

// An object that starts before `end` is recorded whole, so the address returned may be later.
static uint64_t guess_until(guesser *g, uint64_t address, uint64_t end) {
    rm_scanner *scanner = g->scanner;
    while (address < end && !scanner->has_stopped) {
        if (address - rm_node_address(&g->gap) > RM_LARGEST_NODE)
            restart_gap(g, address, rm_kind_of(&g->gap));
        uint64_t stop = address + rm_look_at(scanner, address, end, 8);
        if (stop == address) {
            close_gap(g, address);
            address = open_gap(g, rm_pass_unreadable(scanner, address, g->end, true), RM_NODE_GAP);
            continue;
        }
        uint64_t start = next_start(g, address, stop);
        rm_keep_pointers(scanner, rm_words_at(scanner, address), address, start);
        address = start < stop ? record_start(g, start) : stop;
    }
    return address;
}

void rm_guess_buffer(rm_scanner *scanner, rm_range block) {
    guesser g = {.scanner = scanner, .end = rm_range_end(block), .is_buffer = true};
    if (scanner->has_recognized_glibc && rm_look_at(scanner, block.start, g.end, 16) >= 16 &&
        rm_looks_freed_by_glibc(scanner, block))
        return;
    scanner->stream.limit = rm_max(scanner->stream.limit, g.end);
    open_gap(&g, block.start, RM_NODE_BUFFER);
    close_gap(&g, guess_until(&g, block.start, g.end));
}

// Scans the region that starts on the page at `address` or, if there is none, guesses at the page.
static uint64_t guess_page(guesser *g, uint64_t address, bool is_first) {
    rm_scanner *scanner = g->scanner;
    uint64_t end_of_page = rm_min(rm_round_up(address + 1, RM_PAGE), g->end);
    scanner->stream.limit = g->end;
    rm_recognized found;
    if (!rm_look_at(scanner, address, end_of_page, RM_PAGE) ||
        !rm_recognize_region(&scanner->stream, (rm_range){address, g->end - address},
                             is_first || g->is_in_heap, &found))
        return guess_until(g, address, end_of_page);

    scanner->has_recognized_glibc |= found.is_glibc;
    g->is_in_heap = false;
    address = guess_until(g, address, found.region.range.start);
    if (address > found.region.range.start)
        return address;
    close_gap(g, address);
    if (!rm_scan_region(scanner, &found.region))
        return guess_until(g, open_gap(g, address, RM_NODE_GAP), end_of_page);
    // A heap that is whole ends on a page.
    g->is_in_heap = found.end % RM_PAGE != 0;
    return open_gap(g, rm_min(found.end, g->end), RM_NODE_GAP);
}

void rm_guess_range(rm_scanner *scanner, rm_range range) {
    rm_read_all_class_lists(&scanner->classes);
    scanner->heap->bytes_guessed += range.size;
    scanner->is_guessing = true;
    guesser g = {.scanner = scanner, .end = rm_range_end(range)};
    g.is_in_heap =
        scanner->heap->is_restricted || !rm_range_around(&scanner->plan.others, range.start);
    uint64_t address = open_gap(&g, range.start, RM_NODE_GAP);
    while (address < g.end && !scanner->has_stopped)
        address = guess_page(&g, address, address == range.start);
    close_gap(&g, address);
    scanner->is_guessing = false;
}
