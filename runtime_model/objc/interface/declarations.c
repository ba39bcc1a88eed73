#include "runtime_model/objc/interface/declarations.h"

#include "runtime_model/objc/interface/properties.h"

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
    rm_properties properties;
    if (!rm_read_own_properties(request, budget, ivars->owner, &properties))
        return false;
    rm_backings backings = rm_find_backings(request->arena, &properties, ivars, count);
    for (size_t i = 0; i < backings.count; i++)
        declarations[backings.items[i].ivar].property = backings.items[i].property->name;

    size_t explicit_count = count_explicit(ivars, declarations, count);
    for (size_t i = 0; i < explicit_count; i++)
        declarations[i].position = i + 1;
    size_t position = explicit_count;
    *is_reordered = false;
    for (size_t i = 0; i < backings.count; i++) {
        size_t index = backings.items[i].ivar;
        if (i > 0 && index < backings.items[i - 1].ivar)
            *is_reordered = true;
        if (index >= explicit_count) {
            position++;
            declarations[index].position = position;
            declarations[index].is_synthesized = true;
        }
    }
    return true;
}
