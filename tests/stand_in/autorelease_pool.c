// Autorelease pools: for each thread, a stack of entries kept in a chain of pages.
#include "abi.h"
#include "objects.h"
#include "selectors.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096, PAGE_ENTRIES = 505, MERGE_DISTANCE = 4 };

// An entry is an object, with the number of further autoreleases of it in the top 16 bits.
#define ENTRY_REPEAT_ONE BIT(48)
#define ENTRY_OBJECT_MASK (ENTRY_REPEAT_ONE - 1)
#define ENTRY_MOST_REPEATS 0xffffUL
#define POOL_BOUNDARY 0UL
#define POPPED_ENTRY 0xa3a3a3a3a3a3a3a3UL

// Stands for a thread's only pool, and is its token, while that is empty and has no page.
#define EMPTY_POOL as_pointer(1)

struct page {
    uint32_t magic;
    char magic_text[12];
    uintptr_t *next;
    pthread_t thread;
    struct page *parent;
    struct page *child;
    uint32_t depth;
    uint32_t hiwat;
    uintptr_t begin[PAGE_ENTRIES];
};
_Static_assert(sizeof(struct page) == PAGE_BYTES, "a token finds its page by rounding down");

#define EXPORT_OFFSET(field)                                                                       \
    OBJC_VISIBLE const uint32_t objc_debug_autoreleasepoolpage_##field##_offset =                  \
        offsetof(struct page, field)
EXPORT_OFFSET(magic);
EXPORT_OFFSET(next);
EXPORT_OFFSET(thread);
EXPORT_OFFSET(parent);
EXPORT_OFFSET(child);
EXPORT_OFFSET(depth);
EXPORT_OFFSET(hiwat);
EXPORT_OFFSET(begin);
OBJC_VISIBLE const uintptr_t objc_debug_autoreleasepoolpage_ptr_mask = ENTRY_OBJECT_MASK;

// Darwin reserves these keys of thread-specific data for objc4.
enum { HOT_PAGE_KEY = 43, PARKED_KEY = 44, KEY_COUNT };

// The hot page is null, EMPTY_POOL, or the page that takes the next entry. On arm64, objc4 parks a
// thread's latest autorelease outside the pages until the next pool operation.
static _Thread_local void *tsd[KEY_COUNT];

// Tells a debugger how far `tsd` is from a thread's pthread_t.
OBJC_VISIBLE intptr_t objc_debug_tsd_offset;

// A parked object has two flags in its low bits: it is retained, and came from -autorelease.
#define PARKED_FLAGS 3UL

// Its destructor drains the thread's pools.
static pthread_key_t exit_key;

static void set_tsd(int key, void *value) {
    if (value && !tsd[key])
        pthread_setspecific(exit_key, tsd);
    tsd[key] = value;
}

static struct page *hot_page(void) {
    struct page *page = tsd[HOT_PAGE_KEY];
    return page == EMPTY_POOL ? NULL : page;
}

static struct page *new_page(struct page *parent) {
    struct page *page = aligned_alloc(PAGE_BYTES, sizeof *page);
    if (!page)
        fatal("out of memory");
    page->magic = 0xa1a1a1a1;
    memcpy(page->magic_text, "AUTORELEASE!", sizeof page->magic_text);
    page->next = page->begin;
    page->thread = pthread_self();
    page->parent = parent;
    page->child = NULL;
    page->depth = parent ? parent->depth + 1 : 0;
    page->hiwat = 0;
    if (parent)
        parent->child = page;
    return page;
}

static void free_chain(struct page **first) {
    struct page *page = *first;
    *first = NULL;
    while (page) {
        struct page *child = page->child;
        // A freed page must not look like a live one to whoever scans for the magic.
        explicit_bzero(page, offsetof(struct page, next));
        free(page);
        page = child;
    }
}

static struct page *page_with_room(void) {
    struct page *page = hot_page();
    if (page && page->next < page->begin + PAGE_ENTRIES)
        return page;
    page = page && page->child ? page->child : new_page(page);
    if (tsd[HOT_PAGE_KEY] == EMPTY_POOL)
        *page->next++ = POOL_BOUNDARY;
    set_tsd(HOT_PAGE_KEY, page);
    return page;
}

// Counts a repeat in a recent entry of the same pool, which then moves to the top.
static bool merge(struct page *page, id object) {
    for (ptrdiff_t back = 1; back <= MERGE_DISTANCE && back < page->next - page->begin; back++) {
        uintptr_t *slot = page->next - back;
        uintptr_t entry = *slot;
        if (entry == POOL_BOUNDARY)
            break;
        if ((entry & ENTRY_OBJECT_MASK) == (uintptr_t)object &&
            entry / ENTRY_REPEAT_ONE < ENTRY_MOST_REPEATS) {
            memmove(slot, slot + 1, (size_t)(back - 1) * sizeof *slot);
            page->next[-1] = entry + ENTRY_REPEAT_ONE;
            return true;
        }
    }
    return false;
}

static void add_to_page(id object) {
    struct page *page = page_with_room();
    if (!merge(page, object))
        *page->next++ = (uintptr_t)object;
}

static id take_parked(void) {
    id object = as_pointer((uintptr_t)tsd[PARKED_KEY] & ~PARKED_FLAGS);
    tsd[PARKED_KEY] = NULL;
    return object;
}

static void move_parked_to_page(void) {
    id object = take_parked();
    if (object)
        add_to_page(object);
}

// A pop releases a parked object where it is.
static bool release_parked(void) {
    id object = take_parked();
    objc_release(object);
    return object != nil;
}

// A dealloc may autorelease more, so the hot page is looked up again for each entry.
static void release_down_to(struct page *last, const uintptr_t *stop) {
    for (;;) {
        struct page *page = hot_page();
        while (page && page != last && page->next == page->begin)
            page = page->parent;
        if (!page || (page == last && page->next < stop))
            fatal("the autorelease pool %p was already popped, or is another thread's",
                  (void *)stop);
        set_tsd(HOT_PAGE_KEY, page);
        if (page->next == stop) {
            if (release_parked())
                continue;
            return;
        }
        uintptr_t entry = *--page->next;
        *page->next = POPPED_ENTRY;
        for (uintptr_t i = 0; i <= entry / ENTRY_REPEAT_ONE; i++)
            objc_release(as_pointer(entry & ENTRY_OBJECT_MASK));
    }
}

static struct page *first_page(void) {
    struct page *page = hot_page();
    while (page && page->parent)
        page = page->parent;
    return page;
}

void *objc_autoreleasePoolPush(void) {
    move_parked_to_page();
    if (!tsd[HOT_PAGE_KEY]) {
        set_tsd(HOT_PAGE_KEY, EMPTY_POOL);
        return EMPTY_POOL;
    }
    struct page *page = page_with_room();
    *page->next = POOL_BOUNDARY;
    return page->next++;
}

void objc_autoreleasePoolPop(void *token) {
    while (release_parked())
        continue;
    if (!hot_page()) {
        set_tsd(HOT_PAGE_KEY, NULL);
        return;
    }
    uintptr_t *stop = token == EMPTY_POOL ? first_page()->begin : token;
    struct page *page = as_pointer((uintptr_t)stop & ~(uintptr_t)(PAGE_BYTES - 1));
    release_down_to(page, stop);
    // A page that is at least half full keeps one empty child as a spare.
    bool keep_spare = page->child && page->next - page->begin >= PAGE_ENTRIES / 2;
    free_chain(keep_spare ? &page->child->child : &page->child);
}

static void drain_at_thread_exit(void *unused) {
    (void)unused;
    objc_autoreleasePoolPop(EMPTY_POOL);
    struct page *first = first_page();
    free_chain(&first);
    set_tsd(HOT_PAGE_KEY, NULL);
}

void prepare_autorelease_pools(void) {
    pthread_key_create(&exit_key, drain_at_thread_exit);
    objc_debug_tsd_offset = (intptr_t)tsd - (intptr_t)pthread_self();
}

id _objc_rootAutorelease(id object) {
    if (is_tagged(object) || object_isClass(object))
        return object;
#ifdef __aarch64__
    move_parked_to_page();
    set_tsd(PARKED_KEY, as_pointer((uintptr_t)object | PARKED_FLAGS));
#else
    add_to_page(object);
#endif
    return object;
}

id objc_autorelease(id object) {
    if (!is_in_memory(object))
        return object;
    return has_default_retain_release(class_of(object)) ? _objc_rootAutorelease(object)
                                                        : send(object, selectors.autorelease);
}
