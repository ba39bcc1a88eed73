// The flags that bound a scan of the heap: --range and --timeout.
#pragma once

#include "plugin/command.h"

typedef struct scan_options {
    rm_range range; // empty without --range
    double timeout; // in seconds; 0 without --timeout
} scan_options;

bool read_scan_options(invocation *call, scan_options *options);
