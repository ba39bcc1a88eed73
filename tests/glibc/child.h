// A run of churn.c, as a target for the model. It knows only the symbols that libc exports.
#pragma once

#include "runtime_model/malloc/allocator.h"
#include "tests/glibc/churn.h"

#include <sys/types.h>

typedef struct child {
    rm_target target;
    rm_arena *arena;
    pid_t pid;
    int memory;
    uint64_t log;
    RM_ARRAY(rm_region) regions;
    const uint8_t *libc_file;
    size_t libc_file_size;
    uint64_t libc_base;

    bool hides_regions;
    size_t reads;
    // Sees each read, may change its bytes, and returns how many the model gets. May be null.
    size_t (*filter)(struct child *self, uint64_t address, uint8_t *bytes, size_t size);
} child;

// Returns once the scene is ready. The scene "stepped" is then stopped, and traced.
child *start_child(rm_arena *arena, const char *scene, unsigned seed);
void end_child(child *self);
// Runs one instruction of the main thread.
void step_child(child *self);

typedef RM_ARRAY(rm_range) block_list;

typedef struct child_record {
    block_list live;  // in order of address
    block_list freed; // those whose address was not handed out again
} child_record;

child_record read_record(child *self, rm_arena *arena);

typedef struct walk_result {
    block_list blocks; // in order of address, of the regions that were walked whole
    size_t regions;
    const char *problem; // the first, or null
} walk_result;

// Asks every zone for every block.
walk_result walk_zones(rm_request *request);
