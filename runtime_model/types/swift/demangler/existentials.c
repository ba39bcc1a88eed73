// Existential types: lists of protocols, with any superclass and constraints.
#include "runtime_model/types/swift/demangler/demangler.h"
#include "runtime_model/types/swift/existential.h"

static bool pop_protocol_element(rm_demangler *d, rm_member *element) {
    element->type = (rm_type *)rm_pop_protocol(d);
    return element->type != NULL;
}

const rm_type *rm_pop_existential(rm_demangler *d, const rm_type *superclass, bool is_class_bound) {
    rm_member_list protocols, members = {0};
    if (!rm_pop_list(d, pop_protocol_element, &protocols))
        return NULL;
    if (superclass)
        rm_add_member(d->request, &members, NULL, superclass);
    for (size_t i = 0; i < protocols.count; i++)
        rm_add_member(d->request, &members, NULL, protocols.items[i].type);
    return rm_swift_existential(d->request, members, is_class_bound);
}

static bool pop_constraint(rm_demangler *d, rm_member *element) {
    const rm_mangled *requirement = rm_pop_node(d, RM_MANGLED_REQUIREMENT);
    element->type = requirement ? (rm_type *)requirement->type : NULL;
    return requirement != NULL;
}

const rm_type *rm_pop_constrained_existential(rm_demangler *d) {
    rm_member_list requirements, constraints = {0};
    const rm_type *base = rm_pop_list(d, pop_constraint, &requirements) ? rm_pop_type(d) : NULL;
    if (!base)
        return NULL;
    for (size_t i = 0; i < requirements.count; i++)
        if (requirements.items[i].type)
            rm_add_member(d->request, &constraints, NULL, requirements.items[i].type);
    return rm_constrain_swift_existential(d->request, base, constraints);
}

const rm_type *rm_pop_shaped_existential(rm_demangler *d) {
    rm_pop_retroactive_conformances(d);
    rm_member_list arguments = rm_pop_types(d, SIZE_MAX);
    const rm_mangled *shape = rm_pop_node(d, RM_MANGLED_SHAPE);
    return shape ? rm_swift_type_of_shape(d->request, shape->number, arguments) : NULL;
}

const rm_type *rm_pop_existential_metatype(rm_demangler *d) {
    const rm_type *instance = rm_pop_type(d);
    return instance ? rm_swift_existential_metatype(d->request, instance) : NULL;
}
