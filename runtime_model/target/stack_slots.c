// From an address on a stack to its thread, its function and its variable.
#include "runtime_model/target/threads.h"

// The index of the innermost frame that ends above the address. A deep recursion may have a slot in
// every frame, so this doubles its step and then bisects.
static uint32_t first_frame_above(rm_request *request, uint32_t thread_number, uint64_t address) {
    uint32_t low = 0, high = RM_MAX_STACK_FRAMES;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t index = 2 * low < middle ? 2 * low : middle;
        rm_stack_frame frame;
        if (rm_frame_at(request, thread_number, index, &frame) && frame.end && frame.end <= address)
            low = index + 1;
        else
            high = index;
    }
    return low;
}

bool rm_name_stack_slot(rm_request *request, uint32_t thread_number, uint64_t address,
                        rm_stack_slot *slot) {
    const rm_target *target = request->target;
    *slot = (rm_stack_slot){.thread = thread_number};
    uint32_t index = first_frame_above(request, thread_number, address);
    rm_stack_frame frame;
    // The outermost frame may have no end that the unwinder can tell.
    if (!rm_frame_at(request, thread_number, index, &frame) || frame.end <= address)
        return false;
    // In an arm64 core, LLDB may know the stack pointer of no frame but the innermost.
    uint64_t start = frame.start == UINT64_MAX ? address : frame.start;
    if (frame.end - start > RM_MAX_STACK_BYTES)
        return false;
    // Inlined functions share their caller's frame, so several can cover the address.
    uint64_t end = frame.end;
    do {
        slot->function = frame.function;
        // A caller's pc is past its call, which may be the last instruction of its function.
        slot->code = frame.pc - (index > 0 && frame.pc);
        slot->variable =
            target->variable_at(target->context, thread_number, index, address, &slot->offset);
    } while (!slot->variable && ++index < RM_MAX_STACK_FRAMES &&
             rm_frame_at(request, thread_number, index, &frame) && frame.end == end);
    return true;
}

static const rm_thread *thread_of(rm_request *request, rm_thread_list *list, size_t index) {
    rm_thread *thread = &list->threads[index];
    if (!thread->number)
        rm_thread_at(request, index, thread);
    return thread;
}

// Whether the thread's stack pointer is in `bounds`, and one of its frames covers the address.
static bool is_on_stack_of(rm_request *request, const rm_thread *thread, rm_range bounds,
                           uint64_t address, rm_stack_slot *slot) {
    return rm_range_has(bounds, thread->stack_pointer) &&
           rm_name_stack_slot(request, thread->number, address, slot);
}

// After the main thread's, stacks usually lie in the order in which their threads were made.
static bool bisect_threads(rm_request *request, rm_thread_list *list, rm_range bounds,
                           uint64_t address, rm_stack_slot *slot) {
    if (list->count < 3)
        return false;
    size_t low = 1, high = list->count;
    uint64_t first = thread_of(request, list, low)->stack_pointer;
    bool ascends = first < thread_of(request, list, high - 1)->stack_pointer;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const rm_thread *thread = thread_of(request, list, middle);
        if (is_on_stack_of(request, thread, bounds, address, slot))
            return true;
        if ((thread->stack_pointer <= address) == ascends)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

// Only the thread whose stack pointer is nearest below the address is unwound.
static bool search_all_threads(rm_request *request, rm_thread_list *list, rm_range bounds,
                               uint64_t address, rm_stack_slot *slot) {
    const rm_thread *nearest = NULL;
    for (size_t i = 0; i < list->count; i++) {
        const rm_thread *thread = thread_of(request, list, i);
        if (rm_range_has(bounds, thread->stack_pointer) &&
            (!nearest || thread->stack_pointer > nearest->stack_pointer))
            nearest = thread;
    }
    return nearest && rm_name_stack_slot(request, nearest->number, address, slot);
}

// Each thread costs a round trip and may make the debugger load debug information, so the likely
// ones go first.
bool rm_find_stack_slot(rm_request *request, rm_thread_list *list, uint64_t address,
                        uint64_t heap_block, rm_stack_slot *slot) {
    if (!list->threads) {
        list->count = request->target->thread_count(request->target->context, &list->selected);
        list->threads = rm_alloc(request->arena, list->count, sizeof(rm_thread));
    }
    if (!list->count)
        return false;
    if (!rm_range_has(list->region, address)) {
        rm_region region;
        list->region = rm_region_at(request, address, &region) ? region.range : (rm_range){0};
    }
    // Where the stack pointer of the thread must be.
    uint64_t lowest = address - rm_min(address, RM_MAX_STACK_BYTES);
    if (rm_range_has(list->region, address) && !request->target->is_core)
        lowest = rm_max(lowest, list->region.start);
    rm_range bounds = {lowest, address - lowest + 1};

    if (is_on_stack_of(request, thread_of(request, list, list->selected), bounds, address, slot))
        return true;
    if (rm_range_has(list->region, heap_block) && !request->target->is_core)
        return false;
    return is_on_stack_of(request, thread_of(request, list, 0), bounds, address, slot) ||
           bisect_threads(request, list, bounds, address, slot) ||
           search_all_threads(request, list, bounds, address, slot);
}
