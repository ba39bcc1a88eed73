// The scan on a zone whose blocks a test chooses: what it keeps, and what it does when records
// fail.
#include "runtime_model/heap/buffers.h"
#include "runtime_model/heap/census.h"
#include "runtime_model/malloc/allocator.h"
#include "tests/unit/fake_target.h"

enum { REGIONS = 3, REGION_SIZE = 2 << 20, PAGE = 4096, NODE_SIZE = 32 };

// Each region is followed by as much unmapped memory. Globals lie between the first two.
#define FIRST_REGION UINT64_C(0x200000000)
#define GLOBALS (FIRST_REGION + REGION_SIZE + PAGE)
#define OTHERS UINT64_C(0x300000000)

typedef struct stored_pointer {
    uint64_t slot, word;
} stored_pointer;

typedef struct world {
    fake_target *fake;
    uint64_t isa; // of a Node with a count of 1
    RM_ARRAY(rm_range) blocks;
    RM_ARRAY(rm_range) mappings;
    rm_map stored; // from a slot to its stored_pointer
    uint64_t failing_region, next[REGIONS];
    rm_zones zones;
} world;

static world w;

static uint64_t region_start(size_t index) {
    return FIRST_REGION + index * 2 * REGION_SIZE;
}

static bool list_regions(rm_request *request, const rm_zone *zone, rm_zone_regions *regions) {
    for (size_t i = REGIONS; i-- > 0;)
        RM_PUSH(request->arena, *regions,
                (rm_zone_region){{region_start(i), REGION_SIZE}, zone, "test", NULL});
    return true;
}

// A failing region fails late, as one does whose sums turn out wrong.
static bool each_block(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor) {
    stream->limit = 0;
    for (size_t i = 0; i < w.blocks.count; i++) {
        rm_range block = w.blocks.items[i];
        if (rm_range_has(region->range, block.start) &&
            !visitor.visit(visitor.context, (rm_block_run){block.start, block.size, block.size, 1}))
            return true;
    }
    return region->range.start != w.failing_region ||
           rm_fail(request, RM_INVALID, 0, "the sums are wrong");
}

static bool region_at(void *context, uint64_t address, rm_region *region) {
    for (size_t i = 0; i < w.mappings.count; i++)
        if (address < rm_range_end(w.mappings.items[i])) {
            *region = (rm_region){w.mappings.items[i], true, true};
            return true;
        }
    return false;
}

static void map(uint64_t start, uint64_t size) {
    RM_PUSH(test_arena, w.mappings, (rm_range){start, size});
    for (uint64_t page = start; page < start + size; page += PAGE)
        fake_u64(w.fake, page, 0);
}

static void list_class(uint64_t cls) {
    uint64_t table = fake_alloc(w.fake, 24), bucket = fake_alloc(w.fake, 16);
    fake_u64(w.fake, table + 16, bucket);
    fake_u64(w.fake, bucket, fake_string(w.fake, "Node"));
    fake_u64(w.fake, bucket + 8, cls);
    fake_variable(w.fake, "gdb_objc_realized_classes", table);
}

static void begin(void) {
    static const rm_allocator allocator = {.list_regions = list_regions, .each_block = each_block};
    w = (world){.fake = fake_libobjc("x86_64", false)};
    w.fake->target.region = region_at;
    uint64_t cls = fake_class(w.fake, 0, "Node", w.fake->nsobject, NODE_SIZE);
    list_class(cls);
    w.isa = fake_load(w.fake, fake_instance(w.fake, cls, NODE_SIZE));
    for (size_t i = 0; i < REGIONS; i++)
        map(w.next[i] = region_start(i), REGION_SIZE);
    RM_PUSH(test_arena, w.fake->segments, (rm_region){{GLOBALS, PAGE}, true, true});
    fake_u64(w.fake, GLOBALS, 0);
    RM_PUSH(test_arena, w.zones.zones, (rm_zone){.name = "test", .allocator = &allocator});
}

static uint64_t add_block(size_t region, uint64_t size, uint64_t first_word) {
    uint64_t address = w.next[region];
    w.next[region] += size;
    RM_PUSH(test_arena, w.blocks, (rm_range){address, size});
    fake_u64(w.fake, address, first_word);
    return address;
}

static void store(uint64_t slot, uint64_t word) {
    stored_pointer *stored = rm_alloc(test_arena, 1, sizeof *stored);
    *stored = (stored_pointer){slot, word};
    rm_map_put(test_arena, &w.stored, slot, stored);
    fake_u64(w.fake, slot, word);
}

static rm_heap *scan(rm_scan_mode mode) {
    rm_heap *heap = rm_alloc(test_arena, 1, sizeof *heap);
    rm_request *request = fake_open(w.fake);
    w.fake->process.snapshot.zones = &w.zones;
    CHECK(rm_scan_heap(request, test_arena, (rm_scan_scope){.mode = mode}, heap));
    return heap;
}

static const rm_node *node_at(const rm_heap *heap, uint64_t address) {
    uint32_t node = rm_node_around(heap, address);
    CHECK(node != RM_NO_NODE);
    return &heap->nodes.items[node];
}

// The heap has each stored pointer and no other, in the node that covers its slot.
static void check_pointers(const rm_heap *heap) {
    CHECK_EQUAL(heap->pointers.count, w.stored.count);
    for (size_t i = 0; i < heap->nodes.count; i++) {
        const rm_node *node = &heap->nodes.items[i];
        for (size_t p = node->first_pointer; p < rm_end_of_pointers(heap, i); p++) {
            uint64_t slot = rm_pointer_slot(heap, p);
            const stored_pointer *stored = rm_map_get(&w.stored, slot);
            CHECK(stored && node_at(heap, slot) == node);
            CHECK_EQUAL(rm_pointer_offset(heap, node, p), slot - rm_node_address(node));
            CHECK_EQUAL(rm_pointer_value(heap, p), stored->word % RM_ADDRESS_LIMIT);
            CHECK_EQUAL(rm_pointer_has_high_bits(heap, p), stored->word >= RM_ADDRESS_LIMIT);
        }
    }
}

static void fill_at_random(uint64_t *seed) {
    static const uint64_t sizes[] = {32, 32, 32, 48, 256, 40 << 10, 600 << 10};
    for (size_t region = 0; region < REGIONS; region++)
        for (int i = 0; i < 60; i++) {
            uint64_t size = sizes[next_random(seed) % RM_COUNT_OF(sizes)];
            if (w.next[region] + size < region_start(region) + REGION_SIZE)
                add_block(region, size, next_random(seed) % 2 ? w.isa : 0);
        }
    for (int i = 0; i < 600; i++) {
        rm_range from = w.blocks.items[next_random(seed) % w.blocks.count];
        rm_range to = w.blocks.items[next_random(seed) % w.blocks.count];
        from = i % 20 ? from : (rm_range){GLOBALS, PAGE};
        uint64_t flags = i % 7 ? 0 : UINT64_C(1) << 62;
        store(from.start + 8 + next_random(seed) % (from.size / 8 - 1) * 8,
              (to.start + next_random(seed) % to.size) | flags);
    }
}

TEST(every_block_is_a_node_and_every_pointer_is_kept) {
    for (uint64_t seed = 0; seed < 5; seed++) {
        begin();
        fill_at_random(&(uint64_t){seed});
        rm_heap *heap = scan(RM_SCAN_DEFAULT);
        CHECK(rm_scan_roots(heap));
        CHECK_EQUAL(heap->nodes.count, w.blocks.count + 1);
        for (size_t i = 0; i < w.blocks.count; i++) {
            rm_range block = w.blocks.items[i];
            const rm_node *node = node_at(heap, block.start);
            CHECK_EQUAL(rm_node_address(node), block.start);
            CHECK_EQUAL(rm_node_bytes(heap, node), block.size);
            CHECK_EQUAL(rm_is_live_object(node), fake_load(w.fake, block.start) == w.isa);
        }
        check_pointers(heap);
        CHECK(rm_saw_everything(heap) && !heap->bytes_guessed);
    }
}

TEST(a_region_that_fails_is_guessed_at_and_no_other) {
    for (size_t failing = 0; failing < REGIONS; failing++) {
        begin();
        uint64_t objects[REGIONS];
        for (size_t i = 0; i < REGIONS; i++) {
            objects[i] = add_block(i, 48, w.isa);
            store(objects[i] + 8, add_block(i, 600 << 10, 0));
            store(w.next[i] - 8, objects[i]);
        }
        w.failing_region = region_start(failing);
        rm_heap *heap = scan(RM_SCAN_DEFAULT);
        CHECK(rm_scan_roots(heap));
        for (size_t i = 0; i < REGIONS; i++)
            CHECK_EQUAL(rm_is_guessed(node_at(heap, objects[i])), i == failing);
        CHECK_STRING(heap->why_guessed, "the sums are wrong");
        CHECK_EQUAL(heap->bytes_guessed, REGION_SIZE);
        CHECK_EQUAL(heap->without_allocator, 1);
        rm_census census = rm_take_census(test_arena, heap, NULL);
        CHECK_EQUAL(census.total.count, REGIONS);
        CHECK_EQUAL(census.plain.count, REGIONS - 1);
        check_pointers(heap);
    }
}

TEST(blocks_that_overlap_fail_their_region) {
    begin();
    uint64_t object = add_block(0, 64, w.isa);
    RM_PUSH(test_arena, w.blocks, (rm_range){object + 32, 64});
    rm_heap *heap = scan(RM_SCAN_DEFAULT);
    CHECK(rm_is_guessed(node_at(heap, object)));
    CHECK_CONTAINS(heap->why_guessed, "overlap");
}

TEST(a_zone_that_no_back_end_knows_is_guessed_at_only_if_it_may_hold_objects) {
    const char *names[] = {"MallocHelperZone", "WebKit Malloc"};
    for (size_t i = 0; i < RM_COUNT_OF(names); i++) {
        begin();
        map(OTHERS, PAGE);
        fake_u64(w.fake, OTHERS, w.isa);
        RM_PUSH(test_arena, w.zones.zones, (rm_zone){.name = names[i], .problem = "unknown"});
        rm_heap *heap = scan(RM_SCAN_DEFAULT);
        CHECK_EQUAL(heap->without_allocator, i == 0);
        CHECK_EQUAL(heap->bytes_guessed, i == 0 ? PAGE : 0);
    }
}

TEST(an_object_at_count_zero_keeps_its_pointers_and_is_not_counted) {
    begin();
    uint64_t dying = add_block(0, NODE_SIZE, w.isa & ~(UINT64_C(1) << 56));
    store(dying + 8, add_block(0, NODE_SIZE, w.isa));
    rm_heap *heap = scan(RM_SCAN_DEFAULT);
    CHECK_EQUAL(rm_kind_of(node_at(heap, dying)), RM_NODE_OBJECT);
    CHECK(rm_is_deallocating(node_at(heap, dying)));
    CHECK_EQUAL(rm_take_census(test_arena, heap, NULL).total.count, 1);
    check_pointers(heap);
}

TEST(other_mappings_are_read_if_pointed_to_and_small) {
    enum { LARGE = 5 << 20 };
    const uint64_t first = OTHERS, second = first + LARGE, alone = second + LARGE;
    const uint64_t large = alone + LARGE;
    begin();
    map(first, PAGE);
    map(second, PAGE);
    map(alone, PAGE);
    map(large, LARGE);
    uint64_t object = add_block(0, NODE_SIZE, w.isa);
    store(GLOBALS, second + 64);
    store(second + 8, first);
    store(first + 8, object);
    store(object + 8, large);
    fake_u64(w.fake, alone, object);
    fake_u64(w.fake, large, object);
    rm_heap *heap = scan(RM_SCAN_DEFAULT);
    CHECK_EQUAL(heap->bytes_read, NODE_SIZE);
    CHECK(rm_scan_roots(heap));
    check_pointers(heap);
    CHECK_EQUAL(heap->skipped.count, 2);
    CHECK(heap->skipped.items[0].range.start == alone && !heap->skipped.items[0].is_pointed_to);
    CHECK_EQUAL(heap->bytes_skipped_but_pointed_to, LARGE);
    CHECK(rm_saw_everything(heap));

    store(alone, object);
    store(large, object);
    heap = scan(RM_SCAN_ALL);
    check_pointers(heap);
    CHECK_EQUAL(heap->skipped.count, 0);
}

TEST(a_mark_knows_a_plain_block_by_its_address_and_size) {
    begin();
    add_block(0, 64, 0);
    add_block(0, 64, 0);
    uint64_t reused = add_block(0, NODE_SIZE, 0);
    rm_mark mark = rm_mark_heap(test_arena, scan(RM_SCAN_DEFAULT));
    w.blocks.items[1].size = 48;
    fake_u64(w.fake, reused, w.isa);
    add_block(1, 1000, 0);
    rm_census census = rm_take_census(test_arena, scan(RM_SCAN_DEFAULT), &mark);
    CHECK_EQUAL(census.plain.count, 2);
    CHECK_EQUAL(census.plain.bytes, 1048);
    CHECK_EQUAL(census.plain.gone, 2);
    CHECK_EQUAL(census.total.count, 1);
}

static void check_order(const rm_heap *heap) {
    uint64_t end = 0;
    for (size_t i = 0; i < heap->nodes.count; i++) {
        const rm_node *node = &heap->nodes.items[i];
        CHECK(rm_node_address(node) >= end);
        end = rm_node_address(node) + rm_node_size(heap, node);
        for (size_t p = node->first_pointer; p < rm_end_of_pointers(heap, i); p++)
            CHECK(rm_pointer_slot(heap, p) >= rm_node_address(node) &&
                  rm_pointer_slot(heap, p) < end);
    }
}

TEST(stray_isas_and_failures_leave_nodes_in_order_and_totals_right) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        uint64_t state = seed;
        begin();
        fill_at_random(&state);
        const uint64_t cls = w.isa & 0x7ffffffffff8;
        for (int i = 0; i < 400; i++) {
            rm_range block = w.blocks.items[next_random(&state) % w.blocks.count];
            uint64_t other = w.blocks.items[next_random(&state) % w.blocks.count].start;
            const uint64_t words[] = {w.isa, w.isa << 8 >> 8, cls, other, other + 16, state};
            fake_u64(w.fake, block.start + next_random(&state) % 4 * 8,
                     words[next_random(&state) % RM_COUNT_OF(words)]);
        }
        w.failing_region = region_start(seed % (REGIONS + 1));
        rm_heap *heap = scan(seed % 5 ? RM_SCAN_DEFAULT : RM_SCAN_GUESS);
        CHECK(rm_scan_roots(heap));
        check_order(heap);
        rm_census totals = rm_take_census(test_arena, heap, NULL);
        rm_census counted = rm_take_census(test_arena, heap, &(rm_mark){0});
        CHECK_EQUAL(totals.total.count, counted.total.count);
        CHECK_EQUAL(totals.total.bytes, counted.total.bytes);
        CHECK_EQUAL(totals.plain.count, counted.plain.count);
        CHECK_EQUAL(totals.plain.bytes, counted.plain.bytes);
    }
}

TEST(the_end_of_a_vector_does_not_own_the_next_block) {
    enum { SIZE = 32, HAS_OWNER = 0x2b }; // a bit for each block after the object
    begin();
    uint64_t cls = w.isa & 0x7ffffffffff8;
    fake_ivars(w.fake, cls, &(fake_ivar){"_rows", "^v", 8, 8, 3}, 1);
    uint64_t object = add_block(0, NODE_SIZE, w.isa), rows = add_block(0, 64, 0);
    uint64_t full = add_block(0, SIZE, 0), after_full = add_block(0, SIZE, 0);
    uint64_t half = add_block(0, SIZE, 0), after_half = add_block(0, SIZE, 0);
    uint64_t other = add_block(0, SIZE, 0);
    const uint64_t words[] = {full, after_full, after_full, half, half + 16, after_half, other};
    store(object + 8, rows);
    for (size_t i = 0; i < RM_COUNT_OF(words); i++)
        store(rows + 8 * i, words[i]);
    rm_buffers found = rm_find_buffers(test_arena, scan(RM_SCAN_DEFAULT));
    CHECK_EQUAL(found.buffers.count, 6);
    for (size_t i = 0; i < found.buffers.count; i++)
        CHECK_EQUAL(found.buffers.items[i].owner != 0, HAS_OWNER >> i & 1);
}
