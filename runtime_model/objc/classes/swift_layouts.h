// The metadata of what Swift counts, from its Metadata.h and MetadataKind.def: offsets in bytes.
// Those that depend on the ABI are in rm_swift_class_form.
#pragma once

// The first word of metadata that has no isa.
enum {
    RM_SWIFT_KIND_CLASS = 0,
    RM_SWIFT_KIND_CONTEXT = 0x400,     // HeapLocalVariable
    RM_SWIFT_KIND_GENERIC_BOX = 0x500, // HeapGenericLocalVariable
    RM_SWIFT_KIND_ERROR = 0x501,
    RM_SWIFT_KIND_TASK = 0x502,
};

enum {
    // The destructor, then the value witnesses, come before the first word.
    RM_HEAP_METADATA_PREFIX = 16,
    RM_HEAP_OBJECT_SIZE = 16, // the metadata and the counts

    // Of a context and of a generic box.
    RM_BOX_METADATA_OFFSET = 8,
    RM_BOX_METADATA_RECORD = 16,
    RM_BOX_METADATA_SIZE = 24,

    RM_NATIVE_CLASS_SIZE = 56,
    // These follow the flags, the instance size and the class size.
    RM_INSTANCE_ADDRESS_POINT_AFTER_FLAGS = 4,
    RM_ALIGNMENT_MASK_AFTER_SIZE = 4,
    RM_CLASS_ADDRESS_POINT_AFTER_SIZE = 4,
};

// A class's flags.
#define RM_CLASS_IS_PRE_STABLE 1u
#define RM_CLASS_USES_SWIFT_COUNTS 2u
#define RM_CLASS_FLAG_BITS 0xffffu // five are in use

// A record in an image's list of types: a 32-bit offset, with its kind in the low bits.
enum {
    RM_TYPE_RECORD_SIZE = 4,
    RM_TYPE_RECORD_KIND_MASK = 3,
    RM_TYPE_RECORD_IS_DIRECT = 0,
    RM_TYPE_RECORD_IS_INDIRECT = 1,
};

// A generic class's cache starts with a ConcurrentReadableHashMap (Concurrent.h), from Swift 5.4.
// Its elements are a 32-bit capacity, then pointers to entries (MetadataCache.h).
enum {
    RM_GENERIC_CACHE_COUNT = 4,
    RM_GENERIC_CACHE_ELEMENTS = 8,
    RM_GENERIC_CACHE_SIZE = 16,
    RM_CACHE_ELEMENTS_FIRST = 8,
    RM_CACHE_ENTRY_WORDS = 8,
};
