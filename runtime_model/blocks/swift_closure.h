// The block in which Swift wraps a closure for Objective-C. It has no layout, and its captures are
// the closure's two words.
#pragma once

#include "runtime_model/blocks/block.h"

enum {
    RM_WRAPPED_CODE = RM_BLOCK_HEADER_SIZE,
    RM_WRAPPED_CONTEXT = RM_WRAPPED_CODE + 8,
    RM_WRAPPER_SIZE = RM_WRAPPED_CONTEXT + 8,
};

// False for any other block. All blocks of one literal give the same verdict.
bool rm_unwrap_swift_closure(rm_request *request, uint64_t address, const rm_block *block,
                             uint64_t *code, uint64_t *context);
