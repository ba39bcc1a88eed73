#include "runtime_model/inspect/freed.h"

#include "runtime_model/malloc/glibc.h"
#include "runtime_model/malloc/layouts.h"
#include "runtime_model/objc/classes/class.h"

enum { LARGEST_FAST_CHUNK = 128 }; // glibc's default

static bool is_heap_block(rm_request *request, uint64_t address) {
    rm_place place;
    return address % RM_MALLOC_ALIGNMENT == 0 && address == rm_strip(request, address) &&
           rm_is_readable(request, address) && !rm_locate(request, address, &place);
}

// libmalloc's tiny zone shifts each link right by 4 and keeps a checksum in the top 4 bits.
static bool is_tiny_link(rm_request *request, uint64_t word) {
    return word << 4 == 0 || is_heap_block(request, word << 4);
}

// Its nano zone stores a cookie XOR the address, then the number of the next free slot. The cookie
// has only the middle 32 bits. Older versions write just 16 bits of the number.
static bool is_nano_link(uint64_t address, const uint64_t words[2]) {
    enum { SLOTS_PER_BLOCK = 1024, END_OF_LIST = 0x7fb };
    const uint64_t cookie_bits = UINT64_C(0x0000ffffffff0000);
    uint16_t next = (uint16_t)words[1];
    return !((words[0] ^ address) & ~cookie_bits) &&
           (next <= SLOTS_PER_BLOCK || next == END_OF_LIST);
}

static bool is_glibc_link(rm_request *request, uint64_t address, uint64_t word) {
    uint64_t next = rm_reveal_link(address, word);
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
    if (is_plain_link(request, words) || is_nano_link(address, words) ||
        (request->target->is_darwin
             ? is_tiny_link(request, words[0]) && is_tiny_link(request, words[1])
             : is_glibc_link(request, address, words[0])))
        return rm_format(request->arena, "its first word " RM_WORD " looks like a free-list link",
                         words[0]);
    return NULL;
}

static bool is_chunk_size(uint64_t size) {
    return size >= RM_GLIBC_SMALLEST_CHUNK && size % RM_GLIBC_ALIGNMENT == 0 && size < UINT32_MAX;
}

bool rm_has_stale_header(rm_request *request, uint64_t address) {
    uint64_t chunk = address - RM_GLIBC_HEADER_SIZE;
    rm_chunk_header header, neighbour;
    if (request->target->is_darwin || !rm_read_cached(request, chunk, sizeof header, &header) ||
        !is_chunk_size(rm_chunk_size(header)) || header.size_and_flags & RM_GLIBC_IS_MAPPED)
        return false;
    uint64_t next = chunk + rm_chunk_size(header);
    // A chunk that became the top reaches the end of its heap. A small one goes to a fast bin.
    if (header.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE)
        return rm_chunk_size(header) > LARGEST_FAST_CHUNK && next % RM_PAGE == 0;
    if (!is_chunk_size(header.previous_size))
        return false;
    if (rm_read_cached(request, chunk - header.previous_size, sizeof neighbour, &neighbour))
        return rm_chunk_size(neighbour) != header.previous_size;
    return rm_read_cached(request, next, sizeof neighbour, &neighbour) &&
           !(neighbour.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE);
}
