// An object's retain count, as any decoder gives it.
#pragma once

#include "runtime_model/objc/tables/side_table.h"

typedef enum rm_count_home {
    RM_COUNTED_NOWHERE, // nil, classes, tagged pointers, constants, zombies
    RM_COUNTED_BY_RUNTIME,
    RM_COUNTED_BY_SWIFT,
    RM_COUNTED_IN_BLOCK,
    RM_COUNTED_BY_CF,
    RM_COUNTED_BY_DISPATCH,
    RM_COUNTED_BY_CLASS,  // it overrides retain or release
    RM_COUNTED_SOMEWHERE, // which of these is not known
} rm_count_home;

typedef enum rm_certainty { RM_UNKNOWN, RM_AT_LEAST, RM_EXACT } rm_certainty;

// The word that every retain and release of an object writes.
typedef struct rm_count_word {
    uint64_t address; // 0 where there is no such word
    size_t size;
    size_t steady_byte; // the one that is least likely to change in the object's life
} rm_count_word;

// What one value of that word says.
typedef struct rm_count_state {
    bool is_valid;  // false: the word holds no count any more
    uint64_t count; // without the side table's part
    bool uses_side_table, is_deallocating, is_weakly_referenced, has_associations;
    uint64_t class_address; // 0 where the word has none
} rm_count_state;

typedef struct rm_retain_count {
    rm_count_home home;
    rm_certainty certainty;
    uint64_t total;
    const char *caveat; // why it is not exact, or may be changing; else null
    rm_remedy remedy;   // for the caveat
    bool is_deallocating;
    bool may_be_deallocating; // what would say so is out of reach
    bool is_pinned;           // the count overflowed, or the object is immortal: it is never freed
    rm_count_word word;

    // RM_COUNTED_BY_RUNTIME: total = in_isa + in_side_table + implicit.
    uint64_t in_isa, in_side_table, implicit;
    bool has_read_side_table;
    rm_side_entry side;

    // RM_COUNTED_BY_SWIFT: `total` is the strong count. The other two are as stored, each with 1
    // held on behalf of the stronger kind of reference; an immortal object has neither.
    uint64_t swift_side_entry; // 0 while the counts are inline
    uint32_t swift_unowned, swift_weak;
    // With `is_deallocating`: deinit may have ended, and left the memory to unowned references.
    bool may_be_deinitialized;

    // RM_COUNTED_BY_DISPATCH: `total` is the program's references, and these are libdispatch's own.
    uint32_t dispatch_internal;
    bool has_uncounted_holders; // a pointer may stand for one of those
} rm_retain_count;

static inline bool rm_has_custom_retain(const rm_retain_count *count) {
    return count->home == RM_COUNTED_BY_CLASS || count->home == RM_COUNTED_BY_CF ||
           count->home == RM_COUNTED_BY_DISPATCH;
}

static inline rm_retain_count rm_no_count(const char *reason) {
    return (rm_retain_count){.home = RM_COUNTED_NOWHERE, .caveat = reason};
}

static inline rm_retain_count rm_unknown_count(rm_count_home home, const char *reason) {
    return (rm_retain_count){.home = home, .caveat = reason, .may_be_deallocating = true};
}

static inline void rm_pin_count(rm_retain_count *count, const char *reason) {
    count->is_pinned = true;
    count->certainty = RM_UNKNOWN;
    count->caveat = reason;
}
