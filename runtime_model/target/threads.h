// Regions, threads and stack frames. Each call costs a round trip or more, so each is false once
// the request must stop, just as past the end of a list. A "no" is not an error.
#pragma once

#include "runtime_model/target/request.h"

// Slots further up a stack have no name.
#define RM_MAX_STACK_FRAMES 100000
// How far above a stack pointer an address can be and still be taken for part of that stack.
#define RM_MAX_STACK_BYTES 67108864

// These five are as rm_target describes them.
bool rm_region_at(rm_request *request, uint64_t address, rm_region *region);
bool rm_thread_at(rm_request *request, size_t index, rm_thread *thread);
bool rm_read_registers(rm_request *request, uint32_t thread_number, uint64_t *values);
bool rm_read_register(rm_request *request, uint32_t thread_number, const char *name,
                      uint64_t *value);
bool rm_frame_at(rm_request *request, uint32_t thread_number, uint32_t index,
                 rm_stack_frame *frame);

// Of a thread, these two give only the number and the id, which costs no round trip.
bool rm_thread_ids_at(rm_request *request, size_t index, rm_thread *thread);
bool rm_find_thread(rm_request *request, uint32_t number, size_t *index, rm_thread *thread);

// 0 unless the debug server tells.
uint64_t rm_pthread_of(rm_request *request, uint32_t thread_number);

// Only a leaf function keeps anything below its stack pointer. True unless it is known to be none.
bool rm_may_use_red_zone(rm_request *request, uint32_t thread_number);

typedef struct rm_stack_slot {
    uint32_t thread;
    const char *function, *variable; // null when unknown
    uint64_t offset;                 // in the variable
    uint64_t code;                   // an address in the function
} rm_stack_slot;

// Names an address on that thread's stack. False when no frame ends above it.
bool rm_name_stack_slot(rm_request *request, uint32_t thread_number, uint64_t address,
                        rm_stack_slot *slot);

// The threads that rm_find_stack_slot has asked for so far. All zeros at first.
typedef struct rm_thread_list {
    rm_thread *threads; // one that has not been asked for has the number 0
    size_t count, selected;
    rm_range region; // the last that was asked for
} rm_thread_list;

// As rm_name_stack_slot for an address that may be on any stack, or on none. `heap_block` is an
// address that malloc returned: a region that has it is no stack, which spares asking each thread.
bool rm_find_stack_slot(rm_request *request, rm_thread_list *list, uint64_t address,
                        uint64_t heap_block, rm_stack_slot *slot);
