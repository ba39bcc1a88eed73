// Finding the segment of an address, by asking the target or from the table of all.
#include "runtime_model/target/images.h"
#include "tests/unit/fake_target.h"

enum { PAGE = 4096, SEGMENTS = 40, PAGES = 2 * SEGMENTS };

#define FIRST_SEGMENT UINT64_C(0x100000000)

static size_t lookups, listed;
static bool (*list_segment)(void *context, size_t image_index, size_t index, rm_region *segment);

static bool count_listed(void *context, size_t image_index, size_t index, rm_region *segment) {
    listed++;
    return list_segment(context, image_index, index, segment);
}

static bool look_up(void *context, uint64_t address, rm_region *segment) {
    const fake_target *fake = context;
    lookups++;
    *segment = (rm_region){0};
    for (size_t i = 0; i < fake->segments.count; i++)
        if (rm_range_has(fake->segments.items[i].range, address))
            *segment = fake->segments.items[i];
    return true;
}

// Each segment is a page, and is followed by a page of none. Every other one is writable.
static fake_target *with_segments(void) {
    fake_target *fake = fake_libobjc("arm64", false);
    for (uint64_t i = 0; i < SEGMENTS; i++)
        RM_PUSH(test_arena, fake->segments,
                (rm_region){{FIRST_SEGMENT + i * 2 * PAGE, PAGE}, true, i % 2 == 1});
    list_segment = fake->target.segment;
    fake->target.segment = count_listed;
    fake->target.segment_at = look_up;
    lookups = listed = 0;
    return fake;
}

TEST(a_few_reads_list_no_segments_and_ask_once_for_each) {
    fake_target *fake = with_segments();
    fake_u64(fake, FIRST_SEGMENT, 7);
    rm_request *request = fake_begin(fake);
    uint64_t word = 0;
    rm_region segment;
    CHECK(rm_read_word(request, FIRST_SEGMENT, "a word", &word));
    CHECK_EQUAL(word, 7);
    CHECK(rm_segment_at(request, FIRST_SEGMENT + 8, &segment));
    CHECK_EQUAL(lookups, 1);
    CHECK_EQUAL(listed, 0);
}

TEST(many_addresses_come_from_the_table_with_the_same_answers) {
    rm_request *request = fake_begin(with_segments());
    for (uint64_t page = 0; page < PAGES; page++) {
        uint64_t start = FIRST_SEGMENT + page * PAGE;
        rm_region segment = {0};
        CHECK_EQUAL(rm_segment_at(request, start + 8, &segment), page % 2 == 0);
        CHECK_EQUAL(segment.range.start, page % 2 ? 0 : start);
        CHECK_EQUAL(segment.is_writable, page % 4 == 2);
    }
    CHECK(lookups < PAGES);
    CHECK_EQUAL(listed, SEGMENTS + 1);
}

TEST(a_loaded_image_replaces_an_earlier_answer) {
    fake_target *fake = with_segments();
    uint64_t address = FIRST_SEGMENT + PAGE;
    rm_region segment;
    CHECK(!rm_segment_at(fake_begin(fake), address, &segment));
    RM_PUSH(test_arena, fake->segments, (rm_region){{address, PAGE}, true, true});
    CHECK(rm_segment_at(fake_open_after(fake, RM_IMAGES_LOADED), address, &segment));
}

static const char *symbol_everywhere;

static void give_symbol(void *context, uint64_t address, rm_place *place) {
    (void)context;
    place->symbol = symbol_everywhere;
    place->offset = address - FIRST_SEGMENT;
}

TEST(an_address_in_no_image_is_located_without_a_list) {
    rm_request *request = fake_begin(with_segments());
    rm_place place;
    CHECK(!rm_locate(request, FIRST_SEGMENT + PAGE, &place));
    CHECK_EQUAL(listed, 0);
    CHECK(rm_locate(request, FIRST_SEGMENT + 8, &place));
    CHECK_EQUAL(place.image_index, 0);
}

TEST(a_linker_marker_names_nothing) {
    fake_target *fake = with_segments();
    fake->target.symbol_at = give_symbol;
    rm_request *request = fake_begin(fake);
    rm_place place;
    symbol_everywhere = "gCache";
    CHECK(rm_locate(request, FIRST_SEGMENT + 8, &place));
    CHECK(place.symbol == symbol_everywhere && place.offset == 8);
    symbol_everywhere = "__bss_start";
    CHECK(rm_locate(request, FIRST_SEGMENT + 8, &place));
    CHECK(!place.symbol && place.offset == 0 && place.image.name);
}
