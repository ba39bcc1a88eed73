// An object's life: allocation, a change of class, and destruction.
#include "abi.h"
#include "classes.h"
#include "objects.h"
#include "selectors.h"
#include "side_table.h"

#include <stdlib.h>

#define NEW_ISA (ISA_MAGIC_VALUE | ISA_RC_ONE)

// The nonpointer isa with its class, and the flag that follows from the class, replaced.
static uintptr_t with_class(uintptr_t isa, Class cls) {
    isa &= ~(ISA_CLASS_MASK | ISA_HAS_CXX_DTOR);
    return isa | (uintptr_t)cls | (has_cache_flag(cls, CACHE_FLAG_CXX_DTOR) ? ISA_HAS_CXX_DTOR : 0);
}

static void call_own_method(id object, Class cls, SEL selector) {
    IMP imp = lookup_own_imp(cls, selector);
    if (imp)
        ((void (*)(id, SEL))imp)(object, selector);
}

static void construct_ivars(id object, Class cls) {
    if (!cls || !has_cache_flag(cls, CACHE_FLAG_CXX_CTOR))
        return;
    construct_ivars(object, cls->superclass);
    call_own_method(object, cls, selectors.cxx_construct);
}

static id construct(Class cls, void *bytes) {
    if (!bytes)
        return nil;
    bool raw = has_cache_flag(cls, CACHE_FLAG_RAW_ISA);
    *(uintptr_t *)bytes = raw ? (uintptr_t)cls : with_class(NEW_ISA, cls);
    construct_ivars(bytes, cls);
    return bytes;
}

static id allocate_instance(Class cls, size_t extra_bytes) {
    size_t size = round_up(ro_of(cls)->instance_size, 8) + extra_bytes;
    // objc4 rounds the request up to 16 only when it takes the size from cache_t, or for the
    // minimum.
    if (has_cache_flag(cls, CACHE_FAST_SIZE_MASK) || size < 16)
        size = round_up(size, 16);
    return construct(cls, calloc(1, size));
}

id objc_constructInstance(Class cls, void *bytes) {
    realize_class(cls);
    return cls ? construct(cls, bytes) : nil;
}

id class_createInstance(Class cls, size_t extra_bytes) {
    realize_class(cls);
    return cls ? allocate_instance(cls, extra_bytes) : nil;
}

id _objc_rootAllocWithZone(Class cls, void *zone) {
    (void)zone;
    return allocate_instance(cls, 0);
}

static bool has_default_alloc(Class cls) {
    return cls && has_cache_flag(cls->isa, CACHE_FLAG_DEFAULT_ALLOC);
}

id objc_alloc(Class cls) {
    return has_default_alloc(cls) ? allocate_instance(cls, 0) : send(cls, selectors.alloc);
}

id objc_allocWithZone(Class cls) {
    return has_default_alloc(cls) ? allocate_instance(cls, 0)
                                  : send_with_null_zone(cls, selectors.alloc_with_zone);
}

id objc_alloc_init(Class cls) {
    return send(objc_alloc(cls), selectors.init);
}

id objc_opt_self(id object) {
    return send(object, sel_registerName("self"));
}

// A raw isa has no room for the count and flags, so they move to the side table.
static uintptr_t change_to_raw_isa(id object, Class cls) {
    lock_side_table(object);
    uintptr_t old = __atomic_exchange_n((uintptr_t *)object, (uintptr_t)cls, __ATOMIC_ACQ_REL);
    if (old & ISA_NONPOINTER) {
        uintptr_t *word = side_word_slot(object);
        *word += isa_is_deallocating(old) ? SIDE_DEALLOCATING : (extra_rc(old) - 1) * SIDE_RC_ONE;
        *word |= old & ISA_WEAKLY_REFERENCED ? SIDE_WEAKLY_REFERENCED : 0;
    }
    unlock_side_table(object);
    return old;
}

Class object_setClass(id object, Class cls) {
    if (!object)
        return Nil;
    initialize_class(cls, nil);
    uintptr_t old = load_isa(object);
    while (!has_cache_flag(cls, CACHE_FLAG_RAW_ISA) && (!old || (old & ISA_NONPOINTER)))
        if (swap_isa(object, &old, with_class(old ? old : NEW_ISA, cls)))
            return class_in_isa(old);
    return class_in_isa(change_to_raw_isa(object, cls));
}

// A raw isa has no flags, so any of them may apply.
static bool may_have(id object, uintptr_t flags) {
    uintptr_t isa = load_isa(object);
    return !(isa & ISA_NONPOINTER) || (isa & flags);
}

void *objc_destructInstance(id object) {
    if (!is_in_memory(object))
        return object;
    for (Class cls = class_of(object); cls && has_cache_flag(cls, CACHE_FLAG_CXX_DTOR);
         cls = cls->superclass)
        call_own_method(object, cls, selectors.cxx_destruct);
    if (may_have(object, ISA_HAS_ASSOC))
        objc_removeAssociatedObjects(object);
    if (may_have(object, ISA_WEAKLY_REFERENCED | ISA_HAS_SIDETABLE_RC)) {
        lock_side_table(object);
        weak_table_clear(&side_table_of(object)->weak_entries, object);
        erase_side_word(object);
        unlock_side_table(object);
    }
    return object;
}

id object_dispose(id object) {
    if (is_in_memory(object))
        free(objc_destructInstance(object));
    return nil;
}

void _objc_rootDealloc(id object) {
    object_dispose(object);
}
