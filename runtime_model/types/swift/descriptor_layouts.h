// What the compiler writes about types, from Swift's Metadata.h, GenericContext.h and Records.h.
// Offsets are in bytes. Pointers here are relative: signed 32-bit offsets from where they lie.
#pragma once

// The flags that every context descriptor starts with.
enum {
    RM_CONTEXT_KIND_MASK = 0x1f,
    RM_CONTEXT_MODULE = 0,
    RM_CONTEXT_EXTENSION = 1,
    RM_CONTEXT_ANONYMOUS = 2,
    RM_CONTEXT_PROTOCOL = 3,
    RM_CONTEXT_OPAQUE_TYPE = 4,
    RM_CONTEXT_CLASS = 16,
    RM_CONTEXT_STRUCT = 17,
    RM_CONTEXT_ENUM = 18,

    RM_CONTEXT_MAY_BE_NONCOPYABLE = 0x20,
    RM_CONTEXT_IS_UNIQUE = 0x40, // as that of an imported type is not
    RM_CONTEXT_IS_GENERIC = 0x80,
    RM_CONTEXT_OWN_FLAGS_SHIFT = 16, // in an opaque type, the number of underlying types

    RM_PROTOCOL_ALLOWS_VALUES = 1 << 16,

    RM_TYPE_INITIALIZATION_MASK = 3 << 16,
    RM_TYPE_SINGLETON_INITIALIZATION = 1 << 16,
    RM_TYPE_HAS_IMPORT_INFO = 1 << 18,
    RM_CLASS_HAS_NEGATIVE_MEMBERS = 1 << 28,
    RM_CLASS_HAS_RESILIENT_SUPERCLASS = 1 << 29,
};

enum {
    RM_CONTEXT_PARENT = 4,
    RM_CONTEXT_NAME = 8, // of an extension: the mangled type that it extends
    RM_ANONYMOUS_DESCRIPTOR_SIZE = 8,
    RM_EXTENSION_DESCRIPTOR_SIZE = 12,

    RM_DESCRIPTOR_ACCESSOR = 12,
    RM_DESCRIPTOR_FIELDS = 16,

    RM_STRUCT_DESCRIPTOR_FIELD_COUNT = 20, // then where the metadata has their offsets, in words
    RM_VALUE_DESCRIPTOR_SIZE = 28,

    RM_CLASS_DESCRIPTOR_SUPERCLASS = 20,
    RM_CLASS_DESCRIPTOR_BOUNDS = 24, // a pointer with a resilient superclass; else two sizes
    RM_CLASS_DESCRIPTOR_FIELD_COUNT = 36,
    RM_CLASS_DESCRIPTOR_SIZE = 44,
};

// A generic context follows its descriptor: a header, a byte for each parameter, the requirements,
// and the shapes of any packs.
enum {
    RM_GENERIC_TYPE_PREFIX = 8, // what a type has before the header
    RM_GENERIC_PARAMETER_COUNT = 0,
    RM_GENERIC_REQUIREMENT_COUNT = 2,
    RM_GENERIC_FLAGS = 6,
    RM_GENERIC_HEADER_SIZE = 8,
    RM_GENERIC_HAS_PACKS = 1,

    RM_PARAMETER_KIND_MASK = 0x3f,
    RM_PARAMETER_IS_PACK = 1,
    RM_PARAMETER_IS_VALUE = 2,
    RM_PARAMETER_IS_KEY = 0x80, // the metadata has its argument

    RM_REQUIREMENT_KIND_MASK = 0x1f,
    RM_REQUIREMENT_SAME_TYPE = 1,
    RM_REQUIREMENT_SUBJECT = 4,
    RM_REQUIREMENT_TYPE = 8,
    RM_REQUIREMENT_SIZE = 12,

    RM_PACKS_SHAPE_COUNT = 2, // after the number of packs
    RM_PACKS_HEADER_SIZE = 4,
    RM_PACK_SHAPE = 4,
    RM_PACK_SIZE = 8,
};

// The shape of an existential with constraints.
enum {
    RM_SHAPE_TYPE = 4,
    RM_SHAPE_GENERALIZATION = 16, // a generic header, if it has arguments
    RM_SHAPE_HAS_ARGUMENTS = 0x100,
};

// The records of the reflection sections. Each starts with the mangled type that it is about.
enum {
    RM_FIELDS_KIND = 8,
    RM_FIELDS_RECORD_SIZE = 10,
    RM_FIELDS_COUNT = 12,
    RM_FIELDS_HEADER_SIZE = 16,
    RM_FIELDS_OF_OBJC_PROTOCOL = 6,

    RM_FIELD_IS_INDIRECT = 1,
    RM_FIELD_IS_VARIABLE = 2,
    RM_FIELD_IS_ARTIFICIAL = 4,
    RM_FIELD_TYPE = 4,
    RM_FIELD_NAME = 8,
    RM_FIELD_SIZE = 12,

    RM_WITNESSES_PROTOCOL = 4,
    RM_WITNESSES_COUNT = 8,
    RM_WITNESSES_RECORD_SIZE = 12,
    RM_WITNESSES_HEADER_SIZE = 16,
    RM_WITNESS_TYPE = 4, // after its name
    RM_WITNESS_SIZE = 8,

    RM_BUILTIN_SIZE = 4,
    RM_BUILTIN_ALIGNMENT = 8,
    RM_BUILTIN_FLAGS = 10,
    RM_BUILTIN_STRIDE = 12,
    RM_BUILTIN_EXTRA_INHABITANTS = 16,
    RM_BUILTIN_RECORD_SIZE = 20,
    RM_BUILTIN_IS_BITWISE_TAKABLE = 1,

    RM_MPENUM_FLAGS = 4,
    RM_MPENUM_WORDS = 6, // from the flags on
    RM_MPENUM_MASK_SIZE = 8,
    RM_MPENUM_MASK_OFFSET = 10,
    RM_MPENUM_MASK = 12,
    RM_MPENUM_USES_SPARE_BITS = 1,
};
