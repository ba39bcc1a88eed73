// What a thread that hit the watchpoint was doing.
#include "plugin/commands/trace/trace.h"

#include "plugin/lldb_bridge/values.h"
#include "plugin/prefix.h"

static rm_code_origin origin_of(const rm_image *image) {
    if (starts_with(image->name, "libobjc.") || starts_with(image->name, "libswiftCore."))
        return RM_IN_RUNTIME;
    bool is_linux_library = starts_with(image->directory, "/lib/");
    return rm_is_system_image(image) || is_linux_library ? RM_IN_SYSTEM : RM_IN_PROGRAM;
}

// Each address is named when it is first seen, since its image may be gone by the report.
static const rm_frame *frame_at(invocation *call, trace *t, uint64_t pc) {
    rm_history *history = &t->model.history;
    rm_frame *frames = rm_map_get(&t->frames_by_pc, pc);
    if (frames)
        return frames;
    // A frame's pc is just past the store or the call, so pc - 1 is on the right source line.
    rm_place place;
    bridge_source sources[MAX_INLINED_FRAMES];
    size_t count = bridge_sources(call->lldb, pc - 1, sources, MAX_INLINED_FRAMES);
    rm_code_origin origin =
        rm_locate(call->request, pc - 1, &place) ? origin_of(&place.image) : RM_IN_SYSTEM;
    frames = rm_alloc(&history->arena, count, sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        const bridge_source *source = &sources[i];
        const char *name = source->function ? source->function : FORMAT(call, RM_ADDRESS, pc);
        frames[i].function = rm_intern_function(history, name, origin);
        frames[i].line = source->line;
        if (source->file && source->line)
            frames[i].file = rm_format(&history->arena, "%s", source->file);
        if (i + 1 < count)
            frames[i].inlined_into = &frames[i + 1];
    }
    rm_map_put(&history->arena, &t->frames_by_pc, pc, frames);
    return frames;
}

static rm_backtrace *backtrace_of(invocation *call, trace *t, const rm_registers *registers) {
    rm_stack stack;
    rm_walk_stack(call->request, registers, &stack);
    const rm_frame *frames[RM_MAX_BACKTRACE_FRAMES];
    size_t count = 0;
    for (size_t i = 0; i < stack.count; i++)
        for (const rm_frame *f = frame_at(call, t, stack.pcs[i]); f; f = f->inlined_into)
            if (count < RM_MAX_BACKTRACE_FRAMES)
                frames[count++] = f;
            else
                stack.is_cut = true;
    return rm_intern_backtrace(&t->model.history, frames, count, stack.is_cut);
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
