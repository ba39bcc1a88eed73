// Blocks, as libclosure lays them out: the header, what was captured, and the cells of __block
// variables. A block's class says only where it lives; its descriptor says the rest.
//
// What must hold:
// - A word is called a reference only where the compiler's layout says so. Where there is no
//   layout, or it does not fit the block, every word is of unknown kind and strength.
// - A capture is strong only if something retained it: the block is on the heap and has helpers.
// - Sizes and layouts come from the target, so each walk is bounded by RM_MAX_CAPTURE_BYTES.
#pragma once

#include "runtime_model/blocks/captures.h"
#include "runtime_model/objc/objects/object.h"

extern const rm_decoder rm_block_decoder;

// What a block's flags say of its count.
rm_count_state rm_decode_block_flags(uint32_t flags);
