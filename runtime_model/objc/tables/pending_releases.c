// An entry for the object can be added unseen, but taking one off is a release, and so a hit. All
// that lies below the newest such entry therefore stays as it was. Above it, a pop and a refill
// may have changed anything down to a pool's boundary.
#include "runtime_model/objc/tables/pending_releases.h"

#include "runtime_model/objc/tables/pool_chain.h"
#include "runtime_model/target/threads.h"

enum {
    // Older pages are read with the hot one while all fit in this.
    WIDEST_READ = 32 << 10,
    // Coalescing reorders the newest entries of a page, and changes their counts.
    UNSETTLED_SLOTS = 4,
    // A page with fewer slots too easily looks the same after a refill.
    FEWEST_WITNESS_SLOTS = 32,
};

typedef struct rm_seen_page {
    uint64_t address;
    uint32_t settled_slots;
    uint64_t settled_hash;
    // These two cover this page and all older ones.
    uint64_t releases;
    bool has_boundary_on_top; // one lies above the object's newest entry
} seen_page;

static uint64_t hash_slots(const rm_pool_page *page, uint32_t count) {
    uint64_t hash = page->parent;
    for (uint32_t i = 0; i < count; i++)
        hash = rm_hash_word(hash ^ hash >> 32 ^ page->slots[i]);
    return hash;
}

// What a page adds by itself.
typedef struct page_summary {
    seen_page seen;
    bool has_object;
} page_summary;

static page_summary summarize(const rm_pool_page *page, uint64_t object) {
    page_summary summary = {.seen.address = page->extent.start};
    seen_page *seen = &summary.seen;
    seen->has_boundary_on_top = page->depth == 0; // a pop can go to the very start
    seen->settled_slots = page->slot_count - (uint32_t)rm_min(page->slot_count, UNSETTLED_SLOTS);
    seen->settled_hash = hash_slots(page, seen->settled_slots);
    for (uint32_t i = 0; i < page->slot_count; i++) {
        rm_pool_entry entry = rm_pool_entry_at(page, i);
        if (!entry.object) {
            seen->has_boundary_on_top = true;
        } else if (entry.object == object) {
            seen->releases += entry.releases;
            seen->has_boundary_on_top = false;
            summary.has_object = true;
        }
    }
    // Under OBJC_DEBUG_POOL_ALLOCATION an older page has room, and may take entries again.
    seen->has_boundary_on_top |= page->slot_count < RM_POOL_SLOTS;
    return summary;
}

static void append(rm_arena *arena, rm_pool_cursor *cursor, page_summary summary) {
    if (cursor->pages.count) {
        const seen_page *older = &cursor->pages.items[cursor->pages.count - 1];
        summary.seen.releases += older->releases;
        summary.seen.has_boundary_on_top |= older->has_boundary_on_top && !summary.has_object;
    }
    RM_PUSH(arena, cursor->pages, summary.seen);
}

static uint64_t releases_below(const rm_pool_cursor *cursor, size_t depth) {
    return depth ? cursor->pages.items[depth - 1].releases : 0;
}

// The hot page and the older ones that lie close to it.
static rm_range newest_pages(const rm_pool_cursor *cursor, uint64_t hot_page) {
    uint64_t start = hot_page, end = hot_page + RM_POOL_PAGE_SIZE;
    for (size_t i = cursor->pages.count; i-- > 0;) {
        uint64_t page = cursor->pages.items[i].address;
        if (rm_max(end, page + RM_POOL_PAGE_SIZE) - rm_min(start, page) > WIDEST_READ)
            break;
        start = rm_min(start, page);
        end = rm_max(end, page + RM_POOL_PAGE_SIZE);
    }
    return (rm_range){start, end - start};
}

typedef enum older_pages { MAY_HAVE_CHANGED, LOOK_UNCHANGED, UNCHANGED } older_pages;

// What a page that has just been read tells of the pages below it.
static older_pages judge_older(const rm_pool_cursor *cursor, const rm_pool_page *page) {
    size_t depth = page->depth;
    if (depth == 0)
        return UNCHANGED;
    if (depth >= cursor->pages.count)
        return MAY_HAVE_CHANGED;
    const seen_page *seen = &cursor->pages.items[depth], *parent = seen - 1;
    if (seen->address != page->extent.start || parent->address != page->parent)
        return MAY_HAVE_CHANGED;
    bool had_entry_above = releases_below(cursor, cursor->pages.count) > parent->releases;
    if (had_entry_above || !parent->has_boundary_on_top)
        return UNCHANGED;
    bool is_witness = seen->settled_slots >= FEWEST_WITNESS_SLOTS &&
                      seen->settled_slots <= page->slot_count &&
                      seen->settled_hash == hash_slots(page, seen->settled_slots);
    return is_witness ? LOOK_UNCHANGED : MAY_HAVE_CHANGED;
}

// Reads from the hot page back, until the cursor can stand for the rest.
static bool update_pages(rm_request *request, rm_arena *arena, rm_pool_cursor *cursor,
                         uint64_t hot_page, uint64_t object, bool *is_lower_bound) {
    rm_range near = newest_pages(cursor, hot_page);
    rm_prefetch(request, near.start, near.size);
    rm_pool_chain chain = rm_begin_pool_chain(cursor->slots.pthread, hot_page);
    RM_ARRAY(page_summary) newer = {0};
    rm_pool_page page;
    older_pages older;
    do {
        if (!rm_read_older_page(request, &chain, &page))
            return false;
        RM_PUSH(request->arena, newer, summarize(&page, object));
        older = judge_older(cursor, &page);
    } while (older == MAY_HAVE_CHANGED ||
             (older == LOOK_UNCHANGED && rm_range_has(near, page.parent)));
    *is_lower_bound = older == LOOK_UNCHANGED;
    cursor->pages.count = page.depth;
    while (newer.count)
        append(arena, cursor, newer.items[--newer.count]);
    return true;
}

static bool find_slots(rm_request *request, rm_pool_cursor *cursor, uint32_t thread_number) {
    if (cursor->slots.address)
        return true;
    if (cursor->is_unreachable)
        return rm_fail(request, RM_ABSENT, 0, "this thread's autorelease pools cannot be found");
    rm_pthreads pthreads = {0};
    rm_thread thread;
    size_t index, failures = request->reads.failures;
    if (rm_find_thread(request, thread_number, &index, &thread) &&
        rm_find_thread_slots(request, &pthreads, &thread, &cursor->slots))
        return true;
    cursor->is_unreachable = request->reads.failures == failures;
    return false;
}

bool rm_count_pending_releases(rm_request *request, rm_arena *arena, rm_pool_cursor *cursor,
                               uint32_t thread_number, uint64_t object,
                               rm_pending_releases *pending) {
    *pending = (rm_pending_releases){0};
    object = rm_strip_memory_tag(request, object);
    uint64_t before = releases_below(cursor, cursor->pages.count);
    rm_pool_state state;
    if (!find_slots(request, cursor, thread_number) ||
        !rm_read_pool_state(request, &cursor->slots, &state) ||
        (state.hot_page &&
         !update_pages(request, arena, cursor, state.hot_page, object, &pending->is_lower_bound))) {
        rm_rewind_pool_cursor(cursor);
        return false;
    }
    if (!state.hot_page)
        cursor->pages.count = 0;
    uint64_t now = releases_below(cursor, cursor->pages.count);
    // A drain takes an entry off, and then makes its releases one after the other.
    if (now < before)
        cursor->draining = before - now;
    pending->is_drain = cursor->draining > 0;
    cursor->draining -= pending->is_drain;
    pending->is_parked = state.parked == object;
    pending->count = now + cursor->draining + pending->is_parked;
    return true;
}
