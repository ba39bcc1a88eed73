// The runtime's tables, from objc4's NSObject.mm, objc-weak.h and objc-references.mm: offsets in
// bytes.
#pragma once

#include <stdint.h>

enum {
    RM_STRIPES_ON_DEVICES = 8,
    RM_STRIPES_ELSEWHERE = 64,
    RM_STRIPE_LOCK = 0,
    RM_STRIPE_COUNTS = 8,
    RM_STRIPE_WEAK_TABLE = 32,
    RM_STRIPE_SIZE = 64,

    RM_SIDE_BUCKET_WORD = 8,
    RM_SIDE_BUCKET_SIZE = 16,
    RM_SIDE_COUNT_SHIFT = 2,

    // A weak table, and an entry's out-of-line set of variables, start with a pointer to the slots.
    RM_WEAK_SET_COUNT = 8,
    RM_WEAK_SET_MASK = 16,
    RM_WEAK_SET_MAX_DISPLACEMENT = 24,
    RM_WEAK_ENTRY_REFERRERS = 8,
    RM_WEAK_ENTRY_SIZE = 40,
    RM_WEAK_INLINE_REFERRERS = 4,
    RM_WEAK_OUT_OF_LINE = 2, // in the low bits of the set's count
    RM_WEAK_OUT_OF_LINE_BITS = 2,

    RM_HOLDER_BUCKET_MAP = 8,
    RM_HOLDER_BUCKET_SIZE = 32,
    RM_ASSOCIATION_POLICY = 8,
    RM_ASSOCIATION_VALUE = 16,
    RM_ASSOCIATION_SIZE = 24,

    RM_POLICY_RETAINS = 1, // set for copies too
    RM_POLICY_COPIES = 2,
    RM_POLICY_ATOMIC = 0x300,
    RM_POLICY_SYSTEM = 1 << 16,
};

#define RM_SIDE_WEAKLY_REFERENCED UINT64_C(1)
#define RM_SIDE_DEALLOCATING UINT64_C(2)
#define RM_SIDE_PINNED (UINT64_C(1) << 63)
