// Where objc4 keeps a thread's hot pool page and its parked return value: in two of the slots of
// thread-specific data (TSD) that Darwin reserves for it. docs/commands/pools.md says how they are
// reached.
#pragma once

#include "runtime_model/base/map.h"
#include "runtime_model/objc/abi/abi.h"

typedef struct rm_thread_slots {
    uint64_t pthread;
    uint64_t address; // of slot 0; it stays the same for as long as the thread lives
} rm_thread_slots;

// One entry of the thread library's list.
typedef struct rm_pthread {
    uint64_t address;
    uint64_t id;    // the kernel's
    rm_range stack; // empty on Linux, where the id always tells
} rm_pthread;

// That list, which is read when it is first needed. All zeros at first.
typedef struct rm_pthreads {
    bool is_read;
    rm_error problem; // why the list is not whole; else the message is empty
    RM_ARRAY(rm_pthread) list;
} rm_pthreads;

// Needs only the thread's number and id.
bool rm_find_thread_slots(rm_request *request, rm_pthreads *pthreads, const rm_thread *thread,
                          rm_thread_slots *slots);

// These two are for a pthread_t that is known already, as a pool page's is.

bool rm_slots_of_pthread(rm_request *request, uint64_t pthread, rm_thread_slots *slots);
// The thread's number, or 0 when it cannot be told.
uint32_t rm_thread_with_pthread(rm_request *request, uint64_t pthread);

// What a thread's slots hold.
typedef struct rm_pool_state {
    uint64_t hot_page;    // takes the next entry; 0 when the thread has no page
    bool has_placeholder; // one pool is pushed, and has never needed a page
    // On arm64, the latest autoreleased object waits here for a caller to claim it. If none does,
    // it belongs to the innermost pool.
    uint64_t parked;
    uint64_t parked_slot; // its address
} rm_pool_state;

// One read.
bool rm_read_pool_state(rm_request *request, const rm_thread_slots *slots, rm_pool_state *state);
