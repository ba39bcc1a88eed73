// The forms of method list that Apple's linker and shared cache make: small methods, and lists of
// lists.
#include "classes.h"
#include "dense_map.h"

enum { IMAGE_INDEX_BITS = 16 };

// The shared cache's images. Bit 0 of an entry says that its image is loaded.
struct image_table {
    uint32_t count, entry_size;
    uint8_t entries[];
};
OBJC_VISIBLE struct image_table *objc_debug_headerInfoRWs;

// Small methods are read-only, so a new implementation goes here, under objc4's name.
static struct dense_map replaced_imps __asm__("_ZN4objcL17smallMethodIMPMapE");
static const struct dense_map_type imp_type = {.value_size = sizeof(IMP)};

// No image loads later, so each list of lists is gone through once.
struct lists loaded_lists(struct entry_list *list_of_lists) {
    static struct dense_map known;
    static const struct dense_map_type lists_type = {.value_size = sizeof(struct lists)};
    struct lists *lists = dense_map_insert(&known, &lists_type, list_of_lists);
    if (lists->items)
        return *lists;
    void **items = allocate_zeroed(list_of_lists->count + 1, sizeof *items);
    const struct image_table *images = objc_debug_headerInfoRWs;
    for (uint32_t i = 0; i < list_of_lists->count; i++) {
        int64_t *entry = entry_at(list_of_lists, i);
        size_t image = (uint16_t)*entry;
        if (images->entries[image * images->entry_size] & 1)
            items[lists->count++] = (char *)entry + (*entry >> IMAGE_INDEX_BITS);
    }
    lists->items = items;
    return *lists;
}

bool is_small_method(Method method) {
    return (uintptr_t)method & 1;
}

static void *follow(int32_t *offset) {
    return (char *)offset + *offset;
}

struct objc_method expand_small_method(Method method) {
    int32_t *offsets = as_pointer((uintptr_t)method - 1);
    struct objc_method fields = {*(SEL *)follow(&offsets[0]), follow(&offsets[1]),
                                 (IMP)follow(&offsets[2])};
    lock_runtime();
    const IMP *replaced = dense_map_find(&replaced_imps, &imp_type, method);
    if (replaced)
        fields.imp = *replaced;
    unlock_runtime();
    return fields;
}

void replace_small_imp(Method method, IMP imp) {
    *(IMP *)dense_map_insert(&replaced_imps, &imp_type, method) = imp;
}
