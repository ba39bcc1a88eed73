// The back ends on every recording of Apple's libmalloc in recordings/.
#include "runtime_model/malloc/recognize.h"
#include "tests/unit/check.h"
#include "tests/unit/recording.h"

#include <glob.h>

// `check` returns what is wrong, or null.
static void check_recordings(const char *pattern, const char *(*check)(recording *recorded)) {
    glob_t found;
    CHECK(glob(rm_format(test_arena, "%s/%s.txt", RECORDINGS, pattern), 0, NULL, &found) == 0);
    const char *failure = NULL;
    for (size_t i = 0; i < found.gl_pathc && !failure; i++) {
        recording *recorded = load_recording(test_arena, found.gl_pathv[i]);
        const char *wrong = recorded && recorded->used.count ? check(recorded) : "cannot load it";
        if (wrong)
            failure = rm_format(test_arena, "%s: %s", found.gl_pathv[i], wrong);
    }
    globfree(&found);
    if (failure)
        fail_test(__FILE__, __LINE__, "%s", failure);
}

static const char *compare(recording *recorded) {
    return compare_with_recording(look_at_recording(test_arena, recorded), recorded, false);
}

TEST(blocks_and_sizes_equal_the_allocators_own) {
    check_recordings("*", compare);
}

// The reader tries twice, so one failed read is only a delay, and two in a row are a hole.
static const char *fail_each_read(recording *recorded) {
    static const uint64_t lengths[] = {2, UINT32_MAX};
    rm_arena arena = {.on_exhaustion = test_arena->on_exhaustion};
    walk_heap(look_at_recording(test_arena, recorded));
    size_t reads = recorded->reads;
    const char *wrong = NULL;
    for (size_t i = 0; i < reads * RM_COUNT_OF(lengths) && !wrong; i++) {
        recorded->failing_reads = (rm_range){i % reads, lengths[i / reads]};
        wrong = compare_with_recording(look_at_recording(&arena, recorded), recorded, true);
        if (wrong)
            wrong = rm_format(test_arena, "when read %zu fails, %s", i % reads, wrong);
        rm_arena_clear(&arena);
    }
    return wrong;
}

TEST(a_failed_read_gives_no_wrong_answer) {
    check_recordings("*", fail_each_read);
}

static const char *count_reads(recording *recorded) {
    for (size_t i = 0; i < recorded->used.count; i += 3) {
        rm_request *request = look_at_recording(test_arena, recorded);
        rm_find_zones(request);
        size_t before = recorded->reads;
        rm_malloc_block block;
        if (!rm_block_at(request, recorded->used.items[i].start, &block))
            return rm_keep_error(request);
        if (recorded->reads - before > 5)
            return rm_format(test_arena, "%zu reads for a %s block", recorded->reads - before,
                             block.allocator);
    }
    return NULL;
}

TEST(one_block_takes_at_most_five_reads) {
    check_recordings("*-magazine", count_reads);
    check_recordings("[37]*-nano*", count_reads);
}

// As on arm64e, where a zone's pointer to its introspection table is signed.
static const char *compare_with_signatures(recording *recorded) {
    const rm_zones *zones = rm_find_zones(look_at_recording(test_arena, recorded));
    for (size_t i = 0; i < zones->zones.count; i++)
        *recorded_word_at(test_arena, recorded, zones->zones.items[i].address + 96) |=
            UINT64_C(0x2b5d800000000000);
    rm_request *request = look_at_recording(test_arena, recorded);
    request->masks.data = (UINT64_C(1) << 47) - 1;
    return compare_with_recording(request, recorded, false);
}

TEST(signatures_are_stripped) {
    check_recordings("*", compare_with_signatures);
}

static bool add_blocks(void *context, rm_block_run run) {
    for (uint64_t i = 0; i < run.count; i++)
        RM_PUSH(test_arena, *(block_list *)context,
                (rm_range){run.address + i * run.stride, run.size});
    return true;
}

// The blocks that a region's own records give must be the allocator's, and at most one more for
// each magazine. Counts the regions that are recognized.
static const char *compare_region(rm_request *request, const recording *recorded, rm_range range,
                                  size_t *recognized) {
    rm_stream stream = rm_open_stream(request);
    rm_recognized found;
    if (!rm_recognize_region(&stream, range, false, &found))
        return NULL;
    ++*recognized;
    if (found.region.range.start != range.start || found.end != rm_range_end(range))
        return "a region has the wrong bounds";
    block_list blocks = {0};
    found.region.zone->allocator->each_block(request, &found.region, &stream,
                                             (rm_block_visitor){&blocks, add_blocks});
    size_t next = 0, matched = 0;
    for (size_t i = 0; i < recorded->used.count; i++) {
        rm_range used = recorded->used.items[i];
        if (!rm_range_has(range, used.start))
            continue;
        while (next < blocks.count && blocks.items[next].start < used.start)
            next++;
        if (next == blocks.count || memcmp(&blocks.items[next], &used, sizeof used) != 0)
            return "a block in use is missing";
        matched++;
    }
    return blocks.count - matched > 4 ? "free blocks are taken for ones in use" : NULL;
}

static const char *recognize_regions(recording *recorded) {
    rm_request *request = look_at_recording(test_arena, recorded);
    const rm_zones *zones = rm_find_zones(request);
    rm_zone_regions regions = {0};
    for (size_t i = 0; i < zones->zones.count; i++)
        zones->zones.items[i].allocator->list_regions(request, &zones->zones.items[i], &regions);
    size_t recognized = 0;
    const char *wrong = NULL;
    for (size_t i = 0; i < regions.count && !wrong; i++)
        wrong = compare_region(request, recorded, regions.items[i].range, &recognized);
    return wrong || recognized ? wrong : "no region is recognized";
}

TEST(a_magazine_region_is_recognized_without_its_zone) {
    check_recordings("792-magazine", recognize_regions);
    check_recordings("[37]*-nano*", recognize_regions);
}
