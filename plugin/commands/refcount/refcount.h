// The two views of a refcount report.
#pragma once

#include "plugin/command.h"

// Rows of each list in the text, without --all.
#define MAX_REFCOUNT_ROWS 20

void print_refcount_json(invocation *call, const rm_refcount_report *answer);
void print_refcount_text(invocation *call, const rm_refcount_report *answer);
