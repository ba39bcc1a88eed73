// Load-exclusive loops, in which plain arm64 retains and releases.
//
// A store-exclusive fails if the thread has taken an exception since its load-exclusive, and a
// watchpoint is one. So under a watchpoint the loop never ends. To get its store done, the thread
// must run one more turn undisturbed, and this finds the places at which to stop it again.
#pragma once

#include "runtime_model/target/request.h"

// Code further than this many bytes from the store is outside its loop, as after a tail call.
#define RM_MAX_LOOP_REACH 1024
// Each exit takes a hardware breakpoint. The architecture allows 16, and most processors have 6.
#define RM_MAX_LOOP_EXITS 16
#define RM_USUAL_DEBUG_REGISTERS 6

// The numbers of a store-exclusive's registers.
typedef struct rm_store_exclusive {
    unsigned address;
    unsigned status; // 0 once it has succeeded
} rm_store_exclusive;

// Whether the instruction that ends at `pc` is a store-exclusive.
bool rm_store_exclusive_before(rm_request *request, uint64_t pc, rm_store_exclusive *store);

// Whether a thread that has hit a watchpoint is still in front of its atomic store.
bool rm_is_before_atomic_store(rm_request *request, uint64_t pc);

typedef struct rm_loop_exits {
    uint64_t addresses[RM_MAX_LOOP_EXITS];
    size_t count;
} rm_loop_exits;

// Where a thread can get to from `pc`, just after a failed store-exclusive: the instruction after
// each store-exclusive in reach, and the first of each path that leads to none. Whatever its
// registers hold, the thread arrives at one of them without a call, a return, a system call, or
// running any instruction twice. Fails, saying why, if it cannot store again in that way.
bool rm_find_loop_exits(rm_request *request, uint64_t pc, rm_loop_exits *exits);
