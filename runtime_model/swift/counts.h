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

typedef struct rm_swift_counts {
    bool is_inline; // the next three hold; otherwise one of the last two may
    uint32_t strong, unowned;
    bool is_deiniting;
    bool is_immortal;
    uint64_t side_entry;
} rm_swift_counts;

static inline rm_swift_counts rm_decode_swift_counts(uint64_t word) {
    bool is_slow = word >> 63, is_deiniting = rm_field(word, 32, 1);
    bool is_immortal = is_slow && (uint32_t)word == UINT32_MAX;
    return (rm_swift_counts){
        .is_inline = !is_slow,
        // The field is the count less one, until deinit begins.
        .strong = (uint32_t)rm_field(word, 33, 30) + !is_deiniting,
        .unowned = (uint32_t)rm_field(word, 1, 31),
        .is_deiniting = is_deiniting,
        .is_immortal = is_immortal,
        .side_entry = word >> 62 == 3 && !is_immortal ? rm_field(word, 0, 62) << 3 : 0,
    };
}

// An object that is not yet freed has an unowned count of at least 1. No real one comes near the
// upper limit, but half of a pointer that is read as counts usually passes it.
static inline bool rm_is_likely_unowned_count(uint32_t count) {
    return count >= 1 && count <= UINT32_C(1) << 20;
}
