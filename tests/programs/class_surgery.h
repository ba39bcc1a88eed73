// Moves and removes classes, without ARC. Each function calls the runtime where it can. The
// stand-in cannot, so there it makes the changes to memory that objc4 would.
#ifndef ISA_TESTS_CLASS_SURGERY_H
#define ISA_TESTS_CLASS_SURGERY_H

#include "checkpoint.h"

#include <dlfcn.h>

extern uintptr_t objc_debug_realized_class_generation_count;
extern const uintptr_t objc_debug_class_rw_data_mask;
extern struct {
    const void *prototype;
    uint32_t count, mask;
    struct {
        intptr_t name; // -1 in an empty bucket
        Class cls;
    } * buckets;
} * gdb_objc_realized_classes;

struct class_record {
    Class isa, superclass;
    uintptr_t cache[2], bits;
};

struct rw_record {
    uintptr_t flags, ro;
    Class first_subclass, next_sibling;
};

static inline struct rw_record *rw_record_of(Class cls) {
    return (void *)(((struct class_record *)cls)->bits & objc_debug_class_rw_data_mask);
}

// The place in the tree of realized classes that points to the class.
static inline Class *link_to(Class cls) {
    Class *link = &rw_record_of(class_getSuperclass(cls))->first_subclass;
    while (*link != cls)
        link = &rw_record_of(*link)->next_sibling;
    return link;
}

static inline void leave_superclass(Class cls) {
    *link_to(cls) = rw_record_of(cls)->next_sibling;
    objc_debug_realized_class_generation_count++;
}

static inline void move_under(Class cls, Class superclass) {
    leave_superclass(cls);
    ((struct class_record *)cls)->superclass = superclass;
    rw_record_of(cls)->next_sibling = rw_record_of(superclass)->first_subclass;
    rw_record_of(superclass)->first_subclass = cls;
    objc_debug_realized_class_generation_count++;
}

static inline void set_superclass(Class cls, Class superclass) {
    Class (*real)(Class, Class) = dlsym(RTLD_DEFAULT, "class_setSuperclass");
    if (real) {
        real(cls, superclass);
        return;
    }
    move_under(cls, superclass);
    move_under(object_getClass(cls), object_getClass(superclass));
    // objc4 flushes the method caches of the class and its subclasses. This flushes them all.
    Method any = class_getInstanceMethod(superclass, @selector(hash));
    method_exchangeImplementations(any, any);
}

// The runtime may miss other names afterwards, as the hole cuts their probe sequences.
static inline void forget_name(Class cls) {
    for (uint32_t i = 0; i <= gdb_objc_realized_classes->mask; i++) {
        if (gdb_objc_realized_classes->buckets[i].cls != cls)
            continue;
        gdb_objc_realized_classes->buckets[i].name = -1;
        gdb_objc_realized_classes->buckets[i].cls = Nil;
        gdb_objc_realized_classes->count--;
    }
}

static inline void free_records(Class cls) {
    free((void *)rw_record_of(cls)->ro);
    free(rw_record_of(cls));
    free(cls);
}

static inline void dispose_of_class(Class cls) {
    void (*real)(Class) = dlsym(RTLD_DEFAULT, "objc_disposeClassPair");
    if (real) {
        real(cls);
        return;
    }
    Class metaclass = object_getClass(cls);
    forget_name(cls);
    leave_superclass(cls);
    leave_superclass(metaclass);
    free_records(metaclass);
    free_records(cls);
}

// `cls` is the library's only realized class.
static inline void unload(void *library, Class cls) {
    Class pair[] = {cls, object_getClass(cls)};
    Class *links[] = {link_to(pair[0]), link_to(pair[1])};
    Class siblings[] = {rw_record_of(pair[0])->next_sibling, rw_record_of(pair[1])->next_sibling};
    dlclose(library);
    for (int i = 0; i < 2; i++) {
        if (*links[i] != pair[i])
            continue; // the runtime has removed it
        *links[i] = siblings[i];
        objc_debug_realized_class_generation_count++;
    }
}

#endif
