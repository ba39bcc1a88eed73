// The pages in which threads keep their pending releases.
#pragma once

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/tables/pool_layouts.h"

typedef struct rm_pool_entry {
    uint64_t slot, object;
    uint32_t releases; // more than 1 where the runtime merged entries
} rm_pool_entry;

// Each call refills `entries`, in the request's arena; start with all zeros.
typedef struct rm_pool_page {
    rm_range extent; // words in it that are not entries refer to nothing
    uint64_t thread; // a pthread_t
    uint64_t parent, child;
    uint32_t depth;                  // 0 for a thread's first page
    RM_ARRAY(rm_pool_entry) entries; // oldest first, without the boundaries between pools
} rm_pool_page;

// A test that needs no read, for the word at any address.
static inline bool rm_may_be_pool_page(uint64_t address, uint64_t first_word) {
    return first_word == RM_POOL_MAGIC_START && address % RM_POOL_PAGE_SIZE == 0;
}

// Fails with RM_INVALID for anything but a live page.
bool rm_read_pool_page(rm_request *request, uint64_t address, rm_pool_page *page);

// The same for the RM_POOL_PAGE_SIZE bytes that were read from `address`.
bool rm_parse_pool_page(rm_request *request, uint64_t address, const uint8_t *bytes,
                        rm_pool_page *page);
