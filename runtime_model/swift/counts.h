// A native Swift object's counts, from Swift's RefCount.h: offsets in bytes.
#pragma once

#include "runtime_model/base/arithmetic.h"

enum {
    RM_SWIFT_OBJECT_COUNTS = 8,
    RM_SWIFT_HEADER_SIZE = 16,

    // The side entry, to which the counts move when the first weak reference is made.
    RM_SWIFT_ENTRY_COUNTS = 16,
    RM_SWIFT_ENTRY_WEAK_COUNT = 24,
    RM_SWIFT_ENTRY_SIZE = 28,
};

// The bits of the count word.
enum {
    RM_SWIFT_UNOWNED_SHIFT = 1,
    RM_SWIFT_UNOWNED_BITS = 31,
    RM_SWIFT_DEINITING_BIT = 32,
    RM_SWIFT_STRONG_SHIFT = 33,
    RM_SWIFT_STRONG_BITS = 30,
    RM_SWIFT_SLOW_BIT = 63, // UseSlowRC: the word does not hold the counts

    // With the slow bit, this one says that the bits below it are a side entry's address, shifted.
    RM_SWIFT_SIDE_ENTRY_BIT = 62,
    RM_SWIFT_SIDE_ENTRY_SHIFT = 3,

    // No real unowned count comes near this, but half of a pointer is usually above it.
    RM_SWIFT_LIKELY_UNOWNED_LIMIT = 1 << 20,
};

typedef struct rm_swift_counts {
    bool is_inline; // the word holds the counts itself

    // When it is inline.
    uint32_t strong, unowned;
    bool is_deiniting;

    // When it is not.
    bool is_immortal;
    uint64_t side_entry; // 0 when there is none
} rm_swift_counts;

static inline rm_swift_counts rm_decode_swift_counts(uint64_t word) {
    bool is_slow = rm_field(word, RM_SWIFT_SLOW_BIT, 1);
    rm_swift_counts counts = {
        .is_inline = !is_slow,
        .strong = (uint32_t)rm_field(word, RM_SWIFT_STRONG_SHIFT, RM_SWIFT_STRONG_BITS),
        .unowned = (uint32_t)rm_field(word, RM_SWIFT_UNOWNED_SHIFT, RM_SWIFT_UNOWNED_BITS),
        .is_deiniting = rm_field(word, RM_SWIFT_DEINITING_BIT, 1),
        .is_immortal = is_slow && (uint32_t)word == UINT32_MAX,
    };
    // The field is the count less one, until deinit begins.
    if (!counts.is_deiniting)
        counts.strong++;
    if (is_slow && !counts.is_immortal && rm_field(word, RM_SWIFT_SIDE_ENTRY_BIT, 1))
        counts.side_entry = rm_field(word, 0, RM_SWIFT_SIDE_ENTRY_BIT) << RM_SWIFT_SIDE_ENTRY_SHIFT;
    return counts;
}

typedef enum rm_swift_life {
    RM_SWIFT_LIVE,
    RM_SWIFT_IN_DEINIT,
    // Deinit has begun. Unless a thread is still in it, only unowned references keep the memory.
    RM_SWIFT_DEINITED,
    RM_SWIFT_FREED, // only a side entry is left to say so
} rm_swift_life;

// For counts that are inline, in the object or in its side entry.
static inline rm_swift_life rm_swift_life_of(rm_swift_counts counts) {
    if (!counts.is_deiniting)
        return RM_SWIFT_LIVE;
    if (!counts.unowned)
        return RM_SWIFT_FREED;
    // Deinit may retain the object, but must release it again before it ends.
    return counts.strong ? RM_SWIFT_IN_DEINIT : RM_SWIFT_DEINITED;
}

// An object that is not yet freed has an unowned count of at least 1.
static inline bool rm_is_likely_unowned_count(uint32_t count) {
    return count >= 1 && count <= RM_SWIFT_LIKELY_UNOWNED_LIMIT;
}
