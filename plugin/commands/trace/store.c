// What a thread that hit the watchpoint was doing.
#include "plugin/commands/trace/trace.h"

#include "plugin/lldb_bridge/values.h"

// What is known of one pc. Each is named when it is first seen, since its image may be gone by the
// report.
typedef struct code_point {
    const rm_frame *frames; // the innermost inlined one first
    uint64_t function;      // where that starts; 0 when unknown
    // The function that is called just before the pc, in a trace of a Swift object; or 0.
    uint64_t callee;
    rm_frame callee_frame;
} code_point;

// `place` is null for code in no image.
static const rm_function *function_named(invocation *call, trace *t, const rm_place *place,
                                         const char *name) {
    rm_code_origin origin = place ? rm_origin_of_code(call->request, place, name) : RM_IN_SYSTEM;
    const char *readable = rm_name_swift_symbol(call->request, name);
    return rm_intern_function(&t->model.history, readable ? readable : name, origin);
}

static const rm_frame *frames_at(invocation *call, trace *t, const rm_place *place, uint64_t pc) {
    rm_arena *arena = &t->model.history.arena;
    bridge_source sources[MAX_INLINED_FRAMES];
    size_t count = bridge_sources(call->lldb, pc - 1, sources, MAX_INLINED_FRAMES);
    rm_frame *frames = rm_alloc(arena, count, sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        const bridge_source *source = &sources[i];
        const char *name = source->function ? source->function : FORMAT(call, RM_ADDRESS, pc);
        frames[i].function = function_named(call, t, place, name);
        frames[i].line = source->line;
        if (source->file && source->line)
            frames[i].file = rm_format(arena, "%s", source->file);
        if (i + 1 < count)
            frames[i].inlined_into = &frames[i + 1];
    }
    return frames;
}

static void find_callee(invocation *call, trace *t, uint64_t pc, code_point *point) {
    rm_place place;
    uint64_t callee = rm_function_called_before(call->request, pc);
    if (!callee || !rm_locate(call->request, callee, &place))
        return;
    const rm_frame *outermost = frames_at(call, t, &place, callee + 1);
    while (outermost->inlined_into)
        outermost = outermost->inlined_into;
    point->callee = callee;
    point->callee_frame.function = outermost->function;
}

static const code_point *point_at(invocation *call, trace *t, uint64_t pc) {
    rm_arena *arena = &t->model.history.arena;
    code_point *point = rm_map_get(&t->points_by_pc, pc);
    if (point)
        return point;
    point = rm_alloc(arena, 1, sizeof *point);
    // A frame's pc is just past the store or the call, so pc - 1 is on the right source line.
    rm_place place;
    bool is_in_image = rm_locate(call->request, pc - 1, &place);
    point->frames = frames_at(call, t, is_in_image ? &place : NULL, pc);
    if (is_in_image && place.symbol)
        point->function = pc - 1 - place.offset;
    if (t->model.home == RM_COUNTED_BY_SWIFT && point->frames->function->origin == RM_IN_PROGRAM)
        find_callee(call, t, pc, point);
    rm_map_put(arena, &t->points_by_pc, pc, point);
    return point;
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

// Optimized Swift often ends a function with a jump to swift_retain or swift_release. That function
// has then left the stack, but its caller's call still names it.
static rm_backtrace *backtrace_of(invocation *call, trace *t, const rm_registers *registers) {
    rm_stack stack;
    rm_walk_stack(call->request, registers, &stack);
    frame_list list = {.is_cut = stack.is_cut};
    const code_point *inner = NULL;
    for (size_t i = 0; i < stack.count; i++) {
        const code_point *point = point_at(call, t, stack.pcs[i]);
        if (inner && point->callee && point->callee != inner->function)
            add_frames(&list, &point->callee_frame);
        add_frames(&list, point->frames);
        inner = point;
    }
    return rm_intern_backtrace(&t->model.history, list.items, list.count, list.is_cut);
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

// arm64 traps before the store, but LLDB steps over it before it runs a watchpoint's command.
rm_store observe_store(invocation *call, trace *t, uint32_t thread, bool reads_values) {
    bridge_frame top = bridge_use_top_frame(call->lldb, thread);
    rm_registers registers = {top.pc, top.sp, top.fp, .cfa = top.cfa == UINT64_MAX ? 0 : top.cfa};
    if (call->target.cpu == RM_CPU_ARM64)
        read_register(call, "lr", &registers.lr);
    rm_store store = {.thread = thread, .backtrace = backtrace_of(call, t, &registers)};
    if (reads_values)
        read_values(call, t, top.pc, &store);
    return store;
}
