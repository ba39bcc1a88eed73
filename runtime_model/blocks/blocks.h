// Blocks, as libclosure lays them out: the header, what was captured, and the cells of __block
// variables. A block's class says only where it lives; its descriptor says the rest.
#pragma once

#include "runtime_model/blocks/captures.h"
#include "runtime_model/objc/objects/object.h"

extern const rm_decoder rm_block_decoder;

// What a block's flags say of its count.
rm_count_state rm_decode_block_flags(uint32_t flags);
