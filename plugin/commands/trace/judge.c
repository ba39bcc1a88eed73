// Gathers what a verdict needs besides the hits: where the threads are at the start and at the
// report, and one scan for the object's owners.
#include "plugin/commands/trace/trace.h"

#include "plugin/heap/kept.h"
#include "plugin/lldb_bridge/globals.h"
#include "plugin/target.h"

void note_threads_at_start(invocation *call, trace *t) {
    bridge_stop thread;
    for (uint32_t i = 0; bridge_stop_at(call->lldb, i, &thread); i++) {
        t->has_unknown_threads = i == MAX_THREADS_AT_START;
        if (t->has_unknown_threads)
            return;
        rm_backtrace *stack = stack_of(call, t, &t->model.history.arena, thread.thread_number);
        rm_begin_thread(call->request, &t->model, thread.thread_number, stack);
    }
}

typedef struct reading {
    invocation *call;
    trace *t;
} reading;

static const rm_frame *frames_for_reader(void *context, uint64_t pc) {
    const reading *r = context;
    return frames_at(r->call, r->t, pc);
}

static bool is_raw_pointer(void *context, uint64_t address, const uint64_t *field) {
    const reading *r = context;
    return bridge_is_void_pointer(r->call->lldb, address, field);
}

// Null if the process can be read.
static const char *why_unreadable(invocation *call, const trace *t) {
    bridge_state state = bridge_process_state(call->lldb);
    bool is_same =
        t->process_id == bridge_process_id(call->lldb) && t->model.state != RM_TRACE_PROCESS_GONE;
    if (is_same && state == BRIDGE_RUNNING)
        return "the process is running, so the object's owners cannot be found";
    if (!is_same || state != BRIDGE_STOPPED)
        return "the process has ended, so the object's owners cannot be found";
    call->overrides = t->overrides;
    if (open_runtime(call))
        return NULL;
    call->error = NULL;
    return "the runtime cannot be read, so the object's owners cannot be found";
}

// Null if the trace's count can be set against the owners that the object has now.
static const char *why_not_comparable(invocation *call, const trace *t) {
    const rm_trace *model = &t->model;
    bool is_current =
        model->state == RM_TRACING || model->state == RM_TRACE_DEALLOCATED ||
        (model->state == RM_TRACE_STOPPED && t->recorded_stop == bridge_stop_id(call->lldb, false));
    if (!is_current)
        return "the trace ended before this stop, so its count cannot be set against the owners";
    if (t->has_failed_hits || !model->is_count_known)
        return "the trace is incomplete, so its count cannot be set against the owners";
    if (t->has_unknown_threads)
        return "the program had too many threads to note what each was doing at the start";
    return NULL;
}

static void add_threads(invocation *call, trace *t, rm_trace_ending *ending) {
    bridge_stop thread;
    for (uint32_t i = 0; bridge_stop_at(call->lldb, i, &thread); i++)
        if (rm_map_get(&t->model.pools.threads_by_number, thread.thread_number))
            rm_end_thread(call->request, &t->model, ending, thread.thread_number,
                          stack_of(call, t, call->arena, thread.thread_number));
}

static void scan_once(invocation *call, owners_scan *scan) {
    if (scan->was_tried)
        return;
    scan->was_tried = true;
    call->monitor.ignores_interrupts = false;
    scan->graph = open_graph(call);
    call->monitor.ignores_interrupts = true;
    if (!scan->graph)
        mark_partial(call, FORMAT(call, "the heap could not be scanned: %s", call->error));
    call->error = NULL;
}

rm_trace_verdict judge_trace(invocation *call, trace *t, owners_scan *scan) {
    const rm_history *history = &t->model.history;
    if (!history->total.retains && !history->total.releases)
        return (rm_trace_verdict){.reason = "the count has not changed"};
    const char *obstacle = why_unreadable(call, t);
    if (obstacle)
        return (rm_trace_verdict){.reason = obstacle};
    rm_trace_ending ending = {.doubt = why_not_comparable(call, t)};
    add_threads(call, t, &ending);
    if (!ending.doubt) {
        scan_once(call, scan);
        if (!scan->graph || call->was_stopped)
            ending.doubt = "the scan did not finish, so the object's owners are unknown";
    }
    if (!ending.doubt) {
        ending.graph = scan->graph;
        ending.paths = kept_paths(call);
    }
    reading context = {call, t};
    rm_code_reader reader = {.request = call->request,
                             .is_for_swift = t->model.home == RM_COUNTED_BY_SWIFT,
                             .context = &context,
                             .frames_at = frames_for_reader,
                             .is_raw_pointer = is_raw_pointer};
    return rm_judge_trace(&reader, &t->model, &ending);
}
