#pragma once

#include "plugin/command.h"

// Graphviz refuses very long strings.
#define MAX_DOT_LABEL 200

typedef struct cycle_report {
    const rm_graph *graph;
    const rm_cycles *certain, *possible;
    const rm_object *object; // the one asked about, or null
    uint64_t limit;          // of the shapes that text and DOT show, in each list
} cycle_report;

// How many members of one cycle text and DOT show; a longer one loses its middle.
enum { MEMBERS_SHOWN = 24 };

// The index of the member to show after this one; the cycle's length after the last.
static inline size_t next_shown(rm_cycle cycle, size_t member) {
    return member + 1 == MEMBERS_SHOWN / 2 && cycle.length > MEMBERS_SHOWN + 1
               ? cycle.length - MEMBERS_SHOWN / 2
               : member + 1;
}

// "cycle of 3 objects, leaked"
const char *describe_shape(invocation *call, const rm_shape *shape, bool is_certain);

void print_cycles_text(invocation *call, const cycle_report *report);
void print_cycles_json(invocation *call, const cycle_report *report);

extern const file_kind cycles_dot_kind;
void write_cycles_dot(invocation *call, const cycle_report *report, output_file *file);
