#include "runtime_model/objc/interface/interface.h"

#include "runtime_model/base/hash.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/abi/locks.h"
#include "runtime_model/objc/interface/categories.h"
#include "runtime_model/objc/interface/layouts.h"
#include "runtime_model/types/swift/runtime_name.h"

typedef struct reader {
    rm_request *request;
    rm_interface interface;
    rm_member_budget budget;
    rm_method_reader methods;
    size_t problems;
    rm_lists lists[RM_SLOT_COUNT];
    rm_map group_of_list;
    rm_map group_of_image; // for lists of no known category; image 0 stands for the heap
    rm_map selectors[RM_SLOT_CLASS_METHODS + 1]; // those seen so far, by hash
} reader;

static void keep_problem(reader *r) {
    if (r->problems == 0)
        r->interface.problem = rm_keep_error(r->request);
    r->problems++;
}

static rm_group *add_group(reader *r, rm_group group) {
    rm_group *added = rm_alloc(r->request->arena, 1, sizeof *added);
    *added = group;
    RM_PUSH(r->request->arena, r->interface.groups, added);
    return added;
}

static bool read_protocols(reader *r, uint64_t list, rm_group *group) {
    static const char what[] = "the protocol list";
    rm_request *request = r->request;
    uint64_t count;
    if (!rm_read_word(request, list, what, &count) ||
        !rm_spend_members(request, &r->budget, rm_min(count, UINT32_MAX), list))
        return false;
    for (uint64_t i = 1; i <= count; i++) {
        uint64_t protocol, pointer;
        if (!rm_read_word(request, list + 8 * i, what, &protocol) ||
            !rm_read_word(request, rm_strip(request, protocol) + RM_PROTOCOL_NAME, "a protocol",
                          &pointer))
            return false;
        const char *name =
            rm_read_member_text(request, &r->budget, pointer, false, "a protocol's name");
        if (!name)
            return false;
        RM_PUSH(request->arena, group->protocols, rm_demangle_swift_name(request->arena, name));
    }
    return true;
}

static bool read_methods(reader *r, uint64_t list, rm_map *seen, rm_methods *methods) {
    size_t first = methods->count;
    bool is_whole = rm_read_methods(&r->methods, list, methods);
    for (size_t i = first; i < methods->count; i++) {
        rm_method *method = &methods->items[i];
        uint64_t hash = rm_hash_name(method->selector);
        const char *earlier = rm_map_get(seen, hash);
        if (earlier)
            method->is_overridden = strcmp(earlier, method->selector) == 0;
        else
            rm_map_put(r->request->arena, seen, hash, (char *)method->selector);
    }
    return is_whole;
}

static bool read_members(reader *r, rm_slot slot, uint64_t list, rm_group *group) {
    switch (slot) {
    case RM_SLOT_METHODS:
        return read_methods(r, list, &r->selectors[slot], &group->methods);
    case RM_SLOT_CLASS_METHODS:
        return read_methods(r, list, &r->selectors[slot], &group->class_methods);
    case RM_SLOT_PROPERTIES:
        return rm_read_properties(r->request, &r->budget, list, &group->properties);
    case RM_SLOT_CLASS_PROPERTIES:
        return rm_read_properties(r->request, &r->budget, list, &group->class_properties);
    default:
        return read_protocols(r, list, group);
    }
}

static void read_list(reader *r, rm_slot slot, uint64_t list, rm_group *group) {
    if (r->problems < RM_MAX_BAD_LISTS && !read_members(r, slot, list, group))
        keep_problem(r);
}

// Finds every slot's lists. Those that are not the class's own go in `attached`, and their images
// in `images`. Both maps are sets: their values only need not be null.
static void find_lists(reader *r, const rm_class *cls, const rm_class *metaclass, rm_map *attached,
                       rm_map *images) {
    static const rm_list_kind kinds[RM_SLOT_COUNT] = {RM_METHODS, RM_METHODS, RM_PROPERTIES,
                                                      RM_PROPERTIES, RM_PROTOCOLS};
    const rm_class *holders[RM_SLOT_COUNT] = {cls, metaclass, cls, metaclass, cls};
    for (size_t slot = 0; slot < RM_SLOT_COUNT; slot++) {
        rm_lists *lists = &r->lists[slot];
        if (holders[slot] && !rm_find_lists(r->request, holders[slot], kinds[slot], lists))
            keep_problem(r);
        for (size_t i = 0; i < lists->addresses.count; i++) {
            uint64_t list = lists->addresses.items[i];
            rm_place place;
            if (list == lists->own || rm_map_get(attached, list))
                continue;
            rm_map_put(r->request->arena, attached, list, r);
            if (rm_locate(r->request, list, &place) && !rm_map_get(images, place.image.header))
                rm_map_put(r->request->arena, images, place.image.header, r);
        }
    }
}

// The category that loaded last is searched first, and one that is waiting comes before them all.
static void add_categories(reader *r, const rm_class *cls, const rm_map *attached,
                           const rm_map *images) {
    rm_categories categories = {0};
    if ((images->count || !cls->is_realized) &&
        !rm_find_categories(r->request, cls, attached, images, !cls->is_realized, &categories))
        keep_problem(r);
    for (size_t i = categories.count; i-- > 0;) {
        const rm_category *category = &categories.items[i];
        bool is_attached = false;
        for (size_t slot = 0; slot < RM_SLOT_COUNT; slot++)
            is_attached |= rm_map_get(attached, category->lists[slot]) != NULL;
        if (!is_attached && cls->is_realized)
            continue;
        rm_group *group = add_group(r, (rm_group){.origin = RM_FROM_CATEGORY,
                                                  .category = category->name,
                                                  .image = category->image,
                                                  .is_waiting = !is_attached});
        for (rm_slot slot = 0; slot < RM_SLOT_COUNT; slot++) {
            uint64_t list = category->lists[slot];
            if (list && !is_attached)
                read_list(r, slot, list, group);
            else if (list && !rm_map_get(&r->group_of_list, list))
                rm_map_put(r->request->arena, &r->group_of_list, list, group);
        }
    }
}

static rm_group *group_of(reader *r, uint64_t list) {
    rm_group *group = rm_map_get(&r->group_of_list, list);
    if (group)
        return group;
    rm_place place;
    bool is_in_image = rm_locate(r->request, list, &place);
    uint64_t image = is_in_image ? place.image.header : 0;
    group = rm_map_get(&r->group_of_image, image);
    if (!group) {
        group = add_group(r, (rm_group){.origin = is_in_image ? RM_FROM_CATEGORY : RM_FROM_RUN_TIME,
                                        .image = is_in_image ? place.image.name : NULL});
        rm_map_put(r->request->arena, &r->group_of_image, image, group);
    }
    return group;
}

rm_interface rm_read_interface(rm_request *request, const rm_class *cls,
                               const rm_class *metaclass) {
    reader r = {.request = request, .methods = {.request = request, .budget = &r.budget}};
    rm_map attached = {0}, images = {0};
    rm_group *own = add_group(&r, (rm_group){.origin = RM_FROM_CLASS});
    find_lists(&r, cls, metaclass, &attached, &images);
    add_categories(&r, cls, &attached, &images);
    for (rm_slot slot = 0; slot < RM_SLOT_COUNT; slot++) {
        const rm_lists *lists = &r.lists[slot];
        for (size_t i = 0; i < lists->addresses.count; i++) {
            uint64_t list = lists->addresses.items[i];
            read_list(&r, slot, list, list == lists->own ? own : group_of(&r, list));
        }
    }
    if (!r.problems && !rm_check_classes_unlocked(request))
        keep_problem(&r);
    if (r.problems > 1)
        r.interface.problem =
            rm_format(request->arena, "%s; other lists are incomplete too", r.interface.problem);
    r.interface.may_miss_swizzles = r.methods.may_miss_swizzles;
    return r.interface;
}
