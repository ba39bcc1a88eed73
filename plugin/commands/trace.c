#include "plugin/commands/trace/trace.h"

#include "plugin/arguments.h"
#include "plugin/heap/kept.h"
#include "plugin/naming/naming.h"
#include "plugin/naming/number.h"
#include "plugin/reading.h"
#include "plugin/session.h"
#include "plugin/target.h"
#include "plugin/views/object.h"

extern const command trace_command;

static void free_trace(trace_session *kept, trace *t) {
    if (t)
        rm_arena_clear(&t->model.history.arena);
    rm_release(&kept->arena, t);
}

static void end_session(void *state) {
    trace_session *kept = state;
    for (size_t i = 0; i < kept->traces.count; i++)
        free_trace(kept, kept->traces.items[i]);
    free_trace(kept, kept->starting);
    rm_arena_clear(&kept->arena);
}

// After a hit that failed, marks every trace that it could have belonged to.
static void recover(void *state, const invocation *call) {
    trace_session *kept = state;
    bool was_hit = call->command == &trace_command && call->words && call->words[0] &&
                   strcmp(call->words[0], "hit") == 0;
    for (size_t i = 0; was_hit && i < kept->traces.count; i++) {
        trace *t = kept->traces.items[i];
        if (t->model.state == RM_TRACING || t->recorded_stop == bridge_stop_id(call->lldb, false))
            t->has_failed_hits = true;
    }
}

static trace_session *traces_of(invocation *call) {
    static const session_user user = {sizeof(trace_session), end_session, recover};
    trace_session *kept = session_state(call, &user);
    kept->arena.on_exhaustion = call->arena->on_exhaustion;
    return kept;
}

// Drops the finished traces of earlier processes, and this one's beyond the newest `limit`.
static void forget_finished(invocation *call, trace_session *kept, size_t limit) {
    size_t finished = 0, count = 0;
    for (size_t i = 0; i < kept->traces.count; i++)
        finished += kept->traces.items[i]->model.state != RM_TRACING;
    for (size_t i = 0; i < kept->traces.count; i++) {
        trace *t = kept->traces.items[i];
        bool is_dropped = false;
        if (t->model.state != RM_TRACING) {
            is_dropped = finished > limit || t->process_id != bridge_process_id(call->lldb);
            finished--;
        }
        if (is_dropped)
            free_trace(kept, t);
        else
            kept->traces.items[count++] = t;
    }
    kept->traces.count = count;
}

// Prints the answer of `start` or `stop`: a line for each trace, which begins with the verb.
static void print_done(invocation *call, const trace_list *traces, const char *verb) {
    output *out = &call->out;
    if (call->json)
        json_open_array(out, "traces");
    for (size_t i = 0; i < traces->count; i++) {
        const trace *t = traces->items[i];
        if (call->json) {
            print_trace_json(call, t, NULL);
            continue;
        }
        text(out, "%s ", verb);
        print_trace_heading(call, t);
        if (t->model.is_count_known)
            text(out, "  retain count %" PRIu64, t->model.count);
        if (t->model.state == RM_TRACING)
            text(out, ", with watchpoint %d", t->watch.id);
        text_end_line(out);
    }
    if (call->json)
        json_close_array(out);
}

static bool start(invocation *call) {
    trace_session *kept = traces_of(call);
    uint64_t stop_count = 0, event_limit = RM_MAX_TRACE_EVENTS;
    rm_object object;
    if (!number_option(call, "--stop-at-count", 0, UINT32_MAX, &stop_count) ||
        !number_option(call, "--max-events", 1, RM_MAX_TRACE_EVENTS, &event_limit) ||
        !require_stopped_process(call))
        return false;
    if (bridge_is_core(call->lldb))
        return fail(call, "a core does not run, so there is nothing to trace; `isa refcount` and "
                          "`isa owners` work on it");
    if (!resolve_object(call, joined_operands(call, 1), &object))
        return false;
    rm_overrides overrides = call->overrides;
    update_traces(call, kept);
    for (size_t i = 0; i < kept->traces.count; i++)
        if (kept->traces.items[i]->model.state == RM_TRACING &&
            kept->traces.items[i]->model.object == object.address)
            return fail(call, RM_ADDRESS " is already being traced", object.address);

    free_trace(kept, kept->starting);
    kept->starting = NULL;
    trace *t = rm_alloc(&kept->arena, 1, sizeof *t);
    kept->starting = t;
    *t = (trace){
        .model.history = {.arena.on_exhaustion = call->arena->on_exhaustion,
                          .event_limit = event_limit},
        .overrides = overrides,
        .process_id = bridge_process_id(call->lldb),
        .stops_at_dealloc = has_option(call, "--stop-at-dealloc") ||
                            (has_option(call, "--stop-at-count") && stop_count == 0),
        .stop_count = stop_count,
        .keeps_running = has_option(call, "--keep-running"),
        .may_have_missed = true,
        .recorded_stop = bridge_stop_id(call->lldb, false),
    };
    if (!rm_begin_trace(call->request, &object, &t->model))
        return fail(call, "cannot trace " RM_ADDRESS " (%s): %s%s", object.address,
                    describe_object(call, &object), call->request->error.message,
                    describe_remedy(call, call->request->error.remedy));
    note_threads_at_start(call, t);
    // The list grows first, so that running out of memory leaves no watchpoint without a trace.
    RM_PUSH(&kept->arena, kept->traces, t);
    kept->traces.count--;
    if (!require_answering_target(call) || !set_watchpoint(call, t))
        return false;
    kept->traces.count++;
    kept->traps_before_store = call->target.cpu == RM_CPU_ARM64;
    kept->starting = NULL;
    forget_finished(call, kept, MAX_FINISHED_TRACES);
    print_done(call, &(trace_list){&t, 1, 1}, "tracing");
    return true;
}

// The traces of the object that the user named, or else all.
static bool choose_traces(invocation *call, trace_session *kept, trace_list *chosen) {
    bool is_named = call->operands.count > 1;
    uint64_t address = 0;
    if (is_named && !resolve_pointer(call, joined_operands(call, 1), &address))
        return false;
    update_traces(call, kept);
    for (size_t i = 0; i < kept->traces.count; i++)
        if (!is_named || kept->traces.items[i]->model.object == address)
            RM_PUSH(call->arena, *chosen, kept->traces.items[i]);
    if (chosen->count > 0)
        return true;
    return is_named ? fail(call, "there is no trace of " RM_ADDRESS, address)
                    : fail(call, "there is no trace; begin one with `isa trace start <object>`");
}

// Why the totals may be too low, or null.
static const char *why_totals_are_lower_bounds(const trace *t) {
    if (t->has_failed_hits)
        return "some hits could not be recorded in full, as a read failed or memory ran out";
    if (t->model.has_merged_hits)
        return "LLDB merged the hits of threads that ran at once: the net count is exact, but the "
               "totals are lower bounds";
    if (t->model.has_unseen_changes)
        return "LLDB did not report some changes, as in an expression or with the watchpoint "
               "disabled: the totals are lower bounds";
    return NULL;
}

// Says what the report lacks. `prefix` names the object when the report has several.
static void mark_gaps(invocation *call, const trace *t, const rm_trace_summary *summary,
                      const char *prefix) {
    const rm_history *history = &t->model.history;
    const char *reason = why_totals_are_lower_bounds(t);
    if (reason)
        mark_partial(call, FORMAT(call, "%s%s", prefix, reason));
    if (!t->model.is_count_known)
        mark_partial(
            call, FORMAT(call, "%sthe count is unknown, as the side table cannot be read", prefix));
    bool lists_events = call->json || has_option(call, "--events");
    if (lists_events && history->event_total > history->ring.count)
        mark_partial(call, FORMAT(call,
                                  "%sonly the last %zu of %" PRIu64
                                  " events are kept; the totals still count them all",
                                  prefix, history->ring.count, history->event_total));
    if (summary->has_cut_backtraces)
        mark_partial(call, FORMAT(call,
                                  "%ssome backtraces lack their outer frames (the limits: %d "
                                  "frames, %d backtraces)",
                                  prefix, RM_MAX_BACKTRACE_FRAMES, RM_MAX_TRACE_BACKTRACES));
}

static void note_state(invocation *call, const trace *t, const char *prefix) {
    const rm_trace *model = &t->model;
    bridge_watchpoint found;
    if (t->end_reason)
        note(call, "%sthe trace gave up its watchpoint: %s", prefix, t->end_reason);
    if (model->state == RM_TRACE_LOST)
        note(call,
             "%sthe trace ended when the word stopped holding this object's count: it got a raw "
             "isa or a pinned count, or was overwritten or freed unseen",
             prefix);
    if (model->pools.has_gaps)
        note(call, "%sthe autorelease pools could not be read at every hit", prefix);
    if (model->state == RM_TRACING && find_watchpoint(call, t->watch.id, &found) &&
        !found.is_enabled)
        note(call, "%snothing is recorded until `watchpoint enable %d`", prefix, found.id);
}

static void print_reports(invocation *call, const trace_list *traces,
                          const rm_trace_summary *summaries) {
    if (call->json)
        json_open_array(&call->out, "traces");
    for (size_t i = 0; i < traces->count; i++) {
        if (call->json) {
            print_trace_json(call, traces->items[i], &summaries[i]);
        } else {
            print_trace_text(call, traces->items[i], &summaries[i]);
            text_end_line(&call->out);
        }
    }
    if (call->json)
        json_close_array(&call->out);
}

static bool report(invocation *call) {
    trace_session *kept = traces_of(call);
    trace_list chosen = {0};
    if (!check_scan_options(call) || !choose_traces(call, kept, &chosen))
        return false;
    owners_scan scan = {0};
    rm_trace_summary *summaries = rm_alloc(call->arena, chosen.count, sizeof *summaries);
    for (size_t i = 0; i < chosen.count; i++) {
        trace *t = chosen.items[i];
        summaries[i] = rm_summarize_trace(call->arena, &t->model, judge_trace(call, t, &scan));
        const char *prefix = chosen.count > 1 ? FORMAT(call, RM_ADDRESS ": ", t->model.object) : "";
        mark_gaps(call, t, &summaries[i], prefix);
        note_state(call, t, prefix);
    }
    print_reports(call, &chosen, summaries);
    return true;
}

static bool stop(invocation *call) {
    trace_session *kept = traces_of(call);
    trace_list chosen = {0}, stopped = {0};
    if (!choose_traces(call, kept, &chosen))
        return false;
    for (size_t i = 0; i < chosen.count; i++) {
        if (chosen.items[i]->model.state != RM_TRACING)
            continue;
        if (!require_stopped_process(call))
            return false;
        chosen.items[i]->model.state = RM_TRACE_STOPPED;
        RM_PUSH(call->arena, stopped, chosen.items[i]);
    }
    update_traces(call, kept);
    if (stopped.count == 0)
        note(call, "the trace had already ended; `isa trace report` still shows it");
    print_done(call, &stopped, "stopped tracing");
    return true;
}

static bool clear(invocation *call) {
    trace_session *kept = traces_of(call);
    if (!expect_at_most(call, 1))
        return false;
    update_traces(call, kept);
    size_t before = kept->traces.count;
    forget_finished(call, kept, 0);
    if (call->json)
        json_count(&call->out, "cleared", before - kept->traces.count);
    else
        text_line(&call->out, "finished traces cleared: %zu", before - kept->traces.count);
    return true;
}

// What a trace's watchpoint runs. It names its process, whose target may not be the selected one.
static bool hit(invocation *call) {
    const char *typed = joined_operands(call, 1);
    uint64_t process_number;
    if (call->json || parse_number(typed, strlen(typed), &process_number))
        return fail(call, "`isa trace hit` is run by a trace's watchpoint, not by hand");
    if (process_number != bridge_process_number(call->lldb)) {
        bridge_use_process(call->lldb, (uint32_t)process_number);
        if (process_number != bridge_process_number(call->lldb)) {
            // Its target is being deleted, and LLDB is waiting for the program to stop.
            bridge_interrupt_soon((uint32_t)process_number);
            return true;
        }
        session *other = begin_session(call->lldb, call->session);
        if (!other)
            return fail(call, "out of memory");
        memmove(other->on_exhaustion, call->session->on_exhaustion, sizeof(jmp_buf));
        call->session = other;
    }
    handle_hit(call, traces_of(call));
    return true;
}

static const subcommand subcommands[] = {
    {.name = "start",
     .summary = "Begin to record an object's retains and releases, to find a leak or an "
                "over-release.",
     .syntax = "isa trace start <object> [--stop-at-dealloc] [--stop-at-count N] [--max-events N] "
               "[--keep-running]",
     .details = "Takes one hardware watchpoint. Continue the program, then see `isa trace "
                "report`. The trace ends by itself at dealloc. LLDB aborts an expression that "
                "retains a traced object: disable the watchpoint for it.",
     .example = "isa trace start self->_session --stop-at-dealloc",
     .flags = {"--stop-at-dealloc", "--stop-at-count", "--max-events", "--keep-running"},
     .run = start},
    {.name = "report",
     .summary = "Show who has retained and released a traced object, and whom to suspect.",
     .syntax = "isa trace report [<object>] [--events]",
     .details = "With no object, it reports on every trace. It scans the heap for the object's "
                "owners, and names a suspect only if they show a leak or an over-release. A report "
                "outlives the object and the process, until `isa trace clear`.",
     .example = "isa trace report --events",
     .flags = {"--events", "--range", "--scan", "--timeout"},
     .repeats = true,
     .run = report},
    {.name = "stop",
     .summary = "End a trace, and free its watchpoint.",
     .syntax = "isa trace stop [<object>]",
     .details = "With no object, it ends every trace. `isa trace report` still shows them.",
     .example = "isa trace stop self->_session",
     .run = stop},
    {.name = "clear",
     .summary = "Forget the traces that have ended.",
     .syntax = "isa trace clear",
     .details = "A trace that is still recording is kept.",
     .example = "isa trace clear",
     .run = clear},
    {.name = "hit", .summary = "Internal: what a trace's watchpoint runs.", .run = hit},
    {0},
};

static bool run(invocation *call) {
    // Ctrl-C is meant for the traced program, and must not cost the record of a hit.
    call->monitor.ignores_interrupts = true;
    return call->subcommand->run(call);
}

const command trace_command = {
    .name = "trace",
    .summary = "Record who retains and releases an object while the program runs.",
    .subcommands = subcommands,
    .details = "Each trace takes one hardware watchpoint, and ends by itself at dealloc. Its "
               "report outlives the object and the process, until `clear`. LLDB aborts an "
               "expression that retains a traced object: disable the watchpoint for it.",
    .example = "isa trace start self->_session --stop-at-dealloc",
    .options =
        (const option[]){
            {"--stop-at-dealloc", NULL, "Stop the program at the last release."},
            {"--stop-at-count", "N", "Stop it each time the count becomes N."},
            {"--max-events", "N", "Keep the last N events; the default is 100000."},
            {"--keep-running", NULL, "Do not stop a program that hits keep busy for ten seconds."},
            {"--events", NULL, "Add the timeline to the report."},
            SCAN_OPTIONS,
            {0},
        },
    .run = run,
};
