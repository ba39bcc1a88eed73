// Realization: turning a class as the compiler left it into one that can be used.
#include "classes.h"
#include "selectors.h"

#include <string.h>

void set_instance_size(Class cls, uint32_t size) {
    if (ro_of(cls)->instance_size != size)
        ro_of(cls)->instance_size = size;
    // With 8 added, clearing bit 3 rounds the size up to 16. Zero means that it does not fit.
    uintptr_t fast_size = (round_up(size, 8) + 8) & CACHE_FAST_SIZE_MASK;
    cls->cache.flags &= (uint16_t)~CACHE_FAST_SIZE_MASK;
    set_cache_flags(cls, fast_size >= size ? fast_size : 0);
}

void inherit_and_link(Class cls) {
    if (is_metaclass(cls))
        set_cache_flags(cls, CACHE_FLAG_META | CACHE_FLAG_RAW_ISA);
    Class superclass = cls->superclass;
    if (superclass) {
        uintptr_t inherited = CACHE_FLAG_CXX_CTOR | CACHE_FLAG_CXX_DTOR;
        if (superclass->superclass)
            inherited |= CACHE_FLAG_RAW_ISA;
        set_cache_flags(cls, superclass->cache.flags & inherited);
    }
    link_class(cls);
}

static size_t ivar_alignment(const struct objc_ivar *ivar) {
    return ivar->log2_alignment == UINT32_MAX ? sizeof(void *) : BIT(ivar->log2_alignment);
}

// Moves the ivars up when the superclass is larger than the compiler could see.
static void slide_ivars(Class cls) {
    struct class_ro *compiled = ro_of(cls);
    uint32_t superclass_size = ro_of(cls->superclass)->instance_size;
    if (compiled->instance_start >= superclass_size)
        return;

    uint32_t distance = superclass_size - compiled->instance_start;
    for (uint32_t i = 0; i < entry_count(compiled->ivars); i++) {
        const struct objc_ivar *ivar = entry_at(compiled->ivars, i);
        if (ivar->offset)
            distance = (uint32_t)round_up(distance, ivar_alignment(ivar));
    }
    for (uint32_t i = 0; i < entry_count(compiled->ivars); i++) {
        const struct objc_ivar *ivar = entry_at(compiled->ivars, i);
        if (ivar->offset)
            *ivar->offset += (int32_t)distance;
    }

    struct class_ro *copy = allocate_zeroed(1, sizeof *copy);
    *copy = *compiled;
    copy->instance_start += distance;
    copy->instance_size += distance;
    rw_of(cls)->ro_or_ext = (uintptr_t)copy;
    rw_of(cls)->flags |= RW_COPIED_RO;
}

static bool needs_raw_isa(const struct class_ro *ro) {
    // libdispatch reads its objects' isa as a plain pointer.
    return strcmp(ro->name, "OS_object") == 0 || option_is_set("OBJC_DISABLE_NONPOINTER_ISA");
}

// Under the name that objc4 gives it.
static void objc_noop_imp(void) {
}

static void realize(Class cls) {
    if (!cls || is_realized(cls))
        return;
    if ((uintptr_t)cls & ~ISA_CLASS_MASK)
        fatal("the class at %p does not fit in this layout's isa; "
              "run the program under qemu-aarch64 -R 0xf00000000",
              (void *)cls);

    struct class_ro *ro = ro_of(cls);
    struct class_rw *rw = allocate_zeroed(1, sizeof *rw);
    // objc4 never clears RW_REALIZING on a compiled class.
    rw->flags = RW_REALIZED | RW_REALIZING | (ro->flags & RO_META);
    rw->ro_or_ext = (uintptr_t)ro;
    uintptr_t bits = (uintptr_t)rw | CLASS_DATA_IS_RW | (cls->bits & CLASS_IS_SWIFT);
    __atomic_store_n(&cls->bits, bits, __ATOMIC_RELEASE);

    realize(cls->superclass);
    realize(cls->isa);

    if (cls->superclass && !is_metaclass(cls))
        slide_ivars(cls);
    set_instance_size(cls, ro_of(cls)->instance_size);
    if (needs_raw_isa(ro))
        set_cache_flags(cls, CACHE_FLAG_RAW_ISA);
    if (ro->flags & RO_HAS_CXX_STRUCTORS) {
        set_cache_flags(cls, CACHE_FLAG_CXX_DTOR);
        if (!(ro->flags & RO_HAS_CXX_DTOR_ONLY))
            set_cache_flags(cls, CACHE_FLAG_CXX_CTOR);
    }
    inherit_and_link(cls);

    struct lists lists = method_lists(cls);
    for (uint32_t i = 0; i < lists.count; i++)
        fix_up_methods(lists.items[i]);
    if (cls->isa == cls)
        class_addMethod(cls, selectors.initialize, objc_noop_imp, "");
    attach_waiting_categories(cls);
}

void realize_class(Class cls) {
    lock_runtime();
    realize(cls);
    unlock_runtime();
}
