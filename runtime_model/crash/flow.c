#include "runtime_model/crash/flow.h"

typedef struct flow {
    rm_arena *arena;
    const rm_processor *processor;
    const uint8_t *code;
    size_t size;
    rm_map before, in_call; // origins, by where an instruction starts and by where a call ends
    RM_ARRAY(size_t) pending;
} flow;

// False when the origins that are kept there stay as they were.
static bool record(flow *f, rm_map *map, size_t offset, const rm_origins *origins) {
    rm_origins *kept = rm_map_get(map, offset);
    if (kept)
        return rm_merge_origins(kept, origins);
    kept = rm_alloc(f->arena, 1, sizeof *kept);
    *kept = *origins;
    rm_map_put(f->arena, map, offset, kept);
    return true;
}

// A merge can only forget, so each instruction is visited a bounded number of times.
static void go_to(flow *f, size_t offset, const rm_origins *origins) {
    bool leaves_function = offset >= f->size;
    if (!leaves_function && record(f, &f->before, offset, origins))
        RM_PUSH(f->arena, f->pending, offset);
}

static bool visit(flow *f, size_t offset) {
    rm_origins origins = *(const rm_origins *)rm_map_get(&f->before, offset);
    rm_instruction instruction = f->processor->decode(offset, f->code + offset);
    rm_apply_to_origins(f->processor, &instruction, &origins);
    rm_control control = instruction.control;
    // With its frame gone, that is a tail call. Otherwise it is a switch, whose cases are unknown.
    if (control == RM_JUMPS && !rm_has_fixed_target(&instruction))
        return rm_is_same_origin(origins.registers[f->processor->stack_pointer],
                                 (rm_origin){RM_ORIGIN_STACK, 0});
    if (control == RM_CALLS)
        record(f, &f->in_call, offset + instruction.size, &origins);
    if (control == RM_BRANCHES || control == RM_JUMPS)
        go_to(f, instruction.target.number, &origins);
    if (control == RM_GOES_ON || control == RM_CALLS || control == RM_BRANCHES)
        go_to(f, offset + instruction.size, &origins);
    return control != RM_IS_UNREAD;
}

bool rm_follow_code(rm_arena *arena, const rm_processor *processor, const uint8_t *code,
                    size_t size, size_t offset, bool is_in_call, rm_origins *origins) {
    const struct rm_allocation *mark = arena->newest;
    flow f = {.arena = arena, .processor = processor, .code = code, .size = size};
    rm_origins on_entry = {0};
    for (int32_t i = 0; i < RM_GENERAL_REGISTERS; i++)
        on_entry.registers[i] = (rm_origin){RM_ORIGIN_REGISTER, i};
    on_entry.registers[processor->stack_pointer] = (rm_origin){RM_ORIGIN_STACK, 0};
    go_to(&f, 0, &on_entry);
    bool is_read = true;
    while (is_read && f.pending.count)
        is_read = visit(&f, f.pending.items[--f.pending.count]);
    const rm_origins *found =
        is_read ? rm_map_get(is_in_call ? &f.in_call : &f.before, offset) : NULL;
    if (found)
        *origins = *found;
    rm_release_after(arena, mark);
    return found != NULL;
}
