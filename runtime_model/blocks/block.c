#include "runtime_model/blocks/block.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/classes/class.h"

static bool read_size(rm_request *request, rm_block *block) {
    static const char what[] = "the block descriptor";
    if (block->flags & RM_BLOCK_SMALL_DESCRIPTOR) {
        uint32_t size_and_flag;
        if (!rm_read_u32(request, block->descriptor, what, &size_and_flag))
            return false;
        block->size = size_and_flag & ~RM_SMALL_DESCRIPTOR_HAS_FLAGS;
        return true;
    }
    uint8_t descriptor[RM_DESCRIPTOR_BLOCK_SIZE + sizeof(uint64_t)];
    if (!rm_read(request, block->descriptor, sizeof descriptor, what, descriptor))
        return false;
    block->size = rm_u64(descriptor + RM_DESCRIPTOR_BLOCK_SIZE);
    return true;
}

bool rm_read_block(rm_request *request, uint64_t address, rm_block *block) {
    uint8_t header[RM_BLOCK_HEADER_SIZE];
    if (!rm_read(request, address, sizeof header, "the block", header))
        return false;
    block->flags = rm_u32(header + RM_BLOCK_FLAGS);
    block->invoke = rm_strip_code(request, rm_u64(header + RM_BLOCK_INVOKE));
    block->descriptor = rm_strip(request, rm_u64(header + RM_BLOCK_DESCRIPTOR));
    if (!read_size(request, block))
        return false;
    if (block->size < RM_BLOCK_HEADER_SIZE || block->size > RM_MAX_INSTANCE_SIZE)
        return rm_fail(request, RM_INVALID, block->descriptor,
                       "the block descriptor at " RM_ADDRESS " gives an impossible size",
                       block->descriptor);
    return true;
}
