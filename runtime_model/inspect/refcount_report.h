// An object's retain count, with its weak references and its associated objects.
#pragma once

#include "runtime_model/inspect/referrers.h"

typedef struct rm_refcount_report {
    rm_object object;
    rm_retain_count count;
    rm_table_entries entries;
    // The runtime sets these flags with the first entry in a table, and never clears them.
    bool was_weakly_referenced, had_associations;
} rm_refcount_report;

// Never fails: each part says what is wrong with it. `limit` is as in rm_read_table_entries.
rm_refcount_report rm_report_refcount(rm_request *request, const rm_object *object, size_t limit);
