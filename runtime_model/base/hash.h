// Hash functions for the model's own tables.
#pragma once

#include <stdint.h>
#include <string.h>

// Fibonacci hashing. Only the high bits of the result are well mixed, so index with those.
static inline uint64_t rm_hash_word(uint64_t word) {
    return word * UINT64_C(0x9e3779b97f4a7c15);
}

// FNV-1a, folded so that the low bits are as good as the high ones.
static inline uint64_t rm_hash_bytes(const void *bytes, size_t size) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash ^ (hash >> 32);
}

static inline uint64_t rm_hash_name(const char *name) {
    return rm_hash_bytes(name, strlen(name));
}
