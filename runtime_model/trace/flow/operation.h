// Instructions, reduced to how they move pointers about. Whatever else one does is "a register
// becomes unknown", or nothing.
#pragma once

#include "runtime_model/base/arithmetic.h"

#include <stddef.h>

// Registers have their numbers in instructions. The last two are in no processor.
enum { RM_ZERO_REGISTER = 32, RM_SCRATCH_REGISTER, RM_FLOW_REGISTERS };
enum { RM_DECODED_BYTES = 32, RM_FLOW_ARGUMENTS = 6 };

// "The sum" is `base` + `index` + `number`.
typedef enum rm_operation_kind {
    RM_DO_SET,     // `reg` becomes the sum
    RM_DO_LOAD,    // `reg` becomes what is stored at the sum
    RM_DO_STORE,   // `reg` is stored at the sum
    RM_DO_CLOBBER, // `reg` becomes unknown
    RM_DO_CALL,    // these three go to the sum
    RM_DO_JUMP,
    RM_DO_BRANCH, // or on to the next instruction
    RM_DO_RETURN,
    RM_DO_STOP, // a trap, or bytes that are no instruction
} rm_operation_kind;

typedef struct rm_operation {
    rm_operation_kind kind;
    unsigned reg, base, index;
    uint64_t number;
    unsigned size; // of a load or a store
} rm_operation;

typedef struct rm_decoded {
    uint64_t size;
    size_t count;
    rm_operation operations[4];
} rm_decoded;

typedef struct rm_operation_decoder {
    // `bytes` has RM_DECODED_BYTES.
    rm_decoded (*decode)(uint64_t address, const uint8_t *bytes);
    unsigned arguments[RM_FLOW_ARGUMENTS], result, stack_pointer, swift_self;
    uint32_t preserved; // the registers that a call keeps
} rm_operation_decoder;

extern const rm_operation_decoder rm_x86_64_decoder, rm_arm64_decoder;

static inline rm_operation rm_sum_of(unsigned base, uint64_t number) {
    return (rm_operation){.base = base, .index = RM_ZERO_REGISTER, .number = number, .size = 8};
}

static inline void rm_emit(rm_decoded *decoded, rm_operation_kind kind, unsigned reg,
                           rm_operation sum) {
    sum.kind = kind;
    sum.reg = reg;
    decoded->operations[decoded->count++] = sum;
}

// For a kind that needs no sum.
static inline void rm_emit_plain(rm_decoded *decoded, rm_operation_kind kind, unsigned reg) {
    rm_emit(decoded, kind, reg, rm_sum_of(RM_ZERO_REGISTER, 0));
}
