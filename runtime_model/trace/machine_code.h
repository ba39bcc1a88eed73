// What a trace needs to know of the instructions that write a count.
#pragma once

#include "runtime_model/objc/abi/abi.h"

enum { RM_X86_ZERO_FLAG = 0x40 };

// A compare-and-swap: the registers that hold its values once it has run.
typedef struct rm_swap {
    const char *old_value, *new_value;
    bool sets_zero_flag; // when it succeeds; otherwise nothing says whether it did
} rm_swap;

// Whether the instruction that ends at `pc` is a compare-and-swap.
bool rm_swap_before(rm_request *request, uint64_t pc, rm_swap *swap);

// The start of the function that a direct call just before `pc` enters, or 0. A linker's stub is
// no function.
uint64_t rm_function_called_before(rm_request *request, uint64_t pc);
