// The scan's inner loop, for objects whose first word an earlier object had too.
#include "runtime_model/heap/scanner.h"

// Whether the word is the counts of a live object, and holds them itself.
static inline bool has_live_counts(uint64_t word) {
    rm_swift_counts counts = rm_decode_swift_counts(word);
    return counts.is_inline && !counts.is_deiniting && rm_is_likely_unowned_count(counts.unowned);
}

// It is compiled once for each value of `is_swift`. The blocks end by `end`.
static inline __attribute__((always_inline)) size_t
record(rm_scanner *scanner, rm_block_run run, rm_known_isa known, uint64_t end, bool is_swift) {
    // Copies, which can stay in registers.
    rm_heap *heap = scanner->heap;
    const uint64_t *words = rm_words_at(scanner, run.address);
    rm_node *node = heap->nodes.items + heap->nodes.count;
    uint64_t *pointers = heap->pointers.items;
    size_t pointer_count = heap->pointers.count, done = 0;
    const uint64_t lowest = scanner->target_filter.lowest, span = scanner->target_filter.span;
    const uint64_t untagged_bits = scanner->untagged_bits;
    const uint64_t shared_head = rm_node_head(0, RM_NODE_OBJECT, 0) | known.header.bits |
                                 (scanner->is_guessing ? RM_IS_GUESSED : 0);
    const uint32_t type = known.header.type;
    const uint32_t word_count = (uint32_t)(run.size / 8);
    const size_t first_word = is_swift ? RM_SWIFT_HEADER_SIZE / 8 : 1;
    const size_t end_of_words = is_swift ? rm_min(known.swift_extent, run.size) / 8 : word_count;
    for (uint64_t address = run.address, last = end - run.size;
         done < run.count && address <= last && words[0] == known.word; address += run.stride) {
        uint64_t head = address << 16 | shared_head;
        if (is_swift) {
            uint64_t counts = words[RM_SWIFT_OBJECT_COUNTS / 8];
            if (!has_live_counts(counts))
                break;
            head |= rm_swift_head_bits(rm_decode_swift_counts(counts));
        }
        node[done++] = (rm_node){head, type, word_count, (uint32_t)pointer_count};
        uint64_t slot = rm_pack_pointer(0, false, address);
        for (size_t i = first_word; i < end_of_words; i++) {
            // Whether an ivar is nil cannot be predicted, so no branch asks.
            uint64_t word = words[i] & untagged_bits;
            pointers[pointer_count] = rm_pack_pointer(word, false, 0) + slot + i;
            pointer_count += word - lowest < span;
            if (__builtin_expect(word >= RM_ADDRESS_LIMIT, 0) &&
                rm_is_target(scanner, word % RM_ADDRESS_LIMIT))
                pointers[pointer_count++] = rm_pack_pointer(word, true, address + 8 * i);
        }
        words += run.stride / 8;
    }
    heap->nodes.count += done;
    heap->pointers.count = pointer_count;
    heap->types.items[type].has_nodes = true;
    heap->types.items[type].live += done;
    heap->types.items[type].live_bytes +=
        done * (scanner->is_guessing ? heap->types.items[type].malloc_size : run.size);
    heap->without_allocator += scanner->is_guessing ? done : 0;
    return done;
}

size_t rm_record_known_objects(rm_scanner *scanner, rm_block_run run) {
    uint64_t end = rm_min(rm_range_end(scanner->stream.held), scanner->band_end);
    if (run.address < scanner->stream.held.start || run.address + run.size > end)
        return 0;
    uint64_t word = *rm_words_at(scanner, run.address);
    const rm_known_isa known = *rm_known_isa_for(scanner, word);
    if (known.word != word || run.size > RM_LARGEST_CENSUS_READ || run.size < known.least_size ||
        run.size > known.most_size)
        return 0;
    return known.swift_extent ? record(scanner, run, known, end, true)
                              : record(scanner, run, known, end, false);
}
