// The two ways to find classes: the table of names, and the tree of realized classes.
#include "classes.h"
#include "name_table.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static struct name_table named_classes;

// Despite its name, this holds unrealized classes too.
OBJC_VISIBLE struct name_table *gdb_objc_realized_classes = &named_classes;
OBJC_VISIBLE uintptr_t objc_debug_realized_class_generation_count;

// Debuggers know this local symbol by its C++ name.
__attribute__((used)) static Class first_root __asm__("_ZL19_firstRealizedClass");

// As with objc4's lock of this name, the first word is 0 while it is free.
static pthread_mutex_t runtime_lock __asm__("runtimeLock") = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void lock_runtime(void) {
    pthread_mutex_lock(&runtime_lock);
}

void unlock_runtime(void) {
    pthread_mutex_unlock(&runtime_lock);
}

void add_named_class(Class cls) {
    const char *name = ro_of(cls)->name;
    if (name_table_add(&named_classes, name, cls) != cls)
        fprintf(stderr, "objc[%d]: two images define the class %s\n", getpid(), name);
}

Class find_named_class(const char *name) {
    return name_table_find(&named_classes, name);
}

void link_class(Class cls) {
    Class *head = cls->superclass ? &rw_of(cls->superclass)->first_subclass : &first_root;
    rw_of(cls)->next_sibling = *head;
    *head = cls;
    objc_debug_realized_class_generation_count++;
}

// Visits the class and its realized descendants, or every realized class for Nil.
void visit_subtree(Class top, void (*visit)(Class cls, uintptr_t argument), uintptr_t argument) {
    Class cls = top ? top : first_root;
    while (cls) {
        visit(cls, argument);
        if (rw_of(cls)->first_subclass) {
            cls = rw_of(cls)->first_subclass;
            continue;
        }
        while (cls && cls != top && !rw_of(cls)->next_sibling)
            cls = cls->superclass;
        cls = cls && cls != top ? rw_of(cls)->next_sibling : Nil;
    }
}

Class objc_lookUpClass(const char *name) {
    lock_runtime();
    Class cls = name ? find_named_class(name) : Nil;
    realize_class(cls);
    unlock_runtime();
    return cls;
}

Class objc_getClass(const char *name) {
    return objc_lookUpClass(name);
}

Class objc_getMetaClass(const char *name) {
    Class cls = objc_lookUpClass(name);
    return cls ? cls->isa : Nil;
}

int objc_getClassList(Class *buffer, int capacity) {
    lock_runtime();
    int count = 0;
    for (uint32_t i = 0; i <= named_classes.mask; i++) {
        Class cls = named_classes.buckets[i].value;
        if (!cls)
            continue;
        realize_class(cls);
        if (buffer && count < capacity)
            buffer[count] = cls;
        count++;
    }
    unlock_runtime();
    return count;
}

Class *objc_copyClassList(unsigned *count) {
    lock_runtime();
    uint32_t total = named_classes.count;
    Class *classes = allocate_zeroed(total + 1, sizeof(Class));
    objc_getClassList(classes, (int)total);
    unlock_runtime();
    if (count)
        *count = total;
    return classes;
}
