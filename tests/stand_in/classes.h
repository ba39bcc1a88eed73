// What the class-handling files share. Callers hold the runtime lock unless a comment says not to.
#ifndef STAND_IN_CLASSES_H
#define STAND_IN_CLASSES_H

#include "metadata.h"

// class_table.c
void lock_runtime(void); // recursive
void unlock_runtime(void);
void add_named_class(Class cls);
Class find_named_class(const char *name);
void link_class(Class cls);
void visit_subtree(Class top, void (*visit)(Class cls, uintptr_t argument), uintptr_t argument);

// realize.c
void realize_class(Class cls); // takes the lock itself
void set_instance_size(Class cls, uint32_t size);
void inherit_and_link(Class cls);

// class_lists.c
struct lists {
    uint32_t count;
    void *const *items;
};
struct lists method_lists(Class cls);
struct lists property_lists(Class cls);
struct lists protocol_lists(Class cls);
struct class_rw_ext *extend_class(Class cls);
void prepend_list(list_array *array, void *list);
struct entry_list *append_entry(struct entry_list *list, const void *entry, uint32_t entry_size);

// methods.c
void fix_up_methods(struct entry_list *list);
void attach_methods(Class cls, struct entry_list *list);
Method find_in_method_list(struct entry_list *list, SEL selector);
Method find_own_method(Class cls, SEL selector);
Method find_method(Class cls, SEL selector);

// preoptimized.c
struct lists loaded_lists(struct entry_list *list_of_lists);
bool is_small_method(Method method);
struct objc_method expand_small_method(Method method); // takes the lock itself
void replace_small_imp(Method method, IMP imp);

// ivars.c
Ivar find_own_ivar(Class cls, const char *name);

// categories.c
void add_category(struct category *category);
void attach_waiting_categories(Class cls);

// protocols.c
struct protocol *unique_protocol(struct protocol *protocol);

// overrides.c
void mark_default_methods(Class cls);
void note_added_methods(Class cls, struct entry_list *list);
void note_changed_method(Method method);

// initialize.c: these run the program's code, so call them without the lock.
bool is_initialized(Class cls);
void initialize_class(Class cls, id receiver);

// method_cache.c
IMP cache_find(Class cls, SEL selector); // needs no lock
void cache_insert(Class cls, SEL selector, IMP imp);
void cache_reset(Class cls);
void flush_caches(Class top); // of the class's subtree; of every class for Nil

// dispatch.c: call these without the lock.
IMP lookup_imp(Class cls, SEL selector, id receiver);
IMP lookup_own_imp(Class cls, SEL selector);

#endif
