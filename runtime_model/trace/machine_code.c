#include "runtime_model/trace/machine_code.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/trace/instructions.h"

#include <stdio.h>

static bool decode_arm64_swap(const uint8_t *end, rm_swap *swap) {
    uint32_t code = rm_u32(end - RM_ARM64_INSTRUCTION_SIZE);
    unsigned old_register = rm_arm64_register(code, RM_ARM64_CAS_OLD_SHIFT);
    unsigned new_register = rm_arm64_register(code, RM_ARM64_CAS_NEW_SHIFT);
    *swap = (rm_swap){0};
    snprintf(swap->old_value, sizeof swap->old_value, "x%u", old_register);
    snprintf(swap->new_value, sizeof swap->new_value, "x%u", new_register);
    return rm_arm64_is(code, RM_ARM64_CAS);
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
    if (!rm_arm64_is(last, RM_ARM64_CALL))
        return 0;
    return rm_arm64_destination(pc - RM_ARM64_INSTRUCTION_SIZE, last, 0, 26);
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
