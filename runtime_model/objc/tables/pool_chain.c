#include "runtime_model/objc/tables/pool_chain.h"

static bool fail_chain(rm_request *request, uint64_t page, const char *reason) {
    return rm_fail(request, RM_INVALID, page, "the autorelease pool page at " RM_ADDRESS " %s",
                   page, reason);
}

bool rm_read_older_page(rm_request *request, rm_pool_chain *chain, rm_pool_page *page) {
    uint64_t address = chain->next;
    if (!rm_read_pool_page(request, address, page))
        return false;
    if (page->thread != chain->pthread)
        return fail_chain(request, address, "is another thread's");
    if (page->depth >= RM_MAX_POOL_PAGES)
        return rm_fail(request, RM_OVER_LIMIT, address,
                       "the thread has more than %d autorelease pool pages", RM_MAX_POOL_PAGES);
    // Depths fall by one at each step, so the walk ends.
    if (chain->newer && (page->child != chain->newer || page->depth + 1 != chain->newer_depth))
        return fail_chain(request, address, "does not lead to the page that names it as parent");
    chain->next = page->parent;
    chain->newer = address;
    chain->newer_depth = page->depth;
    chain->pages_read++;
    return true;
}
