// Classes, from objc4's objc-runtime-new.h: offsets in bytes, 781 to 951.1 unless a release is
// named.
#pragma once

enum {
    RM_CLASS_SUPERCLASS = 8,
    RM_CLASS_CACHE = 16,
    RM_CLASS_BITS = 32,
    RM_CLASS_SIZE = 40,

    RM_RW_RO_OR_EXT = 8,
    RM_RW_POINTS_TO_EXT = 1,   // a bit of that pointer
    RM_RW_FIRST_SUBCLASS = 16, // the next sibling follows it
    RM_RW_LISTS_BEFORE_781 = 16,
    RM_RW_FIRST_SUBCLASS_BEFORE_781 = 40,
    RM_RW_EXT_RO = 0,
    RM_RW_EXT_LISTS = 8, // methods, properties, protocols

    RM_RO_INSTANCE_START = 4,
    RM_RO_INSTANCE_SIZE = 8,
    RM_RO_IVAR_LAYOUT = 16,
    RM_RO_NAME = 24,
    RM_RO_METHODS = 32,
    RM_RO_PROTOCOLS = 40,
    RM_RO_IVARS = 48,
    RM_RO_WEAK_IVAR_LAYOUT = 56,
    RM_RO_PROPERTIES = 64,
    RM_RO_SIZE = 72,

    RM_LIST_HEADER_SIZE = 8,

    RM_IVAR_OFFSET = 0,
    RM_IVAR_NAME = 8,
    RM_IVAR_TYPE = 16,
    RM_IVAR_ALIGNMENT = 24,
    RM_IVAR_BYTES = 28,
    RM_IVAR_SIZE = 32,

    // NXMapTable, from maptable.h. A bucket is a name, then a class.
    RM_NAME_TABLE_MASK = 12,
    RM_NAME_TABLE_BUCKETS = 16,
    RM_NAME_TABLE_SIZE = 24,
    RM_NAME_BUCKET_WORDS = 2,
};

// The rest of `bits` is a pointer.
#define RM_BITS_FLAG_MASK 0x8000000000000007u
#define RM_BITS_SWIFT_LEGACY 1u
#define RM_BITS_SWIFT_STABLE 2u // from objc4-750
#define RM_BITS_DEFAULT_RR 4u   // from objc4-750
#define RM_BITS_DEFAULT_RR_BEFORE_750 2u

#define RM_RO_META (1u << 0)
#define RM_RO_ROOT (1u << 1)
#define RM_RO_HAS_CXX_STRUCTORS (1u << 2)
#define RM_RO_HAS_SWIFT_INITIALIZER (1u << 6)
#define RM_RO_IS_ARC (1u << 7)
#define RM_RO_HAS_CXX_DTOR_ONLY (1u << 8)
#define RM_RO_HAS_WEAK_WITHOUT_ARC (1u << 9)

// The class's instances have raw isas: in class_rw_t up to objc4-756.2, and in cache_t since.
#define RM_RW_REQUIRES_RAW_ISA (1u << 15)
#define RM_CACHE_RAW_ISA (1u << 13)

#define RM_RW_COPIED_RO (1u << 27)
#define RM_RW_INITIALIZING (1u << 28)
#define RM_RW_INITIALIZED (1u << 29)
#define RM_RW_FUTURE (1u << 30)
#define RM_RW_REALIZED (1u << 31)
