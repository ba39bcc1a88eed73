#include "runtime_model/types/swift_mangling.h"
#include "tests/unit/fake_target.h"

// A module at `address` and, 16 bytes on, its class. Both are named "A".
static void write_descriptors(fake_target *fake, uint64_t address) {
    const int32_t words[] = {0, 0, 4, 'A', 16, -20, -12};
    fake_write(fake, address, words, sizeof words);
}

static const char *name_of(fake_target *fake, uint64_t address) {
    size_t steps = 1024;
    return rm_read_swift_type(fake_open(fake), address, &steps).name;
}

TEST(a_reference_leads_to_a_descriptor) {
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_alloc(fake, 64);
    fake_write(fake, address, "\x01\x1f\0\0\0Sg", 7);
    write_descriptors(fake, address + 16);
    CHECK_STRING(name_of(fake, address), "A.A?");
}

TEST(a_reference_that_runs_past_the_end_is_not_followed) {
    // The identifier swallows the first byte of a real reference, whose last byte is a 1.
    fake_target *fake = fake_libobjc("x86_64", false);
    uint64_t address = fake_alloc(fake, 16);
    fake_write(fake, address,
               "1\x01"
               "1AV\x01\0\x01\0",
               10);
    write_descriptors(fake, address + 6 + 0x100 - 16);
    size_t steps = 1024;
    rm_request *request = fake_open(fake);
    fake->reads = 0;
    CHECK(!rm_read_swift_type(request, address, &steps).name);
    CHECK_EQUAL(fake->reads, 1);
}
