// A class's lists of methods, properties and protocols, and adding to them.
#include "classes.h"

#include <string.h>

enum { METACLASS_VERSION = 7 };

struct counted_lists {
    uint32_t count;
    void *items[];
};

// Takes the address of a list_array, or of a class_ro's pointer to its one list.
static struct lists lists_in(const void *field) {
    uintptr_t word = *(const uintptr_t *)field;
    if (!(word & 1))
        return (struct lists){word != 0, field};
    const struct counted_lists *array = as_pointer(word - 1);
    return (struct lists){array->count, array->items};
}

struct lists method_lists(Class cls) {
    if (ext_of(cls))
        return lists_in(&ext_of(cls)->methods);
    uintptr_t base = (uintptr_t)ro_of(cls)->methods;
    return base & 1 ? loaded_lists(as_pointer(base - 1)) : lists_in(&ro_of(cls)->methods);
}

struct lists property_lists(Class cls) {
    return ext_of(cls) ? lists_in(&ext_of(cls)->properties) : lists_in(&ro_of(cls)->properties);
}

struct lists protocol_lists(Class cls) {
    return ext_of(cls) ? lists_in(&ext_of(cls)->protocols) : lists_in(&ro_of(cls)->protocols);
}

struct class_rw_ext *extend_class(Class cls) {
    struct class_rw_ext *ext = ext_of(cls);
    if (ext)
        return ext;
    ext = allocate_zeroed(1, sizeof *ext);
    ext->ro = ro_of(cls);
    struct lists methods = method_lists(cls);
    for (uint32_t i = methods.count; i-- > 0;)
        prepend_list(&ext->methods, methods.items[i]);
    ext->properties = (list_array)ext->ro->properties;
    ext->protocols = (list_array)ext->ro->protocols;
    ext->version = is_metaclass(cls) ? METACLASS_VERSION : 0;
    __atomic_store_n(&rw_of(cls)->ro_or_ext, (uintptr_t)ext | 1, __ATOMIC_RELEASE);
    return ext;
}

void prepend_list(list_array *array, void *list) {
    if (!list)
        return;
    if (!*array) {
        *array = (list_array)list;
        return;
    }
    uint32_t count = lists_in(array).count;
    bool was_array = *array & 1;
    struct counted_lists *grown = reallocate(was_array ? as_pointer(*array - 1) : NULL,
                                             sizeof *grown + (count + 1) * sizeof(void *));
    if (!was_array)
        grown->items[0] = as_pointer(*array);
    memmove(grown->items + 1, grown->items, count * sizeof(void *));
    grown->items[0] = list;
    grown->count = count + 1;
    *array = (list_array)grown | 1;
}

// Grows a list on the heap, or starts one from null.
struct entry_list *append_entry(struct entry_list *list, const void *entry, uint32_t entry_size) {
    uint32_t count = entry_count(list);
    list = reallocate(list, sizeof *list + (size_t)(count + 1) * entry_size);
    *list = (struct entry_list){entry_size, count + 1};
    memcpy(entry_at(list, count), entry, entry_size);
    return list;
}
