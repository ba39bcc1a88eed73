#include "runtime_model/objc/tables/autorelease_pool.h"

static bool fail_page(rm_request *request, uint64_t address, const char *reason) {
    return rm_fail(request, RM_INVALID, address, RM_ADDRESS " is no autorelease pool page: %s",
                   address, reason);
}

bool rm_parse_pool_page(rm_request *request, uint64_t address, const uint8_t *bytes,
                        rm_pool_page *page) {
    page->slot_count = 0;
    if (!rm_may_be_pool_page(address, rm_u64(bytes)) || rm_u64(bytes + 8) != RM_POOL_MAGIC_END)
        return fail_page(request, address, "it is misaligned or lacks the magic");
    // A copy of a page, in a buffer or on a stack, still points into the original.
    uint64_t used = rm_strip(request, rm_u64(bytes + RM_POOL_NEXT)) - rm_strip(request, address);
    if (used < RM_POOL_HEADER_SIZE || used > RM_POOL_PAGE_SIZE || used % 8)
        return fail_page(request, address, "its next free slot is not inside it");
    page->extent = (rm_range){address, RM_POOL_PAGE_SIZE};
    page->thread = rm_u64(bytes + RM_POOL_THREAD);
    page->parent = rm_strip_memory_tag(request, rm_u64(bytes + RM_POOL_PARENT));
    page->child = rm_strip_memory_tag(request, rm_u64(bytes + RM_POOL_CHILD));
    page->depth = rm_u32(bytes + RM_POOL_DEPTH);
    if ((page->depth == 0) != (page->parent == 0))
        return fail_page(request, address, "its depth disagrees with its parent");
    page->slot_count = (uint32_t)(used - RM_POOL_HEADER_SIZE) / 8;
    memcpy(page->slots, bytes + RM_POOL_HEADER_SIZE, used - RM_POOL_HEADER_SIZE);
    return true;
}

bool rm_read_pool_page(rm_request *request, uint64_t address, rm_pool_page *page) {
    uint8_t bytes[RM_POOL_PAGE_SIZE];
    return rm_read(request, address, sizeof bytes, "an autorelease pool page", bytes) &&
           rm_parse_pool_page(request, address, bytes, page);
}
