// The back end's answers against the program's own record of what it allocated and freed.
#include "runtime_model/malloc/glibc.h"
#include "tests/glibc/child.h"
#include "tests/unit/check.h"

#include <stdlib.h>

static child *running;
static rm_process process;
static rm_request request;
static jmp_buf out_of_memory;
static rm_arena request_arena = {.on_exhaustion = &out_of_memory};

static void next_request(void) {
    rm_arena_clear(&request_arena);
    rm_begin_request(&running->target, &process, &request_arena, (rm_monitor){0}, &request);
}

static void start_afresh(void) {
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    running->reads = 0;
    next_request();
}

static child_record start(const char *scene, unsigned seed) {
    static rm_arena arena; // outlives a test that fails
    if (running)
        end_child(running);
    rm_arena_clear(&arena);
    arena.on_exhaustion = test_arena->on_exhaustion;
    running = start_child(&arena, scene, seed);
    start_afresh();
    return read_record(running, test_arena);
}

// How many blocks only one of the lists has.
static size_t count_differences(block_list a, block_list b) {
    size_t shared = 0;
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        rm_range left = a.items[i], right = b.items[j];
        shared += left.start == right.start && left.size == right.size;
        i += left.start <= right.start;
        j += right.start <= left.start;
    }
    return a.count + b.count - 2 * shared;
}

static walk_result check_walk(child_record record) {
    walk_result walk = walk_zones(&request);
    CHECK_STRING(walk.problem ? walk.problem : "", "");
    CHECK_EQUAL(count_differences(walk.blocks, record.live), 0);
    return walk;
}

static int against_block(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const rm_range *block = item;
    return rm_range_has(*block, address) ? 0 : RM_ORDER(address, block->start);
}

static void check_answer(child_record record, uint64_t address, rm_malloc_block block) {
    const rm_range *live =
        bsearch(&address, record.live.items, record.live.count, sizeof *live, against_block);
    CHECK_EQUAL(block.state == RM_BLOCK_IN_USE, live != NULL);
    if (live) {
        CHECK_EQUAL(block.range.start, live->start);
        CHECK_EQUAL(block.range.size, live->size);
    }
    CHECK(block.state == RM_NOT_IN_ZONE || rm_range_has(block.range, address));
}

static rm_block_state check_block_at(child_record record, uint64_t address) {
    rm_malloc_block block;
    CHECK_STRING(rm_block_at(&request, address, &block) ? "" : request.error.message, "");
    check_answer(record, address, block);
    return block.state;
}

TEST(the_blocks_are_those_in_use_after_churn_on_several_threads) {
    for (unsigned seed = 1; seed <= 5; seed++) {
        check_walk(start("threads, misleading", seed));
        // The scene has all that it is meant to have.
        const rm_glibc *glibc = rm_find_zones(&request)->zones.items[0].detail;
        CHECK(glibc->all_arenas->arenas.count >= 2);
        CHECK(glibc->all_arenas->heaps.count >= glibc->all_arenas->arenas.count + 2);
        CHECK(glibc->held->count > 100);
    }
}

TEST(any_address_gets_its_block) {
    child_record record = start("threads, misleading", 6);
    uint64_t seed = 6;
    for (int i = 0; i < 1000; i++) {
        rm_range block = record.live.items[next_random(&seed) % record.live.count];
        check_block_at(record, block.start + next_random(&seed) % block.size);
        CHECK_EQUAL(check_block_at(record, block.start - 1), RM_ZONE_OVERHEAD);
    }
    size_t free_count = 0;
    for (size_t i = 0; i < record.freed.count; i += 4)
        free_count += check_block_at(record, record.freed.items[i].start) == RM_BLOCK_FREE;
    CHECK(free_count > 100);
    CHECK_EQUAL(check_block_at(record, running->log), RM_NOT_IN_ZONE);
    CHECK_EQUAL(check_block_at(record, 16), RM_NOT_IN_ZONE);
}

TEST(a_freed_block_that_keeps_its_isa_is_not_taken_for_an_object) {
    size_t stale = 0;
    for (unsigned seed = 7; seed <= 9; seed++) {
        child_record record = start("threads", seed);
        for (size_t i = 0; i < record.live.count + record.freed.count; i++) {
            bool is_live = i < record.live.count;
            uint64_t address =
                (is_live ? record.live.items[i] : record.freed.items[i - record.live.count]).start;
            uint64_t word;
            if (!rm_read_word(&request, address, "an isa", &word) || word != CHURN_FIRST_WORD)
                continue;
            rm_malloc_block block;
            CHECK(rm_block_of_object(&request, address, &block));
            check_answer(record, address, block);
            stale += block.state == RM_BLOCK_FREE;
        }
    }
    CHECK(stale > 100);
}

TEST(a_live_object_costs_few_reads) {
    child_record record = start("threads", 10);
    rm_find_zones(&request);
    for (size_t i = 0; i < 50; i++) {
        rm_forget(&process, RM_PROGRAM_RAN);
        next_request();
        running->reads = 0;
        rm_malloc_block block;
        CHECK(rm_block_of_object(&request, record.live.items[i].start, &block));
        CHECK(running->reads <= 6);
    }
}

TEST(a_long_fast_bin_costs_no_read_for_each_chunk) {
    check_walk(start("fast bin", 1));
    CHECK(running->reads < 1000);
}

TEST(good_size_is_the_usable_size) {
    start("small", 1);
    const rm_zone *zone = &rm_find_zones(&request)->zones.items[0];
    static const uint64_t sizes[][2] = {{0, 24}, {24, 24}, {25, 40}, {48, 56}, {1000, 1000}};
    for (size_t i = 0; i < RM_COUNT_OF(sizes); i++)
        CHECK_EQUAL(zone->allocator->good_size(zone, sizes[i][0]), sizes[i][1]);
}

TEST(mapped_chunks_are_found_where_the_kernel_joined_them_to_other_memory) {
    check_walk(start("mapped", 1));
}

TEST(without_regions_it_says_how_much_it_cannot_see) {
    child_record record = start("mapped", 1);
    running->hides_regions = true;
    walk_result walk = walk_zones(&request);
    CHECK_CONTAINS(walk.problem, "the target lists no memory regions, so the");
    size_t mapped = 0;
    for (size_t i = 0; i < record.live.count; i++)
        mapped += record.live.items[i].size >= 128 << 10;
    CHECK_EQUAL(count_differences(walk.blocks, record.live), mapped);
}

TEST(a_heap_that_the_program_cut_with_sbrk_is_refused) {
    start("sbrk", 1);
    CHECK_CONTAINS(walk_zones(&request).problem, "has no valid size");
}

// The program logs a block before it frees it and after it gets it, so one may differ either way.
TEST(at_each_instruction_of_malloc_the_answer_is_right_or_refused) {
    start("stepped", 1);
    size_t answers = 0, refusals = 0;
    for (int i = 0; i < 6000; i++) {
        step_child(running);
        rm_forget(&process, RM_PROGRAM_RAN);
        next_request();
        walk_result walk = walk_zones(&request);
        if (walk.problem) {
            refusals += strstr(walk.problem, "stopped in malloc") != NULL;
            continue;
        }
        answers++;
        CHECK(count_differences(walk.blocks, read_record(running, &request_arena).live) <= 2);
    }
    CHECK(answers > 100 && refusals > 100);
}

static uint64_t damaged_address, damage;

static size_t damage_word(child *self, uint64_t address, uint8_t *bytes, size_t size) {
    (void)self;
    if (size >= 8 && damaged_address - address <= size - 8) {
        uint64_t word = rm_u64(bytes + (damaged_address - address)) ^ damage;
        memcpy(bytes + (damaged_address - address), &word, 8);
    }
    return size;
}

static void check_refused(uint64_t address, uint64_t bits, const char *reason) {
    damaged_address = address;
    damage = bits;
    running->filter = damage_word;
    start_afresh();
    CHECK_CONTAINS(walk_zones(&request).problem, reason);
}

// The start of a free chunk in the main heap that is in a bin, or else in a cache or a fast bin.
static uint64_t find_free_chunk(child_record record, bool is_held) {
    const rm_glibc *glibc = rm_find_zones(&request)->zones.items[0].detail;
    for (size_t i = 0; i < record.freed.count; i++) {
        uint64_t address = record.freed.items[i].start, next_size;
        rm_malloc_block block;
        if (rm_glibc_heap_at(glibc->main_arena, address) &&
            rm_block_at(&request, address, &block) && block.state == RM_BLOCK_FREE &&
            block.range.start == address &&
            rm_read_word(&request, rm_range_end(block.range), "a size", &next_size) &&
            (next_size & RM_GLIBC_PREVIOUS_IN_USE) == is_held)
            return address - RM_GLIBC_HEADER_SIZE;
    }
    fail_test(__FILE__, __LINE__, "the scene has no such chunk");
}

TEST(each_invariant_is_checked) {
    child_record record = start("small", 2);
    check_walk(record);
    const rm_glibc *glibc = rm_find_zones(&request)->zones.items[0].detail;
    uint64_t arena = glibc->image->main_arena, top = glibc->main_arena->heaps.items[0]->last_chunk;
    uint64_t other_heap = glibc->all_arenas->heaps.items[1]->range.start;
    uint64_t mapped = glibc->mapped->chunks.items[0].mapping.start;
    uint64_t live = record.live.items[0].start - RM_GLIBC_HEADER_SIZE;
    uint64_t binned = find_free_chunk(record, false), held = find_free_chunk(record, true), size;
    CHECK(rm_read_word(&request, binned + 8, "a size", &size));
    size &= ~(uint64_t)RM_GLIBC_FLAGS;

    check_refused(live + 8, UINT64_C(1) << 40, "has no valid size");
    check_refused(live + 8, RM_GLIBC_IS_MAPPED, "has no valid size");
    check_refused(live + 8, RM_GLIBC_NOT_MAIN_ARENA, "another arena's");
    check_refused(binned + size, 16, "does not end with its size");
    check_refused(binned + 16, 16, "do not link its free chunks");
    check_refused(binned + 24, 16, "do not link its free chunks");
    check_refused(held + 8, 1 << 12, "bytes, is damaged");
    check_refused(held + 16, 8, "bytes, is damaged");
    check_refused(top + 8, 16, "has a top that does not end its heap");
    check_refused(arena, 1, "stopped in malloc");
    check_refused(arena, UINT64_C(2) << 32, "brk failed");
    check_refused(other_heap, 16, "damaged list of heaps");
    check_refused(other_heap + 8, 1 << 26, "damaged list of heaps");
    check_refused(mapped + 8, RM_GLIBC_IS_MAPPED, "were not found");
}

static size_t failing_read;

static size_t fail_from_read(child *self, uint64_t address, uint8_t *bytes, size_t size) {
    (void)address, (void)bytes;
    // The reader tries again, so a few in a row fail.
    return self->reads - failing_read < 3 ? 0 : size;
}

TEST(a_failed_read_is_reported_and_forgotten) {
    child_record record = start("small", 3);
    check_walk(record);
    size_t reads = running->reads, noticed = 0;
    for (failing_read = 1; failing_read <= reads; failing_read++) {
        start_afresh();
        running->filter = fail_from_read;
        walk_result walk = walk_zones(&request);
        CHECK(walk.problem || count_differences(walk.blocks, record.live) == 0);
        noticed += walk.problem != NULL;
        running->filter = NULL;
        next_request();
        check_walk(record);
    }
    CHECK(noticed > reads / 2);
}

static size_t allocations_left = SIZE_MAX;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
    return allocations_left-- ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *memory, size_t size) {
    return allocations_left-- ? __real_realloc(memory, size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

static bool walks_with(size_t allocations, uint64_t address) {
    allocations_left = allocations;
    if (setjmp(out_of_memory))
        return false;
    rm_malloc_block block;
    rm_block_at(&request, address, &block);
    walk_zones(&request);
    allocations_left = SIZE_MAX;
    return true;
}

TEST(a_failed_allocation_leaves_the_process_usable) {
    child_record record = start("small", 4);
    size_t allocations = 0;
    for (; !walks_with(allocations, record.live.items[20].start); allocations++) {
        next_request();
        check_walk(record);
        start_afresh();
    }
    CHECK(allocations > 20);
}
