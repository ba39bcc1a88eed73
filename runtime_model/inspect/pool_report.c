#include "runtime_model/inspect/pool_report.h"

#include "runtime_model/inspect/pool_classes.h"
#include "runtime_model/objc/tables/pool_chain.h"
#include "runtime_model/target/threads.h"

#include <stdlib.h>

// The pools of all threads share one list, so that their objects can be read together.
typedef struct reader {
    rm_request *request;
    rm_pool_report *report;
    RM_ARRAY(rm_pool) pools; // each thread's are innermost first
    RM_ARRAY(rm_pending_entry) entries;
    rm_pool current; // the one whose boundary has not been reached yet
    uint64_t pages;
} reader;

static void add_entry(reader *r, uint64_t object, uint32_t releases) {
    r->current.releases += releases;
    RM_PUSH(r->request->arena, r->entries,
            (rm_pending_entry){object, releases, (uint32_t)r->pools.count});
}

static void finish_pool(reader *r, uint64_t boundary) {
    r->current.boundary = boundary;
    RM_PUSH(r->request->arena, r->pools, r->current);
    r->current = (rm_pool){0};
}

static bool read_pages(reader *r, rm_pool_chain *chain) {
    rm_pool_page page;
    while (chain->next) {
        if (++r->pages > RM_MAX_POOL_PAGES)
            return rm_fail(r->request, RM_OVER_LIMIT, chain->next,
                           "the threads have more than %d autorelease pool pages",
                           RM_MAX_POOL_PAGES);
        if (!rm_read_older_page(r->request, chain, &page))
            return false;
        for (size_t i = page.slot_count; i-- > 0;) {
            rm_pool_entry entry = rm_pool_entry_at(&page, i);
            if (entry.object)
                add_entry(r, entry.object, entry.releases);
            else
                finish_pool(r, entry.slot);
        }
    }
    return true;
}

static void add_problem(reader *r, uint32_t thread_number) {
    rm_thread_pools found = {.thread = thread_number, .problem = rm_keep_error(r->request)};
    RM_PUSH(r->request->arena, r->report->threads, found);
}

static void add_thread(reader *r, uint32_t thread_number, uint64_t pthread,
                       const rm_pool_state *state) {
    size_t first_pool = r->pools.count, first_entry = r->entries.count;
    r->current = (rm_pool){0};
    if (state->parked)
        add_entry(r, state->parked, 1);
    rm_pool_chain chain = rm_begin_pool_chain(pthread, state->hot_page);
    if (!read_pages(r, &chain)) {
        r->pools.count = first_pool;
        r->entries.count = first_entry;
        add_problem(r, thread_number);
        return;
    }
    if (state->has_placeholder)
        finish_pool(r, RM_POOL_PLACEHOLDER);
    else if (r->current.releases)
        finish_pool(r, 0);
    rm_thread_pools found = {.thread = thread_number,
                             .pools.count = r->pools.count - first_pool,
                             .pages = chain.pages_read,
                             .parked = state->parked};
    if (found.pools.count)
        RM_PUSH(r->request->arena, r->report->threads, found);
}

static void add_from_slots(reader *r, uint32_t thread_number, const rm_thread_slots *slots) {
    rm_pool_state state;
    if (rm_read_pool_state(r->request, slots, &state))
        add_thread(r, thread_number, slots->pthread, &state);
    else
        add_problem(r, thread_number);
}

static void add_listed_threads(reader *r, uint32_t wanted) {
    rm_pthreads pthreads = {0};
    rm_thread thread;
    bool has_slots = false;
    for (size_t i = 0; !rm_must_stop(r->request) && rm_thread_ids_at(r->request, i, &thread); i++) {
        if (wanted && thread.number != wanted)
            continue;
        rm_thread_slots slots;
        if (rm_find_thread_slots(r->request, &pthreads, &thread, &slots)) {
            has_slots = true;
            add_from_slots(r, thread.number, &slots);
        } else {
            add_problem(r, thread.number);
        }
    }
    if (!has_slots && r->report->threads.count)
        r->report->why_no_slots = r->report->threads.items[0].problem;
}

static void add_scanned_threads(reader *r, uint32_t wanted, const rm_hot_pages *scanned) {
    rm_request *request = r->request;
    r->report->has_only_pages = true;
    for (size_t i = 0; i < scanned->count; i++) {
        rm_hot_page hot = scanned->items[i];
        uint32_t number = rm_thread_with_pthread(request, hot.pthread);
        // A page of no known thread could be that thread's.
        if (wanted && number && number != wanted)
            continue;
        rm_thread_slots slots;
        if (number && rm_slots_of_pthread(request, hot.pthread, &slots))
            add_from_slots(r, number, &slots);
        else
            add_thread(r, number, hot.pthread, &(rm_pool_state){.hot_page = hot.address});
    }
}

// Gives each thread its part of the shared list, outermost first.
static void hand_out_pools(reader *r) {
    size_t next = 0;
    for (size_t i = 0; i < r->report->threads.count; i++) {
        rm_thread_pools *thread = &r->report->threads.items[i];
        size_t left = thread->pools.count;
        thread->pools.items = rm_alloc(r->request->arena, left, sizeof(rm_pool));
        thread->pools.capacity = left;
        for (; left > 0 && next < r->pools.count; next++) {
            thread->pools.items[--left] = r->pools.items[next];
            thread->releases += r->pools.items[next].releases;
        }
        if (thread->parked)
            thread->parked_class = rm_name_pool_entry(r->request, thread->parked);
    }
}

// Those with no number go last.
static int by_number(const void *left, const void *right) {
    const rm_thread_pools *a = left, *b = right;
    return RM_ORDER(a->thread - 1, b->thread - 1);
}

bool rm_report_pools(rm_request *request, uint32_t thread_number, const rm_hot_pages *scanned,
                     rm_pool_report *report) {
    *report = (rm_pool_report){0};
    if (!request->abi->has_objc)
        return rm_fail(request, RM_ABSENT, 0,
                       "this process has no Objective-C runtime, and so no autorelease pools");
    rm_thread thread;
    size_t index;
    if (thread_number && !rm_find_thread(request, thread_number, &index, &thread))
        return false;
    reader r = {.request = request, .report = report};
    if (scanned)
        add_scanned_threads(&r, thread_number, scanned);
    else
        add_listed_threads(&r, thread_number);
    report->has_unchecked_entries = !rm_count_pool_classes(
        request, r.entries.items, r.entries.count, r.pools.items, r.pools.count);
    rm_release(request->arena, r.entries.items);
    hand_out_pools(&r);
    if (report->threads.count)
        qsort(report->threads.items, report->threads.count, sizeof(rm_thread_pools), by_number);
    return true;
}
