// Blocks, from libclosure's Block_private.h: offsets in bytes.
#pragma once

#include <stdint.h>

enum {
    RM_BLOCK_FLAGS = 8,
    RM_BLOCK_RESERVED = 12,
    RM_BLOCK_INVOKE = 16,
    RM_BLOCK_DESCRIPTOR = 24,
    RM_BLOCK_HEADER_SIZE = 32,

    RM_BLOCK_DEALLOCATING = 1,
    RM_BLOCK_COUNT_MASK = 0xfffe,
    RM_BLOCK_COUNT_SHIFT = 1,
    RM_BLOCK_INLINE_LAYOUT = 1 << 21, // only a small descriptor needs to say so
    RM_BLOCK_SMALL_DESCRIPTOR = 1 << 22,
    RM_BLOCK_NO_ESCAPE = 1 << 23,
    RM_BLOCK_ON_HEAP = 1 << 24,
    RM_BLOCK_HAS_HELPERS = 1 << 25, // functions that copy and dispose of the captures
    RM_BLOCK_HAS_CXX_CAPTURES = 1 << 26,
    RM_BLOCK_IS_GLOBAL = 1 << 28, // also set in one on a stack that does not escape
    RM_BLOCK_HAS_SIGNATURE = 1 << 30,
    RM_BLOCK_HELPERS_SIZE = 16,

    RM_DESCRIPTOR_BLOCK_SIZE = 8, // a small descriptor starts with it, as a u32
    RM_DESCRIPTOR_LAYOUT = 24,    // later by the helpers' size, where there are helpers
    RM_SMALL_DESCRIPTOR_LAYOUT = 8,
    // A descriptor may have flags: its first word, or the u32 before a small one. These ask the
    // runtime to do the helpers' work.
    RM_DESCRIPTOR_GENERIC_HELPERS = 3 << 14,

    // The cell of a __block variable. Its count, heap and helper flags are the block's.
    RM_BYREF_FORWARDING = 8,
    RM_BYREF_FLAGS = 16,
    RM_BYREF_SIZE = 20,
    RM_BYREF_HEADER_SIZE = 24, // then the helpers and the extended layout, where it has them
    RM_BYREF_DISPOSE_HELPER = 32,
    RM_BYREF_KIND_SHIFT = 28,

    // An extended layout below this is three nibbles that count words: strong, __block and weak.
    // Any other points to a string of bytes, each an operation and, in its low nibble, a count.
    // Block_private.h calls that N; clang writes N - 1, and libclosure reads it so.
    RM_LAYOUT_FIRST_POINTER = 0x1000,
};

#define RM_BLOCK_HAS_EXTENDED_LAYOUT (UINT32_C(1) << 31)
#define RM_SMALL_DESCRIPTOR_HAS_FLAGS (UINT32_C(1) << 31)

typedef enum rm_byref_kind {
    RM_BYREF_EXTENDED = 1,
    RM_BYREF_PLAIN,
    RM_BYREF_STRONG,
    RM_BYREF_WEAK,
    RM_BYREF_UNRETAINED,
} rm_byref_kind;

typedef enum rm_layout_operation {
    RM_LAYOUT_PLAIN_BYTES = 1,
    RM_LAYOUT_PLAIN_WORDS,
    RM_LAYOUT_STRONG,
    RM_LAYOUT_BYREF,
    RM_LAYOUT_WEAK,
    RM_LAYOUT_UNRETAINED,
    RM_LAYOUT_LAST_RESERVED_WORDS = 0xa, // the operations up to this skip words of unknown meaning
} rm_layout_operation;
