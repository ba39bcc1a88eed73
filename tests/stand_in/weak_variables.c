// Loading and storing __weak variables.
#include "abi.h"
#include "classes.h"
#include "objects.h"
#include "selectors.h"
#include "side_table.h"

static id peek(id *variable) {
    return __atomic_load_n(variable, __ATOMIC_RELAXED);
}

// Always in stripe order, so that two threads cannot each hold one and wait for the other.
static void for_both_tables(void (*action)(const void *), id first, id second) {
    bool in_order = stripe_of(first) < stripe_of(second);
    if (first && second && stripe_of(first) != stripe_of(second)) {
        action(in_order ? first : second);
        action(in_order ? second : first);
    } else if (first || second) {
        action(first ? first : second);
    }
}

static void add_referrer(id object, id *variable) {
    bool allowed = has_default_retain_release(class_of(object))
                       ? !_objc_rootIsDeallocating(object)
                       : ask(object, selectors.allows_weak_reference);
    if (!allowed)
        fatal("Cannot form weak reference to instance (%p) of class %s.", (void *)object,
              object_getClassName(object));
    weak_table_add(&side_table_of(object)->weak_entries, object, variable);
    if (!set_isa_flag(object, ISA_WEAKLY_REFERENCED))
        *side_word_slot(object) |= SIDE_WEAKLY_REFERENCED;
}

id objc_storeWeak(id *location, id object) {
    // +initialize may itself use weak variables, so it must not start under a table's lock.
    if (is_in_memory(object))
        initialize_class(class_of(object), object);

    for (bool stored = false; !stored;) {
        id old = peek(location);
        for_both_tables(lock_side_table, old, object);
        stored = peek(location) == old;
        if (stored) {
            if (is_in_memory(old))
                weak_table_remove(&side_table_of(old)->weak_entries, old, location);
            if (is_in_memory(object))
                add_referrer(object, location);
            *location = object;
        }
        for_both_tables(unlock_side_table, old, object);
    }
    return object;
}

id objc_initWeak(id *location, id object) {
    *location = nil;
    return objc_storeWeak(location, object);
}

void objc_destroyWeak(id *location) {
    objc_storeWeak(location, nil);
}

id objc_loadWeakRetained(id *location) {
    for (;;) {
        id object = peek(location);
        if (!is_in_memory(object))
            return object;
        lock_side_table(object);
        bool unchanged = peek(location) == object;
        bool retained = unchanged && (has_default_retain_release(class_of(object))
                                          ? _objc_rootTryRetain(object)
                                          : ask(object, selectors.retain_weak_reference));
        unlock_side_table(object);
        if (unchanged)
            return retained ? object : nil;
    }
}

id objc_loadWeak(id *location) {
    return objc_autorelease(objc_loadWeakRetained(location));
}

void objc_copyWeak(id *to, id *from) {
    id object = objc_loadWeakRetained(from);
    objc_initWeak(to, object);
    objc_release(object);
}

void objc_moveWeak(id *to, id *from) {
    objc_copyWeak(to, from);
    objc_destroyWeak(from);
}
