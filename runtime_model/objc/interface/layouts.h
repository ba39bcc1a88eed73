// Methods, properties, protocols and categories, from objc4's objc-runtime-new.h and objc-opt.h,
// and from dyld's ObjCVisitor.h and objc-shared-cache.h: offsets in bytes.
#pragma once

enum {
    RM_METHOD_TYPES = 8,
    RM_METHOD_IMP = 16,
    RM_METHOD_SIZE = 24,

    RM_SMALL_METHOD_TYPES = 4,
    RM_SMALL_METHOD_IMP = 8,
    RM_SMALL_METHOD_SIZE = 12,
    RM_SMALL_METHOD_TAG = 1, // in a Method, and so in the keys of smallMethodIMPMap

    RM_PROPERTY_ATTRIBUTES = 8,
    RM_PROPERTY_SIZE = 16,

    RM_PROTOCOL_NAME = 8,

    RM_CATEGORY_CLASS = 8,
    RM_CATEGORY_METHODS = 16,
    RM_CATEGORY_CLASS_METHODS = 24,
    RM_CATEGORY_PROTOCOLS = 32,
    RM_CATEGORY_PROPERTIES = 40,
    RM_CATEGORY_CLASS_PROPERTIES = 48, // only with RM_IMAGE_HAS_CLASS_PROPERTIES
    RM_CATEGORY_SIZE = 56,

    // The low bits of a pointer to lists.
    RM_LISTS_TAG_MASK = 3,
    RM_RO_LIST_OF_LISTS = 1,
    RM_RW_LIST_ARRAY = 1,
    RM_RW_LIST_OF_LISTS = 2,
    RM_LIST_OF_LISTS_INDEX_BITS = 16,

    RM_LIST_ARRAY_LISTS = 8, // after the count

    // objc_headeropt_rw_t, which tells which of the shared cache's images are loaded.
    RM_IMAGE_TABLE_COUNT = 0,
    RM_IMAGE_TABLE_ENTRY_SIZE = 4,
    RM_IMAGE_IS_LOADED = 1, // a bit of an entry

    // objc_opt_t, in libobjc's __objc_opt_ro.
    RM_OPT_VERSION_WITH_BASE = 16,
    RM_OPT_SELECTOR_BASE = 40,
    RM_OPT_SIZE = 48,

    RM_IMAGE_INFO_FLAGS = 4,
    RM_MACH_HEADER_CPU_SUBTYPE = 8,
    RM_MACH_HEADER_FLAGS = 24,
    RM_MACH_HEADER_SIZE = 28,
    RM_CPU_SUBTYPE_MASK = 0xffffff,
    RM_CPU_SUBTYPE_ARM64E = 2,

    RM_END_MARKER = 1, // the selector in the last bucket of a method cache on x86_64

    // preopt_cache_t, from the start of its entries, and the bits of one of those.
    RM_PREBUILT_VERSION = 4,
    RM_PREBUILT_HASH = -8, // 16 bits: the shift, and above it the mask
    RM_PREBUILT_SHIFT_BITS = 5,
    RM_PREBUILT_IMP_BITS = 38, // the distance down from the class, in instructions
    RM_PREBUILT_NO_SELECTOR = 0x3ffffff,
};

#define RM_METHOD_LIST_FLAGS 0xffff0003u
#define RM_METHODS_ARE_FIXED_UP 3u // with either bit, each selector is the only copy of its name
#define RM_METHODS_ARE_SMALL (1u << 31)
#define RM_METHODS_HAVE_DIRECT_SELECTORS (1u << 30)
#define RM_METHODS_HAVE_DIRECT_TYPES (1u << 29)

#define RM_IMAGE_HAS_CLASS_PROPERTIES (1u << 6)
#define RM_MACH_O_64_MAGIC 0xfeedfacfu
#define RM_MACH_O_IN_SHARED_CACHE (1u << 31)

// The shared cache's small methods give their selectors as offsets from this one.
#define RM_BASE_SELECTOR "\xf0\x9f\xa4\xaf"
