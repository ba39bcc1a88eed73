// glibc's heaps, found by their chain of sizes: its own variables are not exported.
#include "runtime_model/heap/plain.h"

#include <stdlib.h>

// So many chunks in a row that agree with each other are no accident.
enum { CONVINCING_CHAIN = 8 };
// Of like objects, handed to the fast path at once.
enum { LONGEST_ROW = 64 };

static uint64_t size_of(const uint64_t header[2]) {
    return header[1] & ~(uint64_t)RM_CHUNK_FLAGS;
}

static bool is_heap_chunk(uint64_t chunk, const uint64_t header[2]) {
    uint64_t size = size_of(header);
    return !(header[1] & RM_CHUNK_IS_MAPPED) && size >= RM_CHUNK_SMALLEST &&
           size % RM_MALLOC_ALIGNMENT == 0 && size < RM_ADDRESS_LIMIT - chunk;
}

static bool is_mapped_chunk(const rm_scanner *scanner, uint64_t chunk, const uint64_t header[2]) {
    return chunk % RM_SCAN_PAGE == 0 && header[0] == 0 &&
           header[1] % RM_SCAN_PAGE == RM_CHUNK_IS_MAPPED && size_of(header) > 0 &&
           size_of(header) <= scanner->area_end - chunk;
}

// Reads the header after a chunk's. False when there is none: the chunk is the top of its heap.
static inline bool read_next(rm_scanner *scanner, uint64_t chunk, uint64_t size, uint64_t next[2]) {
    if (chunk >= scanner->window_start && chunk + size + 16 <= scanner->window_end)
        memcpy(next, rm_words_at(scanner, chunk + size), 16);
    else if (!rm_peek(scanner, chunk + size, next))
        return false;
    return is_heap_chunk(chunk + size, next) &&
           (next[1] & RM_CHUNK_PREVIOUS_IN_USE || next[0] == size);
}

static bool starts_chain(rm_scanner *scanner, uint64_t chunk, uint64_t header[2]) {
    if (!is_heap_chunk(chunk, header))
        return false;
    for (int length = 1; length < CONVINCING_CHAIN; length++) {
        uint64_t size = size_of(header);
        if (!read_next(scanner, chunk, size, header))
            return length > 1 && chunk + size == scanner->area_end;
        chunk += size;
    }
    return true;
}

uint64_t rm_find_glibc_chunks(rm_scanner *scanner, uint64_t address, uint64_t span) {
    uint64_t held = rm_look_at(scanner, address, span), header[2];
    uint64_t end = address + (held < span ? held : span);
    for (uint64_t chunk = rm_round_up(address, RM_MALLOC_ALIGNMENT); chunk + 16 <= end;
         chunk += RM_MALLOC_ALIGNMENT) {
        memcpy(header, rm_words_at(scanner, chunk), sizeof header);
        if (is_mapped_chunk(scanner, chunk, header) || starts_chain(scanner, chunk, header))
            return chunk;
    }
    return 0;
}

// A block on a cache or a fast list still counts as in use. Its first word is the next on the list,
// XORed with its own page number; a cached one has a random key in its second.
static inline void record_unless_cached(rm_scanner *scanner, uint64_t block, uint64_t size) {
    if (size <= RM_CHUNK_LARGEST_CACHED && rm_look_at(scanner, block, 16) >= 16) {
        const uint64_t *words = rm_words_at(scanner, block);
        uint64_t next = words[0] ^ block >> 12;
        if (next % RM_MALLOC_ALIGNMENT == 0 &&
            (!next || (rm_filter_passes(&scanner->heap_areas, next) &&
                       !rm_filter_passes(&scanner->heap_areas, words[0]) &&
                       !rm_class_slot_of(scanner, words[0])))) {
            if (words[1] >= RM_ADDRESS_LIMIT)
                return;
            if (size <= RM_CHUNK_LARGEST_FAST)
                RM_PUSH(scanner->request->arena, scanner->linked, (rm_linked_block){block, next});
        }
    }
    rm_record_block(scanner, block, size - 8);
}

// How many chunks in a row are in use and have this one's size and first word. `left` bytes are in
// hand after its header. Since the size repeats, no load waits for the one before.
static inline size_t count_alike(uint64_t chunk, const uint64_t *words, uint64_t left) {
    uint64_t size = size_of(words);
    size_t count = 0;
    for (const uint64_t *next = words; size < left && count < LONGEST_ROW; left -= size, count++) {
        next += size / 8;
        if (next[1] != (words[1] | RM_CHUNK_PREVIOUS_IN_USE) || next[2] != words[2])
            return count + (next[1] & RM_CHUNK_PREVIOUS_IN_USE &&
                            is_heap_chunk(chunk + (count + 1) * size, next));
    }
    return count;
}

// Goes on for as long as the chunks are in use and hold plain objects. Returns the first other one.
__attribute__((noinline)) static uint64_t walk_plain_objects(rm_scanner *scanner, uint64_t chunk,
                                                             uint64_t header[2]) {
    rm_run run = rm_begin_run(scanner);
    if (chunk < scanner->window_start || chunk + RM_CHUNK_HEADER_SIZE >= run.end)
        return chunk;
    const uint64_t *words = rm_words_at(scanner, chunk);
    for (size_t done = 1;
         done && words[2] & 1 && rm_known_isa_for(scanner, words[2])->word == words[2];) {
        uint64_t size = size_of(words), block = chunk + RM_CHUNK_HEADER_SIZE;
        done = rm_record_plain(scanner, &run, block, size - 8, size,
                               count_alike(chunk, words, run.end - block));
        chunk += done * size;
        words += done * size / 8;
    }
    rm_end_run(scanner, &run);
    memcpy(header, words, RM_CHUNK_HEADER_SIZE);
    return chunk;
}

uint64_t rm_walk_glibc_chunks(rm_scanner *scanner, uint64_t chunk) {
    uint64_t header[2];
    if (!rm_peek(scanner, chunk, header))
        return chunk + RM_CHUNK_HEADER_SIZE;
    if (is_mapped_chunk(scanner, chunk, header)) {
        rm_record_block(scanner, chunk + RM_CHUNK_HEADER_SIZE,
                        size_of(header) - RM_CHUNK_HEADER_SIZE);
        return chunk + size_of(header);
    }
    scanner->has_seen_glibc = true;
    while (chunk + RM_CHUNK_HEADER_SIZE < scanner->area_end && !scanner->has_stopped) {
        chunk = walk_plain_objects(scanner, chunk, header);
        uint64_t size = size_of(header);
        if (!read_next(scanner, chunk, size, header)) {
            // The top ends on a page. Anything else is damage, past which nothing is known.
            if ((chunk + size) % RM_SCAN_PAGE)
                return chunk + RM_CHUNK_HEADER_SIZE;
            return chunk + size < scanner->area_end ? chunk + size : scanner->area_end;
        }
        if (header[1] & RM_CHUNK_PREVIOUS_IN_USE)
            record_unless_cached(scanner, chunk + RM_CHUNK_HEADER_SIZE, size);
        chunk += size;
    }
    return scanner->area_end;
}

static int against_block(const void *address, const void *item) {
    uint64_t a = *(const uint64_t *)address, b = ((const rm_linked_block *)item)->address;
    return RM_ORDER(a, b);
}

// Lists link chunks, not blocks. Each block is visited once, so a damaged list cannot loop.
static void free_list(rm_scanner *scanner, uint64_t chunk) {
    rm_heap *heap = scanner->heap;
    while (chunk) {
        uint64_t address = chunk + RM_CHUNK_HEADER_SIZE;
        rm_linked_block *block = bsearch(&address, scanner->linked.items, scanner->linked.count,
                                         sizeof *block, against_block);
        if (!block || block->next == UINT64_MAX)
            return;
        uint32_t node = rm_node_around(heap, address);
        if (node != RM_NO_NODE && rm_kind_of(&heap->nodes.items[node]) == RM_NODE_BUFFER)
            heap->nodes.items[node].head = rm_node_head(address, RM_NODE_FREED, RM_COUNT_NOT_KEPT);
        chunk = block->next;
        block->next = UINT64_MAX;
    }
}

// A block that was handed out again keeps its link until its owner writes there, so only the lists
// themselves tell. They start in an arena: libc's data, or the head of a thread's heap.
void rm_settle_fast_lists(rm_scanner *scanner) {
    const rm_heap *heap = scanner->heap;
    for (size_t i = 0; scanner->linked.count && i < heap->nodes.count; i++) {
        rm_node_kind kind = rm_kind_of(&heap->nodes.items[i]);
        if (kind == RM_NODE_GLOBALS || kind == RM_NODE_GAP)
            for (size_t j = heap->nodes.items[i].first_pointer; j < rm_end_of_pointers(heap, i);
                 j++)
                free_list(scanner, rm_pointer_value(heap, j));
    }
}
