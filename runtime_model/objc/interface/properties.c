#include "runtime_model/objc/interface/properties.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/interface/layouts.h"
#include "runtime_model/types/swift/runtime_name.h"

bool rm_read_properties(rm_request *request, rm_member_budget *budget, uint64_t list,
                        rm_properties *properties) {
    static const rm_list_form form = {"the property list", RM_PROPERTY_SIZE, RM_MAX_MEMBERS, 0};
    rm_entries entries;
    if (!rm_read_entries(request, list, &form, &entries) ||
        !rm_spend_members(request, budget, entries.count, list))
        return false;
    rm_batch batch = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const uint8_t *entry = rm_entry(&entries, i);
        rm_want_name(request, &batch, rm_strip(request, rm_u64(entry)));
        rm_want_name(request, &batch, rm_strip(request, rm_u64(entry + RM_PROPERTY_ATTRIBUTES)));
    }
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
    rm_lists lists;
    *properties = (rm_properties){0};
    return rm_find_lists(request, cls, RM_PROPERTIES, &lists) &&
           (!lists.own || rm_read_properties(request, budget, lists.own, properties));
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
