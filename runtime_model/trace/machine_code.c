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
    addresses branches, calls; // destinations that are yet to be followed
    bool has_swap;
} search;

static bool matches(uint32_t instruction, rm_encoding encoding) {
    return (instruction & encoding.mask) == encoding.bits;
}

// A branch holds a signed count of instructions, in the `width` bits from `shift` up.
static uint64_t destination(uint64_t pc, uint32_t instruction, unsigned shift, unsigned width) {
    int64_t distance = rm_sign_extend(instruction >> shift, width);
    return pc + (uint64_t)distance * RM_ARM64_INSTRUCTION_SIZE;
}

static bool falls_through(uint32_t code) {
    return !matches(code, RM_ARM64_BRANCH) && !matches(code, RM_ARM64_BRANCH_REGISTER) &&
           !matches(code, RM_ARM64_BREAK) && !matches(code, RM_ARM64_UNDEFINED);
}

// Reads on from `pc` to the end of the straight run of code, and notes its branches and calls.
static bool follow(search *s, uint64_t pc) {
    rm_request *request = s->request;
    for (; !rm_map_get(&s->seen, pc); pc += RM_ARM64_INSTRUCTION_SIZE) {
        uint32_t code;
        s->instructions++;
        if (s->instructions > RM_MAX_SEARCHED_INSTRUCTIONS)
            return rm_fail(request, RM_OVER_LIMIT, pc, "%s reaches too much code", s->function);
        if (!rm_read_u32(request, pc, "the runtime's code", &code))
            return false;
        rm_map_put(request->arena, &s->seen, pc, s);
        if (matches(code, RM_ARM64_LOAD_EXCLUSIVE) || matches(code, RM_ARM64_LOAD_EXCLUSIVE_PAIR))
            return rm_fail(request, RM_UNSUPPORTED, pc, "%s uses a load-exclusive loop",
                           s->function);
        s->has_swap |= matches(code, RM_ARM64_CAS);
        if (matches(code, RM_ARM64_CALL))
            RM_PUSH(request->arena, s->calls, destination(pc, code, 0, 26));
        else if (matches(code, RM_ARM64_BRANCH))
            RM_PUSH(request->arena, s->branches, destination(pc, code, 0, 26));
        else if (matches(code, RM_ARM64_BRANCH_IF) || matches(code, RM_ARM64_COMPARE_BRANCH))
            RM_PUSH(request->arena, s->branches, destination(pc, code, 5, 19));
        else if (matches(code, RM_ARM64_TEST_BRANCH))
            RM_PUSH(request->arena, s->branches, destination(pc, code, 5, 14));
        if (!falls_through(code))
            break;
    }
    return true;
}

static bool uses_only_swaps(rm_request *request, size_t image_index, const char *function) {
    search s = {.request = request, .function = function};
    uint64_t entry =
        image_index == RM_NO_IMAGE ? 0 : rm_image_symbol(request, image_index, function);
    if (!entry)
        return rm_fail(request, RM_ABSENT, 0, "the runtime has no symbol %s", function);
    RM_PUSH(request->arena, s.calls, entry);
    // Calls are entered only until the store is found: beyond it they lead to all of the system.
    for (int depth = 0; depth <= RM_MAX_SEARCHED_CALL_DEPTH && !s.has_swap; depth++) {
        s.branches = s.calls;
        s.calls = (addresses){0};
        while (s.branches.count > 0) {
            s.branches.count--;
            if (!follow(&s, s.branches.items[s.branches.count]))
                return false;
        }
    }
    if (!s.has_swap)
        return rm_fail(request, RM_UNSUPPORTED, entry, "%s shows no compare-and-swap", function);
    return true;
}

bool rm_check_retain_is_watchable(rm_request *request) {
    if (request->target->cpu != RM_CPU_ARM64)
        return true;
    // Apple builds both runtimes for the same processors, so libobjc speaks for Swift too.
    const rm_abi *abi = request->abi;
    size_t image = abi->has_objc ? abi->image_index : abi->swift_image_index;
    if (uses_only_swaps(request, image, abi->has_objc ? "objc_retain" : "swift_retain") &&
        uses_only_swaps(request, image, abi->has_objc ? "objc_release" : "swift_release"))
        return true;
    if (!abi->has_objc)
        return rm_fail(request, request->error.kind, request->error.address,
                       "%s, so a watchpoint could hang the program", request->error.message);
    return rm_fail(request, request->error.kind, request->error.address,
                   "%s, so a watchpoint could hang the program; trace it on a Mac or on an arm64e "
                   "device, not in the simulator",
                   request->error.message);
}

static bool decode_arm64_swap(const uint8_t *end, rm_swap *swap) {
    uint32_t code = rm_u32(end - RM_ARM64_INSTRUCTION_SIZE);
    unsigned old_register =
        (unsigned)rm_field(code, RM_ARM64_CAS_OLD_SHIFT, RM_ARM64_REGISTER_BITS);
    unsigned new_register =
        (unsigned)rm_field(code, RM_ARM64_CAS_NEW_SHIFT, RM_ARM64_REGISTER_BITS);
    *swap = (rm_swap){0};
    snprintf(swap->old_value, sizeof swap->old_value, "x%u", old_register);
    snprintf(swap->new_value, sizeof swap->new_value, "x%u", new_register);
    return matches(code, RM_ARM64_CAS);
}

// Decodes "lock [rex] cmpxchg modrm [sib] [disp8]", given how many bytes follow the ModRM byte. No
// count is so far from its base register that it needs a longer displacement.
static bool decode_cmpxchg(const uint8_t *end, unsigned bytes_after_modrm, rm_swap *swap) {
    static const char *const names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
    const uint8_t *modrm = end - bytes_after_modrm - 1;
    const uint8_t *opcode = modrm - 2;
    bool has_rex = (opcode[-1] & RM_X86_REX_MASK) == RM_X86_REX;
    uint8_t rex = has_rex ? opcode[-1] : 0;
    uint8_t prefix = has_rex ? opcode[-2] : opcode[-1];
    if (prefix != RM_X86_LOCK || rm_u16(opcode) != RM_X86_CMPXCHG)
        return false;

    // ModRM's mod field is 0 for no displacement, and 1 for one byte of it.
    uint64_t mod = rm_field(*modrm, 6, 2);
    uint64_t reg = rm_field(*modrm, 3, 3);
    uint64_t sib_bytes = rm_field(*modrm, 0, 3) == RM_X86_RM_HAS_SIB ? 1 : 0;
    if (mod > 1 || bytes_after_modrm != sib_bytes + mod)
        return false;
    if (rex & RM_X86_REX_R)
        reg += 8;
    *swap = (rm_swap){.old_value = "rax", .sets_zero_flag = true};
    snprintf(swap->new_value, sizeof swap->new_value, "%s", names[reg]);
    return true;
}

// Only the instruction's end is known, so each length is tried.
static bool decode_x86_swap(const uint8_t *end, rm_swap *swap) {
    for (unsigned bytes_after_modrm = 0; bytes_after_modrm <= 2; bytes_after_modrm++)
        if (decode_cmpxchg(end, bytes_after_modrm, swap))
            return true;
    return false;
}

bool rm_swap_before(rm_request *request, uint64_t pc, rm_swap *swap) {
    uint8_t code[8]; // enough for the longest form
    if (rm_read_some(request, pc - sizeof code, sizeof code, code) != sizeof code)
        return false;
    const uint8_t *end = code + sizeof code;
    if (request->target->cpu == RM_CPU_ARM64)
        return decode_arm64_swap(end, swap);
    return decode_x86_swap(end, swap);
}

static uint64_t direct_call_before(rm_request *request, uint64_t pc) {
    uint8_t code[RM_X86_CALL_SIZE];
    if (rm_read_some(request, pc - sizeof code, sizeof code, code) != sizeof code)
        return 0;
    uint32_t last = rm_u32(code + sizeof code - sizeof last);
    if (request->target->cpu == RM_CPU_X86_64)
        return code[0] == RM_X86_CALL ? pc + (uint64_t)rm_sign_extend(last, 32) : 0;
    if (!matches(last, RM_ARM64_CALL))
        return 0;
    return destination(pc - RM_ARM64_INSTRUCTION_SIZE, last, 0, 26);
}

// The end of another x86 instruction may look like a call, but not like one of a function's start.
uint64_t rm_function_called_before(rm_request *request, uint64_t pc) {
    uint64_t callee = direct_call_before(request, pc);
    rm_place place;
    if (!callee || !rm_locate(request, callee, &place) || !place.symbol || place.offset)
        return 0;
    rm_range text;
    bool has_text = rm_image_section(request, place.image_index, "__text", &text) ||
                    rm_image_section(request, place.image_index, ".text", &text);
    return has_text && rm_range_has(text, callee) ? callee : 0;
}
