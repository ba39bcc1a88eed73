// What is known of this process's runtimes, and which of libobjc's tables can be reached.
#pragma once

#include "runtime_model/objc/objects/tagged.h"

typedef enum rm_runtime_table {
    RM_SIDE_TABLES,
    RM_ASSOCIATION_TABLE,
    RM_CLASS_NAME_TABLE,
    RM_RUNTIME_TABLE_COUNT
} rm_runtime_table;

typedef struct rm_table_location {
    const char *problem; // why it cannot be reached; then the other two are null and 0
    const char *symbol;  // that led to it
    uint64_t address;
} rm_table_location;

typedef struct rm_runtime_report {
    const rm_abi *abi;
    const char *path;       // of libobjc; null when it was not found
    const char *swift_path; // of the image with Swift's runtime; null when there is none
    // Without libobjc, the rest is empty.
    const char *tagging_problem; // why `tagging` cannot be relied on, or null
    rm_tagging tagging;
    unsigned stripe_count;
    rm_table_location tables[RM_RUNTIME_TABLE_COUNT];
} rm_runtime_report;

// Never fails: each part says what is wrong with it.
rm_runtime_report rm_report_runtime(rm_request *request);
