// A walk over one thread's pool pages, from the hot one back to the first. It checks each link.
#pragma once

#include "runtime_model/objc/tables/autorelease_pool.h"

// 256 MB of pages, or 33 million entries.
#define RM_MAX_POOL_PAGES 65536

typedef struct rm_pool_chain {
    uint64_t pthread;
    uint64_t next; // 0 once the first page has been read
    // Of the page that was read last.
    uint64_t newer;
    uint32_t newer_depth;
    size_t pages_read;
} rm_pool_chain;

static inline rm_pool_chain rm_begin_pool_chain(uint64_t pthread, uint64_t hot_page) {
    return (rm_pool_chain){.pthread = pthread, .next = hot_page};
}

bool rm_read_older_page(rm_request *request, rm_pool_chain *chain, rm_pool_page *page);
