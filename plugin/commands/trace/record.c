// Bringing a trace up to date with the stopped program.
#include "plugin/commands/trace/trace.h"

#include "plugin/reading.h"
#include "plugin/target.h"

stop_list stopped_threads(invocation *call) {
    stop_list stops = {0};
    bridge_stop stop;
    for (uint32_t i = 0; bridge_stop_at(call->lldb, i, &stop); i++)
        if (stop.reason != BRIDGE_NO_REASON)
            RM_PUSH(call->arena, stops, stop);
    return stops;
}

bool is_hit(const watch *w, const bridge_stop *stop) {
    return stop->reason == BRIDGE_WATCHPOINT && stop->id == w->id;
}

size_t count_hits(const watch *w, const stop_list *stops) {
    size_t hits = 0;
    for (size_t i = 0; i < stops->count; i++)
        hits += is_hit(w, &stops->items[i]);
    return hits;
}

// Whether --stop-at-count or --stop-at-dealloc applies to one of the newest events.
static bool has_reached_stop_flag(const trace *t, uint64_t new_events) {
    const rm_history *history = &t->model.history;
    size_t first = history->ring.count - rm_min(new_events, history->ring.count);
    for (size_t i = first; t->stop_count && i < history->ring.count; i++) {
        const rm_event *event = rm_event_at(history, i);
        bool changes_count = event->kind == RM_RETAIN || event->kind == RM_RELEASE;
        if (changes_count && event->count == t->stop_count && event->thread)
            return true;
    }
    return t->stops_at_dealloc && t->model.state == RM_TRACE_DEALLOCATED;
}

// The hits that can have changed the word.
static stop_list storing_threads(invocation *call, const trace *t, const stop_list *stops) {
    stop_list storing = {0};
    for (size_t i = 0; i < stops->count; i++) {
        const bridge_stop *stop = &stops->items[i];
        if (is_hit(&t->watch, stop) && progress_of_store(call, stop->thread_number) == STORE_DONE)
            RM_PUSH(call->arena, storing, *stop);
    }
    return storing;
}

static void record_hits(invocation *call, trace *t, const stop_list *stops) {
    // A stop can come here more than once: for each thread that hit, and again for a report.
    uint32_t stop_id = bridge_stop_id(call->lldb, false);
    bool is_new_stop = stop_id != t->recorded_stop;
    stop_list storing = is_new_stop ? storing_threads(call, t, stops) : (stop_list){0};
    size_t hits = storing.count;
    bool reads_values = t->may_have_missed || hits > 1;
    RM_ARRAY(rm_store) stores = {0};
    for (size_t i = 0; i < hits; i++) {
        rm_store store = observe_store(call, t, storing.items[i].thread_number, reads_values);
        RM_PUSH(call->arena, stores, store);
    }
    uint64_t earlier_events = t->model.history.event_total;
    t->recorded_stop = stop_id;
    rm_update_trace(call->request, &t->model, stores.items, stores.count, t->may_have_missed);
    t->may_have_missed = false;
    if (have_reads_failed(call)) {
        // To the model an unreadable word means a freed object, but here the read was at fault.
        if (t->model.state == RM_TRACE_LOST)
            t->model.state = RM_TRACING;
        t->has_failed_hits |= hits > 0;
    }
    uint64_t new_events = t->model.history.event_total - earlier_events;
    if (is_new_stop)
        t->wants_stop = hits > 0 && has_reached_stop_flag(t, new_events);
}

// The state of a running trace, going by its process and its watchpoint alone.
static rm_trace_state state_in_debugger(invocation *call, const trace *t) {
    bridge_state process = bridge_process_state(call->lldb);
    bool is_alive = process == BRIDGE_STOPPED || process == BRIDGE_RUNNING;
    if (!is_alive || t->process_id != bridge_process_id(call->lldb))
        return RM_TRACE_PROCESS_GONE;
    bridge_watchpoint found;
    if (!find_watchpoint(call, t->watch.id, &found))
        return RM_TRACE_UNWATCHED;
    return found.predates_exec ? RM_TRACE_PROCESS_GONE : RM_TRACING;
}

bool record_stop(invocation *call, trace *t, const stop_list *stops) {
    t->model.history.arena.on_exhaustion = call->arena->on_exhaustion;
    if (t->model.state == RM_TRACING)
        t->model.state = state_in_debugger(call, t);
    if (t->model.state != RM_TRACING || bridge_process_state(call->lldb) != BRIDGE_STOPPED)
        return false;
    call->overrides = t->overrides;
    if (!open_runtime(call))
        return false;
    record_hits(call, t, stops);
    return true;
}

void update_traces(invocation *call, trace_session *kept) {
    stop_list stops = stopped_threads(call);
    for (size_t i = 0; i < kept->traces.count; i++) {
        trace *t = kept->traces.items[i];
        // The user has control, so the word may have changed unseen, and may again afterwards.
        t->may_have_missed = true;
        record_stop(call, t, &stops);
        t->may_have_missed = true;
        update_watchpoint(call, kept, t);
    }
    bridge_state state = bridge_process_state(call->lldb);
    if (state == BRIDGE_STOPPED) {
        delete_retired(call, kept);
        kept->busy = (busy_meter){0};
    } else if (state != BRIDGE_RUNNING) {
        bridge_forget_ended_watchpoints(call->lldb);
    }
}
