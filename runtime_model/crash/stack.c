#include "runtime_model/crash/stack.h"

#include "runtime_model/crash/flow.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"

enum { MOST_DEBUGGER_FRAMES = 4 * RM_MAX_CRASH_FRAMES };

static rm_library library_of(const rm_place *place) {
    static const struct {
        const char *prefix;
        rm_library library;
    } known[] = {
        {"libobjc", RM_IN_RUNTIME},
        {"libswiftCore.", RM_IN_RUNTIME},
        {"libsystem_", RM_IN_LIBC},
        {"libc++abi.", RM_IN_LIBC},
        {"libc.so", RM_IN_LIBC},
        {"libpthread", RM_IN_LIBC},
        {"CoreFoundation", RM_IN_CORE_FOUNDATION},
    };
    for (size_t i = 0; place->image.name && i < RM_COUNT_OF(known); i++)
        if (strncmp(place->image.name, known[i].prefix, strlen(known[i].prefix)) == 0)
            return known[i].library;
    return RM_IN_PROGRAM;
}

// The debugger also lists inlined functions, and callers that it infers from a tail call.
static bool is_machine_frame(const rm_call_stack *stack, const rm_stack_frame *frame) {
    if (!stack->count)
        return true;
    const rm_stack_frame *inner = &stack->frames[stack->count - 1].frame;
    return frame->end && (frame->end != inner->end || frame->start != inner->start);
}

static void unwind_one(rm_call_stack *stack) {
    rm_request *request = stack->request;
    rm_stack_frame frame = {0};
    stack->has_ended = stack->count == RM_MAX_CRASH_FRAMES ||
                       stack->unwound == MOST_DEBUGGER_FRAMES ||
                       !rm_frame_at(request, stack->thread, stack->unwound++, &frame);
    if (stack->has_ended || !is_machine_frame(stack, &frame))
        return;
    rm_call_frame *added = &stack->frames[stack->count];
    *added = (rm_call_frame){.frame = frame,
                             .code = rm_strip_code(request, frame.pc) - (stack->count > 0)};
    rm_locate(request, added->code, &added->place);
    added->library = library_of(&added->place);
    stack->count++;
}

const rm_call_frame *rm_call_frame_at(rm_call_stack *stack, size_t depth) {
    while (depth >= stack->count && !stack->has_ended)
        unwind_one(stack);
    return depth < stack->count ? &stack->frames[depth] : NULL;
}

const rm_instruction_set *rm_instructions_of(const rm_request *request) {
    return request->target->cpu == RM_CPU_ARM64 ? &rm_arm64_instructions : &rm_x86_64_instructions;
}

static bool is_in_function(rm_request *request, uint64_t start, uint64_t offset) {
    rm_place place;
    return rm_locate(request, start + offset, &place) && place.symbol && place.offset == offset;
}

// 0 for one that is too long.
static size_t function_size(rm_request *request, uint64_t start) {
    size_t inside = 0, outside = RM_MAX_FOLLOWED_BYTES;
    if (is_in_function(request, start, outside))
        return 0;
    while (outside - inside > 1) {
        size_t middle = inside + (outside - inside) / 2;
        if (is_in_function(request, start, middle))
            inside = middle;
        else
            outside = middle;
    }
    return outside;
}

static const rm_origins *follow(rm_request *request, const rm_call_frame *frame, bool is_outer) {
    uint64_t start = frame->code - frame->place.offset;
    size_t size = frame->place.symbol ? function_size(request, start) : 0;
    uint8_t *code = rm_alloc(request->arena, size + RM_STEP_REACH, 1);
    rm_origins *origins = rm_alloc(request->arena, 1, sizeof *origins);
    bool is_known = size && rm_read(request, start, size, "a function's code", code) &&
                    rm_follow_code(request->arena, rm_instructions_of(request), code, size,
                                   frame->place.offset + is_outer, is_outer, origins);
    return is_known ? origins : NULL;
}

static const rm_origins *origins_at(rm_call_stack *stack, size_t depth) {
    rm_call_frame *frame = &stack->frames[depth];
    if (!frame->is_followed)
        frame->origins = follow(stack->request, frame, depth > 0);
    frame->is_followed = true;
    return frame->origins;
}

// The frame's stack pointer on entry. It is 0 unless the code and the debugger's unwinder agree.
static uint64_t entry_stack_pointer(rm_call_stack *stack, size_t depth) {
    const rm_instruction_set *set = rm_instructions_of(stack->request);
    const rm_origins *origins = origins_at(stack, depth);
    if (!origins || origins->registers[set->stack_pointer].kind != RM_ORIGIN_STACK)
        return 0;
    const rm_stack_frame *frame = &stack->frames[depth].frame;
    uint64_t on_entry = frame->start - (uint64_t)origins->registers[set->stack_pointer].number;
    return on_entry + set->return_address_size == frame->end ? on_entry : 0;
}

static bool read_saved(rm_call_stack *stack, size_t depth, rm_origin wanted, uint64_t *value) {
    const rm_origins *origins = origins_at(stack, depth);
    uint64_t base = entry_stack_pointer(stack, depth);
    for (size_t i = 0; base && i < RM_ORIGIN_SAVED_WORDS; i++) {
        uint64_t slot = base + (uint64_t)origins->saved[i].offset;
        bool is_popped = slot < stack->frames[depth].frame.start;
        if (!is_popped && rm_is_same_origin(origins->saved[i].origin, wanted))
            return rm_read_word(stack->request, slot, "a saved register", value);
    }
    return false;
}

// A register that an outer frame keeps across its call is as the next frame in was entered with.
bool rm_recover_value(rm_call_stack *stack, size_t depth, rm_origin wanted, uint64_t *value) {
    const rm_instruction_set *set = rm_instructions_of(stack->request);
    while (!read_saved(stack, depth, wanted, value)) {
        const rm_origins *origins = origins_at(stack, depth);
        int32_t holder = 0;
        while (origins && holder < RM_ORIGIN_REGISTERS &&
               !rm_is_same_origin(origins->registers[holder], wanted))
            holder++;
        if (!origins || holder == RM_ORIGIN_REGISTERS)
            return false;
        if (depth == 0)
            return rm_read_register(stack->request, stack->thread, set->register_names[holder],
                                    value);
        if (!entry_stack_pointer(stack, --depth))
            return false;
        wanted = (rm_origin){RM_ORIGIN_REGISTER, holder};
    }
    return true;
}

bool rm_may_have_called(rm_call_stack *stack, size_t depth) {
    const rm_origins *origins = origins_at(stack, depth);
    return !origins || origins->has_called;
}
