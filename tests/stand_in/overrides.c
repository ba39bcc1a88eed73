// The three bits that say a class still has NSObject's own retain/release, alloc and core methods.
// They are set once the class is initialized, and cleared for good if an override arrives later.
#include "classes.h"
#include "selectors.h"

#define GROUP_RETAIN_RELEASE CLASS_HAS_DEFAULT_RR
#define CACHE_GROUPS (CACHE_FLAG_DEFAULT_ALLOC | CACHE_FLAG_DEFAULT_CORE)
#define ALL_GROUPS (GROUP_RETAIN_RELEASE | CACHE_GROUPS)

extern struct objc_class nsobject __asm__("OBJC_CLASS_$_NSObject");

// Groups in which a method of NSObject [0] or its metaclass [1] was given another implementation.
static uintptr_t swizzled_groups[2];

static uintptr_t group_of(SEL name) {
    if (name == selectors.retain || name == selectors.release || name == selectors.autorelease ||
        name == selectors.retain_count || name == selectors.try_retain ||
        name == selectors.is_deallocating || name == selectors.allows_weak_reference ||
        name == selectors.retain_weak_reference)
        return GROUP_RETAIN_RELEASE;
    if (name == selectors.alloc || name == selectors.alloc_with_zone)
        return CACHE_FLAG_DEFAULT_ALLOC;
    if (name == selectors.new_object || name == selectors.self || name == selectors.get_class ||
        name == selectors.is_kind_of_class || name == selectors.responds_to_selector)
        return CACHE_FLAG_DEFAULT_CORE;
    return 0;
}

static uintptr_t groups_in(struct entry_list *list) {
    uintptr_t groups = 0;
    for (uint32_t i = 0; i < list->count; i++)
        groups |= group_of(method_getName(method_at(list, i)));
    return groups;
}

static uintptr_t default_groups(Class cls) {
    return (cls->bits & GROUP_RETAIN_RELEASE) | (cls->cache.flags & CACHE_GROUPS);
}

static void clear_groups(Class cls, uintptr_t groups) {
    cls->bits &= ~(groups & GROUP_RETAIN_RELEASE);
    cls->cache.flags &= (uint16_t) ~(groups & CACHE_GROUPS);
}

void mark_default_methods(Class cls) {
    bool is_nsobject = cls == &nsobject || cls == nsobject.isa;
    uintptr_t groups = 0;
    if (is_nsobject)
        groups = ALL_GROUPS & ~swizzled_groups[is_metaclass(cls)];
    else if (cls->superclass)
        groups = default_groups(cls->superclass);

    struct lists lists = method_lists(cls);
    for (uint32_t i = 0; i < lists.count; i++)
        if (!is_nsobject || lists.items[i] != ro_of(cls)->methods)
            groups &= ~groups_in(lists.items[i]);

    cls->bits |= groups & GROUP_RETAIN_RELEASE;
    set_cache_flags(cls, groups & CACHE_GROUPS);
}

void note_added_methods(Class cls, struct entry_list *list) {
    uintptr_t groups = groups_in(list);
    if (groups & default_groups(cls))
        visit_subtree(cls, clear_groups, groups);
}

void note_changed_method(Method method) {
    SEL name = method_getName(method);
    Class owners[] = {&nsobject, nsobject.isa};
    for (size_t i = 0; i < 2; i++) {
        if (group_of(name) && find_own_method(owners[i], name) == method) {
            swizzled_groups[i] |= group_of(name);
            visit_subtree(owners[i], clear_groups, swizzled_groups[i]);
        }
    }
}
