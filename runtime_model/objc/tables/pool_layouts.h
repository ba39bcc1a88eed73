// Where a thread's autorelease pools are, and what a page looks like. Offsets are in bytes.
#pragma once

#include <stdint.h>

// 0xa1a1a1a1 and "AUTORELEASE!". The runtime clears both words before it frees a page.
#define RM_POOL_MAGIC_START UINT64_C(0x4f545541a1a1a1a1)
#define RM_POOL_MAGIC_END UINT64_C(0x21455341454c4552)

// AutoreleasePoolPageData, from objc4's NSObject-internal.h.
enum {
    RM_POOL_NEXT = 16,
    RM_POOL_THREAD = 24,
    RM_POOL_PARENT = 32,
    RM_POOL_CHILD = 40,
    RM_POOL_DEPTH = 48,
    RM_POOL_HEADER_SIZE = 56,
    RM_POOL_PAGE_SIZE = 4096, // PAGE_MIN_SIZE, on arm64 too
    RM_POOL_SLOTS = (RM_POOL_PAGE_SIZE - RM_POOL_HEADER_SIZE) / 8,

    // From objc4-818.2, the bits above these count the releases after the first.
    RM_POOL_POINTER_BITS = 48,
};

// struct pthread_s, from libpthread's types_internal.h.
enum {
    RM_PTHREAD_NEXT = 16, // in the list of all threads
    RM_PTHREAD_STACK_TOP = 176,
    RM_PTHREAD_STACK_BOTTOM = 184,
    RM_PTHREAD_ID = 216,
    RM_PTHREAD_TSD = 224,
};

// Keys of thread-specific data, from libpthread's tsd_private.h and objc4's Threading/darwin.h.
enum {
    RM_TSD_SELF = 0,
    RM_TSD_HOT_PAGE = 43,
    RM_TSD_PARKED = 44,

    RM_POOL_PLACEHOLDER = 1, // in place of a hot page
    // The low bits of ReturnAutoreleaseInfo. On x86_64, and before objc4-866.9, they are all it
    // has.
    RM_PARKED_FLAGS = 3,
};
// In place of a parked value, while the runtime moves one to a page.
#define RM_PARKING_BLOCKED UINT64_MAX
