// The scan's fast path. Nearly every object has the very isa word of one seen before, lies whole in
// the window, and has nothing in its padding. Private to the scan.
#pragma once

#include "runtime_model/heap/scanner.h"

#define RM_BAND_BYTES (UINT64_C(8) << RM_BAND_BITS)

static inline rm_known_isa *rm_known_isa_for(rm_scanner *scanner, uint64_t word) {
    return &scanner->known_isas[rm_hash_word(word) >> (64 - RM_KNOWN_ISA_BITS)];
}

static inline uint64_t rm_pack_pointer(uint64_t value, uint64_t slot) {
    return value << (RM_BAND_BITS + 1) | slot % RM_BAND_BYTES / 8;
}

// What the fast path reads and writes, apart from the scanner so that it can stay in registers.
typedef struct rm_run {
    rm_node *nodes;
    uint64_t *pointers;
    size_t node_count, pointer_count;
    uint64_t end; // of the window and the band
    uint64_t pointer_mask, lowest, span_in_words;
} rm_run;

static inline rm_run rm_begin_run(const rm_scanner *scanner) {
    const rm_heap *heap = scanner->heap;
    return (rm_run){heap->nodes.items,
                    heap->pointers.items,
                    heap->nodes.count,
                    heap->pointers.count,
                    scanner->window_end < scanner->band_end ? scanner->window_end
                                                            : scanner->band_end,
                    scanner->pointer_mask,
                    scanner->heap_areas.lowest,
                    scanner->heap_areas.span / 8};
}

static inline void rm_end_run(rm_scanner *scanner, const rm_run *run) {
    scanner->heap->nodes.count = run->node_count;
    scanner->heap->pointers.count = run->pointer_count;
}

// Keeps the pointers of one object. False when it is not plain.
static inline bool rm_keep_plain_pointers(const rm_scanner *scanner, rm_run *run,
                                          const rm_known_isa *known, uint64_t address,
                                          const uint64_t *words, uint64_t room) {
    size_t count = run->pointer_count, own_words = known->size / 8;
    uint64_t slot = rm_pack_pointer(0, address);
    for (size_t i = 1; i < own_words; i++) {
        // Whether an ivar is nil cannot be predicted, so no branch asks. A misaligned value rotates
        // out of range.
        uint64_t value = words[i] & run->pointer_mask, distance = value - run->lowest;
        uint64_t is_kept = (distance >> 3 | distance << 61) < run->span_in_words;
        run->pointers[count] = rm_pack_pointer(value, 0) + slot + i;
        count += is_kept;
        if (__builtin_expect(value & (is_kept - 1) && known->strong_words >> i & 1, 0) &&
            !rm_could_be_reference(scanner, words[i]))
            return false;
    }
    for (size_t i = own_words; i < room / 8; i++)
        if (words[i])
            return false;
    run->pointer_count = count;
    return true;
}

// Records the object at `address`, and those with the same isa that follow it `stride` bytes apart,
// up to `most` in all. Each has `room` bytes, which end before the run does. Returns how many were
// plain; the first that is not is left for rm_judge.
static inline size_t rm_record_plain(rm_scanner *scanner, rm_run *run, uint64_t address,
                                     uint64_t room, uint64_t stride, size_t most) {
    const uint64_t *words = rm_words_at(scanner, address);
    rm_known_isa *entry = rm_known_isa_for(scanner, words[0]), known = *entry;
    if (room - known.size >= known.rooms)
        return 0;
    size_t done = 0;
    for (; done < most && words[0] == known.word; done++, address += stride, words += stride / 8) {
        uint32_t first = (uint32_t)run->pointer_count;
        if (!rm_keep_plain_pointers(scanner, run, &known, address, words, room))
            break;
        run->nodes[run->node_count++] =
            (rm_node){address << 16 | known.head, known.type, (uint32_t)(room / 8), first};
    }
    entry->seen += (uint32_t)done;
    return done;
}
