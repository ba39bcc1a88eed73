// The bulk read of the association table. tests/e2e covers the probes for one object.
#include "runtime_model/objc/tables/associations.h"
#include "tests/unit/fake_target.h"

enum { HOLDERS = 2000, BUCKETS = 4096, FIRST_HOLDER = 0x10000, KEY = 0x500, VALUE = 0x900 };

// Every second bucket is in use. Each holder's map has two values, a tombstone and an empty bucket.
static fake_target *with_associations(uint64_t *last_map) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t buckets = fake_alloc(fake, (size_t)BUCKETS * 32), table = fake_alloc(fake, 24);
    for (uint64_t i = 0; i < BUCKETS; i++)
        fake_u64(fake, buckets + 32 * i, 1 + i % 4 / 2);
    for (uint64_t i = 0; i < HOLDERS; i++) {
        const uint64_t pairs[] = {KEY + 1, 0x303, VALUE + i, UINT64_MAX - 1, 0, 0,
                                  KEY,     0,     VALUE,     UINT64_MAX,     1, 1};
        *last_map = fake_alloc(fake, sizeof pairs);
        fake_write(fake, *last_map, pairs, sizeof pairs);
        const uint64_t bucket[] = {0 - (FIRST_HOLDER + 16 * i), *last_map, 2, 4};
        fake_write(fake, buckets + 64 * (i * 7 % HOLDERS), bucket, sizeof bucket);
    }
    fake_write(fake, table, (uint64_t[]){buckets, HOLDERS, BUCKETS}, 24);
    fake_symbol(fake, "objc::AssociationsManager::_mapStorage", table);
    return fake;
}

TEST(all_associations_come_sorted_and_in_few_reads) {
    uint64_t last_map;
    fake_target *fake = with_associations(&last_map);
    rm_request *request = fake_open(fake);
    rm_associations list;
    fake->reads = 0;
    CHECK(rm_read_all_associations(request, &list));
    CHECK(fake->reads < HOLDERS / 10);
    CHECK_EQUAL(list.count, 2 * HOLDERS);
    for (size_t i = 0; i < list.count; i++) {
        const rm_association *each = &list.items[i];
        CHECK_EQUAL(each->holder, FIRST_HOLDER + 16 * (i / 2));
        CHECK_EQUAL(each->key, KEY + i % 2);
        CHECK_EQUAL(each->retains, i % 2);
        CHECK_EQUAL(each->value, VALUE + i % 2 * (i / 2));
        CHECK_EQUAL(fake_load(fake, each->value_slot), each->value);
    }
}

TEST(one_broken_map_fails_the_whole_list) {
    uint64_t last_map;
    fake_target *fake = with_associations(&last_map);
    fake_u64(fake, last_map, UINT64_MAX);
    rm_associations list;
    CHECK(!rm_read_all_associations(fake_open(fake), &list));
    CHECK_CONTAINS(fake->request.error.message, "corrupt");
    CHECK_EQUAL(list.count, 0);
}

TEST(without_the_symbol_associations_are_absent_not_empty) {
    fake_target *fake = fake_libobjc("x86_64", false);
    rm_associations list;
    CHECK(!rm_read_all_associations(fake_open(fake), &list));
    CHECK_EQUAL(fake->request.error.kind, RM_ABSENT);
}
