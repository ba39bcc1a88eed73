// The pages in which threads keep their pending releases.
#pragma once

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/tables/pool_layouts.h"

typedef struct rm_pool_entry {
    uint64_t slot;
    uint64_t object;   // 0 for the boundary at which a pool starts
    uint32_t releases; // more than 1 where the runtime coalesced entries
} rm_pool_entry;

typedef struct rm_pool_page {
    rm_range extent; // words in it that are not entries refer to nothing
    uint64_t thread; // a pthread_t
    uint64_t parent, child;
    uint32_t depth; // 0 for a thread's first page
    uint32_t slot_count;
    uint64_t slots[RM_POOL_SLOTS]; // oldest first
} rm_pool_page;

static inline rm_pool_entry rm_pool_entry_at(const rm_pool_page *page, size_t index) {
    // No entry is a tagged pointer, so the high bits are 0 unless the runtime coalesced entries.
    uint64_t word = page->slots[index];
    return (rm_pool_entry){page->extent.start + RM_POOL_HEADER_SIZE + 8 * index,
                           rm_field(word, 0, RM_POOL_POINTER_BITS),
                           (uint32_t)(word >> RM_POOL_POINTER_BITS) + 1};
}

// A test that needs no read, for the word at any address.
static inline bool rm_may_be_pool_page(uint64_t address, uint64_t first_word) {
    return first_word == RM_POOL_MAGIC_START && address % RM_POOL_PAGE_SIZE == 0;
}

// Fails with RM_INVALID for anything but a live page.
bool rm_read_pool_page(rm_request *request, uint64_t address, rm_pool_page *page);

// The same for the RM_POOL_PAGE_SIZE bytes that were read from `address`.
bool rm_parse_pool_page(rm_request *request, uint64_t address, const uint8_t *bytes,
                        rm_pool_page *page);
