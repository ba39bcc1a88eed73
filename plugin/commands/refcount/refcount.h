// All that `isa refcount` finds out, and its two views.
#pragma once

#include "plugin/command.h"

// Rows of each list in the text, without --all.
#define MAX_REFCOUNT_ROWS 20

typedef struct refcount_answer {
    rm_object object;
    rm_retain_count count;
    rm_table_entries entries;
} refcount_answer;

void print_refcount_json(invocation *call, const refcount_answer *answer);
void print_refcount_text(invocation *call, const refcount_answer *answer);
