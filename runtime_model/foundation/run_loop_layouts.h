// The run loop and what it schedules, from swift-corelibs-foundation's CFRunLoop.c. Each has a
// pthread_mutex_t near its start, whose size differs between systems, so offsets are from the end
// of that.
#pragma once

#include "runtime_model/objc/objects/object.h"

typedef enum rm_run_loop_role {
    RM_RUN_LOOP_DATA,
    RM_RUN_LOOP_CODE,
    RM_RUN_LOOP_VERSION, // of a context: 0 or 1
    RM_RUN_LOOP_INFO,    // of a context; its retain and release callbacks follow
    RM_RUN_LOOP_OWNED,
    RM_RUN_LOOP_UNRETAINED,
} rm_run_loop_role;

// Each takes a word.
typedef struct rm_run_loop_field {
    const char *name, *encoding;
    uint8_t offset;
    rm_run_loop_role role;
    uint8_t type_id; // that the CF object here must have, or RM_CF_ANY_TYPE
} rm_run_loop_field;

enum { RM_MOST_RUN_LOOP_FIELDS = 13, RM_LARGEST_RUN_LOOP_FIELDS = 104 };

typedef struct rm_run_loop_layout {
    const char *name;
    uint8_t type_id;
    uint8_t lock; // its offset from the end of CF's header
    rm_teardown teardown;
    rm_run_loop_field fields[RM_MOST_RUN_LOOP_FIELDS + 1]; // the last has no name
} rm_run_loop_layout;

// Null for any other type.
const rm_run_loop_layout *rm_run_loop_layout_of(unsigned type_id);

enum {
    RM_RUN_LOOP_IS_VALID = 1 << 3, // in the header's bits, of anything with a context

    RM_DARWIN_MUTEX_SIZE = 64,
    RM_DARWIN_MUTEX_SIGNATURE = 0x4d555458, // its first word, from libpthread
    RM_DARWIN_MUTEX_IS_FAST = 2,            // may be set in that word
    RM_GLIBC_X86_64_MUTEX_SIZE = 40,
    RM_GLIBC_ARM64_MUTEX_SIZE = 48,
};
