// Categories wait until their class is realized, and then join it in the order they were loaded.
#include "abi.h"
#include "classes.h"
#include "dense_map.h"

#include <stdlib.h>

struct waiting_categories {
    size_t count;
    struct category **items;
};

static struct dense_map waiting_by_class;
static const struct dense_map_type waiting_type = {.value_size = sizeof(struct waiting_categories)};

static void attach(Class cls, const struct category *category) {
    bool meta = is_metaclass(cls);
    struct class_rw_ext *ext = extend_class(cls);
    attach_methods(cls, meta ? category->class_methods : category->instance_methods);
    prepend_list(&ext->properties,
                 meta ? category->class_properties : category->instance_properties);
    prepend_list(&ext->protocols, meta ? NULL : category->protocols);
}

static void attach_or_wait(Class cls, struct category *category) {
    if (!is_stub(cls) && is_realized(cls)) {
        attach(cls, category);
        return;
    }
    struct waiting_categories *waiting = dense_map_insert(&waiting_by_class, &waiting_type, cls);
    waiting->items = reallocate(waiting->items, (waiting->count + 1) * sizeof(void *));
    waiting->items[waiting->count++] = category;
}

void add_category(struct category *category) {
    if (is_stub(category->cls)) {
        attach_or_wait(category->cls, category);
        return;
    }
    if (category->instance_methods || category->protocols || category->instance_properties)
        attach_or_wait(category->cls, category);
    if (category->class_methods || category->protocols || category->class_properties)
        attach_or_wait(category->cls->isa, category);
}

// Swift calls this with the class that it has made, and the stub that stood for it.
Class _objc_realizeClassFromSwift(Class cls, void *stub) {
    lock_runtime();
    add_named_class(cls);
    struct waiting_categories *found = dense_map_find(&waiting_by_class, &waiting_type, stub);
    struct waiting_categories waiting = found ? *found : (struct waiting_categories){0};
    if (found)
        dense_map_erase(&waiting_by_class, &waiting_type, found);
    realize_class(cls);
    for (size_t i = 0; i < waiting.count; i++) {
        attach(cls, waiting.items[i]);
        attach(cls->isa, waiting.items[i]);
    }
    free(waiting.items);
    unlock_runtime();
    return cls;
}

void attach_waiting_categories(Class cls) {
    struct waiting_categories *waiting = dense_map_find(&waiting_by_class, &waiting_type, cls);
    if (!waiting)
        return;
    for (size_t i = 0; i < waiting->count; i++)
        attach(cls, waiting->items[i]);
    free(waiting->items);
    dense_map_erase(&waiting_by_class, &waiting_type, waiting);
}
