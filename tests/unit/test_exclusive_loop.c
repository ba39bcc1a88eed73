#include "runtime_model/trace/exclusive_loop.h"
#include "tests/unit/fake_target.h"

#define CODE UINT64_C(0x180000000)

static const uint32_t LDXR = 0xc85f7c09; // ldxr x9, [x0]
static const uint32_t STXR = 0xc80a7c09; // stxr w10, x9, [x0]
static const uint32_t RET = 0xd65f03c0, NOP = 0xd503201f;

// Branches, by a number of instructions.
static uint32_t cbnz_w10(int distance) {
    return 0x3500000a | ((uint32_t)distance & 0x7ffff) << 5;
}

static uint32_t b_ne(int distance) {
    return 0x54000001 | ((uint32_t)distance & 0x7ffff) << 5;
}

static rm_request *with_code(const uint32_t *code, size_t size) {
    fake_target *fake = fake_libobjc("arm64", false);
    fake_write(fake, CODE, code, size);
    return fake_open(fake);
}

// The indices of the exits from the instruction at `start`, as a set of bits; 0 for a refusal.
static uint64_t exits_of(const uint32_t *code, size_t size, unsigned start) {
    rm_loop_exits exits;
    if (!rm_find_loop_exits(with_code(code, size), CODE + UINT64_C(4) * start, &exits))
        return 0;
    uint64_t set = 0;
    for (size_t i = 0; i < exits.count; i++)
        set |= UINT64_C(1) << (exits.addresses[i] - CODE) / 4;
    return set;
}

TEST(the_plainest_loop_has_one_exit) {
    const uint32_t code[] = {LDXR, STXR, cbnz_w10(-2), RET};
    CHECK(exits_of(code, sizeof code, 2) == 1 << 2);
    CHECK(exits_of(code, sizeof code, 1) == 0);
}

TEST(a_compilers_weak_compare_and_swap) {
    // What clang 19 makes of one for arm64-apple-ios12. Its clrex is the fifth instruction.
    const uint32_t code[] = {0xf940000a, 0xd2e02008, 0x14000005, 0x5280000b, 0xd5033f5f, 0xaa0903ea,
                             0x3700014b, 0xc85f7c09, 0xeb0a013f, 0x54ffff41, 0x8b08014a, 0xc80bfc0a,
                             0x7100017f, 0x5a9f13eb, 0xaa0903ea, 0x3607ff0b, 0xd65f03c0};
    CHECK(exits_of(code, sizeof code, 12) == (1 << 3 | 1 << 12 | 1 << 16));
}

TEST(the_way_of_success_takes_no_breakpoint) {
    // cmp w10, #0; csetm w11, eq; tbz w11, #0, to the load
    uint32_t code[] = {LDXR, STXR, 0x7100015f, 0x5a9f13eb, 0x3607ff8b, RET};
    CHECK(exits_of(code, sizeof code, 2) == 1 << 2);
    code[4]++; // it tests another register
    CHECK(exits_of(code, sizeof code, 2) == (1 << 2 | 1 << 5));
    code[4] = 0x3707ff8b; // tbnz, so a failure returns
    CHECK(exits_of(code, sizeof code, 2) == 0);
}

TEST(no_other_code_is_run) {
    // bl, blr, blraa, br, ret, retab, svc, brk, udf, wfe, wfi, clrex, and a branch far away.
    static const uint32_t leaving[] = {0x94000040, 0xd63f0220, 0xd73f0a11, 0xd61f0220, 0xd65f03c0,
                                       0xd65f0fff, 0xd4001001, 0xd4200020, 0x00000000, 0xd503205f,
                                       0xd503207f, 0xd5033f5f, 0x14001000};
    for (size_t i = 0; i < RM_COUNT_OF(leaving); i++) {
        const uint32_t always[] = {LDXR, leaving[i], STXR, cbnz_w10(-3), RET};
        CHECK(exits_of(always, sizeof always, 3) == 0);
        const uint32_t sometimes[] = {LDXR, b_ne(2), leaving[i], STXR, cbnz_w10(-4), RET};
        CHECK(exits_of(sometimes, sizeof sometimes, 4) == (1 << 2 | 1 << 4));
    }
}

TEST(no_instruction_is_run_twice) {
    const uint32_t spins[] = {LDXR, b_ne(-1), STXR, cbnz_w10(-3), RET};
    CHECK(exits_of(spins, sizeof spins, 3) == 0);
    const uint32_t spins_aside[] = {LDXR, b_ne(4), STXR, cbnz_w10(-3), RET, NOP, b_ne(-6), RET};
    CHECK(exits_of(spins_aside, sizeof spins_aside, 3) == (1 << 3 | 1 << 5));
}

TEST(the_exits_are_bounded) {
    enum { BRANCHES = RM_MAX_LOOP_EXITS };
    uint32_t code[2 * BRANCHES + 2];
    for (int i = 0; i < BRANCHES; i++) {
        code[i] = b_ne(BRANCHES + 2);
        code[BRANCHES + 2 + i] = RET;
    }
    code[BRANCHES] = STXR;
    code[BRANCHES + 1] = cbnz_w10(-BRANCHES - 1);
    CHECK(exits_of(code, sizeof code, BRANCHES + 1) == 0);
    code[0] = NOP;
    CHECK(__builtin_popcountll(exits_of(code, sizeof code, BRANCHES + 1)) == RM_MAX_LOOP_EXITS);
}

TEST(a_loop_with_too_many_exits_is_narrowed_to_its_own_store) {
    const uint32_t code[] = {LDXR,    b_ne(4), STXR, cbnz_w10(-3), RET, b_ne(6), b_ne(6), b_ne(6),
                             b_ne(6), b_ne(6), STXR, RET,          RET, RET,     RET,     RET};
    CHECK(exits_of(code, sizeof code, 3) ==
          (1 << 3 | 1 << 11 | 1 << 12 | 1 << 13 | 1 << 14 | 1 << 15));
    uint32_t wider[RM_COUNT_OF(code)];
    memcpy(wider, code, sizeof code);
    wider[5] = b_ne(-1);
    CHECK(exits_of(wider, sizeof wider, 3) == (1 << 3 | 1 << 5));
}

TEST(stores_are_told_from_their_neighbours) {
    // stlxp w3, x4, x5, [x6]; casp; ldxp; stlr; cas
    const uint32_t code[] = {0xc82394c4, 0x48207c82, 0xc87f14c4, 0xc89ffc09, 0xc8aafc0b, NOP};
    rm_request *request = with_code(code, sizeof code);
    rm_store_exclusive store;
    CHECK(rm_store_exclusive_before(request, CODE + 4, &store));
    CHECK(store.status == 3 && store.address == 6);
    for (unsigned i = 2; i <= 5; i++)
        CHECK(!rm_store_exclusive_before(request, CODE + UINT64_C(4) * i, &store));
    CHECK(rm_is_before_atomic_store(request, CODE + 16));
    CHECK(!rm_is_before_atomic_store(request, CODE + 20));
}

enum { RANDOM_LENGTH = 16 };

// Whether every path from the instruction at `index` meets an exit in time, and runs nothing that
// it must not. `distances` has those of the conditional branches, and 0 for other instructions.
static bool is_contained(const uint32_t *code, const int *distances, uint64_t exits, int index,
                         int depth) {
    if (depth > 0 && exits >> index & 1)
        return true;
    if (depth > RANDOM_LENGTH || code[index] == RET)
        return false;
    return is_contained(code, distances, exits, index + 1, depth + 1) &&
           (!distances[index] ||
            is_contained(code, distances, exits, index + distances[index], depth + 1));
}

TEST(every_path_through_random_code_meets_an_exit) {
    enum { START = RANDOM_LENGTH / 2 };
    uint64_t state = 1;
    unsigned understood = 0;
    for (int round = 0; round < 500; round++) {
        uint32_t code[RANDOM_LENGTH];
        int distances[RANDOM_LENGTH] = {0};
        for (int i = 0; i < RANDOM_LENGTH; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            int distance = (int)(state >> 40 & 0xff) % RANDOM_LENGTH - i;
            const uint32_t kinds[] = {NOP, NOP, LDXR, STXR, RET, b_ne(distance), b_ne(distance)};
            size_t kind = (state >> 48) % RM_COUNT_OF(kinds);
            bool is_fixed = i == START - 1 || i == RANDOM_LENGTH - 1;
            code[i] = kinds[kind];
            distances[i] = code[i] == b_ne(distance) && !is_fixed ? distance : 0;
        }
        code[START - 1] = STXR;
        code[RANDOM_LENGTH - 1] = RET;
        uint64_t exits = exits_of(code, sizeof code, START);
        understood += exits != 0;
        CHECK(!exits || is_contained(code, distances, exits, START, 0));
    }
    CHECK(understood > 100);
}
