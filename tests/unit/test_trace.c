#include "runtime_model/trace/machine_code.h"
#include "runtime_model/trace/summary.h"
#include "tests/unit/fake_target.h"

#define CODE UINT64_C(0x180000000)
#define STACK UINT64_C(0x16f000f00)
#define RC_ONE (UINT64_C(1) << 56)

// What clang 19 makes of one compare-and-swap loop, for arm64e-apple-ios.
static const uint32_t swap_loop[] = {0xf9400009, 0xd2e02008, 0xaa0903ea, 0x8b08012b, 0xc8aafc0b,
                                     0xeb09015f, 0xaa0a03e9, 0x54ffff81, 0xd65f03c0};

TEST(a_swaps_registers_are_decoded) {
    rm_swap swap;
    fake_target *arm64e = fake_libobjc("arm64e", false);
    fake_write(arm64e, CODE + 0x200, swap_loop, sizeof swap_loop);
    rm_request *request = fake_open(arm64e);
    CHECK(!rm_swap_before(request, CODE + 0x210, &swap));
    CHECK(rm_swap_before(request, CODE + 0x214, &swap)); // casl x10, x11, [x0]
    CHECK_STRING(swap.old_value, "x10");
    CHECK_STRING(swap.new_value, "x11");

    static const struct {
        const char *code, *source;
    } cases[] = {{"\x90\x90\x90\xf0\x48\x0f\xb1\x17", "rdx"}, // %rdx, (%rdi)
                 {"\x90\xf0\x4d\x0f\xb1\x4c\x24\x08", "r9"},  // %r9, 8(%r12)
                 {"\x90\x90\x90\xf0\x0f\xb1\x4b\x08", "rcx"}, // %ecx, 8(%rbx)
                 {"\x90\xf0\x48\x0f\xb1\x17\x75\xf5", NULL}}; // a jump follows it
    fake_target *fake = fake_libobjc("x86_64", false);
    for (size_t i = 0; i < RM_COUNT_OF(cases); i++) {
        fake_write(fake, CODE, cases[i].code, 8);
        CHECK_EQUAL(rm_swap_before(fake_open(fake), CODE + 8, &swap), cases[i].source != NULL);
        if (cases[i].source)
            CHECK_STRING(swap.new_value, cases[i].source);
    }
}

static void write_frame(fake_target *fake, uint64_t fp, uint64_t outer, uint64_t return_address) {
    fake_write(fake, fp, (uint64_t[]){outer, return_address}, 16);
}

TEST(an_arm64_leaf_has_its_signed_caller_in_lr) {
    const uint64_t signature = UINT64_C(0x9b2d) << 48, async_frame = UINT64_C(1) << 60;
    fake_target *fake = fake_libobjc("arm64e", false);
    write_frame(fake, STACK, (STACK + 0x2000) | async_frame, 0x100002000 | signature);
    write_frame(fake, STACK + 0x2000, 0, 0x100003000 | signature);
    rm_registers leaf = {CODE, STACK, STACK, 0x100001000 | signature, .cfa = STACK};
    rm_stack stack;
    rm_walk_stack(fake_open(fake), &leaf, &stack);
    CHECK_EQUAL(stack.count, 4);
    for (size_t i = 1; i < 4; i++)
        CHECK_EQUAL(stack.pcs[i], 0x100000000 + 0x1000 * i);
    leaf.cfa = STACK + 16; // the frame is its own, and lr is stale
    rm_walk_stack(fake_open(fake), &leaf, &stack);
    CHECK_EQUAL(stack.count, 3);
    CHECK_EQUAL(stack.pcs[1], 0x100002000);
}

TEST(an_x86_leaf_has_its_caller_on_the_stack_and_a_loop_ends_the_walk) {
    fake_target *fake = fake_libobjc("x86_64", false);
    fake_u64(fake, STACK + 8, 0x100001000);
    write_frame(fake, STACK + 0x40, STACK + 0x40, 0x100002000);
    rm_request *request = fake_open(fake);
    size_t reads = fake->reads;
    rm_stack stack;
    rm_walk_stack(request, &(rm_registers){CODE, STACK, STACK + 0x40, .cfa = STACK + 16}, &stack);
    CHECK_EQUAL(stack.count, 3);
    CHECK_EQUAL(stack.pcs[1], 0x100001000);
    CHECK_EQUAL(fake->reads - reads, 1);
}

typedef struct scene {
    fake_target *fake;
    rm_request *request;
    rm_trace *trace;
    uint64_t object, word;
} scene;

static scene begin(const char *layout, bool is_781, size_t event_limit) {
    scene s = {.fake = fake_libobjc(layout, is_781)};
    s.object = fake_instance(s.fake, fake_class(s.fake, 0, "Thing", s.fake->nsobject, 16), 16);
    s.word = fake_load(s.fake, s.object);
    s.request = fake_open(s.fake);
    s.trace = rm_alloc(test_arena, 1, sizeof *s.trace);
    s.trace->history =
        (rm_history){.arena.on_exhaustion = test_arena->on_exhaustion, .event_limit = event_limit};
    rm_object object;
    CHECK(rm_identify(s.request, s.object, &object) && rm_begin_trace(s.request, &object, s.trace));
    return s;
}

static void update(scene *s, uint64_t word, rm_store *stores, size_t count, bool may_have_missed) {
    fake_u64(s->fake, s->object, s->word = word);
    rm_update_trace(s->request, s->trace, stores, count, may_have_missed);
}

// objc4's rootRetain and rootRelease, on the word and the side table's part.
static uint64_t step(const rm_isa_layout *layout, bool is_781, uint64_t word, uint64_t *side,
                     bool retains) {
    rm_bits bits = layout->fields[RM_EXTRA_RC];
    uint64_t one = UINT64_C(1) << bits.shift, half = UINT64_C(1) << (bits.width - 1);
    uint64_t extra = word >> bits.shift, flag = one >> 1, rest = word & (one - 1);
    if (retains ? extra < 2 * half - 1 : extra > 0)
        return retains ? word + one : word - one;
    *side = retains ? *side + half : *side - half;
    if (retains)
        return rest | flag | half * one;
    return (*side || is_781 ? rest : rest & ~flag) | (half - 1) * one;
}

TEST(merged_stores_in_any_order_keep_the_count_and_the_totals) {
    uint64_t seed = 4;
    for (int variant = 0; variant < 3; variant++) {
        bool is_781 = variant == 1;
        scene s = begin(variant == 2 ? "arm64e" : "x86_64", is_781, 16);
        uint64_t side = 0, count = s.trace->count, retains = 0, highest = 0;
        for (int round = 0; round < 4000; round++) {
            rm_store stores[4];
            uint64_t word = s.word;
            size_t threads = 1 + next_random(&seed) % 4, shift = next_random(&seed);
            for (size_t i = 0; i < threads; i++) {
                bool rises = count == 1 || next_random(&seed) % 10 < (round % 1000 < 500 ? 7 : 3);
                uint64_t next = step(s.request->abi->layout, is_781, word, &side, rises);
                stores[(shift % threads + i) % threads] =
                    (rm_store){NULL, (uint32_t)i + 1, RM_STORE_SUCCEEDED, word, next};
                word = next;
                count = rises ? count + 1 : count - 1;
                retains += rises;
            }
            highest = side > highest ? side : highest;
            update(&s, word, stores, threads, false);
            CHECK_EQUAL(s.trace->count, count);
            CHECK_EQUAL(s.trace->history.total.retains, retains);
        }
        CHECK(highest >= 256 && s.trace->has_merged_hits && !s.trace->has_unseen_changes);
        CHECK_EQUAL(rm_event_at(&s.trace->history, 15)->count, count);
        rm_arena_clear(&s.trace->history.arena);
    }
}

TEST(stores_that_cannot_be_told_apart_are_given_to_nobody) {
    scene s = begin("arm64e", false, 16);
    rm_store stores[] = {{.thread = 1}, {.thread = 2}, {.thread = 3}};
    update(&s, s.word + 2 * RC_ONE, stores, 3, false);
    CHECK_EQUAL(s.trace->count, 3);
    CHECK_EQUAL(s.trace->history.unattributed.retains, 2);
    CHECK_EQUAL(rm_event_at(&s.trace->history, 0)->thread, 0);
    rm_arena_clear(&s.trace->history.arena);
}

TEST(another_object_at_the_address_ends_the_trace) {
    for (int variant = 0; variant < 3; variant++) {
        scene s = begin("x86_64", false, 16);
        uint64_t fresh = s.word, other = fake_class(s.fake, 0, "Other", s.fake->nsobject, 16);
        update(&s, s.word | 2, &(rm_store){.thread = 1}, 1, false); // has_assoc
        const uint64_t next[] = {fresh, fake_load(s.fake, fake_instance(s.fake, other, 16)) | 2, 0};
        update(&s, next[variant], NULL, 0, true);
        CHECK_EQUAL(s.trace->state, RM_TRACE_LOST);
        CHECK_EQUAL(s.trace->history.event_total, 1);
        rm_arena_clear(&s.trace->history.arena);
    }
}

TEST(past_the_backtrace_limit_sites_stay_exact) {
    scene s = begin("x86_64", false, 16);
    rm_history *history = &s.trace->history;
    enum { COUNT = RM_MAX_TRACE_BACKTRACES + 10 };
    rm_frame site = {.function = rm_intern_function(history, "hold", RM_IN_PROGRAM)};
    rm_frame *callers = rm_alloc(test_arena, COUNT, sizeof *callers);
    for (size_t i = 0; i < COUNT; i++) {
        callers[i].function = rm_intern_function(history, "main", RM_IN_PROGRAM);
        const rm_frame *frames[] = {&site, &callers[i]};
        rm_add_event(history, (rm_event){.kind = RM_RETAIN,
                                         .times = 1,
                                         .backtrace = rm_intern_backtrace(history, frames, 2, 0)});
    }
    rm_trace_summary summary = rm_summarize_trace(test_arena, s.trace, (rm_trace_verdict){0});
    CHECK_EQUAL(history->backtraces.count, RM_MAX_TRACE_BACKTRACES + 1);
    CHECK(summary.has_cut_backtraces && summary.sites.count == 1);
    CHECK_EQUAL(summary.sites.items[0]->tally.retains, COUNT);
    rm_arena_clear(&history->arena);
}
