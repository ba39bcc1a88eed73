#include "runtime_model/trace/exclusive_loop.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/trace/instructions.h"

typedef enum verdict {
    NOT_SEEN,
    UNDECIDED, // the search is still below it
    LEADS_TO_STORE,
    LEAVES_LOOP,
} verdict;

typedef struct instruction {
    verdict verdict;
    bool is_store, has_exits_listed;
    uint64_t successors[2];
    size_t successor_count;
} instruction;

typedef struct search {
    rm_request *request;
    uint64_t start;
    rm_store_exclusive failed; // the one before the start
    bool shuns_other_stores;   // they count as outside the loop
    instruction in_reach[2 * RM_MAX_LOOP_REACH / RM_ARM64_INSTRUCTION_SIZE];
} search;

static bool read_instruction(rm_request *request, uint64_t pc, uint32_t *code) {
    return rm_read_some(request, pc, sizeof *code, code) == sizeof *code;
}

static bool is_store_exclusive(uint32_t code) {
    return rm_arm64_is(code, RM_ARM64_STORE_EXCLUSIVE) ||
           rm_arm64_is(code, RM_ARM64_STORE_EXCLUSIVE_PAIR);
}

bool rm_store_exclusive_before(rm_request *request, uint64_t pc, rm_store_exclusive *store) {
    uint32_t code;
    if (!read_instruction(request, pc - RM_ARM64_INSTRUCTION_SIZE, &code))
        return false;
    store->address = rm_arm64_register(code, RM_ARM64_ADDRESS_SHIFT);
    store->status = rm_arm64_register(code, RM_ARM64_STATUS_SHIFT);
    return is_store_exclusive(code);
}

static bool is_atomic_store_at(rm_request *request, uint64_t pc) {
    uint32_t code;
    return read_instruction(request, pc, &code) &&
           (is_store_exclusive(code) || rm_arm64_is(code, RM_ARM64_CAS));
}

bool rm_is_before_atomic_store(rm_request *request, uint64_t pc) {
    return is_atomic_store_at(request, pc) &&
           !is_atomic_store_at(request, pc - RM_ARM64_INSTRUCTION_SIZE);
}

// Whether the thread must not run this with the others frozen. After a clrex, the runtimes go on to
// their slow paths.
static bool ends_turn(uint32_t code) {
    static const rm_encoding kinds[] = {
        RM_ARM64_CALL,      RM_ARM64_BRANCH_REGISTER, RM_ARM64_EXCEPTION,
        RM_ARM64_UNDEFINED, RM_ARM64_WAIT_FOR_EVENT,  RM_ARM64_CLEAR_EXCLUSIVE,
    };
    for (size_t i = 0; i < RM_COUNT_OF(kinds); i++)
        if (rm_arm64_is(code, kinds[i]))
            return true;
    return false;
}

static void add_successor(instruction *from, uint64_t pc) {
    from->successors[from->successor_count++] = pc;
}

// Where the code at the start goes, given that the store has failed; or 0 if it has neither of the
// usual forms. Following only that way saves a breakpoint.
static uint64_t way_of_failure(const search *s) {
    uint32_t code[3] = {0};
    rm_read_some(s->request, s->start, sizeof code, code);
    if (rm_arm64_is(code[0], RM_ARM64_COMPARE_BRANCH) &&
        rm_arm64_register(code[0], 0) == s->failed.status)
        return code[0] & RM_ARM64_IF_NOT_ZERO ? rm_arm64_destination(s->start, code[0], 5, 19)
                                              : s->start + RM_ARM64_INSTRUCTION_SIZE;

    // Clang's weak compare-and-swap turns the status into a truth value, and branches on that.
    bool compares = rm_arm64_is(code[0], RM_ARM64_COMPARE_WITH_ZERO) &&
                    rm_arm64_register(code[0], 5) == s->failed.status;
    bool sets = rm_arm64_is(code[1], RM_ARM64_SET_IF_EQUAL) ||
                rm_arm64_is(code[1], RM_ARM64_SET_ALL_IF_EQUAL);
    bool tests = rm_arm64_is(code[2], RM_ARM64_TEST_LOW_BIT) &&
                 rm_arm64_register(code[2], 0) == rm_arm64_register(code[1], 0);
    if (!compares || !sets || !tests)
        return 0;
    uint64_t next = s->start + sizeof code;
    if (code[2] & RM_ARM64_IF_NOT_ZERO)
        return next;
    return rm_arm64_destination(next - RM_ARM64_INSTRUCTION_SIZE, code[2], 5, 14);
}

static void find_successors(const search *s, uint64_t pc, uint32_t code, instruction *at) {
    uint64_t only_way = pc == s->start ? way_of_failure(s) : 0;
    if (only_way) {
        add_successor(at, only_way);
        return;
    }
    if (rm_arm64_is(code, RM_ARM64_BRANCH)) {
        add_successor(at, rm_arm64_destination(pc, code, 0, 26));
        return;
    }
    add_successor(at, pc + RM_ARM64_INSTRUCTION_SIZE);
    if (rm_arm64_is(code, RM_ARM64_COMPARE_BRANCH) || rm_arm64_is(code, RM_ARM64_BRANCH_IF))
        add_successor(at, rm_arm64_destination(pc, code, 5, 19));
    else if (rm_arm64_is(code, RM_ARM64_TEST_BRANCH))
        add_successor(at, rm_arm64_destination(pc, code, 5, 14));
}

// Null when it is out of reach.
static instruction *instruction_at(search *s, uint64_t pc) {
    uint64_t index = (pc - s->start + RM_MAX_LOOP_REACH) / RM_ARM64_INSTRUCTION_SIZE;
    return index < RM_COUNT_OF(s->in_reach) ? &s->in_reach[index] : NULL;
}

// A depth-first search.
static verdict explore(search *s, uint64_t pc) {
    instruction *at = instruction_at(s, pc);
    if (at && at->verdict != NOT_SEEN)
        return at->verdict;
    uint32_t code;
    if (!at || !read_instruction(s->request, pc, &code) || ends_turn(code))
        return LEAVES_LOOP;
    at->is_store = is_store_exclusive(code);
    if (at->is_store) {
        bool is_shunned = s->shuns_other_stores && pc + RM_ARM64_INSTRUCTION_SIZE != s->start;
        at->verdict = is_shunned ? LEAVES_LOOP : LEADS_TO_STORE;
        return at->verdict;
    }
    at->verdict = UNDECIDED;
    find_successors(s, pc, code, at);
    bool leads_to_store = false, closes_cycle = false;
    for (size_t i = 0; i < at->successor_count; i++) {
        // The start follows a store, so it is an exit, and no way back to it is a cycle.
        if (at->successors[i] == s->start)
            continue;
        verdict below = explore(s, at->successors[i]);
        leads_to_store |= below == LEADS_TO_STORE;
        closes_cycle |= below == UNDECIDED;
    }
    // A cycle without a store may be a wait for another thread, which would be frozen.
    at->verdict = leads_to_store && !closes_cycle ? LEADS_TO_STORE : LEAVES_LOOP;
    return at->verdict;
}

static bool add_exit(rm_loop_exits *exits, uint64_t pc) {
    for (size_t i = 0; i < exits->count; i++)
        if (exits->addresses[i] == pc)
            return true;
    if (exits->count == RM_MAX_LOOP_EXITS)
        return false;
    exits->addresses[exits->count++] = pc;
    return true;
}

// Adds the exits that the thread can reach from `pc`. False when there are too many.
static bool collect_exits(search *s, uint64_t pc, rm_loop_exits *exits) {
    instruction *at = instruction_at(s, pc);
    if (!at || at->verdict != LEADS_TO_STORE)
        return add_exit(exits, pc);
    if (at->has_exits_listed)
        return true;
    at->has_exits_listed = true;
    if (at->is_store)
        return add_exit(exits, pc + RM_ARM64_INSTRUCTION_SIZE);
    for (size_t i = 0; i < at->successor_count; i++) {
        uint64_t next = at->successors[i];
        if (!(next == s->start ? add_exit(exits, next) : collect_exits(s, next, exits)))
            return false;
    }
    return true;
}

static bool find_exits(rm_request *request, uint64_t pc, bool shuns_other_stores,
                       rm_loop_exits *exits) {
    search s = {.request = request, .start = pc, .shuns_other_stores = shuns_other_stores};
    if (!rm_store_exclusive_before(request, pc, &s.failed))
        return rm_fail(request, RM_UNSUPPORTED, pc, "it has no store-exclusive");
    if (explore(&s, pc) != LEADS_TO_STORE)
        return rm_fail(request, RM_UNSUPPORTED, pc,
                       "it calls, returns or waits before it stores again");
    *exits = (rm_loop_exits){0};
    if (!collect_exits(&s, pc, exits))
        return rm_fail(request, RM_OVER_LIMIT, pc, "it has more than %d exits", RM_MAX_LOOP_EXITS);
    return true;
}

bool rm_find_loop_exits(rm_request *request, uint64_t pc, rm_loop_exits *exits) {
    if (!find_exits(request, pc, false, exits))
        return false;
    // A smaller loop is as safe. A thread that leaves it for another store has a new hit there.
    rm_loop_exits fewer;
    if (exits->count > RM_USUAL_DEBUG_REGISTERS && find_exits(request, pc, true, &fewer) &&
        fewer.count < exits->count)
        *exits = fewer;
    return true;
}
