#include "runtime_model/trace/stack_walk.h"

#include "runtime_model/memory/memory.h"

// A frame pointer points to a frame record: the caller's frame pointer, then the return address.
enum { RECORD_RETURN_ADDRESS = 8, RECORD_SIZE = 16 };

// 0 when the word cannot be read.
static uint64_t word_at(rm_request *request, uint64_t address) {
    // The next frames are in the rest of the page.
    rm_prefetch(request, address, RM_PAGE - address % RM_PAGE);
    uint64_t word;
    return rm_read_some(request, address, sizeof word, &word) == sizeof word ? word : 0;
}

// False when the walk ends here.
static bool add_caller(rm_request *request, rm_stack *stack, uint64_t return_address) {
    uint64_t pc = rm_strip_code(request, return_address);
    if (pc < RM_PAGE)
        return false;
    if (stack->count == RM_MAX_BACKTRACE_FRAMES) {
        stack->is_cut = true;
        return false;
    }
    stack->pcs[stack->count++] = pc;
    return true;
}

// Where the call to the innermost function left its return address.
static uint64_t leaf_return_address(rm_request *request, const rm_registers *registers) {
    if (request->target->cpu == RM_CPU_ARM64)
        return registers->lr;
    return word_at(request, registers->cfa - sizeof(uint64_t));
}

void rm_walk_stack(rm_request *request, const rm_registers *registers, rm_stack *stack) {
    *stack = (rm_stack){.pcs = {registers->pc}, .count = 1};
    uint64_t fp = rm_strip(request, registers->fp);
    // A leaf such as objc_retain makes no frame, so the frame pointer is still its caller's.
    bool has_own_frame = fp >= registers->sp && fp < registers->cfa;
    if (registers->cfa && !has_own_frame)
        add_caller(request, stack, leaf_return_address(request, registers));
    // Each record must lie above the one before, so that a corrupt stack cannot loop.
    uint64_t lowest = registers->sp;
    while (fp >= lowest && fp % 8 == 0) {
        uint64_t caller_fp = word_at(request, fp);
        uint64_t return_address = word_at(request, fp + RECORD_RETURN_ADDRESS);
        if (!add_caller(request, stack, return_address))
            break;
        lowest = fp + RECORD_SIZE;
        fp = rm_strip(request, caller_fp); // Swift marks async frames in the top bits
    }
}
