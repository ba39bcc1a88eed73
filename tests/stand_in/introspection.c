// Questions about objects and classes. Those that need only the compiler's data realize nothing.
#include "classes.h"
#include "objects.h"

Class object_getClass(id object) {
    return object ? class_of(object) : Nil;
}

const char *object_getClassName(id object) {
    return class_getName(object_getClass(object));
}

BOOL object_isClass(id object) {
    return class_isMetaClass(object_getClass(object));
}

void *object_getIndexedIvars(id object) {
    return is_in_memory(object) ? (char *)object + class_getInstanceSize(class_of(object)) : NULL;
}

const char *class_getName(Class cls) {
    if (!cls)
        return "nil";
    // objc4 keeps a metaclass's name in a class_rw_ext, in case it is a mangled Swift one.
    if (is_realized(cls) && is_metaclass(cls)) {
        lock_runtime();
        extend_class(cls)->demangled_name = ro_of(cls)->name;
        unlock_runtime();
    }
    return ro_of(cls)->name;
}

BOOL class_isMetaClass(Class cls) {
    return (BOOL)(cls && is_metaclass(cls));
}

Class class_getSuperclass(Class cls) {
    return cls ? cls->superclass : Nil;
}

size_t class_getInstanceSize(Class cls) {
    realize_class(cls);
    return cls ? round_up(ro_of(cls)->instance_size, sizeof(void *)) : 0;
}

static struct lists ivar_lists(Class cls) {
    return (struct lists){1, (void *const *)&ro_of(cls)->ivars};
}

// A null-terminated array of pointers to the entries, or null if there are none.
static void *copy_entries(Class cls, struct lists (*lists_of)(Class), unsigned *count) {
    lock_runtime();
    realize_class(cls);
    struct lists lists = cls ? lists_of(cls) : (struct lists){0};
    void **copy = NULL;
    unsigned total = 0;
    for (uint32_t i = 0; i < lists.count; i++) {
        uint32_t entries = entry_count(lists.items[i]);
        if (!entries)
            continue;
        copy = reallocate(copy, (total + entries + 1) * sizeof *copy);
        for (uint32_t j = 0; j < entries; j++)
            copy[total++] = lists_of == method_lists ? method_at(lists.items[i], j)
                                                     : entry_at(lists.items[i], j);
        copy[total] = NULL;
    }
    unlock_runtime();
    if (count)
        *count = total;
    return copy;
}

Ivar *class_copyIvarList(Class cls, unsigned *count) {
    return copy_entries(cls, ivar_lists, count);
}

Method *class_copyMethodList(Class cls, unsigned *count) {
    return copy_entries(cls, method_lists, count);
}

objc_property_t *class_copyPropertyList(Class cls, unsigned *count) {
    return copy_entries(cls, property_lists, count);
}
