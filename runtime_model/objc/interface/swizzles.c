#include "runtime_model/objc/interface/swizzles.h"

#include "runtime_model/memory/files.h"
#include "runtime_model/memory/image_file.h"
#include "runtime_model/objc/interface/layouts.h"
#include "runtime_model/objc/interface/selectors.h"

enum {
    MOST_TWINS = 64, // methods of one list with one selector
    MOST_TWIN_SEARCHES = 4096,
};

// An entry of a big list, as the image's file has it.
typedef struct compiled_method {
    uint64_t selector, types, imp;
    const struct compiled_method *twin; // the next whose selector has the same hash
} compiled_method;

// A debugger that has no file, or has a core, gives the process's bytes instead. The mark that the
// runtime leaves on a list tells them apart, and so does a pointer that has been moved with its
// image.
static bool has_compiled_form(rm_image_file *file, const rm_method_list *list) {
    uint32_t header[2]; // the size of an entry with flags, and the count
    if (list->entries.entry_size != RM_METHOD_SIZE ||
        !rm_read_compiled(file, list->address, sizeof header, header) ||
        header[1] != list->entries.count)
        return false;
    bool is_relocated = file->format == RM_POINTERS_ELF && !file->linked_header;
    bool is_marked = list->entries.flags & RM_METHODS_ARE_FIXED_UP;
    return is_relocated || (is_marked && header[0] == RM_METHOD_SIZE);
}

static bool read_compiled_method(rm_image_file *file, uint64_t entry, compiled_method *method) {
    return rm_read_compiled_pointer(file, entry, &method->selector) &&
           rm_read_compiled_pointer(file, entry + RM_METHOD_TYPES, &method->types) &&
           rm_read_compiled_pointer(file, entry + RM_METHOD_IMP, &method->imp) &&
           method->selector && method->imp;
}

static rm_image_file *open_file(rm_swizzle_finder *finder, size_t image_index) {
    rm_request *request = finder->request;
    rm_image_file *file = rm_map_get(&finder->files, image_index);
    if (!file) {
        file = rm_alloc(request->arena, 1, sizeof *file);
        if (!rm_open_image_file(request, image_index, file))
            file->request = NULL;
        rm_map_put(request->arena, &finder->files, image_index, file);
    }
    return file->request ? file : NULL;
}

// The runtime has sorted the list in memory and replaced its selectors, so only the names match.
// The map is empty where the file does not tell.
static rm_map read_compiled_list(rm_swizzle_finder *finder, const rm_selector_list *list,
                                 size_t image_index) {
    rm_request *request = finder->request;
    rm_image_file *file = open_file(finder, image_index);
    if (!file || !has_compiled_form(file, &list->list))
        return (rm_map){0};
    size_t count = list->list.entries.count;
    compiled_method *methods = rm_alloc(list->arena, count, sizeof *methods);
    rm_map by_hash = {0};
    for (size_t i = count; i-- > 0;) {
        compiled_method *method = &methods[i];
        if (!read_compiled_method(file, rm_method_address(&list->list, i), method))
            return (rm_map){0};
        rm_prefetch_from_file(request, method->selector);
        const char *name =
            rm_read_member_text(request, &finder->budget, method->selector, false, "a selector");
        if (!name)
            return (rm_map){0};
        uint64_t hash = rm_hash_name(name);
        method->twin = rm_map_get(&by_hash, hash);
        rm_map_put(list->arena, &by_hash, hash, method);
    }
    return by_hash;
}

// The runtime leaves the types alone, so they show that the file is the one that was loaded.
static void compare_with_file(rm_swizzle_finder *finder, rm_selector_list *list, size_t image_index,
                              rm_method *method) {
    if (!list->has_read_file) {
        list->compiled = read_compiled_list(finder, list, image_index);
        list->has_read_file = true;
    }
    const compiled_method *compiled = rm_map_get(&list->compiled, rm_hash_name(method->selector));
    uint64_t original = 0;
    for (size_t seen = 0; compiled; compiled = compiled->twin) {
        if (++seen > MOST_TWINS)
            return;
        bool is_same_method = compiled->types == method->types_address;
        if (is_same_method && (!original || compiled->imp == method->imp))
            original = compiled->imp;
    }
    if (original)
        rm_set_original_imp(method, original);
}

// A linker that merges a category into its class can leave two methods with one selector.
static bool may_have_twin(rm_swizzle_finder *finder, const rm_selector_list *list,
                          const rm_method *method) {
    if (++finder->twin_searches > MOST_TWIN_SEARCHES)
        return true;
    size_t count = 0;
    for (size_t i = 0; i < list->list.entries.count; i++)
        count += list->selectors[i] == method->selector_address;
    return count > 1;
}

static rm_selector_list *list_of(rm_swizzle_finder *finder, const rm_method *method) {
    rm_selector_list *list = rm_map_get(&finder->lists, method->list);
    if (list)
        return list;
    rm_method_reader reader = {.request = finder->request, .budget = &finder->budget};
    list = rm_read_selector_list(&reader, method->list, true);
    if (list)
        rm_map_put(finder->request->arena, &finder->lists, method->list, list);
    return list;
}

// 0 when the class has none, or it cannot be found.
static uint64_t own_list_of(rm_swizzle_finder *finder, const rm_class *cls) {
    rm_request *request = finder->request;
    uint64_t *list = rm_map_get(&finder->own_lists, cls->address);
    if (!list) {
        list = rm_alloc(request->arena, 1, sizeof *list);
        if (!rm_find_own_list(request, cls, RM_METHODS, list))
            *list = 0;
        rm_map_put(request->arena, &finder->own_lists, cls->address, list);
    }
    return *list;
}

// Null for a method of a category whose name is not known.
static const char *own_symbol_of(rm_swizzle_finder *finder, const rm_class *cls,
                                 const char *category, const rm_method *method) {
    rm_arena *arena = finder->request->arena;
    char sign = cls->is_metaclass ? '+' : '-';
    if (strnlen(cls->name, RM_USUAL_CLASS_NAME) == RM_USUAL_CLASS_NAME)
        return NULL; // a copy for each method would add up
    if (category)
        return rm_format(arena, "%c[%s(%s) %s]", sign, cls->name, category, method->selector);
    if (own_list_of(finder, cls) != method->list)
        return NULL;
    return rm_format(arena, "%c[%s %s]", sign, cls->name, method->selector);
}

static void examine_big_method(rm_swizzle_finder *finder, const char *own_symbol,
                               rm_method *method) {
    rm_request *request = finder->request;
    if (own_symbol && method->function && strcmp(method->function, own_symbol) == 0) {
        rm_set_original_imp(method, method->imp);
        return;
    }
    rm_place place;
    rm_selector_list *list = list_of(finder, method);
    if (!list || !rm_locate(request, method->list, &place))
        return;
    compare_with_file(finder, list, place.image_index, method);
    if (method->swizzled != RM_SWIZZLING_UNKNOWN || !own_symbol)
        return;
    uint64_t original = rm_image_symbol(request, place.image_index, own_symbol);
    if (original && (original == method->imp || !may_have_twin(finder, list, method)))
        rm_set_original_imp(method, original);
}

void rm_find_swizzling(rm_swizzle_finder *finder, const rm_class *cls, const char *category,
                       rm_method *method) {
    rm_request *request = finder->request;
    rm_region segment;
    // Getting hold of a method realizes its class.
    if (!cls->is_realized)
        rm_set_original_imp(method, method->imp);
    else if (!method->is_small && rm_segment_at(request, method->list, &segment))
        examine_big_method(finder, own_symbol_of(finder, cls, category, method), method);
}
