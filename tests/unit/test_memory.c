// The reader: what it gives, what it keeps, and how often it goes to the target.
#include "tests/unit/fake_target.h"

enum { PAGE = 4096 };

static const uint64_t HEAP = 0x600000100000, TEXT = 0x100000000, DATA = 0x100010000;

// With one image, of a read-only and a writable page.
static fake_target *with_image(void) {
    fake_target *fake = fake_libobjc("arm64", false);
    RM_PUSH(test_arena, fake->segments, (rm_region){{TEXT, PAGE}, true, false});
    RM_PUSH(test_arena, fake->segments, (rm_region){{DATA, PAGE}, true, true});
    fake_u64(fake, TEXT, 1);
    fake_u64(fake, DATA, 1);
    return fake;
}

static uint64_t word_at(rm_request *request, uint64_t address) {
    uint64_t word;
    CHECK(rm_read_word(request, address, "a word", &word));
    return word;
}

// As the program would: the model is not told.
static void overwrite(fake_target *fake, uint64_t address, uint64_t value) {
    uint8_t *page = rm_map_get(&fake->pages, address / PAGE);
    memcpy(page + address % PAGE, &value, sizeof value);
}

TEST(any_mix_of_reads_and_batches_gives_the_bytes_up_to_the_first_hole) {
    enum { PAGES = 48, SIZE = PAGES * PAGE };
    static uint8_t truth[SIZE], got[SIZE];
    uint64_t seed = 1;
    fake_target *fake = fake_libobjc("x86_64", false);
    bool is_mapped[PAGES + 1] = {false};
    for (size_t i = 0; i < SIZE; i++)
        truth[i] = (uint8_t)next_random(&seed);
    for (size_t page = 0; page < PAGES; page++) {
        is_mapped[page] = page < PAGES / 2 || next_random(&seed) % 4 != 0;
        if (is_mapped[page])
            fake_write(fake, HEAP + page * PAGE, truth + page * PAGE, PAGE);
    }
    rm_request *request = fake_open(fake);
    for (int round = 0; round < 3000; round++) {
        if (round % 20 == 0)
            request = fake_open_after(fake, RM_PROGRAM_RAN);
        request->process->latency.is_low = round / 20 % 2;
        rm_batch batch = {0};
        for (uint64_t i = next_random(&seed) % 4; i > 0; i--)
            rm_want(request, &batch, HEAP + next_random(&seed) % SIZE, next_random(&seed) % 9000);
        rm_fetch(request, &batch);

        size_t start = next_random(&seed) % SIZE;
        size_t size = 1 + next_random(&seed) % (round % 8 ? 700 : SIZE - start), end = start;
        while (end < start + size && is_mapped[end / PAGE])
            end = rm_min(rm_round_down(end, PAGE) + PAGE, start + size);
        size_t count = (round % 2 ? rm_read_some : rm_read_once)(request, HEAP + start, size, got);
        CHECK_EQUAL(count, end - start);
        CHECK(memcmp(got, truth + start, count) == 0);
        CHECK(rm_worst_status(request) <= RM_READ_UNMAPPED);
    }
}

TEST(a_batch_of_neighbours_takes_one_read) {
    fake_target *fake = fake_libobjc("x86_64", false);
    for (uint64_t offset = 0; offset < PAGE; offset += 1024)
        fake_u64(fake, HEAP + offset, offset);
    rm_request *request = fake_open(fake);
    fake->reads = 0;
    rm_batch batch = {0};
    for (uint64_t offset = PAGE; offset > 0; offset -= 1024)
        rm_want(request, &batch, HEAP + offset - 1024, 8);
    rm_fetch(request, &batch);
    for (uint64_t offset = 0; offset < PAGE; offset += 1024)
        CHECK_EQUAL(word_at(request, HEAP + offset), offset);
    CHECK_EQUAL(fake->reads, 1);
}

TEST(only_a_slow_link_is_worth_reading_far_ahead) {
    for (int is_low = 0; is_low <= 1; is_low++) {
        rm_request *request = fake_open(with_image());
        request->process->latency.is_low = is_low;
        uint64_t word;
        word_at(request, TEXT);
        CHECK_EQUAL(rm_read_cached(request, TEXT + PAGE - 8, 8, &word), !is_low);
        rm_batch batch = {0};
        rm_want(request, &batch, DATA, 8);
        rm_fetch_metadata(request, &batch);
        CHECK_EQUAL(rm_read_cached(request, DATA + PAGE - 8, 8, &word), !is_low);
    }
}

TEST(only_read_only_pages_outlive_a_stop_and_none_outlives_a_write) {
    fake_target *fake = with_image();
    rm_request *request = fake_open(fake);
    CHECK_EQUAL(word_at(request, TEXT) + word_at(request, DATA), 2);

    overwrite(fake, DATA, 2);
    request = fake_open_after(fake, RM_PROGRAM_RAN);
    fake->reads = 0;
    CHECK_EQUAL(word_at(request, TEXT), 1);
    CHECK_EQUAL(fake->reads, 0);
    CHECK_EQUAL(word_at(request, DATA), 2);

    overwrite(fake, TEXT, 3);
    CHECK_EQUAL(word_at(fake_open_after(fake, RM_MEMORY_WRITTEN), TEXT), 3);
}

TEST(a_memory_tag_is_no_part_of_an_address) {
    fake_target *fake = with_image();
    CHECK_EQUAL(word_at(fake_open(fake), UINT64_C(0x0b) << 56 | DATA), 1);
}

TEST(a_hole_is_a_fact_and_a_lost_target_is_not) {
    fake_target *fake = with_image();
    rm_request *request = fake_open(fake);
    CHECK(!rm_is_readable(request, HEAP));
    CHECK_EQUAL(rm_worst_status(request), RM_READ_UNMAPPED);

    request = fake_open_after(fake, RM_PROGRAM_RAN);
    fake->is_lost = true;
    CHECK(!rm_is_readable(request, HEAP));
    CHECK_EQUAL(rm_worst_status(request), RM_READ_TARGET_LOST);
}

static bool always(void *context) {
    return true;
}

TEST(a_cancelled_request_goes_to_the_target_no_more) {
    fake_target *fake = with_image();
    rm_request *request = fake_open(fake);
    request->monitor.wants_to_cancel = always;
    fake->reads = 0;
    uint64_t word;
    CHECK(!rm_read_word(request, DATA, "a word", &word));
    CHECK_EQUAL(fake->reads, 0);
    CHECK_EQUAL(rm_worst_status(request), RM_READ_CANCELLED);
}

static size_t file_of_sevens(void *context, uint64_t address, void *buffer, size_t size) {
    memset(buffer, 7, size);
    return size;
}

TEST(a_thin_core_takes_only_read_only_pages_from_the_file) {
    fake_target *fake = fake_libobjc("arm64", false);
    RM_PUSH(test_arena, fake->segments, (rm_region){{TEXT, PAGE}, true, false});
    RM_PUSH(test_arena, fake->segments, (rm_region){{DATA, PAGE}, true, true});
    fake->target.is_core = true;
    fake->target.read_file = file_of_sevens;
    rm_request *request = fake_open(fake);
    CHECK_EQUAL(word_at(request, TEXT), 0x0707070707070707);
    uint64_t word;
    CHECK(!rm_read_word(request, DATA, "a word", &word));
    CHECK_EQUAL(rm_worst_status(request), RM_READ_NOT_SAVED);
}

static size_t read_anything(void *context, uint64_t address, void *buffer, size_t size) {
    ((fake_target *)context)->reads++;
    memset(buffer, (int)(address / PAGE), size);
    return size;
}

TEST(a_walk_that_jumps_about_does_not_thrash_the_cache) {
    enum { SIZE = 48 << 20, STEPS = 50000, MOST_READS = 6 * (SIZE >> 16) };
    fake_target *fake = fake_libobjc("x86_64", false);
    rm_request *request = fake_open(fake);
    fake->target.read = read_anything;
    fake->reads = 0;
    uint64_t seed = 1;
    for (int i = 0; i < STEPS; i++)
        word_at(request, HEAP + next_random(&seed) % SIZE / 8 * 8);
    CHECK(fake->reads <= MOST_READS);
}
