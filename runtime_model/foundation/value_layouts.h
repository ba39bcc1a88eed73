// CoreFoundation's value types: offsets in bytes from the end of CF's header, and the meaning of
// its bits. From swift-corelibs-foundation's CFString.c, CFNumber.c, CFDate.c, CFData.c and
// CFURL.c, which agree with LLDB's formatters for Darwin (NSString.cpp, Cocoa.cpp).
#pragma once

enum {
    RM_CF_STRING_IS_MUTABLE = 1 << 0,
    RM_CF_STRING_HAS_LENGTH_BYTE = 1 << 2, // before the characters
    RM_CF_STRING_HAS_NUL = 1 << 3,
    RM_CF_STRING_IS_UTF16 = 1 << 4,
    RM_CF_STRING_IS_EXTERNAL = 3 << 5, // these bits also say who frees the buffer
    // A string has a length field unless it is immutable and has a length byte. Inline characters
    // follow that field, and a buffer's address comes before it.
    RM_CF_STRING_BUFFER = 0,
    RM_CF_STRING_LENGTH = 8,
    RM_CF_STRING_CAPACITY = 16, // in bytes, of a mutable one

    RM_CF_NUMBER_TYPE = 7,              // an index: 8, 16, 32 and 64 bits, float, double, 128 bits
    RM_CF_NUMBER_IS_PRESERVED = 1 << 3, // the type is then given in a way that is not published

    RM_CF_DATA_IS_INLINE = 1 << 2,
    RM_CF_DATA_LENGTH = 0,
    RM_CF_DATA_BYTES = 24, // a word later in swift-corelibs; inline bytes follow this pointer
    RM_CF_DATA_ALIGNMENT = 16,

    RM_CF_URL_STRING = 8,
    RM_CF_URL_BASE = 16,

    // NSPathStore2's length is the top of its _lengthAndRefCount, by LLDB's NSString.cpp.
    RM_PATH_STORE_LENGTH_SHIFT = 20,
};
