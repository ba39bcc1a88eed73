// The command of a trace's watchpoint: records the hit, and decides whether the program goes on.
#include "plugin/commands/trace/trace.h"

// Nobody stops a program and continues it again as quickly as this.
#define SHORTEST_USER_STOP (ONE_SECOND / 10)

// Whether the thread has stopped only on its way through a `next` or a `finish`. The API does not
// list a thread's plans, so this reads LLDB's text.
static bool is_in_mid_step(invocation *call, const bridge_stop *stop) {
    bool is_internal_breakpoint = stop->reason == BRIDGE_BREAKPOINT && stop->id <= 0;
    if (stop->reason != BRIDGE_SINGLE_STEP && !is_internal_breakpoint)
        return false;
    const char *plans =
        bridge_run(call->lldb, FORMAT(call, "thread plan list %" PRIu32, stop->thread_number));
    return plans && strstr(plans, "Element 1:") && !strstr(plans, "Completed plan stack");
}

static size_t count_retired_hits(const trace_session *kept, const stop_list *stops) {
    size_t hits = 0;
    for (size_t i = 0; i < kept->retired.count; i++)
        hits += count_hits(&kept->retired.items[i], stops);
    return hits;
}

// Whether the traces may continue the program. That would swallow another thread's breakpoint.
static bool is_stop_only_for_traces(invocation *call, const trace_session *kept,
                                    const stop_list *stops) {
    size_t hits = count_retired_hits(kept, stops);
    for (size_t i = 0; i < kept->traces.count; i++)
        hits += count_hits(&kept->traces.items[i]->watch, stops);
    size_t idle = 0;
    for (size_t i = 0; i < stops->count; i++)
        idle += is_left_over_from_turn(call, kept, &stops->items[i]) ||
                is_in_mid_step(call, &stops->items[i]);
    return hits > 0 && hits + idle == stops->count;
}

// Whether the program has stopped for nothing else since the trace continued it.
static bool follows_last_hit(invocation *call, const trace_session *kept, const stop_list *stops) {
    uint32_t expected = kept->continued_stop + 1;
    // arm64 traps before the store. LLDB then steps each such thread over it, which is another
    // stop.
    if (kept->traps_before_store)
        for (size_t i = 0; i < stops->count; i++)
            expected += stops->items[i].reason == BRIDGE_WATCHPOINT;
    return kept->continued_stop && bridge_stop_id(call->lldb, true) == expected;
}

static void announce(invocation *call, const trace *t, const char *reason) {
    text(&call->out, "isa trace: ");
    print_trace_heading(call, t);
    text_paragraph(&call->out, 2, FORMAT(call, "  %s", reason));
}

// Records the hits of one trace. Returns why they should stop the program, or null.
static const char *record_and_explain(invocation *call, trace *t, const stop_list *stops) {
    int32_t other = t->may_have_missed ? overlapping_watchpoint(call, t, true) : 0;
    if (!record_stop(call, t, stops))
        return NULL;
    if (other)
        return FORMAT(call, "was written; its trace hides that from watchpoint %d", other);
    if (!t->wants_stop)
        return NULL;
    if (t->model.state == RM_TRACE_DEALLOCATED)
        return "is about to be deallocated";
    return FORMAT(call, "has reached retain count %" PRIu64, t->stop_count);
}

// What is known of a stop before its hits are recorded.
typedef struct stop_facts {
    stop_list stops;
    bool follows_last_hit;
    bool is_only_for_traces;
    bool has_been_busy_too_long;
    bool has_run; // a thread has had a turn in its loop, so LLDB takes the program for running
} stop_facts;

// Records the hits of every trace. Returns the watchpoint that should stop the program, if any.
static watch record_all(invocation *call, trace_session *kept, const stop_facts *facts) {
    watch stopper = {0};
    for (size_t i = 0; i < kept->traces.count; i++) {
        trace *t = kept->traces.items[i];
        // At a stop in between, the user may have run an expression or changed a watchpoint.
        t->may_have_missed |= !facts->follows_last_hit;
        if (count_hits(&t->watch, &facts->stops) == 0)
            continue;
        bool is_new_stop = t->recorded_stop != bridge_stop_id(call->lldb, false);
        const char *reason = record_and_explain(call, t, &facts->stops);
        // Beside another thread's breakpoint a pause might not hold, so it waits for the next hit.
        bool can_pause = facts->is_only_for_traces;
        if (!reason && can_pause && facts->has_been_busy_too_long && !t->keeps_running)
            reason = FORMAT(call,
                            "has kept the program busy for %d seconds, in which a pause button may "
                            "not work. `continue` goes on; a trace started with --keep-running "
                            "never stops for this",
                            MAX_BUSY_SECONDS);
        if (reason && is_new_stop)
            announce(call, t, reason);
        if (reason || (can_pause && has_interrupt()))
            stopper = t->watch;
        update_watchpoint(call, kept, t);
    }
    return stopper;
}

// Whether the stop's only reason is a retired watchpoint, from which LLDB resumes by itself.
static bool is_silent_retired_hit(invocation *call, const trace_session *kept,
                                  const stop_list *stops) {
    for (size_t i = 0; stops->count == 1 && i < kept->retired.count; i++)
        if (is_hit(&kept->retired.items[i], stops->items))
            return lldb_would_resume(call, &kept->retired.items[i]);
    return false;
}

// Lets LLDB decide whether the program stops, as it does for a watchpoint without a command.
static void leave_to_lldb(invocation *call, trace_session *kept, const stop_list *stops) {
    for (size_t i = 0; i < kept->traces.count; i++)
        if (count_hits(&kept->traces.items[i]->watch, stops) > 0)
            remember_value(call, &kept->traces.items[i]->watch);
    for (size_t i = 0; i < kept->retired.count; i++)
        if (count_hits(&kept->retired.items[i], stops) > 0)
            remember_value(call, &kept->retired.items[i]);
    if (stops->count == 1)
        delete_retired(call, kept);
}

static void stop_program(invocation *call, trace_session *kept, const stop_facts *facts,
                         const watch *stopper) {
    clear_interrupt();
    kept->busy = (busy_meter){0};
    if (!facts->has_run && (!facts->is_only_for_traces || !lldb_would_resume(call, stopper))) {
        leave_to_lldb(call, kept, &facts->stops);
        return;
    }
    // A command cannot ask LLDB to stay stopped, but LLDB does stop at the end of a step.
    const bridge_stop *hit = facts->stops.items;
    while (!is_hit(stopper, hit))
        hit++;
    bridge_step_instruction(call->lldb, hit->thread_number);
}

// Null for a retired watchpoint.
static trace *trace_with(const trace_session *kept, const watch *w) {
    for (size_t i = 0; i < kept->traces.count; i++)
        if (kept->traces.items[i]->watch.id == w->id)
            return kept->traces.items[i];
    return NULL;
}

static void give_up(invocation *call, trace_session *kept, trace *t, const char *obstacle) {
    t->may_have_missed = true;
    record_stop(call, t, &(stop_list){0});
    if (t->model.state == RM_TRACING)
        t->model.state = RM_TRACE_UNWATCHED;
    t->end_reason = rm_format(&t->model.history.arena, "%s", obstacle);
    announce(call, t, FORMAT(call, "is no longer traced: %s. `continue` goes on", obstacle));
    update_watchpoint(call, kept, t);
}

// Lets a store happen that the watchpoint has made fail, and records it. `facts` then describes the
// stop after it. Returns the watchpoint that should stop the program, if any.
static watch finish_failed_store(invocation *call, trace_session *kept, stop_facts *facts) {
    loop_turn turn;
    if (!take_loop_turn(call, kept, &facts->stops, facts->is_only_for_traces, &turn))
        return (watch){0};
    trace *t = trace_with(kept, &turn.watch);
    if (turn.has_run) {
        *facts =
            (stop_facts){.follows_last_hit = true, .is_only_for_traces = true, .has_run = true};
        RM_PUSH(call->arena, facts->stops, turn.hit);
    }
    if (t && turn.other_cause)
        announce(call, t, turn.other_cause);
    watch stopper = turn.has_stored ? record_all(call, kept, facts) : (watch){0};
    if (t && turn.obstacle)
        give_up(call, kept, t, turn.obstacle);
    if (turn.obstacle && !turn.has_run && (!t || !facts->is_only_for_traces)) {
        // The watchpoint must not outlast this hit, and so the rest is left to LLDB.
        delete_retired(call, kept);
        facts->is_only_for_traces = false;
    }
    return turn.obstacle || turn.other_cause ? turn.watch : stopper;
}

void handle_hit(invocation *call, trace_session *kept) {
    // Another watchpoint has ended a thread's turn. The command that began the turn sees to that.
    if (kept->loops.is_in_turn)
        return;
    uint64_t began = monotonic_time();
    stop_facts facts = {.stops = stopped_threads(call)};
    if (facts.stops.count == 0) {
        // LLDB hides the threads while it waits for the stop that precedes a pause, a detach or a
        // kill. That it runs this command means that its interrupt was lost, and it would wait
        // through one hit after another for ever.
        bridge_interrupt_soon(bridge_process_number(call->lldb));
        return;
    }
    listen_for_interrupts();
    facts.follows_last_hit = follows_last_hit(call, kept, &facts.stops);
    // If the user has seen a stop since, LLDB has acted on the Ctrl-C that it was given.
    if (!facts.follows_last_hit && began - kept->busy.last_hit_end > SHORTEST_USER_STOP)
        forget_passed_interrupt();
    facts.is_only_for_traces = is_stop_only_for_traces(call, kept, &facts.stops);
    uint64_t busy_time = begin_timing_hit(&kept->busy, began);
    facts.has_been_busy_too_long = busy_time >= MAX_BUSY_SECONDS * ONE_SECOND;

    watch stopper = record_all(call, kept, &facts);
    if (count_retired_hits(kept, &facts.stops) == 0)
        delete_retired(call, kept);
    kept->continued_stop = 0;
    bool is_silent = !stopper.id && is_silent_retired_hit(call, kept, &facts.stops);
    if (!stopper.id && !is_silent && kept->traps_before_store)
        stopper = finish_failed_store(call, kept, &facts);
    if (stopper.id) {
        stop_program(call, kept, &facts, &stopper);
        return;
    }
    if (facts.is_only_for_traces && !is_silent) {
        kept->continued_stop = bridge_stop_id(call->lldb, true);
        bridge_continue(call->lldb);
    } else {
        leave_to_lldb(call, kept, &facts.stops);
    }
    end_timing_hit(&kept->busy, began);
}
