// A pointer has more bits than its address: a signature on arm64e, and a memory tag on any arm64.
#pragma once

#include "runtime_model/target/request.h"

enum { RM_MEMORY_TAG_SHIFT = 56, RM_MEMORY_TAG_COUNT = 16 };

// Where an allocator may put a tag in the pointers that it returns; 0 if the processor allows none.
static inline uint64_t rm_memory_tag_bits(const rm_request *request) {
    uint64_t bits = (uint64_t)(RM_MEMORY_TAG_COUNT - 1) << RM_MEMORY_TAG_SHIFT;
    return request->target->cpu == RM_CPU_ARM64 ? bits : 0;
}

// For a pointer that is never signed, such as one to an object. Any other stray bit stays, and so
// shows that the word is no address.
static inline uint64_t rm_strip_memory_tag(const rm_request *request, uint64_t pointer) {
    return pointer & ~rm_memory_tag_bits(request);
}

// False for a word with other high bits than a memory tag's, as most tagged pointers have.
static inline bool rm_is_address_with_any_tag(const rm_request *request, uint64_t pointer) {
    return rm_strip_memory_tag(request, pointer) >> RM_MEMORY_TAG_SHIFT == 0;
}

// For a pointer to data, which the runtime may have signed.
static inline uint64_t rm_strip(const rm_request *request, uint64_t pointer) {
    return pointer & request->masks.data;
}

// For a pointer to code, which is signed even where isas are not.
static inline uint64_t rm_strip_code(const rm_request *request, uint64_t pointer) {
    return pointer & request->masks.code;
}
