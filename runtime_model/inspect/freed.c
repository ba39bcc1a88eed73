#include "runtime_model/inspect/freed.h"

#include "runtime_model/malloc/layouts.h"
#include "runtime_model/objc/classes/class.h"

static bool is_heap_block(rm_request *request, uint64_t address) {
    rm_place place;
    return address % RM_MALLOC_ALIGNMENT == 0 && address == rm_strip(request, address) &&
           rm_is_readable(request, address) && !rm_locate(request, address, &place);
}

// libmalloc's tiny zone shifts each link right by 4 and keeps a checksum in the top 4 bits.
static bool is_tiny_link(rm_request *request, uint64_t word) {
    return word << 4 == 0 || is_heap_block(request, word << 4);
}

// Its nano zone stores a random cookie XOR the address, then the number of the next free slot.
static bool is_nano_link(rm_request *request, uint64_t address, const uint64_t words[2]) {
    return rm_is_in_nano_zone(request->abi->is_device, address) && words[0] >> 56 != 0 &&
           words[0] & 0x8080808080808080 && (uint16_t)words[1] <= RM_NANO_SLOTS_PER_BLOCK &&
           words[1] >> 16 == 0;
}

// glibc XORs each link with the page number of the block that holds it.
static bool is_glibc_link(rm_request *request, uint64_t address, uint64_t word) {
    uint64_t next = word ^ address >> 12;
    return next == 0 || is_heap_block(request, next);
}

// A free list leads to other free blocks, or back to the allocator's own state.
static bool is_plain_link(rm_request *request, const uint64_t words[2]) {
    uint64_t next_word;
    if (rm_read_some(request, words[0], 8, &next_word) == 8 && rm_class_of_isa(request, next_word))
        return false;
    return is_heap_block(request, words[0]) ||
           (words[0] == words[1] && words[0] % RM_MALLOC_ALIGNMENT == 0 &&
            rm_is_readable(request, words[0]));
}

const char *rm_signs_of_free(rm_request *request, uint64_t address) {
    uint64_t words[2];
    if (rm_read_some(request, address, sizeof words, words) < sizeof words)
        return NULL;
    if (words[0] == RM_SCRIBBLE_FREED || words[1] == RM_SCRIBBLE_FREED)
        return "it holds 0x5555555555555555, as MallocScribble leaves freed memory";
    if (!is_heap_block(request, address))
        return NULL;
    if (words[0] == 0)
        return words[1] == 0 ? "it is zeroed, as newer allocators leave freed memory"
                             : "its isa is zeroed";
    if (is_plain_link(request, words) ||
        (request->target->is_darwin
             ? is_nano_link(request, address, words) ||
                   (is_tiny_link(request, words[0]) && is_tiny_link(request, words[1]))
             : is_glibc_link(request, address, words[0])))
        return rm_format(request->arena, "its first word " RM_WORD " looks like a free-list link",
                         words[0]);
    return NULL;
}
