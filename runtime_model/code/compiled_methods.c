#include "runtime_model/code/compiled_methods.h"

#include "runtime_model/memory/image_file.h"
#include "runtime_model/objc/classes/class_list.h"
#include "runtime_model/objc/interface/layouts.h"

#include <stdlib.h>

typedef struct indexer {
    rm_image_file file;
    rm_arena *arena; // of the index
    rm_compiled_methods *index;
} indexer;

static bool is_loaded(const indexer *x) {
    return x->file.format == RM_POINTERS_LOADED;
}

static bool read_pointer(indexer *x, uint64_t address, uint64_t *pointer) {
    return rm_read_compiled_pointer(&x->file, address, pointer);
}

static bool read_big_method(indexer *x, uint64_t entry, rm_compiled_method *method) {
    return read_pointer(x, entry, &method->selector) &&
           read_pointer(x, entry + RM_METHOD_IMP, &method->imp);
}

static bool read_small_method(indexer *x, uint64_t entry, rm_compiled_method *method) {
    uint8_t bytes[RM_SMALL_METHOD_SIZE];
    if (!rm_read_compiled(&x->file, entry, sizeof bytes, bytes))
        return false;
    method->imp = rm_relative(entry + RM_SMALL_METHOD_IMP, bytes + RM_SMALL_METHOD_IMP);
    return read_pointer(x, rm_relative(entry, bytes), &method->selector);
}

// The list that the pointer at `slot` leads to. Its methods belong to the newest owner.
static bool add_methods(indexer *x, uint64_t slot, bool are_class_methods) {
    uint64_t list;
    uint32_t header[2];
    if (!read_pointer(x, slot, &list))
        return false;
    if (!list)
        return true;
    if (!rm_read_compiled(&x->file, list, sizeof header, header))
        return false;
    bool is_small = header[0] & RM_METHODS_ARE_SMALL;
    size_t entry_size = header[0] & ~RM_METHOD_LIST_FLAGS, count = header[1];
    if (count && entry_size < (is_small ? RM_SMALL_METHOD_SIZE : RM_METHOD_SIZE))
        return false;
    if (count && !is_small && is_loaded(x))
        return false;
    if (count > RM_MAX_COMPILED_METHODS - x->index->methods.count)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t entry = list + RM_LIST_HEADER_SIZE + i * entry_size;
        rm_compiled_method method = {.owner = (uint32_t)x->index->owners.count - 1,
                                     .is_class_method = are_class_methods};
        if (!(is_small ? read_small_method : read_big_method)(x, entry, &method))
            return false;
        RM_PUSH(x->arena, x->index->methods, method);
    }
    return true;
}

static bool find_compiled_records(indexer *x, uint64_t cls, uint64_t *ro, uint64_t *meta_ro) {
    uint64_t cache, metaclass;
    // Once loaded, the cache points out of the image, so reading it shows that this is the file.
    if (!read_pointer(x, cls + RM_CLASS_CACHE, &cache) || !read_pointer(x, cls, &metaclass) ||
        !read_pointer(x, cls + RM_CLASS_BITS, ro) ||
        !read_pointer(x, metaclass + RM_CLASS_BITS, meta_ro))
        return false;
    *ro &= ~RM_BITS_FLAG_MASK;
    *meta_ro &= ~RM_BITS_FLAG_MASK;
    return true;
}

static bool find_loaded_records(indexer *x, uint64_t address, uint64_t *ro, uint64_t *meta_ro) {
    rm_class cls, metaclass;
    if (!rm_read_class(x->file.request, address, &cls) ||
        !rm_read_class(x->file.request, cls.metaclass_address, &metaclass))
        return false;
    *ro = cls.ro;
    *meta_ro = metaclass.ro;
    return true;
}

static bool add_class(indexer *x, uint64_t cls) {
    rm_method_owner owner = {0};
    uint64_t ro, meta_ro;
    if (!(is_loaded(x) ? find_loaded_records : find_compiled_records)(x, cls, &ro, &meta_ro) ||
        !read_pointer(x, ro + RM_RO_NAME, &owner.class_name))
        return false;
    RM_PUSH(x->arena, x->index->owners, owner);
    return add_methods(x, ro + RM_RO_METHODS, false) &&
           add_methods(x, meta_ro + RM_RO_METHODS, true);
}

static bool add_category(indexer *x, uint64_t category) {
    rm_method_owner owner = {.class_slot = category + RM_CATEGORY_CLASS};
    uint64_t cls;
    // The class is read only to check the file, as a class's cache is.
    if (!read_pointer(x, category, &owner.category_name) ||
        !read_pointer(x, owner.class_slot, &cls))
        return false;
    RM_PUSH(x->arena, x->index->owners, owner);
    return add_methods(x, category + RM_CATEGORY_METHODS, false) &&
           add_methods(x, category + RM_CATEGORY_CLASS_METHODS, true);
}

static const struct {
    const char *name;
    bool (*add)(indexer *x, uint64_t record);
} sections[] = {
    {RM_CLASS_LIST_SECTION, add_class},
    {"__objc_catlist", add_category},
    {"__objc_catlist2", add_category},
};

static bool has_methods(rm_request *request, size_t image_index) {
    rm_range section;
    for (size_t i = 0; i < RM_COUNT_OF(sections); i++)
        if (rm_image_section(request, image_index, sections[i].name, &section))
            return true;
    return false;
}

static bool add_sections(rm_request *request, size_t image_index, indexer *x) {
    x->index->owners.count = x->index->methods.count = 0;
    for (size_t i = 0; i < RM_COUNT_OF(sections); i++) {
        rm_range section;
        if (!rm_image_section(request, image_index, sections[i].name, &section))
            continue;
        if (section.size / 8 > RM_MAX_COMPILED_METHODS)
            return false;
        for (uint64_t at = 0; at + 8 <= section.size; at += 8) {
            uint64_t record;
            if (!read_pointer(x, section.start + at, &record) ||
                (record && !sections[i].add(x, record)))
                return false;
        }
    }
    return true;
}

// False when the image has no small lists, or a core has left its records out.
static bool prefetch_loaded(rm_request *request, size_t image_index) {
    static const char *const names[] = {"__objc_methlist", RM_CLASS_LIST_SECTION, "__objc_selrefs"};
    for (size_t i = 0; i < RM_COUNT_OF(names); i++) {
        rm_range section;
        if (!rm_image_section(request, image_index, names[i], &section))
            return false;
        rm_prefetch(request, section.start, section.size);
        if (!rm_is_readable(request, section.start))
            return false;
    }
    rm_class_list list;
    if (!rm_list_image_classes(request, image_index, &list))
        return false;
    size_t count = list.classes.count;
    rm_class *classes = rm_alloc(request->arena, count, sizeof *classes);
    for (size_t i = 0; i < count; i++)
        classes[i].address = list.classes.items[i].address;
    rm_read_classes(request, classes, count);
    for (size_t i = 0; i < count; i++)
        classes[i].address = classes[i].metaclass_address;
    rm_read_classes(request, classes, count);
    return true;
}

// A part would not do: it might have one of the methods that share some code, and not the rest.
static bool fill_index(rm_request *request, size_t image_index, indexer *x) {
    if (!has_methods(request, image_index))
        return false;
    x->index->is_from_file =
        rm_open_image_file(request, image_index, &x->file) && add_sections(request, image_index, x);
    return x->index->is_from_file ||
           (rm_open_loaded_image(request, image_index, &x->file) &&
            prefetch_loaded(request, image_index) && add_sections(request, image_index, x));
}

static int by_imp(const void *left, const void *right) {
    const rm_compiled_method *a = left, *b = right;
    if (a->imp != b->imp)
        return RM_ORDER(a->imp, b->imp);
    return a->owner != b->owner ? RM_ORDER(a->owner, b->owner) : RM_ORDER(a->selector, b->selector);
}

const rm_compiled_methods *rm_compiled_methods_of(rm_request *request, const rm_place *place) {
    rm_cache *cache = &request->process->code_indexes;
    rm_compiled_methods *index = rm_cache_get(cache, place->image.header);
    if (index)
        return index;
    index = rm_alloc(&cache->arena, 1, sizeof *index);
    const struct rm_allocation *mark = request->arena->newest;
    indexer x = {.arena = &cache->arena, .index = index};
    size_t failures = request->reads.failures;
    if (!fill_index(request, place->image_index, &x))
        index->methods.count = 0;
    rm_release_after(request->arena, mark);
    index->lists_functions = x.file.lists_functions;
    if (index->methods.count)
        qsort(index->methods.items, index->methods.count, sizeof(rm_compiled_method), by_imp);
    // What a core leaves out stays out, but a read from a process may work the next time.
    if (!rm_must_stop(request) && (request->target->is_core || request->reads.failures == failures))
        rm_cache_put(cache, place->image.header, index);
    return index;
}

size_t rm_methods_at(const rm_compiled_methods *index, uint64_t imp,
                     const rm_compiled_method **first) {
    const rm_compiled_method *methods = index->methods.items;
    size_t low = 0, high = index->methods.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (methods[middle].imp < imp)
            low = middle + 1;
        else
            high = middle;
    }
    size_t count = 0;
    while (low + count < index->methods.count && methods[low + count].imp == imp)
        count++;
    *first = count ? &methods[low] : NULL;
    return count;
}
