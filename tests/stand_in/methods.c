// Finding, adding and replacing methods.
#include "classes.h"
#include "selectors.h"

// objc4 sorts no list whose entries have another size than it expects.
static bool is_sortable(const struct entry_list *list) {
    return (list->entry_size_and_flags & ~METHOD_LIST_FIXED_UP) == sizeof(struct objc_method);
}

// Methods with one selector keep their order, since the first of them wins.
static void sort_methods(struct objc_method *methods, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        struct objc_method moved = methods[i];
        uint32_t at = i;
        for (; at > 0 && (uintptr_t)methods[at - 1].name > (uintptr_t)moved.name; at--)
            methods[at] = methods[at - 1];
        methods[at] = moved;
    }
}

void fix_up_methods(struct entry_list *list) {
    if (!list || (list->entry_size_and_flags & (METHOD_LIST_FIXED_UP | METHOD_LIST_IS_SMALL)))
        return;
    for (uint32_t i = 0; i < list->count; i++) {
        Method method = entry_at(list, i);
        method->name = register_constant_selector((const char *)method->name);
    }
    if (is_sortable(list))
        sort_methods(entry_at(list, 0), list->count);
    list->entry_size_and_flags |= METHOD_LIST_FIXED_UP;
}

void attach_methods(Class cls, struct entry_list *list) {
    if (!list)
        return;
    fix_up_methods(list);
    prepend_list(&extend_class(cls)->methods, list);
    note_added_methods(cls, list);
    flush_caches(cls);
}

Method find_in_method_list(struct entry_list *list, SEL selector) {
    for (uint32_t i = 0; list && i < list->count; i++)
        if (method_getName(method_at(list, i)) == selector)
            return method_at(list, i);
    return NULL;
}

Method find_own_method(Class cls, SEL selector) {
    struct lists lists = method_lists(cls);
    Method method = NULL;
    for (uint32_t i = 0; !method && i < lists.count; i++)
        method = find_in_method_list(lists.items[i], selector);
    return method;
}

Method find_method(Class cls, SEL selector) {
    Method method = NULL;
    for (; cls && !method; cls = cls->superclass)
        method = find_own_method(cls, selector);
    return method;
}

Method class_getInstanceMethod(Class cls, SEL selector) {
    lock_runtime();
    realize_class(cls);
    Method method = find_method(cls, selector);
    unlock_runtime();
    return method;
}

Method class_getClassMethod(Class cls, SEL selector) {
    return cls ? class_getInstanceMethod(is_metaclass(cls) ? cls : cls->isa, selector) : NULL;
}

// Returns the class's own method for the selector if it has one, and otherwise adds it.
static Method add_if_missing(Class cls, SEL selector, IMP imp, const char *types) {
    lock_runtime();
    realize_class(cls);
    Method existing = find_own_method(cls, selector);
    if (!existing) {
        struct objc_method method = {selector, copy_string(types ? types : ""), imp};
        attach_methods(cls, append_entry(NULL, &method, sizeof method));
    }
    unlock_runtime();
    return existing;
}

BOOL class_addMethod(Class cls, SEL selector, IMP imp, const char *types) {
    return (BOOL)(cls && !add_if_missing(cls, selector, imp, types));
}

IMP class_replaceMethod(Class cls, SEL selector, IMP imp, const char *types) {
    return cls ? method_setImplementation(add_if_missing(cls, selector, imp, types), imp) : NULL;
}

IMP method_setImplementation(Method method, IMP imp) {
    if (!method || !imp)
        return NULL;
    lock_runtime();
    IMP old = method_getImplementation(method);
    if (is_small_method(method))
        replace_small_imp(method, imp);
    else
        method->imp = imp;
    note_changed_method(method);
    flush_caches(Nil);
    unlock_runtime();
    return old;
}

void method_exchangeImplementations(Method first, Method second) {
    if (!first || !second)
        return;
    lock_runtime();
    method_setImplementation(second,
                             method_setImplementation(first, method_getImplementation(second)));
    unlock_runtime();
}

static struct objc_method fields_of(Method method) {
    if (!method)
        return (struct objc_method){0};
    return is_small_method(method) ? expand_small_method(method) : *method;
}

SEL method_getName(Method method) {
    return fields_of(method).name;
}

IMP method_getImplementation(Method method) {
    return fields_of(method).imp;
}

const char *method_getTypeEncoding(Method method) {
    return fields_of(method).types;
}
