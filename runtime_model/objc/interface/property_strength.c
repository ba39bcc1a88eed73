#include "runtime_model/objc/interface/property_strength.h"

#include "runtime_model/objc/interface/properties.h"

typedef struct rm_property_strengths {
    size_t count;
    uint8_t *by_declared_index; // each is an rm_strength
} rm_property_strengths;

bool rm_needs_property(const rm_ivar *ivar) {
    const rm_class *owner = ivar->owner;
    if (ivar->strength || !ivar->type || !rm_is_reference(ivar->type))
        return false;
    // A decoder's own fields, such as a block's captures, have an owner but are none of its ivars.
    return ivar->is_in_ivar_list && owner->base_properties && !owner->is_swift &&
           !(owner->ro_flags & RM_RO_IS_ARC);
}

static rm_strength declared_strength(rm_arena *arena, const rm_property *property) {
    if (rm_property_attribute(arena, property, '&') || rm_property_attribute(arena, property, 'C'))
        return RM_STRONG;
    if (rm_property_attribute(arena, property, 'W'))
        return RM_WEAK;
    return rm_property_attribute(arena, property, 'R') ? RM_STRENGTH_UNKNOWN : RM_UNRETAINED;
}

static void match_properties(rm_request *request, const rm_class *cls,
                             rm_property_strengths *strengths) {
    const rm_instance_layout *own = rm_own_ivars_of(request, cls);
    rm_member_budget budget = {0};
    rm_properties properties;
    if (!own || !own->ivars.count || !rm_read_own_properties(request, &budget, cls, &properties))
        return;
    const rm_ivar *ivars = own->ivars.items;
    strengths->count = ivars[own->ivars.count - 1].declared_index + 1;
    strengths->by_declared_index = rm_alloc(rm_memos_of(cls)->arena, strengths->count, 1);
    rm_backings backings = rm_find_backings(request->arena, &properties, ivars, own->ivars.count);
    for (size_t i = 0; i < backings.count; i++) {
        rm_backing backing = backings.items[i];
        strengths->by_declared_index[ivars[backing.ivar].declared_index] =
            (uint8_t)declared_strength(request->arena, backing.property);
    }
}

// Null after a read that failed, which another request may repeat with more luck.
static const rm_property_strengths *strengths_of(rm_request *request, const rm_class *cls) {
    rm_class_memos *memos = rm_memos_of(cls);
    if (memos->property_strengths)
        return memos->property_strengths;
    size_t failures = request->reads.failures;
    rm_property_strengths found = {0};
    match_properties(request, cls, &found);
    if (request->reads.failures != failures || rm_must_stop(request))
        return NULL;
    rm_property_strengths *kept = rm_alloc(memos->arena, 1, sizeof *kept);
    *kept = found;
    memos->property_strengths = kept;
    return kept;
}

rm_strength rm_strength_by_property(rm_request *request, const rm_ivar *ivar) {
    if (!rm_needs_property(ivar))
        return RM_STRENGTH_UNKNOWN;
    const rm_property_strengths *strengths = strengths_of(request, ivar->owner);
    if (!strengths || ivar->declared_index >= strengths->count)
        return RM_STRENGTH_UNKNOWN;
    return (rm_strength)strengths->by_declared_index[ivar->declared_index];
}

void rm_read_property_strengths(rm_request *request, const rm_ivar *const *ivars, size_t count) {
    RM_ARRAY(const rm_class *) unread = {0};
    rm_map seen = {0};
    for (size_t i = 0; i < count; i++) {
        const rm_class *owner = ivars[i]->owner;
        if (owner->memos.property_strengths || rm_map_get(&seen, owner->address))
            continue;
        rm_map_put(request->arena, &seen, owner->address, owner);
        RM_PUSH(request->arena, unread, owner);
    }
    rm_prefetch_own_properties(request, unread.items, unread.count);
    for (size_t i = 0; i < unread.count && !rm_must_stop(request); i++)
        strengths_of(request, unread.items[i]);
}

const rm_instance_layout *rm_apply_properties(rm_request *request,
                                              const rm_instance_layout *layout) {
    const rm_ivar *ivars = layout->ivars.items;
    RM_ARRAY(const rm_ivar *) in_need = {0};
    for (size_t i = 0; i < layout->ivars.count; i++)
        if (rm_needs_property(&ivars[i]))
            RM_PUSH(request->arena, in_need, &ivars[i]);
    if (!in_need.count)
        return layout;
    rm_read_property_strengths(request, in_need.items, in_need.count);

    rm_instance_layout *copy = rm_alloc(request->arena, 1, sizeof *copy);
    *copy = *layout;
    copy->ivars.items = rm_alloc(request->arena, layout->ivars.count, sizeof *ivars);
    copy->ivars.capacity = layout->ivars.count;
    memcpy(copy->ivars.items, ivars, layout->ivars.count * sizeof *ivars);
    for (size_t i = 0; i < in_need.count; i++) {
        rm_ivar *ivar = &copy->ivars.items[in_need.items[i] - ivars];
        ivar->strength = rm_strength_by_property(request, ivar);
        ivar->is_strength_from_property = ivar->strength != RM_STRENGTH_UNKNOWN;
    }
    rm_release(request->arena, in_need.items);
    return copy;
}
