// Follows a function's code from its entry to where a thread is.
#pragma once

#include "runtime_model/crash/origins.h"

// Of a function whose arguments are looked for.
#define RM_MAX_FOLLOWED_BYTES 8192

// The origins before the instruction at `offset` in `code` or, with `is_in_call`, during the call
// that ends there. RM_DECODED_BYTES bytes past `size` must be readable. False where the function
// has an instruction that is not read, or no path leads there.
bool rm_follow_code(rm_arena *arena, const rm_processor *processor, const uint8_t *code,
                    size_t size, size_t offset, bool is_in_call, rm_origins *origins);
