// From a receiver and a selector to an IMP. The assembly in msg_send_*.S then jumps to it.
#include "abi.h"
#include "classes.h"
#include "objects.h"

#include <objc/message.h>

// Called from assembly.
IMP imp_for_send(id receiver, SEL selector);
IMP imp_for_super(const struct objc_super *super, SEL selector);
IMP imp_for_super2(const struct objc_super *super, SEL selector);

#define MISSING ((IMP)_objc_msgForward)

// There is no forwarding: an unknown selector ends the program.
void _objc_msgForward(id receiver, SEL selector) {
    fatal("%c[%s %s]: unrecognized selector sent to instance %p",
          object_isClass(receiver) ? '+' : '-', object_getClassName(receiver),
          sel_getName(selector), (void *)receiver);
}

// Only an initialized class may cache, or other threads could overtake its +initialize.
static IMP search_and_cache(Class cls, SEL selector, Method (*search)(Class, SEL), bool may_cache) {
    lock_runtime();
    Method method = search(cls, selector);
    IMP imp = method ? method_getImplementation(method) : MISSING;
    if (may_cache)
        cache_insert(cls, selector, imp);
    unlock_runtime();
    return imp;
}

IMP lookup_imp(Class cls, SEL selector, id receiver) {
    IMP imp = cache_find(cls, selector);
    if (imp)
        return imp;
    bool was_initialized = is_initialized(cls);
    initialize_class(cls, receiver);
    return search_and_cache(cls, selector, find_method, was_initialized);
}

// For .cxx_construct and .cxx_destruct, which are not inherited. Null if the class has none.
IMP lookup_own_imp(Class cls, SEL selector) {
    IMP imp = cache_find(cls, selector);
    if (!imp)
        imp = search_and_cache(cls, selector, find_own_method, is_initialized(cls));
    return imp == MISSING ? NULL : imp;
}

static IMP require_imp(Class cls, SEL selector, id receiver) {
    if (!cls)
        fatal("%s sent to %p, which has no class", sel_getName(selector), (void *)receiver);
    IMP imp = lookup_imp(cls, selector, receiver);
    if (imp == MISSING)
        _objc_msgForward(receiver, selector);
    return imp;
}

IMP imp_for_send(id receiver, SEL selector) {
    return require_imp(class_of(receiver), selector, receiver);
}

IMP imp_for_super(const struct objc_super *super, SEL selector) {
    return require_imp(super->super_class, selector, super->receiver);
}

// The compiler passes the current class, not its superclass.
IMP imp_for_super2(const struct objc_super *super, SEL selector) {
    return require_imp(super->super_class->superclass, selector, super->receiver);
}

IMP class_getMethodImplementation(Class cls, SEL selector) {
    return cls && selector ? lookup_imp(cls, selector, nil) : NULL;
}

BOOL class_respondsToSelector(Class cls, SEL selector) {
    if (!cls || !selector)
        return NO;
    realize_class(cls);
    return (BOOL)(search_and_cache(cls, selector, find_method, is_initialized(cls)) != MISSING);
}
