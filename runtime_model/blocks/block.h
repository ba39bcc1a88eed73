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
