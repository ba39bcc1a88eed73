#include "runtime_model/trace/exclusive_loop.h"

#include "runtime_model/machine/instruction.h"
#include "runtime_model/memory/memory.h"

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

// Memory that cannot be read gives zeros, which are a trap.
static rm_instruction decode_at(rm_request *request, uint64_t pc) {
    uint8_t bytes[RM_DECODED_BYTES] = {0};
    bool is_read =
        rm_read_some(request, pc, RM_ARM64_INSTRUCTION_SIZE, bytes) == RM_ARM64_INSTRUCTION_SIZE;
    if (!is_read)
        memset(bytes, 0, sizeof bytes);
    return rm_arm64.decode(pc, bytes);
}

bool rm_store_exclusive_before(rm_request *request, uint64_t pc, rm_store_exclusive *store) {
    rm_instruction code = decode_at(request, pc - RM_ARM64_INSTRUCTION_SIZE);
    *store = (rm_store_exclusive){code.atomic.address, code.atomic.outcome};
    return code.synchronization == RM_SYNC_STORE_EXCLUSIVE;
}

static bool is_atomic_store_at(rm_request *request, uint64_t pc) {
    rm_synchronization kind = decode_at(request, pc).synchronization;
    return kind == RM_SYNC_STORE_EXCLUSIVE || kind == RM_SYNC_SWAP;
}

bool rm_is_before_atomic_store(rm_request *request, uint64_t pc) {
    return is_atomic_store_at(request, pc) &&
           !is_atomic_store_at(request, pc - RM_ARM64_INSTRUCTION_SIZE);
}

// Whether the thread must not run this with the others frozen. After a clrex, the runtimes go on to
// their slow paths.
static bool ends_turn(const rm_instruction *code) {
    if (code->control != RM_GOES_ON)
        return code->control == RM_CALLS || !rm_has_fixed_target(code);
    return code->synchronization == RM_SYNC_SYSTEM_CALL || code->synchronization == RM_SYNC_WAIT ||
           code->synchronization == RM_SYNC_CLEAR_EXCLUSIVE;
}

static void add_successor(instruction *from, uint64_t pc) {
    from->successors[from->successor_count++] = pc;
}

// Clang's weak compare-and-swap turns the status into a truth value, and branches on that. The
// decoder says nothing of flags, so these two are known by their encodings.
static bool is_status_made_truth(const search *s, unsigned truth) {
    enum { CMP_WITH_ZERO = 0x7100001f, CSET_EQ = 0x1a9f17e0, CSETM_EQ = 0x5a9f13e0 };
    uint32_t code[2] = {0};
    rm_read_some(s->request, s->start, sizeof code, code);
    return code[0] == CMP_WITH_ZERO + (s->failed.status << 5) &&
           (code[1] == CSET_EQ + truth || code[1] == CSETM_EQ + truth);
}

// Where the code at the start goes, given that the store has failed; or 0 if it has neither of the
// usual forms. Following only that way saves a breakpoint.
static uint64_t way_of_failure(const search *s) {
    // A failure's status is 1.
    rm_instruction branch = decode_at(s->request, s->start);
    if (branch.tested_bits & 1 && branch.tested == s->failed.status)
        return branch.is_taken_if_zero ? s->start + branch.size : branch.target.number;
    uint64_t third = s->start + UINT64_C(2) * RM_ARM64_INSTRUCTION_SIZE;
    branch = decode_at(s->request, third);
    if (branch.tested_bits & 1 && is_status_made_truth(s, branch.tested))
        return branch.is_taken_if_zero ? branch.target.number : third + branch.size;
    return 0;
}

static void find_successors(const search *s, uint64_t pc, const rm_instruction *code,
                            instruction *at) {
    uint64_t only_way = pc == s->start ? way_of_failure(s) : 0;
    if (only_way) {
        add_successor(at, only_way);
        return;
    }
    if (code->control != RM_JUMPS)
        add_successor(at, pc + code->size);
    if (code->control != RM_GOES_ON)
        add_successor(at, code->target.number);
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
    if (!at)
        return LEAVES_LOOP;
    rm_instruction code = decode_at(s->request, pc);
    if (ends_turn(&code))
        return LEAVES_LOOP;
    at->is_store = code.synchronization == RM_SYNC_STORE_EXCLUSIVE;
    if (at->is_store) {
        bool is_shunned = s->shuns_other_stores && pc + RM_ARM64_INSTRUCTION_SIZE != s->start;
        at->verdict = is_shunned ? LEAVES_LOOP : LEADS_TO_STORE;
        return at->verdict;
    }
    at->verdict = UNDECIDED;
    find_successors(s, pc, &code, at);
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
