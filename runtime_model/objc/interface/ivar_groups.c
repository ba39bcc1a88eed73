#include "runtime_model/objc/interface/ivar_groups.h"

static bool is_system_superclass(rm_request *request, const rm_class *cls, const rm_class *owner) {
    // A KVO subclass stands for the class that it observes.
    const rm_class *own = rm_observed_class(cls) ? cls->superclass : cls;
    return owner->depth < own->depth && rm_is_system_class(request, owner);
}

rm_ivar_groups rm_group_ivars(rm_request *request, const rm_class *cls,
                              const rm_instance_layout *layout) {
    const rm_ivar *ivars = layout->ivars.items;
    rm_ivar_groups groups = {0};
    size_t next = 0;
    while (next < layout->ivars.count) {
        rm_ivar_group group = {.owner = ivars[next].owner, .first = next};
        while (next < layout->ivars.count && ivars[next].owner == group.owner)
            next++;
        group.end = next;
        group.is_from_system = is_system_superclass(request, cls, group.owner);
        RM_PUSH(request->arena, groups, group);
    }
    return groups;
}
