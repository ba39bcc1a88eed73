// Small operations on words.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// For qsort and bsearch, on numbers of any one type.
#define RM_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t rm_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t rm_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

// The `width` bits from bit `shift` up. `width` is at most 64, and `shift` at most 63.
static inline uint64_t rm_field(uint64_t word, unsigned shift, unsigned width) {
    uint64_t mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    return (word >> shift) & mask;
}

// The low `width` bits as a signed number.
static inline int64_t rm_sign_extend(uint64_t value, unsigned width) {
    return (int64_t)(value << (64 - width)) >> (64 - width);
}

static inline uint64_t rm_round_up(uint64_t value, uint64_t unit) {
    return (value + unit - 1) / unit * unit;
}

static inline uint64_t rm_round_down(uint64_t value, uint64_t unit) {
    return value - value % unit;
}

typedef struct rm_range {
    uint64_t start, size;
} rm_range;

static inline uint64_t rm_range_end(rm_range range) {
    return range.start + range.size;
}

static inline bool rm_range_has(rm_range range, uint64_t address) {
    // An address below the start wraps round to a large distance.
    return address - range.start < range.size;
}
