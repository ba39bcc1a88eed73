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
    uint8_t *code = rm_alloc(request->arena, size + RM_DECODED_BYTES, 1);
    rm_origins *origins = rm_alloc(request->arena, 1, sizeof *origins);
    bool is_known = size && rm_read(request, start, size, "a function's code", code) &&
                    rm_follow_code(request->arena, rm_processor_of(request->target), code, size,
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

// The frame's stack pointer on entry, or 0.
static uint64_t stack_pointer_by_code(rm_call_stack *stack, size_t depth) {
    const rm_origins *origins = origins_at(stack, depth);
    rm_origin top = origins
                        ? origins->registers[rm_processor_of(stack->request->target)->stack_pointer]
                        : RM_NO_ORIGIN;
    return top.kind == RM_ORIGIN_STACK ? stack->frames[depth].frame.start - (uint64_t)top.number
                                       : 0;
}

// The same, but 0 unless the debugger's unwinder agrees.
static uint64_t entry_stack_pointer(rm_call_stack *stack, size_t depth) {
    uint64_t on_entry = stack_pointer_by_code(stack, depth);
    uint64_t end = on_entry + rm_processor_of(stack->request->target)->return_address_size;
    return end == stack->frames[depth].frame.end ? on_entry : 0;
}

// An unwinder can misplace a frame, as in an epilogue, and then every frame outside it too.
static bool is_misplaced(rm_call_stack *stack, size_t depth) {
    for (size_t inner = 0; inner < depth; inner++)
        if (stack_pointer_by_code(stack, inner) && !entry_stack_pointer(stack, inner))
            return true;
    return false;
}

// The function itself has written the slot, so a failure to read it is no fact about the program.
static bool read_slot(rm_request *request, uint64_t slot, uint64_t *value) {
    if (rm_read_word(request, slot, "a saved register", value))
        return true;
    rm_record_status(request, RM_READ_REFUSED, slot);
    return false;
}

static bool read_saved(rm_call_stack *stack, size_t depth, rm_origin wanted, uint64_t *value) {
    const rm_origins *origins = origins_at(stack, depth);
    uint64_t base = entry_stack_pointer(stack, depth);
    for (size_t i = 0; base && i < RM_ORIGIN_SAVED_WORDS; i++) {
        uint64_t slot = base + (uint64_t)origins->saved[i].offset;
        bool is_popped = slot < stack->frames[depth].frame.start;
        if (!is_popped && rm_is_same_origin(origins->saved[i].origin, wanted))
            return !is_misplaced(stack, depth) && read_slot(stack->request, slot, value);
    }
    return false;
}

// A register that an outer frame keeps across its call is as the next frame in was entered with.
bool rm_recover_value(rm_call_stack *stack, size_t depth, rm_origin wanted, uint64_t *value) {
    const rm_processor *processor = rm_processor_of(stack->request->target);
    while (!read_saved(stack, depth, wanted, value)) {
        const rm_origins *origins = origins_at(stack, depth);
        int32_t holder = 0;
        while (origins && holder < RM_GENERAL_REGISTERS &&
               !rm_is_same_origin(origins->registers[holder], wanted))
            holder++;
        if (!origins || holder == RM_GENERAL_REGISTERS)
            return false;
        if (depth == 0)
            return rm_read_register(stack->request, stack->thread,
                                    processor->register_names[holder], value);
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

static void add_frame(rm_call_stack *stack, rm_stack_frame frame) {
    // In an arm64 Mach-O core, LLDB gives no stack pointer for an outer frame.
    if (stack->count)
        frame.start = stack->frames[stack->count - 1].frame.end;
    rm_call_frame *added = &stack->frames[stack->count];
    *added = (rm_call_frame){.frame = frame,
                             .code = rm_strip_code(stack->request, frame.pc) - (stack->count > 0)};
    rm_locate(stack->request, added->code, &added->place);
    added->library = library_of(&added->place);
    stack->count++;
}

// Of the innermost function, by its own code.
static bool find_return_address(rm_call_stack *stack, uint64_t *address) {
    const rm_processor *processor = rm_processor_of(stack->request->target);
    if (!processor->return_address_size)
        return rm_recover_value(
            stack, 0, (rm_origin){RM_ORIGIN_REGISTER, (int32_t)processor->link_register}, address);
    uint64_t on_entry = stack_pointer_by_code(stack, 0);
    return on_entry && read_slot(stack->request, on_entry, address);
}

// An unwinder that goes by frame pointers misses the caller of a function without a frame, as
// objc_msgSend is. `next` is the debugger's second frame, or all zeros.
static void add_missed_caller(rm_call_stack *stack, rm_stack_frame next) {
    uint64_t address;
    if (stack->frames[0].library == RM_IN_RUNTIME && find_return_address(stack, &address) &&
        rm_strip_code(stack->request, address) != rm_strip_code(stack->request, next.pc) &&
        rm_is_in_image(stack->request, rm_strip_code(stack->request, address)))
        add_frame(stack, (rm_stack_frame){.end = stack->frames[0].frame.end, .pc = address});
}

// The debugger also lists inlined functions, and callers that it infers from a tail call.
static bool is_machine_frame(const rm_call_stack *stack, const rm_stack_frame *frame) {
    return !stack->count || (frame->end && frame->end != stack->frames[stack->count - 1].frame.end);
}

static void unwind_one(rm_call_stack *stack) {
    rm_stack_frame frame = {0};
    stack->has_ended = stack->count == RM_MAX_CRASH_FRAMES ||
                       stack->unwound == MOST_DEBUGGER_FRAMES ||
                       !rm_frame_at(stack->request, stack->thread, stack->unwound++, &frame);
    if (!stack->has_ended && !is_machine_frame(stack, &frame))
        return;
    if (stack->count == 1)
        add_missed_caller(stack, stack->has_ended ? (rm_stack_frame){0} : frame);
    if (!stack->has_ended)
        add_frame(stack, frame);
}

const rm_call_frame *rm_call_frame_at(rm_call_stack *stack, size_t depth) {
    while (depth >= stack->count && !stack->has_ended)
        unwind_one(stack);
    return depth < stack->count ? &stack->frames[depth] : NULL;
}
