// Class metadata, as the compiler emits it and as objc4 extends it at run time.
#ifndef STAND_IN_METADATA_H
#define STAND_IN_METADATA_H

#include "layout.h"
#include "support.h"

#include <objc/runtime.h>

// The header of a method, ivar or property list. The entries follow it.
struct entry_list {
    uint32_t entry_size_and_flags;
    uint32_t count;
};
#define METHOD_LIST_FIXED_UP 3U         // selectors are unique and sorted by address
#define METHOD_LIST_IS_SMALL (1U << 31) // entries are three 32-bit offsets

struct objc_method {
    SEL name;
    const char *types;
    IMP imp;
};

struct objc_ivar {
    int32_t *offset; // null for an anonymous bitfield
    const char *name;
    const char *type;
    uint32_t log2_alignment;
    uint32_t size;
};

struct objc_property {
    const char *name;
    const char *attributes;
};

struct protocol_list {
    uintptr_t count;
    struct protocol *protocols[];
};

// Only the fields that this runtime reads.
struct protocol {
    Class isa;
    const char *name;
    struct protocol_list *inherited;
};

struct category {
    const char *name;
    Class cls;
    struct entry_list *instance_methods;
    struct entry_list *class_methods;
    struct protocol_list *protocols;
    struct entry_list *instance_properties;
    struct entry_list *class_properties;
};

#define RO_META (1U << 0)
#define RO_ROOT (1U << 1)
#define RO_HAS_CXX_STRUCTORS (1U << 2)
#define RO_IS_ARC (1U << 7)
#define RO_HAS_CXX_DTOR_ONLY (1U << 8)

struct class_ro {
    uint32_t flags;
    uint32_t instance_start;
    uint32_t instance_size;
    uint32_t reserved;
    const uint8_t *strong_layout;
    const char *name;
    struct entry_list *methods;
    struct protocol_list *protocols;
    struct entry_list *ivars;
    const uint8_t *weak_layout;
    struct entry_list *properties;
};

// Null, one list, or (with bit 0 set) a counted array of lists with the newest first.
typedef uintptr_t list_array;

struct class_rw_ext {
    struct class_ro *ro;
    list_array methods;
    list_array properties;
    list_array protocols;
    const char *demangled_name;
    uint32_t version;
};

#define RW_META (1U << 0)
#define RW_REALIZING (1U << 19)
#define RW_LOADED (1U << 23)
#define RW_CONSTRUCTED (1U << 25)
#define RW_CONSTRUCTING (1U << 26)
#define RW_COPIED_RO (1U << 27)
#define RW_INITIALIZING (1U << 28)
#define RW_INITIALIZED (1U << 29)
#define RW_REALIZED (1U << 31)

struct class_rw {
    uint32_t flags;
    uint16_t witness;
    uintptr_t ro_or_ext; // bit 0 marks a class_rw_ext
    Class first_subclass;
    Class next_sibling;
};

#define CACHE_FLAG_CXX_CTOR BIT(1)
#define CACHE_FAST_SIZE_MASK 0x0ff8UL
#define CACHE_FLAG_RAW_ISA BIT(13)
#define CACHE_FLAG_DEFAULT_ALLOC BIT(14)
#define CACHE_FLAG_DEFAULT_CORE BIT(15)

struct method_cache {
    uintptr_t buckets; // on arm64 the top 16 bits hold the mask
    uint32_t mask;
    uint16_t occupied;
    uint16_t flags;
};

#define CLASS_IS_SWIFT (BIT(0) | BIT(1)) // before and since its ABI became stable
#define CLASS_HAS_DEFAULT_RR BIT(2)
#define CLASS_DATA_IS_RW BIT(63)

struct objc_class {
    Class isa;
    Class superclass;
    struct method_cache cache;
    uintptr_t bits;
};

// What stands for a Swift class until its first use has a small number for an isa.
static inline bool is_stub(Class cls) {
    return (uintptr_t)cls->isa - 1 < 15;
}

static inline bool is_realized(Class cls) {
    return cls->bits & CLASS_DATA_IS_RW;
}

// For realized classes only.
static inline struct class_rw *rw_of(Class cls) {
    return as_pointer(cls->bits & CLASS_DATA_MASK);
}

// Null unless the class is realized and has been extended.
static inline struct class_rw_ext *ext_of(Class cls) {
    uintptr_t word = is_realized(cls) ? rw_of(cls)->ro_or_ext : 0;
    return word & 1 ? as_pointer(word - 1) : NULL;
}

static inline struct class_ro *ro_of(Class cls) {
    if (!is_realized(cls))
        return as_pointer(cls->bits & CLASS_DATA_MASK);
    struct class_rw_ext *ext = ext_of(cls);
    return ext ? ext->ro : as_pointer(rw_of(cls)->ro_or_ext);
}

static inline bool is_metaclass(Class cls) {
    return ro_of(cls)->flags & RO_META;
}

static inline bool has_default_retain_release(Class cls) {
    return cls->bits & CLASS_HAS_DEFAULT_RR;
}

static inline bool has_cache_flag(Class cls, uintptr_t flag) {
    return cls->cache.flags & flag;
}

static inline void set_cache_flags(Class cls, uintptr_t flags) {
    cls->cache.flags |= (uint16_t)flags;
}

static inline uint32_t entry_count(const struct entry_list *list) {
    return list ? list->count : 0;
}

static inline void *entry_at(struct entry_list *list, uint32_t index) {
    size_t entry_size = list->entry_size_and_flags & ~(METHOD_LIST_FIXED_UP | METHOD_LIST_IS_SMALL);
    return (char *)(list + 1) + index * entry_size;
}

// The Method of a small entry is its address plus 1.
static inline Method method_at(struct entry_list *list, uint32_t index) {
    bool is_small = list->entry_size_and_flags & METHOD_LIST_IS_SMALL;
    return as_pointer((uintptr_t)entry_at(list, index) + is_small);
}

#endif
