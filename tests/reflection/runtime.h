// The Swift runtime's own answers. Offsets are spelled out here, not taken from the model.
#pragma once

#include "runtime_model/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

// The addresses that the model deals in are this process's own.
static inline const void *at_address(uint64_t address) {
    return (const void *)address; // NOLINT(performance-no-int-to-ptr)
}

static inline uint32_t u32_at(uint64_t address) {
    return *(const uint32_t *)at_address(address);
}

static inline uint64_t word_at(uint64_t address) {
    return *(const uint64_t *)at_address(address);
}

// Where the relative pointer at an address leads, or 0.
uint64_t relative_target(uint64_t address);

// A generic type gets `argument` for every parameter. 0 when that breaks a requirement.
uint64_t runtime_instantiate(uint64_t descriptor, uint64_t argument);
const char *runtime_name(rm_arena *arena, uint64_t metadata);

typedef struct runtime_field {
    uint64_t metadata; // 0 for a case without a payload
    uint64_t offset;
} runtime_field;

// One of the `count` stored properties of a class or a struct, or a case of an enum.
runtime_field runtime_field_of(uint64_t metadata, size_t index, size_t count);
