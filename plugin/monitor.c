#include "plugin/monitor.h"

#include <stdio.h>
#include <time.h>

// In seconds: before progress first shows, and between two reports of it.
static const double FIRST_REPORT = 1, TERMINAL_INTERVAL = 0.2, LOG_INTERVAL = 5;
static const char ERASE_LINE[] = "\r\033[K";

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool wants_to_cancel(void *context) {
    invocation *call = context;
    monitor *m = &call->monitor;
    if (m->ignores_interrupts)
        return false;
    if (bridge_was_interrupted(call->lldb))
        m->stop_reason = "Ctrl-C";
    else if (m->timeout > 0 && seconds_now() - m->started > m->timeout)
        m->stop_reason = "--timeout";
    return m->stop_reason != NULL;
}

static void show_progress(void *context, const char *activity, uint64_t done, uint64_t total) {
    invocation *call = context;
    monitor *m = &call->monitor;
    bridge *lldb = call->lldb;
    double elapsed = seconds_now() - m->started;
    if (elapsed < m->next_report)
        return;
    m->has_status_line = bridge_has_status_line(lldb);
    m->next_report = elapsed + (m->has_status_line ? TERMINAL_INTERVAL : LOG_INTERVAL);
    // A script may read the error stream together with the JSON.
    if (call->json && !m->has_status_line)
        return;
    char line[100];
    snprintf(line, sizeof line, "isa: %s, %" PRIu64 "%% (Ctrl-C stops it)", activity,
             100 * done / rm_max(total, 1));
    if (!m->has_status_line) {
        bridge_print_status(lldb, line);
        bridge_print_status(lldb, "\n");
        return;
    }
    // A line that wraps could not be erased.
    size_t room = text_usable_width(bridge_terminal_width(lldb)) - 1;
    if (room < sizeof line)
        line[room] = '\0';
    bridge_print_status(lldb, ERASE_LINE);
    bridge_print_status(lldb, line);
}

rm_monitor begin_monitor(invocation *call) {
    call->monitor.started = seconds_now();
    call->monitor.next_report = FIRST_REPORT;
    return (rm_monitor){call, wants_to_cancel, show_progress};
}

void end_monitor(invocation *call) {
    if (call->monitor.has_status_line)
        bridge_print_status(call->lldb, ERASE_LINE);
    call->monitor.has_status_line = false;
}
