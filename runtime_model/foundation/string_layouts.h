// What clang emits for @"...": offsets in bytes.
#pragma once

enum {
    RM_CFSTRING_FLAGS = 8,
    RM_CFSTRING_CHARACTERS = 16,
    RM_CFSTRING_LENGTH = 24,
    RM_CFSTRING_SIZE = 32,

    RM_CFSTRING_8_BIT = 0x7c8,
    RM_CFSTRING_UTF16 = 0x7d0,
};
