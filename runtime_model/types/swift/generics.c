#include "runtime_model/types/swift/generics.h"

#include "runtime_model/types/swift/demangler/mangling.h"

// The parts of types that one question may bind. Associated types can lead to each other for ever.
enum { MAX_STEPS = 4096 };

// Parameters stand for `bindings`, or else for the `arguments` of a declaration.
typedef struct binder {
    rm_request *request;
    size_t *steps_left;
    const rm_swift_binding *bindings;
    size_t binding_count;
    const rm_swift_declaration *declaration;
    rm_member_list arguments;
    // Inside an expansion, a pack stands for its type at this index.
    bool is_expanding;
    size_t pack_index;
} binder;

static const rm_type *bind(const binder *b, const rm_type *type);

const rm_type *rm_swift_parameter_of(rm_request *request, const rm_swift_declaration *declaration,
                                     unsigned position) {
    unsigned depth = 0;
    while (depth + 1 < declaration->level_count && position >= declaration->level_ends[depth])
        depth++;
    unsigned first = depth ? declaration->level_ends[depth - 1] : 0;
    return rm_swift_parameter(request, depth, position - first);
}

// Null for a parameter that is not bound.
static const rm_type *argument_for(const binder *b, const rm_type *parameter) {
    for (size_t i = 0; i < b->binding_count; i++)
        if (b->bindings[i].parameter == parameter)
            return b->bindings[i].type;
    uint64_t depth = parameter->count >> 32;
    if (!b->declaration || depth >= b->declaration->level_count)
        return NULL;
    const uint16_t *ends = b->declaration->level_ends;
    uint64_t position = (depth ? ends[depth - 1] : 0) + rm_field(parameter->count, 0, 32);
    if (position >= ends[depth] || position >= b->arguments.count)
        return NULL;
    return b->arguments.items[position].type;
}

static const rm_type *bind_parameter(const binder *b, const rm_type *parameter) {
    const rm_type *argument = argument_for(b, parameter);
    if (!argument)
        return parameter;
    if (argument->kind != RM_TYPE_SWIFT_PACK || !b->is_expanding)
        return argument;
    if (b->pack_index >= argument->members.count)
        return rm_unknown_swift_type(b->request);
    return argument->members.items[b->pack_index].type;
}

static bool has_expansion(const rm_type *list) {
    for (size_t i = 0; i < list->members.count; i++)
        if (list->members.items[i].type->kind == RM_TYPE_SWIFT_EXPANSION)
            return true;
    return false;
}

// Adds the pattern once for each type of the pack, if that is known.
static void expand(const binder *b, const rm_type *expansion, rm_member_list *list) {
    const rm_type *pack = argument_for(b, expansion->members.items[0].type);
    if (!pack || pack->kind != RM_TYPE_SWIFT_PACK || has_expansion(pack)) {
        // Its parameters would be mistaken for those of the type around it.
        const rm_type *unknown = rm_unknown_swift_type(b->request);
        rm_add_member(b->request, list, NULL, pack ? unknown : expansion);
        return;
    }
    binder each = *b;
    each.is_expanding = true;
    for (each.pack_index = 0; each.pack_index < pack->members.count; each.pack_index++)
        rm_add_member(b->request, list, NULL, bind(&each, expansion->element));
}

static rm_member_list bind_members(const binder *b, const rm_type *type) {
    rm_member_list bound = {0};
    for (size_t i = 0; i < type->members.count && bound.count <= RM_MAX_SWIFT_MEMBERS; i++) {
        const rm_member *member = &type->members.items[i];
        if (member->type->kind == RM_TYPE_SWIFT_EXPANSION)
            expand(b, member->type, &bound);
        else
            rm_add_member(b->request, &bound, member->name, bind(b, member->type));
    }
    return bound;
}

static binder binder_within(rm_request *request, const rm_type *owner, size_t *steps_left) {
    binder b = {request, steps_left, .declaration = owner->swift->declaration,
                .arguments = owner->members};
    return b;
}

static const rm_type *bind_within(const binder *outer, const rm_type *pattern,
                                  const rm_type *owner) {
    binder b = binder_within(outer->request, owner, outer->steps_left);
    rm_swift_binding wrapped = {rm_swift_parameter(b.request, 0, 0), owner->element};
    if (owner->kind == RM_TYPE_SWIFT_OPTIONAL) {
        b.bindings = &wrapped;
        b.binding_count = 1;
    }
    return bind(&b, pattern);
}

// Null unless `base`, or a class that it inherits from, has a record of it.
static const rm_type *resolve_associated(const binder *b, const rm_type *base,
                                         const rm_type *associated) {
    const rm_type *protocol = associated->members.count ? associated->members.items[0].type : NULL;
    while (*b->steps_left && (base->swift->declaration || base->kind == RM_TYPE_SWIFT_OPTIONAL)) {
        --*b->steps_left;
        const rm_type *witness =
            rm_find_swift_witness(b->request, base, associated->name, protocol);
        if (witness)
            return bind_within(b, witness, base);
        const rm_type *superclass = rm_swift_superclass_pattern(b->request, base);
        if (!superclass)
            break;
        base = bind_within(b, superclass, base);
    }
    return NULL;
}

static const rm_type *bind_parts(const binder *b, const rm_type *type) {
    rm_swift_info info = *type->swift;
    info.metadata = 0;
    rm_type model = *type;
    model.swift = &info;
    model.element = type->element ? (rm_type *)bind(b, type->element) : NULL;
    if (type->kind == RM_TYPE_SWIFT_ASSOCIATED && model.element) {
        const rm_type *resolved = resolve_associated(b, model.element, type);
        if (resolved)
            return resolved;
    }
    model.members = bind_members(b, type);
    // A tuple of one type is that type.
    bool vanishes = type->kind == RM_TYPE_SWIFT_TUPLE && model.members.count == 1 &&
                    has_expansion(type) && !has_expansion(&model) && !model.members.items[0].name;
    const rm_type *bound =
        vanishes ? model.members.items[0].type : rm_intern_swift_type(b->request, model);
    rm_release(b->request->arena, model.members.items);
    return bound;
}

static const rm_type *bind(const binder *b, const rm_type *type) {
    if (!rm_stored(type)->is_dependent)
        return type;
    if (type->kind == RM_TYPE_SWIFT_PARAMETER)
        return bind_parameter(b, type);
    if (!*b->steps_left || type->kind == RM_TYPE_SWIFT_EXPANSION ||
        !rm_enter_swift_record(b->request))
        return rm_unknown_swift_type(b->request);
    --*b->steps_left;
    const rm_type *bound = bind_parts(b, type);
    rm_leave_swift_record(b->request);
    return bound;
}

const rm_type *rm_bind_swift_type(rm_request *request, const rm_type *type,
                                  const rm_swift_binding *bindings, size_t count) {
    size_t steps_left = MAX_STEPS;
    return bind(&(binder){request, &steps_left, .bindings = bindings, .binding_count = count},
                type);
}

const rm_type *rm_bind_swift_arguments(rm_request *request, const rm_type *pattern,
                                       const rm_swift_declaration *declaration,
                                       rm_member_list arguments) {
    size_t steps_left = MAX_STEPS;
    binder b = {request, &steps_left, .declaration = declaration, .arguments = arguments};
    return bind(&b, pattern);
}

const rm_type *rm_bind_within_swift_type(rm_request *request, const rm_type *pattern,
                                         const rm_type *owner) {
    size_t steps_left = MAX_STEPS;
    return bind_within(&(binder){request, .steps_left = &steps_left}, pattern, owner);
}

const rm_type *rm_bind_swift_level(rm_request *request, const rm_type *pattern,
                                   rm_member_list arguments) {
    rm_swift_declaration one_level = {0};
    if (!rm_add_swift_level(&one_level, (unsigned)arguments.count))
        return rm_unknown_swift_type(request);
    return rm_bind_swift_arguments(request, pattern, &one_level, arguments);
}

const rm_type *rm_swift_type_at(rm_request *request, uint64_t mangling) {
    // An associated type can be of a type that is known already.
    return rm_bind_swift_type(request, rm_demangle_swift_type(request, mangling), NULL, 0);
}
