#include "runtime_model/trace/machine_code.h"

#include "runtime_model/machine/instruction.h"
#include "runtime_model/memory/memory.h"

// Of x86_64: a direct call, and a compare-and-swap. No count is so far from its base register that
// it needs a longer one.
enum { CALL_SIZE = 5, LONGEST_SWAP = 7 };

// Whether the `size` bytes before `pc` are one instruction.
static bool decode_before(rm_request *request, uint64_t pc, unsigned size,
                          rm_instruction *instruction) {
    uint8_t bytes[RM_DECODED_BYTES] = {0};
    if (rm_read_some(request, pc - size, size, bytes) != size)
        return false;
    *instruction = rm_processor_of(request->target)->decode(pc - size, bytes);
    return instruction->size == size;
}

// Only the instruction's end is known, so each length is tried.
bool rm_swap_before(rm_request *request, uint64_t pc, rm_swap *swap) {
    const char *const *names = rm_processor_of(request->target)->register_names;
    for (unsigned size = RM_ARM64_INSTRUCTION_SIZE; size <= LONGEST_SWAP; size++) {
        rm_instruction instruction;
        if (!decode_before(request, pc, size, &instruction) ||
            instruction.synchronization != RM_SYNC_SWAP)
            continue;
        rm_atomic_registers registers = instruction.atomic;
        if (registers.outcome == RM_ZERO_REGISTER || registers.stored == RM_ZERO_REGISTER)
            return false;
        *swap = (rm_swap){names[registers.outcome], names[registers.stored],
                          .sets_zero_flag = request->target->cpu == RM_CPU_X86_64};
        return true;
    }
    return false;
}

static uint64_t direct_call_before(rm_request *request, uint64_t pc) {
    unsigned size = request->target->cpu == RM_CPU_ARM64 ? RM_ARM64_INSTRUCTION_SIZE : CALL_SIZE;
    rm_instruction call;
    bool is_call = decode_before(request, pc, size, &call) && call.control == RM_CALLS;
    return is_call && rm_has_fixed_target(&call) ? call.target.number : 0;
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
