#include "runtime_model/objc/classes/cxx_ivars.h"

#include "runtime_model/cxx/cxx.h"
#include "runtime_model/target/images.h"

// An encoding does not tell a derived class from a C struct. But a class with a strong or a weak
// member has a constructor, and then so has the class of the ivar.
static bool has_constructor(const rm_class *cls) {
    return cls->ro_flags & RM_RO_HAS_CXX_STRUCTORS && !(cls->ro_flags & RM_RO_HAS_CXX_DTOR_ONLY);
}

static bool has_reference(const rm_type *type) {
    if (type->kind == RM_TYPE_ARRAY)
        return has_reference(type->element);
    for (size_t i = 0; type->kind == RM_TYPE_STRUCT && i < type->members.count; i++)
        if (has_reference(type->members.items[i].type))
            return true;
    return rm_is_reference(type);
}

static bool may_inherit_references(const rm_ivar *ivar) {
    return ivar->type && strchr(ivar->encoding, '{') && has_reference(ivar->type);
}

static rm_destructor read_destructor(rm_request *request, const rm_class *cls) {
    rm_place place;
    if (!rm_locate(request, cls->address, &place))
        return (rm_destructor){0};
    const char *symbol = rm_format(request->arena, "-[%s .cxx_destruct]", cls->name);
    return rm_read_destructor(request, rm_image_symbol(request, place.image_index, symbol));
}

static bool is_undescribed(const rm_instance_layout *own, uint64_t offset) {
    for (size_t i = 0; i < own->owned.count; i++)
        if (offset >= own->owned.items[i].start && offset < own->owned.items[i].end)
            return false;
    for (size_t i = 0; i < own->ivars.count; i++) {
        const rm_ivar *ivar = &own->ivars.items[i];
        if (rm_range_has((rm_range){ivar->offset, ivar->size}, offset))
            return may_inherit_references(ivar);
    }
    return false;
}

void rm_add_inherited_members(rm_request *request, const rm_class *cls, rm_instance_layout *own) {
    if (!has_constructor(cls) || !(cls->ro_flags & RM_RO_IS_ARC))
        return;
    bool is_in_question = false;
    for (size_t i = 0; i < own->ivars.count; i++)
        is_in_question |= may_inherit_references(&own->ivars.items[i]);
    if (!is_in_question)
        return;
    rm_destructor destructor = read_destructor(request, cls);
    for (size_t i = 0; i < destructor.members.count; i++) {
        rm_cxx_member_at member = destructor.members.items[i];
        if (rm_is_reference(member.type) && is_undescribed(own, member.offset))
            RM_PUSH(request->arena, own->owned,
                    (rm_owned_run){member.offset, member.offset + 8, member.type->ownership, cls});
    }
    for (size_t i = 0; i < own->ivars.count; i++) {
        rm_ivar *ivar = &own->ivars.items[i];
        ivar->may_hide_references = !destructor.is_whole && may_inherit_references(ivar);
    }
}
