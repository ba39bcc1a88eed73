#include "runtime_model/objc/interface/categories.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/interface/layouts.h"

typedef struct search {
    rm_request *request;
    const rm_class *cls; // null for any
    const rm_map *attached;
    rm_categories *categories;
    size_t image_index, examined;
    bool has_class_properties; // of this image
    rm_image image;
} search;

static bool has_class_properties(const search *s) {
    rm_range info;
    uint32_t flags;
    return rm_image_section(s->request, s->image_index, "__objc_imageinfo", &info) &&
           rm_read_u32(s->request, info.start + RM_IMAGE_INFO_FLAGS, "the image info", &flags) &&
           (flags & RM_IMAGE_HAS_CLASS_PROPERTIES);
}

// A category may point to a stub, or to where its class was before it moved. It is then recognized
// by its lists being attached to the class.
static bool is_wanted(const search *s, const rm_category *category) {
    if (!s->cls)
        return category->cls != 0;
    for (size_t slot = 0; slot < RM_SLOT_COUNT; slot++)
        if (category->lists[slot] && rm_map_get(s->attached, category->lists[slot]))
            return true;
    return category->cls == s->cls->address;
}

static bool examine(search *s, uint64_t address) {
    static const size_t offsets[RM_SLOT_COUNT] = {
        [RM_SLOT_METHODS] = RM_CATEGORY_METHODS,
        [RM_SLOT_CLASS_METHODS] = RM_CATEGORY_CLASS_METHODS,
        [RM_SLOT_PROPERTIES] = RM_CATEGORY_PROPERTIES,
        [RM_SLOT_CLASS_PROPERTIES] = RM_CATEGORY_CLASS_PROPERTIES,
        [RM_SLOT_PROTOCOLS] = RM_CATEGORY_PROTOCOLS,
    };
    rm_request *request = s->request;
    uint8_t bytes[RM_CATEGORY_SIZE] = {0};
    size_t size = s->has_class_properties ? sizeof bytes : RM_CATEGORY_CLASS_PROPERTIES;
    if (!rm_read(request, address, size, "a category", bytes))
        return false;
    rm_category category = {.image = s->image.name,
                            .image_index = s->image_index,
                            .cls = rm_strip(request, rm_u64(bytes + RM_CATEGORY_CLASS))};
    for (size_t slot = 0; slot < RM_SLOT_COUNT; slot++)
        category.lists[slot] = rm_strip(request, rm_u64(bytes + offsets[slot]));
    if (!is_wanted(s, &category))
        return true;
    rm_text name;
    if (!rm_read_text(request, rm_strip(request, rm_u64(bytes)), RM_MAX_CATEGORY_NAME,
                      "a category's name", &name))
        return false;
    category.name = name.bytes;
    RM_PUSH(request->arena, *s->categories, category);
    return true;
}

static bool search_section(search *s, const char *name) {
    rm_request *request = s->request;
    rm_range section;
    if (!rm_image_section(request, s->image_index, name, &section))
        return true;
    size_t count = section.size / 8;
    if (count > RM_MAX_CATEGORIES - s->examined)
        return rm_fail(request, RM_OVER_LIMIT, section.start, "there are more than %d categories",
                       RM_MAX_CATEGORIES);
    s->examined += count;
    s->has_class_properties = has_class_properties(s);
    uint64_t *pointers = rm_alloc(request->arena, count, sizeof *pointers);
    if (!rm_read(request, section.start, count * sizeof *pointers, "a list of categories",
                 pointers))
        return false;
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++)
        rm_want(request, &batch, rm_strip(request, pointers[i]), RM_CATEGORY_SIZE);
    rm_fetch(request, &batch);
    for (size_t i = 0; i < count; i++)
        if (pointers[i] && !examine(s, rm_strip(request, pointers[i])))
            return false;
    return true;
}

// The runtime takes libraries before what links to them, and the debugger lists them after it.
static void put_libraries_first(rm_arena *arena, rm_categories *categories) {
    rm_categories ordered = {0};
    for (size_t end = categories->count, first = end; end > 0; end = first) {
        size_t image_index = categories->items[end - 1].image_index;
        while (first > 0 && categories->items[first - 1].image_index == image_index)
            first--;
        for (size_t i = first; i < end; i++)
            RM_PUSH(arena, ordered, categories->items[i]);
    }
    *categories = ordered;
}

bool rm_find_categories(rm_request *request, const rm_class *cls, const rm_map *attached,
                        const rm_map *images, bool in_app_images, rm_categories *categories) {
    search s = {.request = request, .cls = cls, .attached = attached, .categories = categories};
    for (; rm_image_at(request, s.image_index, &s.image); s.image_index++) {
        bool is_searched =
            rm_map_get(images, s.image.header) || (in_app_images && !rm_is_system_image(&s.image));
        if (!is_searched)
            continue;
        if (!search_section(&s, "__objc_catlist") || !search_section(&s, "__objc_catlist2"))
            return false;
    }
    put_libraries_first(request->arena, categories);
    return true;
}

bool rm_find_stub_categories(rm_request *request, rm_categories *categories) {
    search s = {.request = request, .categories = categories};
    for (; rm_image_at(request, s.image_index, &s.image); s.image_index++)
        if (!search_section(&s, "__objc_catlist2"))
            return false;
    return true;
}

const char *rm_name_category(rm_request *request, const rm_class *cls, uint64_t list,
                             const rm_image *image) {
    rm_map attached = {0}, images = {0};
    rm_map_put(request->arena, &attached, list, cls);
    rm_map_put(request->arena, &images, image->header, cls);
    rm_categories categories = {0};
    rm_find_categories(request, cls, &attached, &images, false, &categories);
    for (size_t i = 0; i < categories.count; i++)
        for (size_t slot = 0; slot < RM_SLOT_COUNT; slot++)
            if (categories.items[i].lists[slot] == list)
                return categories.items[i].name;
    return NULL;
}
