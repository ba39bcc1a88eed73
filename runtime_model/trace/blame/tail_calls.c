#include "runtime_model/trace/blame/tail_calls.h"

#include "runtime_model/trace/flow/callees.h"

// Functions that are looked at for one gap in a backtrace.
enum { MOST_SEARCHED = 2048 };

typedef struct chain {
    uint64_t starts[RM_MAX_CHAINED_TAIL_CALLS], pcs[RM_MAX_CHAINED_TAIL_CALLS]; // outermost first
    size_t count;
} chain;

typedef struct search {
    rm_code_reader *reader;
    uint64_t goal;     // the start of the next frame's function, if that is the program's; else 0
    unsigned excluded; // effects that the last jump must not have alone
    chain now, found;
    bool has_found;
    size_t searched;
} search;

static bool has_target(search *s, const rm_call *call, uint64_t code) {
    rm_code_list targets = rm_targets_of(s->reader, call);
    for (size_t i = 0; i < targets.count; i++)
        if (targets.items[i] == code)
            return true;
    return false;
}

static bool reaches_goal(search *s, const rm_call *call) {
    if (s->goal && (has_target(s, call, s->goal) || call->effects & RM_SENDS))
        return has_target(s, call, s->goal);
    // The runtime may jump on to the program's code, as a release does to dealloc.
    if (s->goal)
        return !call->code || call->effects & (RM_RELEASES | RM_STORES_STRONG | RM_KEEPS);
    unsigned counting = call->effects & (RM_RETAINS | RM_RELEASES);
    if (counting ? counting == s->excluded : call->effects & (RM_AUTORELEASES | RM_KEEPS_NOTHING))
        return false;
    return rm_targets_of(s->reader, call).count == 0;
}

// Of several chains, what they all begin with is kept.
static void note_chain(search *s) {
    if (!s->has_found)
        s->found = s->now;
    s->has_found = true;
    size_t size = s->now.count * sizeof(uint64_t);
    if (s->found.count == s->now.count && memcmp(s->found.starts, s->now.starts, size) == 0)
        return;
    size_t shared = 0;
    while (shared < rm_min(s->found.count, s->now.count) &&
           s->found.pcs[shared] == s->now.pcs[shared])
        shared++;
    s->found.count = shared;
}

static bool is_hopeless(const search *s) {
    return s->has_found && s->found.count == 0;
}

static bool is_in_chain(const chain *c, uint64_t start) {
    for (size_t i = 0; i < c->count; i++)
        if (c->starts[i] == start)
            return true;
    return false;
}

static void search_in(search *s, rm_code_list targets) {
    for (size_t t = 0; t < targets.count && !is_hopeless(s); t++) {
        if (is_in_chain(&s->now, targets.items[t]))
            continue;
        if (s->now.count == RM_MAX_CHAINED_TAIL_CALLS || s->searched++ >= MOST_SEARCHED) {
            s->has_found = true;
            s->found.count = 0;
            return;
        }
        const rm_function_flow *flow = rm_flow_of(s->reader, targets.items[t]);
        size_t depth = s->now.count++;
        s->now.starts[depth] = flow->start;
        for (size_t i = 0; i < flow->calls.count; i++) {
            const rm_call *jump = flow->calls.items[i];
            s->now.pcs[depth] = jump->pc;
            if (jump->is_tail && reaches_goal(s, jump))
                note_chain(s);
            else if (jump->is_tail)
                search_in(s, rm_targets_of(s->reader, jump));
        }
        s->now.count--;
    }
}

// Stands for the callee of a call that has had more than one.
static const rm_frame several;

void rm_note_callees(rm_code_reader *reader, const rm_backtrace *backtrace) {
    for (size_t i = 1; i < backtrace->seen_count; i++) {
        const rm_frame *inner = backtrace->seen[i - 1];
        uint64_t pc = backtrace->seen[i]->pc;
        if (inner->inlined_into || !rm_is_in_program_function(inner))
            continue;
        const rm_frame *seen = rm_map_get(&reader->seen_callees, pc);
        rm_map_put(reader->request->arena, &reader->seen_callees, pc,
                   !seen || seen->start == inner->start ? inner : &several);
    }
}

// The jumps between a frame and the one inside it.
static chain find_chain(rm_code_reader *reader, const rm_backtrace *backtrace,
                        const rm_frame *caller, const rm_frame *inner) {
    search s = {.reader = reader};
    if (!rm_is_in_program_function(caller))
        return s.found;
    if (rm_is_in_program_function(inner))
        s.goal = inner->start;
    if (backtrace->tally.releases)
        s.excluded = RM_RETAINS;
    else if (backtrace->tally.retains)
        s.excluded = RM_RELEASES;
    const rm_call *call = rm_call_ending_at(rm_flow_of(reader, caller->start), caller->pc);
    if (!call || (s.goal && has_target(&s, call, s.goal)))
        return s.found;
    // A message that was only ever seen to reach one method is taken to have reached it again.
    const rm_frame *seen = rm_map_get(&reader->seen_callees, caller->pc);
    if (seen && seen != &several && has_target(&s, call, seen->start)) {
        uint64_t start = seen->start;
        search_in(&s, (rm_code_list){&start, 1, 1});
    }
    if (!s.has_found)
        search_in(&s, rm_targets_of(reader, call));
    return s.found;
}

void rm_restore_tail_calls(rm_code_reader *reader, rm_arena *arena, rm_backtrace *backtrace) {
    if (backtrace->has_tail_calls)
        return;
    RM_ARRAY(const rm_frame *) frames = {0};
    for (size_t i = 0; i < backtrace->count; i++) {
        const rm_frame *inner = i > 0 ? backtrace->frames[i - 1] : NULL;
        chain jumps = {0};
        if (inner && !inner->inlined_into)
            jumps = find_chain(reader, backtrace, backtrace->frames[i], inner);
        while (jumps.count > 0) {
            const rm_frame *frame = reader->frames_at(reader->context, jumps.pcs[--jumps.count]);
            for (; frame; frame = frame->inlined_into)
                RM_PUSH(reader->request->arena, frames, frame);
        }
        RM_PUSH(reader->request->arena, frames, backtrace->frames[i]);
    }
    if (frames.count > backtrace->count)
        rm_replace_frames(arena, backtrace, frames.items, frames.count);
    backtrace->has_tail_calls = !reader->has_failed;
    rm_release(reader->request->arena, frames.items);
}
