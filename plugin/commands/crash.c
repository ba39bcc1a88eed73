#include "plugin/commands/crash/crash.h"

#include "plugin/arguments.h"
#include "plugin/heap/kept.h"
#include "plugin/lldb_bridge/faults.h"
#include "plugin/lldb_bridge/threads.h"
#include "plugin/target.h"
#include "plugin/views/limit.h"
#include "plugin/views/owners.h"

// Not a trap or a Mach-O core's ESR_EC_BRK, which may be the debugger's own breakpoint.
static const char *fault_of(const bridge_thread_stop *stop) {
    static const char *const starts[] = {"SIGSEGV",        "SIGBUS",   "SIGILL",
                                         "SIGABRT",        "EXC_BAD_", "EXC_CRASH",
                                         "EXC_BREAKPOINT", "EXC_ARM_", "ESR_EC_DABORT"};
    const char *reason = stop->signal ? stop->signal : stop->exception;
    for (size_t i = 0; reason && i < RM_COUNT_OF(starts); i++)
        if (strncmp(reason, starts[i], strlen(starts[i])) == 0)
            return reason;
    return NULL;
}

// Linux marks every thread of a core with the signal, and puts the one that had it first.
static bool explain_fault(invocation *call, size_t selected, crash_answer *answer) {
    bridge_thread_stop stop;
    bool is_selected = !call->target.is_core &&
                       bridge_thread_stop_at(call->lldb, selected, &stop) && fault_of(&stop);
    for (size_t i = 0; !is_selected; i++) {
        if (!bridge_thread_stop_at(call->lldb, i, &stop))
            return false;
        if (fault_of(&stop))
            break;
    }
    answer->fault = fault_of(&stop);
    answer->crash = rm_explain_crash(call->request, stop.thread_number, true);
    return true;
}

// Many Mach-O cores do not record why a thread stopped, so any of theirs may have crashed.
static void explain_other_stop(invocation *call, size_t selected, crash_answer *answer) {
    bridge_thread_stop stop;
    if (bridge_thread_stop_at(call->lldb, selected, &stop))
        answer->crash = rm_explain_crash(call->request, stop.thread_number, false);
    for (size_t i = 0; !answer->crash.action && bridge_thread_stop_at(call->lldb, i, &stop); i++) {
        if (i == selected || !(stop.has_reason || call->target.is_core))
            continue;
        rm_crash crash = rm_explain_crash(call->request, stop.thread_number, false);
        if (crash.action || (crash.has_crashed && !answer->crash.has_crashed))
            answer->crash = crash;
    }
}

// What the registers showed is worth having even when the heap cannot be scanned.
static const rm_graph *open_graph_if_needed(invocation *call, const rm_crash *crash) {
    if (!rm_crash_needs_graph(call->request, crash))
        return NULL;
    const rm_graph *graph = open_graph(call);
    if (!graph)
        mark_partial(call, FORMAT(call, "what points to the receiver is unknown: %s", call->error));
    return graph;
}

static bool run(invocation *call) {
    crash_answer answer = {0};
    if (!check_scan_options(call) || !expect_at_most(call, 0) ||
        !read_list_limit(call, REFERENCES_IN_TEXT, &answer.limit) || !open_runtime(call))
        return false;
    size_t selected;
    bridge_thread_count(call->lldb, &selected);
    if (!explain_fault(call, selected, &answer))
        explain_other_stop(call, selected, &answer);
    const rm_graph *graph = open_graph_if_needed(call, &answer.crash);
    answer.findings = rm_find_crash_cause(call->arena, &answer.crash, graph,
                                          graph ? kept_paths(call) : NULL, answer.limit);
    if (!call->json) {
        print_crash_text(call, &answer);
        return true;
    }
    print_crash_json(call, &answer);
    if (graph)
        report_scan(call);
    return true;
}

const command crash_command = {
    .name = "crash",
    .summary =
        "Explain a crash in a message send, a retain or a release: freed, zombie or corrupt.",
    .syntax = "isa crash [--limit N]",
    .details = "Finds the thread that crashed, the receiver and the selector, and says what has "
               "become of the receiver and what still points to it. It also explains a pool drain, "
               "an unrecognized selector and a weak store to a deallocating object. It works on "
               "cores too.",
    .example = "isa crash",
    .options =
        (const option[]){
            {"--limit", "N", "List at most N references (40); 0 lists all."},
            SCAN_OPTIONS,
            {0},
        },
    .run = run,
};
