// The one buffer through which the scan sees memory.
#include "runtime_model/heap/scanner.h"

enum { WINDOW_WORDS = RM_SCAN_WINDOW / 8 };

// Room for all that one window can add, so that the inner loops need no check.
static void reserve(rm_scanner *scanner) {
    rm_heap *heap = scanner->heap;
    rm_arena *arena = scanner->request->arena;
    if (heap->pointers.capacity - heap->pointers.count < (size_t)2 * WINDOW_WORDS) {
        size_t capacity = 2 * heap->pointers.capacity + (size_t)2 * WINDOW_WORDS;
        heap->pointers.items = rm_resize(arena, heap->pointers.items, capacity, sizeof(uint64_t));
        heap->pointers.capacity = capacity;
    }
    if (heap->nodes.capacity - heap->nodes.count < WINDOW_WORDS) {
        size_t capacity = 2 * heap->nodes.capacity + WINDOW_WORDS;
        heap->nodes.items = rm_resize(arena, heap->nodes.items, capacity, sizeof(rm_node));
        heap->nodes.capacity = capacity;
    }
    // Each candidate may become two nodes.
    scanner->is_over_limit |=
        heap->nodes.count + 2 * scanner->candidates.count > RM_MAX_HEAP_NODES ||
        heap->pointers.count > RM_MAX_HEAP_POINTERS;
}

static bool goes_on(rm_scanner *scanner, uint64_t address) {
    uint64_t done = scanner->bytes_before + (address - scanner->area_start);
    if (!scanner->has_stopped &&
        (scanner->is_over_limit ||
         !rm_report_progress(scanner->request, "scanning memory", done, scanner->bytes_planned))) {
        scanner->has_stopped = true;
        scanner->heap->bytes_left = scanner->bytes_planned - done;
    }
    return !scanner->has_stopped;
}

size_t rm_fill_window(rm_scanner *scanner, uint64_t address) {
    if (address >= scanner->area_end)
        return 0;
    bool overlaps = address >= scanner->window_start && address < scanner->window_end;
    size_t held = overlaps ? scanner->window_end - address : 0;
    if (address + held == scanner->area_end ||
        address + held - scanner->unreadable.start < scanner->unreadable.size)
        return held;
    reserve(scanner);
    if (!goes_on(scanner, address))
        return 0;
    uint8_t *bytes = (uint8_t *)scanner->window;
    if (held)
        memmove(bytes, rm_words_at(scanner, address), held);
    // Ending on a page keeps a hole from spoiling a read of the page before it.
    uint64_t end = (address + RM_SCAN_WINDOW) / RM_SCAN_PAGE * RM_SCAN_PAGE;
    end = end < scanner->area_end ? end : scanner->area_end;
    uint64_t at = address + held;
    size_t got = rm_round_down(rm_read_once(scanner->request, at, end - at, bytes + held), 8);
    held += got;
    at += got;
    scanner->heap->bytes_read += got;
    if (at < end && goes_on(scanner, at))
        scanner->unreadable = (rm_range){at, rm_min(end - at, RM_SCAN_PAGE - at % RM_SCAN_PAGE)};
    scanner->window_start = address;
    scanner->window_end = address + held;
    return held;
}

uint64_t rm_pass_unreadable(rm_scanner *scanner, uint64_t address, uint64_t end) {
    if (scanner->has_stopped)
        return end;
    // Steps grow with the hole, so that a huge one takes few reads.
    uint64_t next = address;
    do {
        next = rm_round_up(next + 1 + (next - address) / 16, RM_SCAN_PAGE);
    } while (next < end && !rm_is_readable(scanner->request, next) && goes_on(scanner, address));
    if (scanner->has_stopped)
        return end;
    next = next < end ? next : end;
    scanner->heap->bytes_unreadable += next - address;
    return next;
}

bool rm_peek(rm_scanner *scanner, uint64_t address, uint64_t words[2]) {
    if (address < scanner->window_start || address + 16 > scanner->window_end || address + 16 < 16)
        return rm_read(scanner->request, address, 16, "the allocator's records", words);
    memcpy(words, (const uint8_t *)scanner->window + (address - scanner->window_start), 16);
    return true;
}
