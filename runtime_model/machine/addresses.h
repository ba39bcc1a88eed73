// Finds the addresses that a stretch of code forms, without knowing where its functions start.
//
// On x86_64 every byte is tried, so other bytes may pass for an instruction. An address that is
// found is only a candidate.
#pragma once

#include "runtime_model/machine/instruction.h"

// The caller sets the first four. To go on with more code, it refills `bytes` from `pc`.
typedef struct rm_address_search {
    rm_cpu cpu;
    uint64_t pc;
    const uint8_t *bytes; // at `pc`
    size_t size;
    uint64_t pages[RM_GENERAL_REGISTERS]; // what the latest adrp put in each register
} rm_address_search;

typedef struct rm_formed_address {
    uint64_t pc, address;
} rm_formed_address;

// False when too few bytes are left for another instruction.
bool rm_next_formed_address(rm_address_search *search, rm_formed_address *found);
