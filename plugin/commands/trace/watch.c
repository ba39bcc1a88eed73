// The traces' watchpoints. Two things that LLDB does shape this file.
//
// From LLDB 18 on, a watchpoint made through the API runs its command at every write, but stops the
// program only if the watched bytes have changed since its last stop. So a trace without a stop
// flag watches one byte of the count's word that a retain writes but never changes. Then a hit does
// not turn another thread's conditional breakpoint into a stop.
//
// If a watchpoint's command deletes that watchpoint and continues, LLDB puts it back into the debug
// registers, where nothing can remove it. So the watchpoint of a finished trace is first retired:
// it stays set and records nothing, until it is safe to delete.
#include "plugin/commands/trace/trace.h"

#include "plugin/reading.h"

#include <stdio.h>

static rm_range range_for(invocation *call, const trace *t) {
    const rm_count_word *word = &t->model.word;
    if (t->stops_at_dealloc || t->stop_count)
        return (rm_range){word->address, word->size};
    // arm64 reports the address at which the store starts, so the watchpoint must start there too.
    uint64_t offset = call->target.cpu == RM_CPU_ARM64 ? 0 : word->steady_byte;
    return (rm_range){word->address + offset, 1};
}

static uint64_t present_value(invocation *call, const watch *w) {
    uint64_t word = 0, offset = w->range.start % sizeof word;
    read_from_target(call, w->range.start - offset, &word, sizeof word);
    return rm_field(word, 8 * (unsigned)offset, 8 * (unsigned)w->range.size);
}

void remember_value(invocation *call, watch *w) {
    w->last_value = present_value(call, w);
}

bool lldb_would_resume(invocation *call, const watch *w) {
    return bridge_stops_only_on_change(call->lldb, w->id) &&
           present_value(call, w) == w->last_value;
}

bool find_watchpoint(invocation *call, int32_t id, bridge_watchpoint *found) {
    for (uint32_t i = 0; bridge_watchpoint_at(call->lldb, i, found); i++)
        if (found->id == id)
            return true;
    return false;
}

int32_t overlapping_watchpoint(invocation *call, const trace *t, bool must_be_enabled) {
    const rm_count_word *word = &t->model.word;
    bridge_watchpoint other;
    for (uint32_t i = 0; bridge_watchpoint_at(call->lldb, i, &other); i++) {
        if (other.id == t->watch.id || (must_be_enabled && !other.is_enabled))
            continue;
        if (other.range.start < word->address + word->size &&
            word->address < other.range.start + other.range.size)
            return other.id;
    }
    return 0;
}

static unsigned watchpoints_in_use(invocation *call) {
    bridge_watchpoint other;
    unsigned count = 0;
    for (uint32_t i = 0; bridge_watchpoint_at(call->lldb, i, &other); i++)
        count += other.is_enabled;
    return count;
}

bool set_watchpoint(invocation *call, trace *t) {
    // LLDB might replace the user's watchpoint, even a disabled one.
    int32_t other = overlapping_watchpoint(call, t, false);
    if (other)
        return fail(
            call, "watchpoint %d is on the word that holds the count; `watchpoint delete %d` first",
            other, other);
    unsigned in_use = watchpoints_in_use(call);
    watch w = {
        .range = range_for(call, t), .word = t->model.word.address, .overrides = t->overrides};
    const char *error = bridge_watch(call->lldb, w.range, &w.id);
    if (error && in_use > 0)
        return fail(call,
                    "no hardware watchpoint is free (%u in use): end a trace with `isa trace stop "
                    "<object>`, or delete a watchpoint",
                    in_use);
    if (error)
        return fail(call, "this target gives no hardware watchpoint (LLDB: %s)", error);
    // The API cannot give a watchpoint a command or a callback.
    char command[80];
    snprintf(command, sizeof command, "watchpoint command add -o 'isa trace hit %" PRIu32 "' %d",
             bridge_process_number(call->lldb), w.id);
    if (!bridge_run(call->lldb, command)) {
        bridge_unwatch(call->lldb, w.id);
        return fail(call, "LLDB refused `%s`", command);
    }
    remember_value(call, &w);
    t->watch = w;
    return true;
}

void update_watchpoint(invocation *call, trace_session *kept, trace *t) {
    bool is_tracing = t->model.state == RM_TRACING;
    if (!t->watch.id || (is_tracing && t->watch.word == t->model.word.address))
        return;
    RM_PUSH(&kept->arena, kept->retired, t->watch);
    t->watch = (watch){0};
    if (is_tracing && !set_watchpoint(call, t))
        t->model.state = RM_TRACE_UNWATCHED;
}

void delete_retired(invocation *call, trace_session *kept) {
    if (kept->retired.count == 0)
        return;
    size_t left = 0;
    for (size_t i = 0; i < kept->retired.count; i++) {
        bridge_watchpoint found;
        watch w = kept->retired.items[i];
        if (find_watchpoint(call, w.id, &found) && !bridge_unwatch(call->lldb, w.id))
            kept->retired.items[left++] = w;
    }
    kept->retired.count = left;
    bridge_forget_ended_watchpoints(call->lldb);
}
