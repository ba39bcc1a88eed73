// What bounds a scan of the heap (--range, --timeout and Ctrl-C), and its progress line.
#pragma once

#include "plugin/command.h"

typedef struct scan_limits {
    invocation *call;
    rm_range range;                       // empty without --range
    double started, timeout, next_report; // in seconds; no timeout is 0
    bool has_status_line;
    const char *stop_reason; // "Ctrl-C" or "--timeout", once one has stopped the job
} scan_limits;

// Reads --range and --timeout, and starts the clock.
bool read_limits(invocation *call, scan_limits *limits);
// Shows progress after a second.
rm_progress progress_within(scan_limits *limits);
void end_progress(scan_limits *limits);
