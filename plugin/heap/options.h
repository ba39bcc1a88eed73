// The flags that shape a scan of the heap: --range, --scan and --timeout.
#pragma once

#include "plugin/command.h"

typedef struct scan_options {
    rm_scan_scope scope;
    double timeout; // in seconds; 0 without --timeout
} scan_options;

bool read_scan_options(invocation *call, scan_options *options);
