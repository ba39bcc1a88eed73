// Nano and magazine zones that are locked, damaged or strange: recordings with a field changed.
// Offsets are spelled out here, not taken from the model, so that a wrong one there fails a test.
#include "tests/unit/check.h"
#include "tests/unit/recording.h"

enum { TINY_RACK = 4096 + 128, LARGE_LOCK = TINY_RACK + 3 * 768, NANO_REGIONS_LOCK = 16428 };

static recording *recorded;

static void load(const char *name) {
    recorded = load_recording(test_arena, rm_format(test_arena, "%s/%s.txt", RECORDINGS, name));
    CHECK(recorded);
}

static rm_request *look(void) {
    return look_at_recording(test_arena, recorded);
}

static uint64_t *word(uint64_t address) {
    return recorded_word_at(test_arena, recorded, address);
}

static uint32_t get_u32(uint64_t address) {
    return (uint32_t)(*word(address) >> address % 8 * 8);
}

static void put_u32(uint64_t address, uint32_t value) {
    memcpy((uint8_t *)word(address) + address % 8, &value, sizeof value);
}

static uint64_t zone_at(size_t index) {
    const rm_zones *zones = rm_find_zones(look());
    CHECK(index < zones->zones.count);
    return zones->zones.items[index].address;
}

static uint64_t first_block(const char *allocator, rm_block_state state) {
    rm_request *request = look();
    bool is_free = state == RM_BLOCK_FREE;
    for (size_t i = 0; i < (is_free ? recorded->freed.count : recorded->used.count); i++) {
        uint64_t address = is_free ? recorded->freed.items[i] : recorded->used.items[i].start;
        rm_malloc_block block;
        if (rm_block_at(request, address, &block) && strcmp(block.allocator, allocator) == 0)
            return address;
    }
    fail_test(__FILE__, __LINE__, "the recording has no such %s block", allocator);
}

// The block's part of the heap is refused, for that reason, and the rest is still right.
static void check_refused(uint64_t address, const char *reason) {
    heap_walk walk = walk_heap(look());
    CHECK_CONTAINS(walk.refusal, reason);
    CHECK(walk.blocks.count > 0);
    CHECK(!compare_with_recording(look(), recorded, true));
    rm_request *request = look();
    rm_malloc_block block;
    CHECK(!rm_block_at(request, address, &block));
    CHECK_CONTAINS(request->error.message, reason);
}

TEST(a_locked_magazine_spoils_only_its_regions) {
    load("792-magazine");
    uint64_t block = first_block("tiny", RM_BLOCK_IN_USE);
    uint64_t magazine_index = get_u32(rm_round_down(block, 1 << 20) + 24);
    put_u32(*word(zone_at(0) + TINY_RACK + 624) + 2560 * magazine_index, 0x103);
    check_refused(block, "is locked by a thread");
    CHECK_EQUAL(walk_heap(look()).refusals, 1);
}

TEST(a_region_whose_pages_are_being_returned) {
    load("792-magazine");
    uint64_t block = first_block("small", RM_BLOCK_IN_USE);
    put_u32(rm_round_down(block, 1 << 23) + 28, 1);
    check_refused(block, "returning its free pages");
}

TEST(a_region_with_more_in_use_than_it_counts) {
    load("792-magazine");
    uint64_t block = first_block("tiny", RM_BLOCK_IN_USE);
    uint64_t bytes_used = rm_round_down(block, 1 << 20) + 16;
    put_u32(bytes_used, get_u32(bytes_used) - 16);
    check_refused(block, "disagree with its count");
}

TEST(locked_large_blocks) {
    load("792-magazine");
    uint64_t block = first_block("large", RM_BLOCK_IN_USE);
    for (size_t i = 0; i < 3; i++)
        put_u32(zone_at(i) + LARGE_LOCK, 0x103);
    check_refused(block, "large blocks of");
}

TEST(a_nano_zone_that_is_growing) {
    load("792-nano");
    put_u32(zone_at(0) + NANO_REGIONS_LOCK, 0x103);
    check_refused(0x600004000000, "adding an arena");
}

TEST(a_nano_free_list_that_loops) {
    load("792-nano");
    uint64_t block = first_block("nano", RM_BLOCK_FREE);
    uint64_t start = rm_round_down(block, 1 << 14);
    rm_malloc_block slot;
    CHECK(rm_block_at(look(), block, &slot));
    *word(block + 8) = (block - start) / slot.range.size + 1;
    check_refused(block, "free list");
    CHECK_EQUAL(walk_heap(look()).refusals, 1);
}

TEST(a_freed_nano_slot_stays_free_when_the_program_writes_its_first_word) {
    load("792-nano");
    *word(first_block("nano", RM_BLOCK_FREE)) = 0x011d800100008001;
    CHECK(!compare_with_recording(look(), recorded, false));
}

TEST(a_zones_records_are_overhead) {
    load("792-nano");
    uint64_t helper = zone_at(1);
    const uint64_t addresses[] = {
        helper + TINY_RACK,
        *word(helper + TINY_RACK + 624),
        *word(helper + LARGE_LOCK + 16),
        rm_round_down(first_block("tiny", RM_BLOCK_IN_USE), 1 << 20),
        zone_at(0) + NANO_REGIONS_LOCK,
        0x600010000000,
    };
    for (size_t i = 0; i < RM_COUNT_OF(addresses); i++) {
        rm_malloc_block block;
        CHECK(rm_block_at(look(), addresses[i], &block));
        CHECK_EQUAL(block.state, RM_ZONE_OVERHEAD);
    }
}

TEST(the_gap_between_nano_regions_is_in_no_zone) {
    load("317-nano-two-regions");
    rm_malloc_block block;
    CHECK(rm_block_at(look(), 0x600020000000, &block));
    CHECK_EQUAL(block.state, RM_NOT_IN_ZONE);
}

TEST(an_unknown_zone_is_named_and_leaves_other_addresses_in_doubt) {
    load("792-magazine");
    put_u32(zone_at(1) + TINY_RACK + 4, 9);
    check_refused(0x1000, "the malloc zone Second at");
}

TEST(stack_loggings_wrapper_is_passed_over) {
    static const char name[] = "MallocStackLoggingLiteZone_Wrapper";
    load("792-magazine");
    uint64_t zone = zone_at(1);
    put_u32(zone + TINY_RACK + 4, 9);
    memcpy(word(zone + 1024), name, sizeof name);
    *word(zone + 72) = zone + 1024;
    CHECK_EQUAL(walk_heap(look()).refusals, 0);
    CHECK_EQUAL(rm_find_zones(look())->zones.count, 2);
}

static size_t (*read_recording)(void *context, uint64_t address, void *buffer, size_t size);
static uint64_t lost_page;

static size_t read_written_pages(void *context, uint64_t address, void *buffer, size_t size) {
    uint64_t page = address / RM_PAGE;
    if (page == lost_page || !rm_map_get(&recorded->pages, page))
        return 0;
    return read_recording(context, address, buffer, rm_min(size, RM_PAGE - address % RM_PAGE));
}

// As a Mac saves it. A page that was compressed is missing too, and must not pass for zeros.
TEST(a_core_of_dirty_pages_is_whole_unless_it_lacks_a_written_one) {
    load("792-nano");
    // These were written, but only with zeros.
    for (size_t i = 0; i < recorded->used.count; i++)
        word(recorded->used.items[i].start);
    const rm_zones *zones = rm_find_zones(look());
    for (size_t i = 0; i < zones->zones.count; i++) {
        word(zones->zones.items[i].address);
        for (uint64_t rack = TINY_RACK; i > 0 && rack < LARGE_LOCK; rack += 768) {
            uint64_t magazines = *word(zones->zones.items[i].address + rack + 624);
            for (uint64_t j = 0; magazines && j < 5; j++)
                word(magazines + 2560 * j - 2560);
        }
    }
    read_recording = recorded->target.read;
    recorded->target.read = read_written_pages;
    recorded->target.is_core = true;
    lost_page = 0;
    const char *wrong = compare_with_recording(look(), recorded, false);
    for (size_t i = 0; i < recorded->words.count && !wrong; i++) {
        if (lost_page == recorded->words.items[i].address / RM_PAGE)
            continue;
        lost_page = recorded->words.items[i].address / RM_PAGE;
        wrong = compare_with_recording(look(), recorded, true);
    }
    CHECK_STRING(wrong ? wrong : "", "");
}

static uint64_t nano_bytes_read;

static size_t count_nano_bytes(void *context, uint64_t address, void *buffer, size_t size) {
    nano_bytes_read += address >> 44 == 6 ? size : 0;
    return read_recording(context, address, buffer, size);
}

// Each of 16 size classes has at most one nano block for each of the 4 CPUs, beside the metablock.
TEST(a_walk_reads_only_the_nano_blocks_in_use) {
    load("792-nano");
    read_recording = recorded->target.read;
    recorded->target.read = count_nano_bytes;
    CHECK_EQUAL(walk_heap(look()).refusals, 0);
    CHECK(nano_bytes_read <= (uint64_t)(16 * 4 + 1) << 14);
}
