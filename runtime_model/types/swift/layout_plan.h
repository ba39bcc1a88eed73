// All that is worked out about a type, so that taking a value apart needs no more than its bytes.
// Only the files that implement layout.h and value.h include this.
#pragma once

#include "runtime_model/types/swift/abi.h"
#include "runtime_model/types/swift/value.h"

enum {
    RM_SWIFT_WORD = 8,
    RM_SWIFT_BUFFER_SIZE = 24, // of a container, before its metadata word
    RM_SWIFT_TAG_BITS = 32,    // no tag or case number is wider
    RM_SWIFT_MAX_EXTRA_INHABITANTS = INT32_MAX,
};

// No object's address has these: they are the spare bits and the memory tag of every processor.
#define RM_SWIFT_FLAG_BITS UINT64_C(0xff00000000000007)

typedef struct rm_swift_plan rm_swift_plan;

// Extra inhabitants are bit patterns that are no value of a type. An enum around it takes them, in
// order, for its cases without a payload.
typedef enum rm_swift_inhabitants_kind {
    RM_INHABITANTS_UNKNOWN,
    RM_INHABITANTS_NUMBERS,   // an integer counts up from `first`, in steps of `step`
    RM_INHABITANTS_ODD_TABLE, // a word counts up, while the witness table after it is odd
    RM_INHABITANTS_TAGS,      // the tag of the enum `tagged` counts down from all ones
} rm_swift_inhabitants_kind;

typedef struct rm_swift_inhabitants {
    rm_swift_inhabitants_kind kind;
    uint64_t offset;
    uint32_t taken; // by enums within the type
    uint64_t first;
    uint8_t width, step;
    const rm_swift_plan *tagged;
} rm_swift_inhabitants;

// A word that may be a reference, or a part whose words must be looked at each time.
typedef struct rm_swift_slot {
    uint64_t offset;
    const rm_swift_plan *nested;

    uint64_t mask;     // the bits of the address
    uint64_t tag_bits; // a word with one of these is no pointer
    rm_strength strength;
    rm_swift_reference_kind kind;
    // With Objective-C, a weak or unowned word has a second meaning, which this marker selects.
    uint64_t marker_mask, marker;
} rm_swift_slot;

// A field, an element or a case.
typedef struct rm_swift_member {
    const char *name;
    const rm_type *type;
    const rm_swift_plan *plan; // null for a case that stores nothing
    uint64_t offset;
    bool is_indirect;
    bool is_unsized; // its type has no layout, so its plan is of all the room up to the next member
} rm_swift_member;

// Positions of bits in a payload, lowest first. Only the lowest 32 are listed.
typedef struct rm_swift_bits {
    uint32_t count;
    uint32_t positions[RM_SWIFT_TAG_BITS];
} rm_swift_bits;

// How an enum tells its cases apart.
typedef struct rm_swift_tags {
    uint32_t payload_cases; // they come first among the members
    uint64_t payload_size;
    uint8_t extra_bits; // of the tag, in bytes after the payload

    // With several payloads.
    const uint8_t *spare_mask; // `payload_size` bytes, or null when there are no spare bits
    rm_swift_bits spare;
    rm_swift_bits tag;      // the highest of the spare bits, which hold the low end of the tag
    rm_swift_bits occupied; // the bits that are not spare, which number the cases without a payload
} rm_swift_tags;

struct rm_swift_plan {
    rm_swift_layout layout;
    unsigned depth; // of the plans within it
    rm_swift_inhabitants inhabitants;
    RM_ARRAY(rm_swift_slot) slots; // in order of offset
    RM_ARRAY(rm_swift_member) members;
    const rm_swift_tags *tags;
    // Of a scalar: the spare bits of its first word, and of each later one.
    uint64_t first_spare_bits, later_spare_bits;
    // It may have more spare bits than can be worked out.
    bool may_have_more_spare_bits;

    // A type without a layout has a plan that says so. It is tried again when one of these changes.
    bool is_missing;
    uint64_t tried_metadata, tried_snapshot;
    // Of a weak or unowned reference to such a type. Only witness tables can follow that word.
    const rm_swift_plan *first_word;
};

// Null where rm_swift_layout_of is.
const rm_swift_plan *rm_swift_plan_of(rm_request *request, const rm_type *type);

// A plan begins with its layout.
static inline const rm_swift_plan *rm_plan_with(const rm_swift_layout *layout) {
    return (const rm_swift_plan *)layout;
}

static inline uint64_t rm_swift_plan_size(const rm_swift_plan *plan) {
    return plan->layout.size.size;
}
