#include "plugin/heap/limits.h"

#include "plugin/arguments.h"
#include "plugin/naming/number.h"

#include <stdio.h>
#include <time.h>

// In seconds: before progress first shows, and between two reports of it.
static const double FIRST_REPORT = 1, TERMINAL_INTERVAL = 0.2, LOG_INTERVAL = 5;
static const char ERASE_LINE[] = "\r\033[K";

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// Also as `memory region` prints one: [0x1000-0x2000)
static bool parse_range(const char *typed, rm_range *range) {
    const char *first = typed + strspn(typed, "[ ");
    size_t first_length = strcspn(first, "-.:,+ ");
    size_t between = strspn(first + first_length, "-.:,+ <");
    const char *second = first + first_length + between;
    size_t second_length = strcspn(second, ")] ");
    uint64_t end;
    if (!first_length || !second_length ||
        second[second_length + strspn(second + second_length, ")] ")] ||
        parse_number(first, first_length, &range->start) ||
        parse_number(second, second_length, &end))
        return false;
    end += memchr(first + first_length, '+', between) ? range->start : 0;
    range->size = end - range->start;
    return end > range->start && range->start < RM_ADDRESS_LIMIT;
}

// Not strtod, whose decimal point is the locale's.
static bool parse_seconds(const char *typed, double *seconds) {
    double unit = 0;
    for (*seconds = 0; *typed && strcmp(typed, "s") != 0; typed++) {
        if (*typed == '.' && unit == 0) {
            unit = 1;
            continue;
        }
        if (*typed < '0' || *typed > '9')
            return false;
        unit /= 10;
        *seconds = unit > 0 ? *seconds + unit * (*typed - '0') : 10 * *seconds + (*typed - '0');
    }
    return *seconds > 0;
}

bool read_limits(invocation *call, scan_limits *limits) {
    const char *range = option_value(call, "--range"), *timeout = option_value(call, "--timeout");
    *limits = (scan_limits){.call = call, .started = now(), .next_report = FIRST_REPORT};
    if (range && !parse_range(range, &limits->range))
        return fail(call,
                    "--range takes START-END or START+SIZE as one word, with the end above the "
                    "start, not '%s'",
                    range);
    return !timeout || parse_seconds(timeout, &limits->timeout) ||
           fail(call, "--timeout takes seconds above 0, such as 30 or 0.5, not '%s'", timeout);
}

static void report(scan_limits *limits, const char *activity, uint64_t percent, double elapsed) {
    bridge *lldb = limits->call->lldb;
    limits->has_status_line = bridge_has_status_line(lldb);
    limits->next_report = elapsed + (limits->has_status_line ? TERMINAL_INTERVAL : LOG_INTERVAL);
    // A script may read the error stream together with the JSON.
    if (limits->call->json && !limits->has_status_line)
        return;
    char line[100];
    snprintf(line, sizeof line, "isa: %s, %" PRIu64 "%% (Ctrl-C stops it)", activity, percent);
    if (!limits->has_status_line) {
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

// Null while the scan may go on.
static const char *find_stop_reason(const scan_limits *limits, double elapsed) {
    if (bridge_was_interrupted(limits->call->lldb))
        return "Ctrl-C";
    return limits->timeout > 0 && elapsed > limits->timeout ? "--timeout" : NULL;
}

static bool goes_on(void *context, const char *activity, uint64_t done, uint64_t total) {
    scan_limits *limits = context;
    double elapsed = now() - limits->started;
    if (!limits->stop_reason)
        limits->stop_reason = find_stop_reason(limits, elapsed);
    if (!limits->stop_reason && elapsed >= limits->next_report)
        report(limits, activity, 100 * done / (total ? total : 1), elapsed);
    return !limits->stop_reason;
}

rm_progress progress_within(scan_limits *limits) {
    return (rm_progress){limits, goes_on};
}

void end_progress(scan_limits *limits) {
    if (limits->has_status_line)
        bridge_print_status(limits->call->lldb, ERASE_LINE);
}
