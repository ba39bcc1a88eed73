// Pages are as objc4's NSObject-internal.h declares them.
#include "runtime_model/objc/tables/autorelease_pool.h"
#include "tests/unit/fake_target.h"

#define PAGE UINT64_C(0x7000001000)
#define OBJECT UINT64_C(0x600000c04010)

static fake_target *fake_page(const uint64_t *entries, size_t count) {
    fake_target *fake = fake_libobjc("x86_64", false);
    fake_write(fake, PAGE,
               "\xa1\xa1\xa1\xa1"
               "AUTORELEASE!",
               16);
    fake_write(fake, PAGE + 16, (uint64_t[]){PAGE + 56 + 8 * count, 0x1234000}, 16);
    fake_write(fake, PAGE + 56, entries, 8 * count);
    return fake;
}

static const char *refusal(fake_target *fake, uint64_t address) {
    rm_pool_page page = {0};
    CHECK(!rm_read_pool_page(fake_open(fake), address, &page));
    return fake->request.error.message;
}

TEST(entries_with_boundaries_and_merged_counts) {
    fake_target *fake =
        fake_page((uint64_t[]){0, OBJECT, 0, (OBJECT + 16) | UINT64_C(0xffff) << 48}, 4);
    fake_u64(fake, PAGE + 88, OBJECT); // past the next free slot
    rm_pool_page page = {0};
    CHECK(rm_may_be_pool_page(PAGE, fake_load(fake, PAGE)));
    CHECK(rm_read_pool_page(fake_open(fake), PAGE, &page));
    CHECK_EQUAL(page.thread, 0x1234000);
    CHECK_EQUAL(page.extent.size, 4096);
    CHECK_EQUAL(page.slot_count, 4);
    CHECK_EQUAL(rm_pool_entry_at(&page, 2).object, 0);
    CHECK_EQUAL(rm_pool_entry_at(&page, 1).slot, PAGE + 64);
    CHECK_EQUAL(rm_pool_entry_at(&page, 1).object, OBJECT);
    CHECK_EQUAL(rm_pool_entry_at(&page, 1).releases, 1);
    CHECK_EQUAL(rm_pool_entry_at(&page, 3).object, OBJECT + 16);
    CHECK_EQUAL(rm_pool_entry_at(&page, 3).releases, 65536);
}

TEST(a_full_page_that_is_in_hand_needs_no_read) {
    uint64_t entries[505];
    for (size_t i = 0; i < RM_COUNT_OF(entries); i++)
        entries[i] = OBJECT + 16 * i;
    fake_target *fake = fake_page(entries, RM_COUNT_OF(entries));
    uint8_t bytes[4096];
    CHECK(rm_read(fake_open(fake), PAGE, sizeof bytes, "the page", bytes));
    size_t reads = fake->reads;
    rm_pool_page page = {0};
    for (int i = 0; i < 2; i++)
        CHECK(rm_parse_pool_page(&fake->request, PAGE, bytes, &page));
    CHECK_EQUAL(page.slot_count, 505);
    CHECK_EQUAL(fake->reads, reads);
}

TEST(what_is_no_live_page) {
    fake_target *fake = fake_page((uint64_t[]){OBJECT}, 1);
    CHECK(!rm_may_be_pool_page(PAGE + 16, fake_load(fake, PAGE)));
    CHECK_CONTAINS(refusal(fake, PAGE + 4096), "cannot read");
    fake_u32(fake, PAGE + 48, 1);
    CHECK_CONTAINS(refusal(fake, PAGE), "depth");
    static const uint64_t next_slots[] = {0, PAGE + 48, PAGE + 60, PAGE + 4104};
    for (size_t i = 0; i < RM_COUNT_OF(next_slots); i++) {
        fake_u64(fake, PAGE + 16, next_slots[i]);
        CHECK_CONTAINS(refusal(fake, PAGE), "next free slot");
    }
    fake_u64(fake, PAGE + 8, 0);
    CHECK_CONTAINS(refusal(fake, PAGE), "magic");
}
