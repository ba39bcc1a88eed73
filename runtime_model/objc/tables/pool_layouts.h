// AutoreleasePoolPageData, from objc4's NSObject-internal.h: offsets in bytes.
#pragma once

#include <stdint.h>

// 0xa1a1a1a1 and "AUTORELEASE!". The runtime clears both words before it frees a page.
#define RM_POOL_MAGIC_START UINT64_C(0x4f545541a1a1a1a1)
#define RM_POOL_MAGIC_END UINT64_C(0x21455341454c4552)

enum {
    RM_POOL_NEXT = 16,
    RM_POOL_THREAD = 24,
    RM_POOL_PARENT = 32,
    RM_POOL_CHILD = 40,
    RM_POOL_DEPTH = 48,
    RM_POOL_HEADER_SIZE = 56,
    RM_POOL_PAGE_SIZE = 4096, // PAGE_MIN_SIZE, on arm64 too

    // From objc4-818.2, the bits above these count the releases after the first.
    RM_POOL_POINTER_BITS = 48,
};
