// The xzone back end on recordings that have been changed: into other layouts, into states that a
// stopped thread leaves, and into thin cores. Offsets are spelled out here, not taken from the
// model.
#include "tests/unit/check.h"
#include "tests/unit/recording.h"

enum { SLICE = 16 << 10, SEGMENT = 4 << 20, LARGEST_SMALL = 32 << 10 };
enum { TINY = 2, SMALL = 5, SMALL_FREELIST = 6, LARGE = 7 };

static const char *const platforms[] = {"macos", "ios"};

static recording *recorded;
static rm_process process;
static rm_request request;

static void load(const char *platform) {
    const char *path = rm_format(test_arena, "%s/792-xzone-%s.txt", RECORDINGS, platform);
    recorded = load_recording(test_arena, path);
    CHECK(recorded);
}

static rm_request *look_afresh(void) {
    static rm_arena arena;
    arena.on_exhaustion = test_arena->on_exhaustion;
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    rm_arena_clear(&arena);
    recorded->reads = 0;
    rm_begin_request(&recorded->target, &process, &arena, (rm_monitor){0}, &request);
    return &request;
}

static uint8_t *byte_at(uint64_t address) {
    uint8_t *page = rm_map_get(&recorded->pages, address / RM_PAGE);
    if (!page) {
        page = rm_alloc(test_arena, RM_PAGE, 1);
        rm_map_put(test_arena, &recorded->pages, address / RM_PAGE, page);
    }
    return page + address % RM_PAGE;
}

static uint64_t get(uint64_t address, unsigned size) {
    uint64_t value = 0;
    memcpy(&value, byte_at(address), size);
    return value;
}

static void put(uint64_t address, unsigned size, uint64_t value) {
    memcpy(byte_at(address), &value, size);
}

static uint64_t zone_address(size_t index) {
    const rm_zones *zones = rm_find_zones(look_afresh());
    CHECK(index < zones->zones.count);
    return zones->zones.items[index].address;
}

// 0 where no segment is.
static uint64_t segment_of(uint64_t main, uint64_t address) {
    uint64_t index = address / SEGMENT, table = get(main + 488, 8);
    if (index >= 16384)
        table = get(get(main + 504, 8) + index / 16384 * 4, 4) << 16;
    return (get(table + index % 16384 * 4, 4) & INT32_MAX) << 14;
}

// The record of the first slice of the chunk that has a block; 0 for an early block.
static uint64_t chunk_of(uint64_t main, uint64_t block) {
    uint64_t segment = segment_of(main, block);
    if (!segment || block - get(segment + 40, 8) >= get(segment + 12, 4) * SLICE)
        return 0;
    uint64_t slice = segment + 2104 + block % SEGMENT / SLICE * 48;
    return (get(slice + 32, 1) & 15) == 4 ? slice - get(slice + 36, 4) : slice;
}

typedef struct found_block {
    uint64_t address, chunk;
} found_block;

// The first block in use in a chunk of the main zone of that kind.
static found_block find_block(unsigned kind) {
    uint64_t main = zone_address(0);
    for (size_t i = 0; i < recorded->used.count; i++) {
        uint64_t block = recorded->used.items[i].start, chunk = chunk_of(main, block);
        if (chunk && (get(chunk + 32, 1) & 15) == kind && get(chunk + 34, 2) == 1)
            return (found_block){block, chunk};
    }
    fail_test(__FILE__, __LINE__, "the recording has no chunk of kind %u", kind);
}

static void check_not_misread(const char *change) {
    const char *difference = compare_with_recording(look_afresh(), recorded, true);
    if (difference)
        fail_test(__FILE__, __LINE__, "%s: %s", change, difference);
}

// Other layouts

// Every record of one kind.
typedef struct record_set {
    const char *name;
    unsigned size;
    // A shift from this offset on moves nothing that is checked.
    unsigned checked;
    RM_ARRAY(uint64_t) addresses;
} record_set;

static void add_record(record_set *set, uint64_t address) {
    for (size_t i = 0; i < set->addresses.count; i++)
        if (set->addresses.items[i] == address)
            return;
    RM_PUSH(test_arena, set->addresses, address);
}

// Rotates each record's bytes from `offset` on, as if a field were added there, or removed.
static void rotate(const record_set *set, unsigned offset, int distance) {
    unsigned size = set->size - offset;
    uint8_t *moved = rm_alloc(test_arena, size, 1);
    for (size_t i = 0; i < set->addresses.count; i++) {
        uint64_t start = set->addresses.items[i] + offset;
        for (unsigned j = 0; j < size; j++)
            moved[(j + size + (unsigned)distance) % size] = *byte_at(start + j);
        for (unsigned j = 0; j < size; j++)
            *byte_at(start + j) = moved[j];
    }
    rm_release(test_arena, moved);
}

static void check_shifts(const record_set *set, unsigned first, unsigned last, unsigned step) {
    static const int distances[] = {8, -8, 4, -4, 2, -2};
    for (unsigned offset = first; offset < last && set->addresses.count; offset += step) {
        for (size_t i = 0; i < RM_COUNT_OF(distances) && offset + 8 < set->size; i++) {
            const char *change =
                rm_format(test_arena, "%s, shifted by %d from %u", set->name, distances[i], offset);
            rotate(set, offset, distances[i]);
            check_not_misread(change);
            if (offset < set->checked && !walk_heap(look_afresh()).refusals)
                fail_test(__FILE__, __LINE__, "%s: nothing was refused", change);
            rotate(set, offset, -distances[i]);
        }
    }
}

TEST(a_shifted_zone_is_refused) {
    for (size_t i = 0; i < RM_COUNT_OF(platforms); i++) {
        load(platforms[i]);
        record_set main = {"the main zone", 576, 496}, other = {"a further zone", 384, 240};
        record_set xzones = {"each xzone", 96, 80};
        uint64_t address = zone_address(0);
        add_record(&main, address);
        add_record(&other, zone_address(1));
        for (uint64_t index = 0; index < get(address + 210, 1); index++)
            add_record(&xzones, address + 576 + index * 96);
        check_shifts(&main, 200, main.size, 8);
        check_shifts(&other, 200, other.size, 8);
        check_shifts(&xzones, 0, xzones.size, 8);
    }
}

TEST(shifted_segments_and_slices_are_refused) {
    for (size_t i = 0; i < RM_COUNT_OF(platforms); i++) {
        load(platforms[i]);
        record_set segments = {"each segment", 16384, 2104}, slices = {"each slice", 48, 48};
        uint64_t main = zone_address(0);
        for (size_t j = 0; j < recorded->used.count; j++)
            if (chunk_of(main, recorded->used.items[j].start))
                add_record(&segments, segment_of(main, recorded->used.items[j].start));
        for (size_t j = 0; j < segments.addresses.count * 256; j++)
            add_record(&slices, segments.addresses.items[j / 256] + 2104 + j % 256 * 48);
        check_shifts(&segments, 0, 64, 4);
        check_shifts(&slices, 0, slices.size, 2);
    }
}

TEST(shifted_thread_caches_and_a_shifted_early_arena_are_refused) {
    load("macos");
    uint64_t main = zone_address(0), entries = get(main + 212, 1);
    record_set caches = {"each thread cache", 40 + 24 * (unsigned)entries, 40};
    record_set lists = {"each cached list", 24, 16}, early = {"the early arena", 8192, 224};
    for (uint64_t cache = get(main + 560, 8); cache; cache = get(cache, 8)) {
        add_record(&caches, cache);
        for (uint64_t i = 0; i < entries; i++)
            add_record(&lists, cache + 40 + 24 * i);
    }
    add_record(&early, get(main + 416, 8));
    CHECK(caches.addresses.count >= 2);
    check_shifts(&caches, 0, 48, 8);
    check_shifts(&lists, 0, lists.size, 2);
    check_shifts(&early, 0, 224, 8);
}

// The fields of a chunk's state are 11 bits of head, 11 of count, and 6 of slot.
TEST(a_state_with_wider_fields_is_refused) {
    static const unsigned boundaries[] = {0, 11, 22};
    for (size_t i = 0; i < RM_COUNT_OF(boundaries) * 4; i++) {
        load("macos");
        uint64_t main = zone_address(0), low_bits = (UINT64_C(1) << boundaries[i / 4]) - 1;
        record_set chunks = {0};
        for (size_t j = 0; j < recorded->used.count; j++)
            if (chunk_of(main, recorded->used.items[j].start))
                add_record(&chunks, chunk_of(main, recorded->used.items[j].start));
        for (size_t j = 0; j < chunks.addresses.count; j++) {
            uint64_t state = get(chunks.addresses.items[j], 8);
            uint64_t widened = (state & low_bits) | (state & ~low_bits) << (i % 4 + 1);
            put(chunks.addresses.items[j], 8, widened);
        }
        check_not_misread(
            rm_format(test_arena, "%zu more bits at %u", i % 4 + 1, boundaries[i / 4]));
        CHECK(walk_heap(look_afresh()).refusals > 0);
    }
}

TEST(other_size_classes_are_refused) {
    load("ios");
    uint64_t last_xzone = zone_address(0) + 576 + (get(zone_address(0) + 210, 1) - 1) * 96;
    put(last_xzone + 48, 8, LARGEST_SMALL - 16);
    const rm_zone *zone = rm_find_zones(look_afresh())->zones.items;
    CHECK(!zone->allocator);
    CHECK_CONTAINS(zone->problem, "has an unknown layout");
}

// Changes that are half done

// Exactly one region is refused, the one with `address`, and the rest is as recorded.
static void check_only_refusal(uint64_t address, const char *reason) {
    check_not_misread(reason);
    heap_walk walk = walk_heap(look_afresh());
    CHECK_EQUAL(walk.refusals, 1);
    CHECK_CONTAINS(walk.refusal, reason);
    CHECK(walk.blocks.count > 0);
    rm_malloc_block block;
    CHECK(!rm_block_at(look_afresh(), address, &block));
    CHECK_CONTAINS(request.error.message, reason);
}

TEST(a_block_on_its_way_to_a_free_list) {
    load("ios");
    found_block tiny = find_block(TINY);
    put(tiny.address, 8, get(zone_address(0) + 320, 8) ^ tiny.address);
    check_only_refusal(tiny.address, "the free list of the xzone chunk");
}

TEST(a_free_block_that_the_program_has_written_to) {
    load("macos");
    found_block small = find_block(SMALL_FREELIST);
    uint64_t start =
        rm_round_down(small.address, SEGMENT) + (small.chunk % SLICE - 2104) / 48 * SLICE;
    put(start + rm_field(get(small.chunk, 8), 0, 11) * 1024, 8, 1);
    check_only_refusal(small.address, "the free list of the xzone chunk");
}

TEST(a_bitmap_that_is_ahead_of_its_count) {
    load("ios");
    found_block small = find_block(SMALL);
    put(small.chunk + 4, 4, get(small.chunk + 4, 4) + 1);
    check_only_refusal(small.address, "the xzone chunk");
}

TEST(a_large_chunk_that_has_left_its_zone) {
    load("ios");
    found_block large = find_block(LARGE);
    put(large.chunk + 34, 2, 0);
    check_only_refusal(large.address, "the xzone chunk");
}

TEST(a_span_that_is_being_merged) {
    load("ios");
    found_block large = find_block(LARGE);
    put(large.chunk + 32, 1, 0);
    check_only_refusal(large.address, "the xzone segment");
}

TEST(an_early_allocator_that_is_locked) {
    load("ios");
    uint64_t arena = get(zone_address(0) + 416, 8);
    put(arena, 4, 0x103);
    check_only_refusal(arena + 65536, "is being changed");
}

// The entry of a thread cache that has a chunk with a list of free blocks.
static uint64_t find_cached_list(uint64_t *cache) {
    uint64_t main = zone_address(0);
    for (*cache = get(main + 560, 8); *cache; *cache = get(*cache, 8))
        for (uint64_t i = 1; i < get(main + 212, 1); i++)
            if (get(*cache + 40 + 24 * i + 16, 2) < 0x400)
                return *cache + 40 + 24 * i;
    fail_test(__FILE__, __LINE__, "the recording has no cached list");
}

// A thread that refills its cache sets the count before the head.
TEST(a_cached_count_without_its_list) {
    load("macos");
    uint64_t cache, entry = find_cached_list(&cache);
    put(entry + 16, 2, 0x400);
    check_only_refusal(get(entry + 8, 8), "the free list of the xzone chunk");
}

TEST(an_exiting_thread_still_names_a_chunk_that_another_has_taken) {
    load("macos");
    uint64_t cache, entry = find_cached_list(&cache);
    uint64_t first = get(zone_address(0) + 560, 8);
    uint64_t exiting = cache == first ? get(first, 8) : first;
    put(exiting + 32, 8, 1);
    put(exiting + (entry - cache), 8, get(entry, 8));
    put(exiting + (entry - cache) + 16, 4, 0x400);
    CHECK(!compare_with_recording(look_afresh(), recorded, false));
}

// What is read

static size_t (*read_recording)(void *context, uint64_t address, void *buffer, size_t size);
static RM_ARRAY(rm_range) fetched;
static uint64_t lost_page;

static size_t read_and_note(void *context, uint64_t address, void *buffer, size_t size) {
    RM_PUSH(test_arena, fetched, (rm_range){address, size});
    return read_recording(context, address, buffer, size);
}

static bool is_written(uint64_t page) {
    for (uint64_t offset = 0; offset < SLICE; offset += RM_PAGE)
        if (rm_map_get(&recorded->pages, (page + offset) / RM_PAGE))
            return page != lost_page;
    return false;
}

static size_t read_dirty_pages(void *context, uint64_t address, void *buffer, size_t size) {
    uint64_t page = rm_round_down(address, SLICE);
    size = rm_min(size, page + SLICE - address);
    return is_written(page) ? read_recording(context, address, buffer, size) : 0;
}

static void replace_reader(size_t (*read)(void *, uint64_t, void *, size_t)) {
    read_recording = recorded->target.read;
    recorded->target.read = read;
}

static bool has_small_block(uint64_t page) {
    for (size_t i = 0; i < recorded->used.count; i++) {
        rm_range block = recorded->used.items[i];
        if (block.size <= LARGEST_SMALL && block.start < page + SLICE && rm_range_end(block) > page)
            return true;
    }
    return false;
}

static bool is_in_segment(uint64_t main, uint64_t address) {
    uint64_t segment = address >> 36 <= 1 ? segment_of(main, address) : 0;
    return segment && address - get(segment + 40, 8) < get(segment + 12, 4) * SLICE;
}

static bool has_freed_block(uint64_t page) {
    for (size_t i = 0; i < recorded->freed.count; i++)
        if (page - recorded->freed.items[i] + SLICE < SLICE + LARGEST_SMALL &&
            get(recorded->freed.items[i], 8))
            return true;
    return false;
}

TEST(a_walk_reads_no_large_block_and_no_page_that_is_not_in_use) {
    for (size_t i = 0; i < RM_COUNT_OF(platforms); i++) {
        load(platforms[i]);
        uint64_t main = zone_address(0);
        fetched.count = fetched.capacity = 0;
        fetched.items = NULL;
        replace_reader(read_and_note);
        CHECK_EQUAL(walk_heap(look_afresh()).refusals, 0);
        CHECK(fetched.count <= 40);
        for (size_t j = 0; j < fetched.count; j++) {
            rm_range range = fetched.items[j];
            for (uint64_t page = rm_round_down(range.start, SLICE); page < rm_range_end(range);
                 page += SLICE)
                CHECK(!is_in_segment(main, page) || has_small_block(page) || has_freed_block(page));
        }
    }
}

TEST(one_block_takes_a_few_reads) {
    for (size_t i = 0; i < RM_COUNT_OF(platforms); i++) {
        load(platforms[i]);
        for (size_t j = 0; j < recorded->used.count; j++) {
            rm_find_zones(look_afresh());
            recorded->reads = 0;
            rm_malloc_block block;
            CHECK(rm_block_at(&request, recorded->used.items[j].start, &block));
            CHECK(recorded->reads <= 6);
        }
    }
}

TEST(an_object_needs_no_free_list) {
    load("macos");
    uint64_t main = zone_address(0);
    for (size_t i = 0; i < recorded->used.count; i++) {
        rm_range used = recorded->used.items[i];
        rm_find_zones(look_afresh());
        recorded->reads = 0;
        rm_malloc_block block;
        CHECK(rm_block_of_object(&request, used.start, &block));
        CHECK(used.size > 1024 || !chunk_of(main, used.start) || recorded->reads <= 3);
        CHECK(block.state == RM_BLOCK_IN_USE && block.range.size == used.size);
        CHECK(rm_block_of_object(&request, used.start + 8, &block));
        CHECK_EQUAL(block.range.start, used.start);
    }
}

TEST(a_core_of_dirty_pages_is_whole_unless_it_lacks_segments) {
    for (size_t i = 0; i < RM_COUNT_OF(platforms); i++) {
        load(platforms[i]);
        uint64_t table = get(zone_address(0) + 488, 8);
        uint64_t block = find_block(TINY).address;
        replace_reader(read_dirty_pages);
        recorded->target.is_core = true;
        lost_page = 0;
        heap_walk walk = walk_heap(look_afresh());
        CHECK_EQUAL(walk.refusals, 0);
        CHECK_EQUAL(walk.blocks.count, recorded->used.count);

        if (block >> 36)
            lost_page = (get(get(zone_address(0) + 504, 8) + 4, 4) << 16);
        else
            lost_page = rm_round_down(table + block / SEGMENT * 4, SLICE);
        CHECK(walk_heap(look_afresh()).refusals > 0);
    }
}

TEST(a_zone_is_recognised_without_its_introspection_table) {
    load("ios");
    put(zone_address(0) + 96, 8, RM_PAGE);
    CHECK(!compare_with_recording(look_afresh(), recorded, false));
}

// Nothing in a region is read for pointers, so the name would seem leaked.
TEST(no_region_hides_the_pointer_to_a_zones_name) {
    load("ios");
    const rm_zones *zones = rm_find_zones(look_afresh());
    for (size_t i = 0; i < zones->zones.count; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        rm_zone_regions regions = {0};
        CHECK(zone->allocator->list_regions(&request, zone, &regions));
        for (size_t j = 0; j < regions.count; j++)
            CHECK(!rm_range_has(regions.items[j].range, zone->address + 72));
    }
}
