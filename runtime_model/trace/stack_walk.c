#include "runtime_model/trace/stack_walk.h"

#include "runtime_model/memory/memory.h"

// 0 when the word cannot be read.
static uint64_t word_at(rm_request *request, uint64_t address) {
    // The next frames are in the rest of the page.
    rm_prefetch(request, address, RM_PAGE - address % RM_PAGE);
    uint64_t word;
    return rm_read_some(request, address, sizeof word, &word) == sizeof word ? word : 0;
}

static bool add_caller(rm_request *request, rm_stack *stack, uint64_t return_address) {
    uint64_t pc = rm_strip_code(request, return_address);
    if (pc < RM_PAGE)
        return false;
    stack->is_cut = stack->count == RM_MAX_BACKTRACE_FRAMES;
    if (!stack->is_cut)
        stack->pcs[stack->count++] = pc;
    return !stack->is_cut;
}

void rm_walk_stack(rm_request *request, const rm_registers *registers, rm_stack *stack) {
    *stack = (rm_stack){.pcs = {registers->pc}, .count = 1};
    uint64_t fp = rm_strip(request, registers->fp), lowest = registers->sp;
    // A leaf such as objc_retain makes no frame, so the frame pointer is still its caller's.
    if (registers->cfa && !(fp >= registers->sp && fp < registers->cfa))
        add_caller(request, stack,
                   request->target->cpu == RM_CPU_ARM64 ? registers->lr
                                                        : word_at(request, registers->cfa - 8));
    while (fp >= lowest && fp % 8 == 0) {
        uint64_t outer = word_at(request, fp);
        if (!add_caller(request, stack, word_at(request, fp + 8)))
            break;
        lowest = fp + 16;
        fp = rm_strip(request, outer); // Swift marks async frames in the top bits
    }
}
