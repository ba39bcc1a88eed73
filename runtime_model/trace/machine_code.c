#include "runtime_model/trace/machine_code.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/trace/instructions.h"

#include <stdio.h>

typedef RM_ARRAY(uint64_t) addresses;

typedef struct search {
    rm_request *request;
    const char *function;
    rm_map seen;
    size_t instructions;
    addresses branches, calls;
    bool has_swap;
} search;

static bool is(uint32_t instruction, rm_encoding encoding) {
    return (instruction & encoding.mask) == encoding.bits;
}

static uint64_t destination(uint64_t pc, uint32_t instruction, unsigned shift, unsigned width) {
    return pc + (uint64_t)rm_sign_extend(instruction >> shift, width) * 4;
}

// Reads on from `pc` until the code leaves, and notes where else it may go.
static bool follow(search *s, uint64_t pc) {
    rm_request *request = s->request;
    for (; !rm_map_get(&s->seen, pc); pc += 4) {
        uint32_t code;
        if (++s->instructions > RM_MAX_SEARCHED_INSTRUCTIONS)
            return rm_fail(request, RM_OVER_LIMIT, pc, "%s reaches too much code", s->function);
        if (!rm_read_u32(request, pc, "the runtime's code", &code))
            return false;
        rm_map_put(request->arena, &s->seen, pc, s);
        if (is(code, RM_ARM64_LOAD_EXCLUSIVE) || is(code, RM_ARM64_LOAD_EXCLUSIVE_PAIR))
            return rm_fail(request, RM_UNSUPPORTED, pc, "%s uses a load-exclusive loop",
                           s->function);
        s->has_swap |= is(code, RM_ARM64_SWAP);
        if (is(code, RM_ARM64_CALL))
            RM_PUSH(request->arena, s->calls, destination(pc, code, 0, 26));
        else if (is(code, RM_ARM64_BRANCH))
            RM_PUSH(request->arena, s->branches, destination(pc, code, 0, 26));
        else if (is(code, RM_ARM64_BRANCH_IF) || is(code, RM_ARM64_COMPARE_BRANCH))
            RM_PUSH(request->arena, s->branches, destination(pc, code, 5, 19));
        else if (is(code, RM_ARM64_TEST_BRANCH))
            RM_PUSH(request->arena, s->branches, destination(pc, code, 5, 14));
        if (is(code, RM_ARM64_BRANCH) || is(code, RM_ARM64_LEAVE) || is(code, RM_ARM64_BREAK) ||
            is(code, RM_ARM64_UNDEFINED))
            break;
    }
    return true;
}

static bool uses_only_swaps(rm_request *request, const char *function) {
    search s = {.request = request, .function = function};
    uint64_t entry = rm_symbol(request, function);
    if (!entry)
        return rm_fail(request, RM_ABSENT, 0, "libobjc has no symbol %s", function);
    RM_PUSH(request->arena, s.calls, entry);
    // Calls are entered only until the store is found: beyond it they lead to all of the system.
    for (int depth = 0; depth <= RM_MAX_SEARCHED_CALL_DEPTH && !s.has_swap; depth++) {
        s.branches = s.calls;
        s.calls = (addresses){0};
        while (s.branches.count > 0)
            if (!follow(&s, s.branches.items[--s.branches.count]))
                return false;
    }
    return s.has_swap ||
           rm_fail(request, RM_UNSUPPORTED, entry, "%s shows no compare-and-swap", function);
}

bool rm_check_retain_is_watchable(rm_request *request) {
    if (request->target->cpu != RM_CPU_ARM64 ||
        (uses_only_swaps(request, "objc_retain") && uses_only_swaps(request, "objc_release")))
        return true;
    return rm_fail(request, request->error.kind, request->error.address,
                   "%s, so a watchpoint could hang the program; trace it on a Mac or on an arm64e "
                   "device, not in the simulator",
                   request->error.message);
}

static bool arm64_swap(const uint8_t *end, rm_swap *swap) {
    uint32_t code = rm_u32(end - 4);
    *swap = (rm_swap){0};
    snprintf(swap->old_value, sizeof swap->old_value, "x%u", code >> 16 & 31);
    snprintf(swap->new_value, sizeof swap->new_value, "x%u", code & 31);
    return is(code, RM_ARM64_SWAP);
}

// lock [rex] cmpxchg modrm [sib] [disp8]: no count is further than that from its base register.
static bool x86_swap(const uint8_t *end, rm_swap *swap) {
    static const char *const names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
    for (int tail = 0; tail <= 2; tail++) {
        const uint8_t *opcode = end - tail - 3;
        int mode = opcode[2] >> 6, has_rex = (opcode[-1] & 0xf0) == RM_X86_REX;
        if (rm_u16(opcode) != RM_X86_CMPXCHG || opcode[-1 - has_rex] != RM_X86_LOCK || mode > 1 ||
            tail != mode + ((opcode[2] & 7) == 4))
            continue;
        int source = (opcode[2] >> 3 & 7) + (has_rex && opcode[-1] & RM_X86_REX_R ? 8 : 0);
        *swap = (rm_swap){.old_value = "rax", .sets_zero_flag = true};
        snprintf(swap->new_value, sizeof swap->new_value, "%s", names[source]);
        return true;
    }
    return false;
}

bool rm_swap_before(rm_request *request, uint64_t pc, rm_swap *swap) {
    uint8_t code[8];
    if (rm_read_some(request, pc - sizeof code, sizeof code, code) != sizeof code)
        return false;
    return (request->target->cpu == RM_CPU_ARM64 ? arm64_swap : x86_swap)(code + sizeof code, swap);
}
