// The header that every block starts with.
#pragma once

#include "runtime_model/blocks/layouts.h"
#include "runtime_model/target/request.h"

typedef struct rm_block {
    uint32_t flags;
    uint64_t invoke, descriptor;
    uint64_t size; // of the header and the captures
} rm_block;

bool rm_read_block(rm_request *request, uint64_t address, rm_block *block);

// The count in the flags of a block, or of the cell of a __block variable.
static inline unsigned rm_block_count(uint32_t flags) {
    return (flags & RM_BLOCK_COUNT_MASK) >> RM_BLOCK_COUNT_SHIFT;
}
