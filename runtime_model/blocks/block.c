#include "runtime_model/blocks/block.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/class.h"

bool rm_read_block(rm_request *request, uint64_t address, rm_block *block) {
    uint8_t header[RM_BLOCK_HEADER_SIZE], descriptor[16];
    if (!rm_read(request, address, sizeof header, "the block", header))
        return false;
    block->flags = rm_u32(header + RM_BLOCK_FLAGS);
    block->invoke = rm_strip_code(request, rm_u64(header + RM_BLOCK_INVOKE));
    block->descriptor = rm_strip(request, rm_u64(header + RM_BLOCK_DESCRIPTOR));
    bool is_small = block->flags & RM_BLOCK_SMALL_DESCRIPTOR;
    if (!rm_read(request, block->descriptor, is_small ? 4 : 16, "the block descriptor", descriptor))
        return false;
    block->size =
        is_small ? rm_u32(descriptor) & ~RM_SMALL_DESCRIPTOR_HAS_FLAGS : rm_u64(descriptor + 8);
    if (block->size < RM_BLOCK_HEADER_SIZE || block->size > RM_MAX_INSTANCE_SIZE)
        return rm_fail(request, RM_INVALID, block->descriptor,
                       "the block descriptor at " RM_ADDRESS " gives an impossible size",
                       block->descriptor);
    return true;
}
