// What every fuzz target uses.
#pragma once

#include "runtime_model/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : fail_requirement(#condition, __FILE__, __LINE__))
_Noreturn void fail_requirement(const char *condition, const char *file, int line);

// The part of the fuzzer's input that has not been used yet.
typedef struct input {
    const uint8_t *bytes;
    size_t size;
} input;

// A little-endian number of up to 8 bytes. Past its end, the input is all zeros.
uint64_t take(input *in, size_t size);
// The rest as a C string, in an allocation that ends with its first NUL.
char *take_text(input *in, rm_arena *arena);

// An arena whose exhaustion is a finding. Each call clears it.
rm_arena *fresh_arena(void);
