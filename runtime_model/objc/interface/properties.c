#include "runtime_model/objc/interface/properties.h"

#include "runtime_model/base/hash.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/interface/layouts.h"
#include "runtime_model/types/swift/runtime_name.h"

static const rm_list_form list_form = {"the property list", RM_PROPERTY_SIZE, RM_MAX_MEMBERS, 0};

static void want_texts(rm_request *request, rm_batch *batch, const rm_entries *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        const uint8_t *entry = rm_entry(entries, i);
        rm_want_name(request, batch, rm_strip(request, rm_u64(entry)));
        rm_want_name(request, batch, rm_strip(request, rm_u64(entry + RM_PROPERTY_ATTRIBUTES)));
    }
}

bool rm_read_properties(rm_request *request, rm_member_budget *budget, uint64_t list,
                        rm_properties *properties) {
    rm_entries entries;
    if (!rm_read_entries(request, list, &list_form, &entries) ||
        !rm_spend_members(request, budget, entries.count, list))
        return false;
    rm_batch batch = {0};
    want_texts(request, &batch, &entries);
    rm_fetch_metadata(request, &batch);
    for (size_t i = 0; i < entries.count; i++) {
        const uint8_t *entry = rm_entry(&entries, i);
        rm_property property = {
            .name = rm_read_member_text(request, budget, rm_u64(entry), false, "a property name")};
        if (property.name)
            property.attributes =
                rm_read_member_text(request, budget, rm_u64(entry + RM_PROPERTY_ATTRIBUTES), true,
                                    "a property's attributes");
        if (!property.attributes)
            return false;
        RM_PUSH(request->arena, *properties, property);
    }
    rm_release(request->arena, entries.bytes);
    return true;
}

bool rm_read_own_properties(rm_request *request, rm_member_budget *budget, const rm_class *cls,
                            rm_properties *properties) {
    uint64_t list;
    *properties = (rm_properties){0};
    return rm_find_own_list(request, cls, RM_PROPERTIES, &list) &&
           (!list || rm_read_properties(request, budget, list, properties));
}

// 0 when there is none, or it cannot be found.
static uint64_t own_list(rm_request *request, const rm_class *cls) {
    uint64_t list;
    return rm_find_own_list(request, cls, RM_PROPERTIES, &list) ? list : 0;
}

// Most lists end within the margin that is fetched around their header.
void rm_prefetch_own_properties(rm_request *request, const rm_class *const *classes, size_t count) {
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++)
        rm_want(request, &batch, rm_base_lists_address(classes[i], RM_PROPERTIES),
                RM_LIST_HEADER_SIZE);
    rm_fetch_metadata(request, &batch);

    for (size_t i = 0; i < count; i++)
        rm_want(request, &batch, own_list(request, classes[i]), RM_LIST_HEADER_SIZE);
    rm_fetch_metadata(request, &batch);

    size_t wanted = 0;
    for (size_t i = 0; i < count && wanted < RM_MAX_MEMBERS; i++) {
        uint64_t list = own_list(request, classes[i]);
        rm_entries entries;
        if (!list || !rm_read_entries(request, list, &list_form, &entries))
            continue;
        want_texts(request, &batch, &entries);
        wanted += entries.count;
        rm_release(request->arena, entries.bytes);
    }
    rm_fetch_metadata(request, &batch);
}

// The name of a C++ type can hold commas.
static size_t attribute_length(const char *attribute) {
    size_t length = 0, open = 0;
    for (; attribute[length] && (open > 0 || attribute[length] != ','); length++) {
        if (strchr("{([", attribute[length]))
            open++;
        else if (open > 0 && strchr("})]", attribute[length]))
            open--;
    }
    return length;
}

const char *rm_property_attribute(rm_arena *arena, const rm_property *property, char letter) {
    const char *at = property->attributes;
    while (*at) {
        size_t length = attribute_length(at);
        if (*at == letter)
            return rm_copy_string(arena, at + 1, length - 1);
        at += length;
        if (*at == ',')
            at++;
    }
    return NULL;
}

const char *rm_declare_property(rm_arena *arena, const rm_property *property, bool is_of_class) {
    static const struct {
        char letter;
        const char *word;
    } words[] = {{'N', "nonatomic"}, {'R', "readonly"}, {'C', "copy"},   {'&', "strong"},
                 {'W', "weak"},      {'G', "getter="},  {'S', "setter="}};
    const struct rm_allocation *mark = arena->newest;
    const char *list = is_of_class ? "class" : "";
    for (size_t i = 0; i < RM_COUNT_OF(words); i++) {
        const char *value = rm_property_attribute(arena, property, words[i].letter);
        if (value)
            list = rm_format(arena, "%s%s%s%s", list, *list ? ", " : "", words[i].word, value);
    }
    const char *encoding = rm_property_attribute(arena, property, 'T');
    rm_type *type = encoding && *encoding ? rm_parse_type(arena, &encoding) : NULL;
    if (type)
        rm_demangle_object_type(arena, type);
    bool is_parsed = type && !*encoding;
    const char *declaration = is_parsed ? rm_declare(arena, type, property->name)
                                        : rm_format(arena, "? %s", property->name);
    const char *text = *list ? rm_format(arena, "@property (%s) %s", list, declaration)
                             : rm_format(arena, "@property %s", declaration);
    return rm_release_since(arena, mark, text);
}

rm_backings rm_find_backings(rm_arena *arena, const rm_properties *properties, const rm_ivar *ivars,
                             size_t count) {
    rm_map by_name = {0};
    for (size_t i = 0; properties->count && i < count; i++)
        if (!rm_map_get(&by_name, rm_hash_name(ivars[i].name)))
            rm_map_put(arena, &by_name, rm_hash_name(ivars[i].name), &ivars[i]);

    rm_backings backings = {0};
    bool *is_taken = rm_alloc(arena, count, sizeof *is_taken);
    for (size_t i = 0; i < properties->count; i++) {
        const char *name = rm_property_attribute(arena, &properties->items[i], 'V');
        const rm_ivar *ivar = name ? rm_map_get(&by_name, rm_hash_name(name)) : NULL;
        if (!ivar || strcmp(ivar->name, name) != 0 || is_taken[ivar - ivars])
            continue;
        is_taken[ivar - ivars] = true;
        RM_PUSH(arena, backings, (rm_backing){&properties->items[i], (size_t)(ivar - ivars)});
    }
    return backings;
}

static const char *backing_name(rm_arena *arena, const rm_properties *properties,
                                const char *name) {
    for (size_t i = 0; i < properties->count; i++) {
        const rm_property *property = &properties->items[i];
        const char *getter = rm_property_attribute(arena, property, 'G');
        if (strcmp(property->name, name) == 0 || (getter && strcmp(getter, name) == 0))
            return rm_property_attribute(arena, property, 'V');
    }
    return NULL;
}

bool rm_find_backing_ivar(rm_request *request, const rm_class *cls, const char *name,
                          const rm_ivar **ivar) {
    const rm_instance_layout *layout = rm_layout_of(request, cls);
    rm_member_budget budget = {0};
    *ivar = NULL;
    for (const rm_class *owner = cls; layout && owner && !*ivar; owner = owner->superclass) {
        rm_properties properties;
        if (!rm_read_own_properties(request, &budget, owner, &properties))
            return false;
        const char *backing = backing_name(request->arena, &properties, name);
        for (size_t i = 0; backing && i < layout->ivars.count; i++)
            if (layout->ivars.items[i].owner == owner &&
                strcmp(layout->ivars.items[i].name, backing) == 0)
                *ivar = &layout->ivars.items[i];
    }
    return layout != NULL;
}
