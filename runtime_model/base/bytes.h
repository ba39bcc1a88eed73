// Fields of bytes that were read from the target. Every supported target and host is little-endian.
#pragma once

#include "runtime_model/base/arithmetic.h"

#include <stdbool.h>
#include <string.h>

// Text from the target: any bytes, NUL among them, followed by a NUL.
typedef struct rm_text {
    const char *bytes; // null: there is no text
    size_t length;
    bool is_cut;
} rm_text;

static inline uint64_t rm_u64(const uint8_t *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t rm_u32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint16_t rm_u16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

// The target of a relative pointer: a signed 32-bit offset from `address`, where it is stored.
static inline uint64_t rm_relative(uint64_t address, const uint8_t *bytes) {
    return address + (uint64_t)rm_sign_extend(rm_u32(bytes), 32);
}
