// What a thread that hit the watchpoint was doing.
#include "plugin/commands/trace/trace.h"

#include "plugin/lldb_bridge/threads.h"
#include "plugin/lldb_bridge/values.h"

// `place` is null for code in no image.
static const rm_function *function_named(invocation *call, trace *t, const rm_place *place,
                                         const char *name, uint64_t address) {
    rm_code_origin origin = place ? rm_origin_of_code(call->request, place, name) : RM_IN_SYSTEM;
    return rm_intern_function(&t->model.history, rm_name_frame(call->request, name, address),
                              origin);
}

// Each pc is named when it is first seen, since its image may be gone by the report.
const rm_frame *frames_at(invocation *call, trace *t, uint64_t pc) {
    rm_arena *arena = &t->model.history.arena;
    rm_frame *frames = rm_map_get(&t->points_by_pc, pc);
    if (frames)
        return frames;
    // A frame's pc is just past the store or the call, so pc - 1 is on the right source line.
    rm_place place;
    bool is_in_image = rm_locate(call->request, pc - 1, &place);
    bridge_source sources[MAX_INLINED_FRAMES];
    size_t count = bridge_sources(call->lldb, pc - 1, sources, MAX_INLINED_FRAMES);
    frames = rm_alloc(arena, count, sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        const bridge_source *source = &sources[i];
        frames[i] = (rm_frame){
            .function = function_named(call, t, is_in_image ? &place : NULL, source->function,
                                       rm_max(pc - 1, 1)),
            .line = source->line,
            .pc = pc,
            .start = is_in_image && place.symbol ? pc - 1 - place.offset : 0,
            .inlined_into = i + 1 < count ? &frames[i + 1] : NULL,
        };
        if (source->file && source->line)
            frames[i].file = rm_format(arena, "%s", source->file);
    }
    rm_map_put(arena, &t->points_by_pc, pc, frames);
    return frames;
}

typedef struct frame_list {
    const rm_frame *items[RM_MAX_BACKTRACE_FRAMES];
    size_t count;
    bool is_cut;
} frame_list;

static void add_frames(frame_list *list, const rm_frame *frame) {
    for (; frame && list->count < RM_MAX_BACKTRACE_FRAMES; frame = frame->inlined_into)
        list->items[list->count++] = frame;
    list->is_cut |= frame != NULL;
}

static void name_stack(invocation *call, trace *t, const rm_stack *stack, frame_list *list) {
    *list = (frame_list){.is_cut = stack->is_cut};
    for (size_t i = 0; i < stack->count; i++)
        add_frames(list, frames_at(call, t, stack->pcs[i]));
}

// Linux's libraries keep no frame pointers, and a thread that waits is inside one. LLDB lists
// inlined functions with their caller's end, and those that it infers from tail calls with none.
static void unwind(invocation *call, uint32_t thread, rm_stack *stack) {
    rm_stack_frame frame;
    uint64_t last_end = 0;
    stack->count = 1;
    for (uint32_t i = 0; bridge_stack_frame(call->lldb, thread, i, &frame); i++) {
        stack->is_cut = i == RM_MAX_BACKTRACE_FRAMES;
        if (stack->is_cut)
            return;
        if (i > 0 && frame.end && frame.end != last_end)
            stack->pcs[stack->count++] = frame.pc;
        last_end = frame.end ? frame.end : last_end;
    }
}

static bool read_register(invocation *call, const char *name, uint64_t *bits) {
    bridge_value value = bridge_register(call->lldb, name);
    return value && !bridge_value_bits(call->lldb, value, bits);
}

static void read_values(invocation *call, const trace *t, uint64_t pc, rm_store *store) {
    rm_swap swap;
    uint64_t flags = 0, old_value, new_value;
    if (!rm_swap_before(call->request, pc, &swap) ||
        !read_register(call, swap.old_value, &old_value) ||
        !read_register(call, swap.new_value, &new_value))
        return;
    unsigned word_bits = 8 * (unsigned)t->model.word.size;
    store->old_value = rm_field(old_value, 0, word_bits);
    store->new_value = rm_field(new_value, 0, word_bits);
    store->outcome = RM_STORE_TRIED;
    if (swap.sets_zero_flag && read_register(call, "rflags", &flags))
        store->outcome = flags & RM_X86_ZERO_FLAG ? RM_STORE_SUCCEEDED : RM_STORE_FAILED;
}

static rm_registers registers_of(invocation *call, uint32_t thread) {
    bridge_frame top = bridge_use_top_frame(call->lldb, thread);
    rm_registers registers = {top.pc, top.sp, top.fp, .cfa = top.cfa == UINT64_MAX ? 0 : top.cfa};
    if (call->target.cpu == RM_CPU_ARM64)
        read_register(call, "lr", &registers.lr);
    return registers;
}

rm_backtrace *stack_of(invocation *call, trace *t, rm_arena *arena, uint32_t thread) {
    rm_registers registers = registers_of(call, thread);
    rm_stack stack = {.pcs = {registers.pc}};
    if (call->target.is_darwin)
        rm_walk_stack(call->request, &registers, &stack);
    else
        unwind(call, thread, &stack);
    // At a function's first instruction, the byte before the pc is another function's.
    stack.pcs[0] += rm_symbol_at(call->request, registers.pc) != NULL;
    frame_list list;
    name_stack(call, t, &stack, &list);
    return rm_new_backtrace(arena, list.items, list.count, list.is_cut);
}

// arm64 traps before the store, but LLDB steps over it before it runs a watchpoint's command.
rm_store observe_store(invocation *call, trace *t, uint32_t thread, bool reads_values) {
    rm_registers registers = registers_of(call, thread);
    rm_stack stack;
    rm_walk_stack(call->request, &registers, &stack);
    frame_list list;
    name_stack(call, t, &stack, &list);
    rm_store store = {
        .thread = thread,
        .backtrace = rm_intern_backtrace(&t->model.history, list.items, list.count, list.is_cut)};
    if (reads_values)
        read_values(call, t, registers.pc, &store);
    store.pools = rm_sample_pools(call->request, &t->model, thread, t->may_have_missed);
    return store;
}
