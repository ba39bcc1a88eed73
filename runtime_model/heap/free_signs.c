// What allocators write into the blocks that they free.
#include "runtime_model/heap/scanner.h"
#include "runtime_model/inspect/freed.h"
#include "runtime_model/malloc/glibc.h"
#include "runtime_model/malloc/layouts.h"

enum { TINY_LINK_SHIFT = 4 };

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

bool rm_looks_freed_by_libmalloc(const rm_scanner *scanner, uint64_t address,
                                 const uint64_t words[2]) {
    if (words[0] == RM_SCRIBBLE_FREED || is_free_nano_slot(scanner, address, words))
        return true;
    return (words[0] | words[1]) << TINY_LINK_SHIFT && is_tiny_link(scanner, words[0]) &&
           is_tiny_link(scanner, words[1]);
}

// A block that is handed out again keeps its link until the program writes there. But it loses the
// random key that a thread's cache puts in its second word.
bool rm_looks_freed_by_glibc(rm_scanner *scanner, rm_range block) {
    const uint64_t *words = rm_words_at(scanner, block.start);
    uint64_t next = rm_reveal_link(block.start, words[0]);
    bool has_link = !next || (next % RM_GLIBC_ALIGNMENT == 0 && rm_is_target(scanner, next) &&
                              !rm_is_target(scanner, words[0]));
    if (!has_link || block.size >= rm_size_of_bin(RM_GLIBC_CACHE_BINS - 1))
        return false;
    if (words[1] >= RM_ADDRESS_LIMIT)
        return true;
    if (block.size < rm_size_of_bin(RM_GLIBC_FAST_BINS - 1))
        RM_PUSH(scanner->heap->arena, scanner->linked_chunks,
                (rm_chunk_link){.chunk = block.start - RM_GLIBC_HEADER_SIZE, .next = next});
    return false;
}

// A list that loops ends at the first chunk that has been freed already.
static void free_list(rm_heap *heap, const rm_chunk_links *links, uint64_t first) {
    for (const rm_chunk_link *link = rm_find_link(links, first); link;
         link = rm_find_link(links, link->next)) {
        uint64_t block = link->chunk + RM_GLIBC_HEADER_SIZE;
        uint32_t found = rm_node_around(heap, block);
        if (found == RM_NO_NODE || rm_kind_of(&heap->nodes.items[found]) != RM_NODE_BUFFER)
            return;
        heap->nodes.items[found].head = rm_node_head(block, RM_NODE_FREED, 0) | RM_IS_GUESSED;
    }
}

// Only an arena points at a chunk's header. It lies in libc's data, or before a heap's first chunk.
void rm_free_fast_bins(rm_scanner *scanner) {
    rm_heap *heap = scanner->heap;
    const rm_chunk_links links = {scanner->linked_chunks.items, scanner->linked_chunks.count, 0};
    for (size_t i = 0; links.count && i < heap->nodes.count; i++) {
        const rm_node *node = &heap->nodes.items[i];
        if (rm_kind_of(node) != RM_NODE_GLOBALS && rm_kind_of(node) != RM_NODE_GAP)
            continue;
        for (size_t pointer = node->first_pointer; pointer < rm_end_of_pointers(heap, i); pointer++)
            free_list(heap, &links, rm_pointer_value(heap, pointer));
    }
    rm_release(heap->arena, links.items);
}
