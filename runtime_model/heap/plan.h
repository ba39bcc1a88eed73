// Which memory belongs to whom: to an allocator, an image, a thread, or none of them. Private to
// the scan.
#pragma once

#include "runtime_model/heap/heap.h"
#include "runtime_model/heap/ranges.h"
#include "runtime_model/malloc/allocator.h"

// All lists are in order of address.
typedef struct rm_plan {
    rm_range wanted;         // where blocks are looked for
    rm_zone_regions regions; // those that overlap it
    rm_ranges unclaimed;     // writable, and of no zone or image
    // The part of that which is wanted and, once the stacks have been found, is no stack.
    rm_ranges others;
    bool guesses_others;     // there may be blocks in them
    const char *why_guessed; // null when the only reason is that the user named the range
    rm_ranges globals, stacks;
    bool has_stacks;
    uint64_t readable_bytes; // in the whole process
} rm_plan;

// Leaves out the stacks, which cost round trips for each thread, unless there is guessing to do.
bool rm_plan_scan(rm_heap *heap, rm_scan_scope scope, rm_plan *plan);
// Adds the stacks to the plan, and the threads to the heap. It does nothing a second time.
bool rm_find_stacks(rm_heap *heap, rm_plan *plan);

// glibc keeps the stack of a finished thread for the next one. If that is what the mapping is,
// returns the thread's record at its top, which is all that is still in use; else the whole
// mapping. It reads the last page.
rm_range rm_without_finished_stack(rm_heap *heap, rm_range mapping);
