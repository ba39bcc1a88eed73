// libdispatch's objects since libdispatch-1008 (macOS 10.14, iOS 12), which the Swift toolchain's
// copy shares: offsets in bytes. From its object_internal.h, queue_internal.h and
// event/event_internal.h.
#pragma once

#include <stdint.h>

enum {
    RM_DISPATCH_INTERNAL_COUNT = 8,
    RM_DISPATCH_EXTERNAL_COUNT = 12,
    RM_DISPATCH_HEADER_SIZE = 16,
    RM_DISPATCH_NEXT = 16, // in anything that a queue can hold
    RM_DISPATCH_TARGET = 24,
    RM_DISPATCH_CONTEXT = 32,
    RM_DISPATCH_FINALIZER = 40,

    // A lane is a serial or a concurrent queue, or a source.
    RM_LANE_TAIL = 48,
    RM_LANE_STATE = 56,
    RM_LANE_SERIAL_NUMBER = 64,
    RM_LANE_LABEL = 72,
    RM_LANE_FLAGS = 80,
    RM_LANE_PRIORITY = 84,
    RM_LANE_REFS = 88, // a source's refs, or a queue's specific values
    RM_LANE_STORAGE_COUNT = 96,
    RM_LANE_SIDE_LOCK = 100,
    RM_LANE_HEAD = 104,
    RM_LANE_SIDE_SUSPENDS = 112,
    RM_LANE_SOURCE_FLAGS = 116, // padding in a queue
    RM_LANE_SIZE = 120,

    RM_SOURCE_IS_CANCELLED = 0x10000000, // in the flags

    // dispatch_source_refs_s
    RM_REFS_TYPE = 0,  // which starts with a pointer to the name of its kind
    RM_REFS_OWNER = 8, // the complement of the source's address
    RM_REFS_HANDLERS = 40,
    RM_REFS_PENDING_DATA = 72,
    RM_REFS_SIZE = 80,

    // A continuation is a piece of work. It starts with flags, where an object has its isa.
    RM_CONTINUATION_CONTEXT = 40,
    RM_CONTINUATION_DATA = 48,
    RM_CONTINUATION_CONSUMES = 0x4, // it releases its block after calling it
    RM_CONTINUATION_HAS_BLOCK = 0x10,
    RM_CONTINUATION_FLAG_BITS = 0xfff,

    // The exported dispatch_queue_offsets, in which each is a u16.
    RM_QUEUE_OFFSETS_LABEL = 2,
    RM_QUEUE_OFFSETS_SERIAL_NUMBER = 10,
    RM_QUEUE_OFFSETS_TARGET = 26,
    RM_QUEUE_OFFSETS_SIZE = 28,
};

#define RM_DISPATCH_IMMORTAL INT32_MAX
// In a lane's state.
#define RM_LANE_SUSPENDED UINT64_C(0xfe00000000000000)
#define RM_LANE_BUSY UINT64_C(0x00000040ffffffff) // it is on a queue, or a thread is draining it
#define RM_LANE_INACTIVE UINT64_C(0x0180000000000000)
