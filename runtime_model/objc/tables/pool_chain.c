#include "runtime_model/objc/tables/pool_chain.h"

enum {
    // While pages lie no further apart than this, reading what is between them saves time.
    WIDEST_STRIDE = 64 << 10,
    // A short chain is not worth a guess at where it goes on.
    FEWEST_PAGES_TO_READ_AHEAD = 4,
};

// Each page names only the next, but malloc tends to hand them out in order of address.
static void read_ahead(rm_request *request, const rm_pool_chain *chain) {
    uint64_t page = chain->next, word;
    uint64_t stride = rm_max(page, chain->newer) - rm_min(page, chain->newer);
    if (!chain->newer || chain->newer_depth < FEWEST_PAGES_TO_READ_AHEAD ||
        stride > WIDEST_STRIDE || rm_read_cached(request, page, sizeof word, &word))
        return;
    uint64_t beyond = rm_min(stride * chain->newer_depth, RM_LARGEST_FETCH - RM_POOL_PAGE_SIZE);
    uint64_t start = page < chain->newer ? page - rm_min(page, beyond) : page;
    rm_prefetch(request, start, beyond + RM_POOL_PAGE_SIZE);
}

static bool fail_chain(rm_request *request, uint64_t page, const char *reason) {
    return rm_fail(request, RM_INVALID, page, "the autorelease pool page at " RM_ADDRESS " %s",
                   page, reason);
}

bool rm_read_older_page(rm_request *request, rm_pool_chain *chain, rm_pool_page *page) {
    uint64_t address = chain->next;
    read_ahead(request, chain);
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
