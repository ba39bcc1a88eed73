#include "runtime_model/objc/interface/declarations.h"

#include "runtime_model/base/hash.h"
#include "runtime_model/objc/interface/properties.h"

#include <string.h>

// Clang puts the ivars that it synthesizes last, smallest first. So they are taken to be the
// longest run at the end whose ivars all back properties and are sorted by size.
static size_t count_explicit(const rm_ivar *ivars, const rm_declaration *declarations,
                             size_t count) {
    if (ivars->owner->is_swift) // Swift keeps every stored property in order
        return count;
    size_t first = count;
    while (first > 0 && declarations[first - 1].property) {
        if (first < count && ivars[first - 1].size > ivars[first].size)
            break;
        first--;
    }
    return first;
}

bool rm_find_declarations(rm_request *request, rm_member_budget *budget, const rm_ivar *ivars,
                          size_t count, rm_declaration *declarations, bool *is_reordered) {
    rm_arena *arena = request->arena;
    rm_properties properties;
    if (!rm_read_own_properties(request, budget, ivars->owner, &properties))
        return false;
    rm_map by_name = {0};
    for (size_t i = 0; properties.count && i < count; i++)
        if (!rm_map_get(&by_name, rm_hash_name(ivars[i].name)))
            rm_map_put(arena, &by_name, rm_hash_name(ivars[i].name), (rm_ivar *)&ivars[i]);

    RM_ARRAY(size_t) backing = {0}; // indexes of ivars, in the order of their properties
    for (size_t i = 0; i < properties.count; i++) {
        const char *name = rm_property_attribute(arena, &properties.items[i], 'V');
        const rm_ivar *ivar = name ? rm_map_get(&by_name, rm_hash_name(name)) : NULL;
        if (!ivar || strcmp(ivar->name, name) != 0 || declarations[ivar - ivars].property)
            continue;
        declarations[ivar - ivars].property = properties.items[i].name;
        RM_PUSH(arena, backing, (size_t)(ivar - ivars));
    }

    size_t explicit_count = count_explicit(ivars, declarations, count);
    for (size_t i = 0; i < explicit_count; i++)
        declarations[i].position = i + 1;
    size_t position = explicit_count;
    *is_reordered = false;
    for (size_t i = 0; i < backing.count; i++) {
        size_t index = backing.items[i];
        if (i > 0 && index < backing.items[i - 1])
            *is_reordered = true;
        if (index >= explicit_count) {
            position++;
            declarations[index].position = position;
            declarations[index].is_synthesized = true;
        }
    }
    return true;
}
