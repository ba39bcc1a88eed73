#include "runtime_model/crash/receiver.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/malloc/glibc.h"
#include "runtime_model/malloc/layouts.h"

// BAD_OBJECT, from objc4's NSObject.mm.
#define MID_STORE_MARKER UINT64_C(0x400000000000bad0)

static bool is_text(uint64_t word) {
    for (unsigned shift = 0; shift < 64; shift += 8)
        if (rm_field(word, shift, 8) < ' ' || rm_field(word, shift, 8) > '~')
            return false;
    return true;
}

// glibc keeps a chunk's size between the two blocks, so an overflow destroys it. The walk of the
// heap then stops at one of the two chunks, and its error has the address.
static bool find_chunk_before(rm_request *request, uint64_t address, rm_malloc_block *block) {
    uint64_t chunk = request->error.address;
    rm_chunk_header header;
    if (request->target->is_darwin || request->error.kind != RM_INVALID || chunk >= address ||
        rm_read_some(request, chunk, sizeof header, &header) < sizeof header ||
        chunk + rm_chunk_size(header) + RM_GLIBC_HEADER_SIZE != address ||
        rm_chunk_size(header) < RM_GLIBC_SMALLEST_CHUNK)
        return false;
    rm_range range = {chunk + RM_GLIBC_HEADER_SIZE, rm_chunk_size(header) - 8};
    *block = (rm_malloc_block){.state = RM_BLOCK_IN_USE, .range = range};
    return true;
}

static bool find_block_before(rm_request *request, uint64_t address, rm_malloc_block *block) {
    if (!rm_block_at(request, address - RM_MALLOC_ALIGNMENT, block))
        return find_chunk_before(request, address, block);
    bool is_block = block->state == RM_BLOCK_IN_USE || block->state == RM_BLOCK_FREE;
    return is_block && rm_range_end(block->range) <= address;
}

static rm_neighbour examine_block_before(rm_request *request, const rm_receiver *receiver) {
    rm_malloc_block block;
    if (!find_block_before(request, receiver->address, &block))
        return (rm_neighbour){0};
    rm_neighbour before = {.range = block.range, .is_free = block.state == RM_BLOCK_FREE};
    rm_object object;
    if (!before.is_free && rm_identify_quickly(request, block.range.start, &object) &&
        object.kind == RM_INSTANCE && rm_looks_alive(request, &object))
        before.cls = object.cls;
    uint64_t first = receiver->first_word, last;
    // Zeros are everywhere, and so show nothing.
    before.runs_on = first && rm_read_some(request, rm_range_end(block.range) - 8, 8, &last) == 8 &&
                     (last == first || (is_text(last) && is_text(first)));
    return before;
}

static void examine_object(rm_request *request, rm_receiver *receiver) {
    const rm_object *object = &receiver->object;
    receiver->is_object = true;
    if (object->decoder->is_dead)
        receiver->state = RM_RECEIVER_ZOMBIE;
    else if (rm_count_retains(request, object).is_deallocating)
        receiver->state = RM_RECEIVER_DEALLOCATING;
    else
        receiver->state = RM_RECEIVER_LIVE;
}

static void examine_memory(rm_request *request, rm_receiver *receiver) {
    uint64_t address = receiver->address;
    receiver->is_wild = address != rm_strip(request, address) ||
                        rm_read_some(request, address, 8, &receiver->first_word) < 8;
    if (receiver->is_wild || address % 8)
        return;
    rm_malloc_block block = {0};
    bool has_records = rm_block_at(request, address, &block);
    if (has_records && block.state == RM_BLOCK_FREE) {
        receiver->state = RM_RECEIVER_FREED;
        receiver->block = block.range;
        receiver->former_class = receiver->object.kind == RM_INSTANCE ? receiver->object.cls : NULL;
    } else if (has_records && block.state == RM_BLOCK_IN_USE && block.range.start == address) {
        receiver->state = RM_RECEIVER_CORRUPT;
        receiver->block = block.range;
        receiver->before = examine_block_before(request, receiver);
    } else if (!has_records && !request->target->is_darwin) {
        // The records are sound up to this block's own, which were overwritten with it.
        receiver->before = examine_block_before(request, receiver);
        if (receiver->before.range.size)
            receiver->state = RM_RECEIVER_CORRUPT;
    }
}

rm_receiver rm_examine_receiver(rm_request *request, uint64_t pointer) {
    rm_receiver receiver = {.pointer = pointer, .address = rm_strip_memory_tag(request, pointer)};
    if (pointer == MID_STORE_MARKER) {
        receiver.is_wild = receiver.is_mid_store = true;
    } else if (rm_identify(request, pointer, &receiver.object) &&
               rm_check_allocated(request, &receiver.object)) {
        examine_object(request, &receiver);
    } else {
        receiver.problem = rm_keep_error(request);
        examine_memory(request, &receiver);
    }
    return receiver;
}
