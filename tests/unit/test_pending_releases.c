// The cursor against a thread whose pools change as objc4's AutoreleasePoolPage changes them.
#include "runtime_model/objc/tables/pending_releases.h"
#include "tests/unit/fake_target.h"

#define PTHREAD UINT64_C(0x16f000000)
#define FIRST_PAGE UINT64_C(0x7000000000)
#define OBJECT UINT64_C(0x600000000010)
#define ONE_MORE (UINT64_C(1) << 48)

enum { SLOTS = 505, HOT_PAGE_SLOT = 224 + 8 * 43, PARKED_SLOT = 224 + 8 * 44 };

typedef struct thread {
    fake_target *fake;
    uint64_t page_stride;
    RM_ARRAY(uint64_t) words; // of all pages
    size_t written;           // those before this are in the target already
    uint64_t in_pages;        // releases of OBJECT
    rm_pool_cursor cursor;
    size_t reads; // at the last hit
    size_t hits, lower_bounds, known_drains;
} thread;

static bool only_thread(void *context, size_t index, rm_thread *found) {
    *found = (rm_thread){.number = 1, .id = 77};
    return index == 0;
}

static uint64_t pthread_of(void *context, uint32_t number) {
    return PTHREAD;
}

static thread begin(uint64_t page_stride) {
    thread t = {.fake = fake_libobjc("arm64e", false), .page_stride = page_stride};
    t.fake->target.thread = only_thread;
    t.fake->target.pthread_of = pthread_of;
    fake_u64(t.fake, PTHREAD + 224, PTHREAD);
    fake_open(t.fake);
    return t;
}

// A page of one depth always comes back at the same address, which is the hardest case.
static void write_pages(thread *t) {
    size_t hot = t->words.count ? (t->words.count - 1) / SLOTS : 0;
    for (size_t depth = (t->written ? t->written - 1 : 0) / SLOTS; depth <= hot; depth++) {
        uint64_t page = FIRST_PAGE + depth * t->page_stride;
        size_t count = rm_min(t->words.count - depth * SLOTS, SLOTS);
        uint64_t header[] = {page + 56 + 8 * count, PTHREAD, depth ? page - t->page_stride : 0,
                             depth < hot ? page + t->page_stride : 0, depth};
        fake_write(t->fake, page,
                   "\xa1\xa1\xa1\xa1"
                   "AUTORELEASE!",
                   16);
        fake_write(t->fake, page + 16, header, sizeof header);
        if (count)
            fake_write(t->fake, page + 56, t->words.items + depth * SLOTS, 8 * count);
    }
    t->written = t->words.count;
    fake_u64(t->fake, PTHREAD + HOT_PAGE_SLOT, FIRST_PAGE + hot * t->page_stride);
}

static rm_pending_releases hit(thread *t) {
    write_pages(t);
    rm_request *request = fake_open_after(t->fake, RM_PROGRAM_RAN);
    size_t reads = t->fake->reads;
    rm_pending_releases pending;
    CHECK(rm_count_pending_releases(request, test_arena, &t->cursor, 1, OBJECT, &pending));
    t->reads = t->fake->reads - reads;
    t->hits++;
    t->lower_bounds += pending.is_lower_bound;
    t->known_drains += pending.is_drain;
    return pending;
}

static void push(thread *t) {
    RM_PUSH(test_arena, t->words, 0);
}

static void autorelease(thread *t, uint64_t object) {
    t->in_pages += object == OBJECT;
    size_t count = t->words.count, in_page = count % SLOTS;
    for (size_t back = 1; back <= 4 && back < in_page && t->words.items[count - back]; back++) {
        uint64_t *slot = &t->words.items[count - back], word = *slot;
        if (word % ONE_MORE != object)
            continue;
        memmove(slot, slot + 1, 8 * (back - 1));
        t->words.items[count - 1] = word + ONE_MORE;
        t->written = rm_min(t->written, count - back);
        return;
    }
    RM_PUSH(test_arena, t->words, object);
}

static void autorelease_others(thread *t, size_t count) {
    for (size_t i = 0; i < count; i++)
        autorelease(t, OBJECT + 16 * (t->words.count + 1));
}

static void check_hit(thread *t) {
    rm_pending_releases pending = hit(t);
    CHECK(!pending.is_drain);
    CHECK(pending.count <= t->in_pages);
    if (!pending.is_lower_bound)
        CHECK_EQUAL(pending.count, t->in_pages);
}

// Each release of the object is a hit.
static void pop(thread *t) {
    for (uint64_t word = 1; word && t->words.count;) {
        word = t->words.items[--t->words.count];
        t->written = rm_min(t->written, t->words.count);
        if (word % ONE_MORE != OBJECT)
            continue;
        uint64_t releases = word / ONE_MORE + 1;
        t->in_pages -= releases;
        while (releases--) {
            rm_pending_releases pending = hit(t);
            CHECK(pending.count <= t->in_pages + releases);
            CHECK(pending.is_lower_bound || pending.count >= t->in_pages);
        }
    }
}

TEST(random_pushes_pops_and_refills) {
    size_t hits = 0, lower_bounds = 0, known_drains = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        uint64_t state = seed;
        thread t = begin(seed % 2 ? 4096 : 1 << 20);
        for (int step = 0; step < 150; step++) {
            uint64_t choice = next_random(&state) % 12, size = next_random(&state);
            if (choice < 2)
                push(&t);
            else if (choice < 5)
                pop(&t);
            else if (choice < 7)
                autorelease(&t, OBJECT);
            else if (choice < 10)
                autorelease_others(&t, size % (choice == 9 ? 3 * SLOTS : 4));
            else
                check_hit(&t);
        }
        hits += t.hits;
        lower_bounds += t.lower_bounds;
        known_drains += t.known_drains;
    }
    CHECK(lower_bounds > 0 && lower_bounds < hits / 5);
    CHECK(known_drains > hits / 10);
}

TEST(a_hit_takes_two_reads_however_full_the_pools_are) {
    thread t = begin(1 << 20);
    push(&t);
    autorelease(&t, OBJECT);
    autorelease_others(&t, 1000000);
    check_hit(&t);
    for (int i = 0; i < 20; i++) {
        autorelease(&t, OBJECT);
        autorelease_others(&t, 10);
        rm_pending_releases pending = hit(&t);
        CHECK(!pending.is_lower_bound);
        CHECK_EQUAL(pending.count, i + 2);
        CHECK_EQUAL(t.reads, 2);
    }
}

// The object is at the bottom of a pool whose newest pages look exactly as the last one's did.
static rm_pending_releases refill_alike(thread *t) {
    push(t);
    autorelease_others(t, 3 * SLOTS + 100);
    check_hit(t);
    pop(t);
    push(t);
    autorelease(t, OBJECT);
    autorelease_others(t, 3 * SLOTS + 99);
    return hit(t);
}

TEST(a_refill_that_looks_alike_is_read_or_admitted) {
    thread close = begin(4096), apart = begin(1 << 20);
    rm_pending_releases pending = refill_alike(&close);
    CHECK_EQUAL(pending.count, 1);
    CHECK(!pending.is_lower_bound);
    CHECK(refill_alike(&apart).is_lower_bound);
    rm_rewind_pool_cursor(&apart.cursor);
    pending = hit(&apart);
    CHECK(pending.count == 1 && !pending.is_lower_bound);
}

TEST(a_coalesced_entry_drains_one_release_at_a_time) {
    thread t = begin(4096);
    push(&t);
    for (int i = 0; i < 3; i++)
        autorelease(&t, OBJECT);
    CHECK_EQUAL(hit(&t).count, 3);
    t.written = --t.words.count;
    for (int left = 2; left >= 0; left--) {
        rm_pending_releases pending = hit(&t);
        CHECK(pending.is_drain);
        CHECK_EQUAL(pending.count, left);
    }
    CHECK(!hit(&t).is_drain);
}

TEST(a_parked_value_counts_until_it_is_claimed) {
    thread t = begin(4096);
    fake_u64(t.fake, PTHREAD + PARKED_SLOT, OBJECT | 3);
    rm_pending_releases pending = hit(&t);
    CHECK(pending.is_parked && pending.count == 1);
    fake_u64(t.fake, PTHREAD + PARKED_SLOT, 0);
    pending = hit(&t);
    CHECK(!pending.is_drain && pending.count == 0);
}

TEST(slots_that_cannot_be_found_are_looked_for_once) {
    thread t = begin(4096);
    fake_u64(t.fake, PTHREAD + 224, 0);
    for (int i = 0; i < 2; i++) {
        rm_request *request = fake_open_after(t.fake, RM_PROGRAM_RAN);
        size_t reads = t.fake->reads;
        rm_pending_releases pending;
        CHECK(!rm_count_pending_releases(request, test_arena, &t.cursor, 1, OBJECT, &pending));
        CHECK_EQUAL(t.fake->reads > reads, i == 0);
    }
}
