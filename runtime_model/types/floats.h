// The target's floating-point numbers.
#pragma once

#include "runtime_model/target/target.h"

// A float, double or long double of the target, rounded to a double where it is wider.
double rm_decode_float(rm_cpu cpu, const uint8_t *bytes, uint64_t size);

static inline uint64_t rm_long_double_size(const rm_target *target) {
    return target->is_darwin && target->cpu == RM_CPU_ARM64 ? 8 : 16;
}
