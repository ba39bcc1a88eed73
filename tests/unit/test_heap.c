// The scan at its extremes. The end-to-end tests cover heaps with something in them.
#include "runtime_model/graph/owners.h"
#include "tests/unit/fake_target.h"

// Stacks at address 0, with nothing in their registers.
static size_t thread_count;

static bool thread_at(void *context, size_t index, rm_thread *thread) {
    *thread = (rm_thread){.number = (uint32_t)index + 1};
    return index < thread_count;
}

static void no_registers(void *context, uint32_t thread_number, uint64_t *values) {
}

static bool scan(fake_target *fake, rm_range range, size_t threads, rm_heap *heap) {
    thread_count = threads;
    fake->target.thread = thread_at;
    fake->target.registers = no_registers;
    return rm_scan_heap(fake_open(fake), test_arena, (rm_scan_scope){.range = range}, heap) &&
           rm_scan_roots(heap);
}

TEST(a_range_without_a_whole_word_has_no_objects_and_no_owners) {
    fake_target *fake = fake_libobjc("x86_64", false);
    rm_heap heap;
    CHECK(scan(fake, (rm_range){fake->nsobject + 1, 2}, 1, &heap));
    CHECK_EQUAL(heap.nodes.count, 0);
    CHECK_EQUAL(heap.bytes_read, 0);

    rm_graph graph;
    rm_build_graph(&heap, &graph);
    CHECK_EQUAL(graph.edges.count, 0);
    rm_paths paths = rm_find_paths(test_arena, &graph);
    rm_subject subject = {.node = 0};
    rm_owner_limits limits = {UINT64_MAX, UINT64_MAX};
    CHECK_EQUAL(rm_find_owners(test_arena, &graph, &paths, &subject, limits).count, 0);
}

TEST(a_short_unreadable_range_across_pages_is_counted_and_passed) {
    rm_heap heap;
    CHECK(scan(fake_libobjc("x86_64", false), (rm_range){0x10ff0, 32}, 1, &heap));
    CHECK_EQUAL(heap.bytes_unreadable, 32);
}

TEST(threads_past_the_limit_are_refused) {
    fake_target *fake = fake_libobjc("x86_64", false);
    rm_heap heap;
    CHECK(scan(fake, (rm_range){fake->nsobject, 8}, RM_MAX_THREADS, &heap));
    CHECK(!scan(fake, (rm_range){fake->nsobject, 8}, RM_MAX_THREADS + 1, &heap));
    CHECK_STRING(fake->request.error.message, "the process has more than 65536 threads");
}
