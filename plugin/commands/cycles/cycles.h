#pragma once

#include "plugin/command.h"

// Graphviz refuses very long strings.
#define MAX_DOT_LABEL 200

typedef struct cycle_list {
    const rm_cycles *found;
    RM_ARRAY(rm_explanation) examples; // one tangle of each shape that is shown
} cycle_list;

typedef struct cycle_report {
    const rm_graph *graph;
    cycle_list certain, possible;
    const rm_object *object; // the one asked about, or null
    uint64_t limit;          // of the shapes in each list, and the cycles of each, in text and DOT
} cycle_report;

// "25 cycles of 3 objects, leaked" or "tangle of 2,001 objects, still reachable"
const char *describe_shape(invocation *call, const rm_shape *shape, bool is_certain);

void print_cycles_text(invocation *call, const cycle_report *report);
void print_cycles_json(invocation *call, const cycle_report *report);

extern const file_kind cycles_dot_kind;
void write_cycles_dot(invocation *call, const cycle_report *report, output_file *file);
