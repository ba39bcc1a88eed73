#pragma once

#include "plugin/command.h"

typedef struct crash_answer {
    rm_crash crash;
    rm_crash_findings findings;
    const char *fault; // the signal or the exception, or null
    uint64_t limit;
} crash_answer;

// One sentence, or null when the evidence points to no cause.
const char *describe_cause(invocation *call, const crash_answer *answer);

void print_crash_text(invocation *call, const crash_answer *answer);
void print_crash_json(invocation *call, const crash_answer *answer);
