// How a decoder builds up its description of an instruction. Private to this folder.
#pragma once

#include "runtime_model/base/arithmetic.h"
#include "runtime_model/machine/instruction.h"

static inline rm_sum plus(unsigned base, uint64_t number) {
    return (rm_sum){base, RM_ZERO_REGISTER, number};
}

static inline rm_sum constant(uint64_t number) {
    return plus(RM_ZERO_REGISTER, number);
}

static inline rm_instruction no_operation(void) {
    return (rm_instruction){
        .is_exact = true, .target = plus(RM_UNKNOWN_REGISTER, 0), .tested = RM_UNKNOWN_REGISTER};
}

static inline void emit(rm_instruction *out, rm_operation_kind kind, unsigned reg, rm_sum sum,
                        unsigned size) {
    if (reg == RM_UNKNOWN_REGISTER || sum.index == RM_UNKNOWN_REGISTER)
        out->is_exact = false;
    bool is_discarded = reg == RM_ZERO_REGISTER || reg == RM_UNKNOWN_REGISTER;
    if (!is_discarded || kind == RM_DO_STORE || kind == RM_DO_CLOBBER)
        out->operations[out->operation_count++] = (rm_operation){kind, reg, size, sum};
}

static inline void clobber(rm_instruction *out, rm_sum address, unsigned size) {
    emit(out, RM_DO_CLOBBER, RM_UNKNOWN_REGISTER, address, size);
}

static inline void overwrite_all(rm_instruction *out, uint32_t registers) {
    out->overwritten |= registers;
    out->is_exact = false;
}

static inline void overwrite(rm_instruction *out, unsigned reg) {
    if (reg < RM_GENERAL_REGISTERS)
        overwrite_all(out, 1U << reg);
}

static inline void mask(rm_instruction *out, unsigned reg, unsigned source) {
    emit(out, RM_DO_MASK, reg, plus(source, 0), 8);
    out->is_exact = false;
}

static inline void go_to(rm_instruction *out, rm_control control, rm_sum target) {
    out->control = control;
    out->target = target;
}
