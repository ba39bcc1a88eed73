// Generic parameters and arguments, associated types and packs.
#include "runtime_model/types/swift/generics.h"

#include "runtime_model/types/swift/demangler/demangler.h"

const rm_type *rm_take_parameter(rm_demangler *d) {
    uint32_t depth = 0, index = 0;
    if (rm_take_any(d, "zs")) // the second is an existential's Self
        return rm_swift_parameter(d->request, 0, 0);
    if (!rm_take_if(d, 'd'))
        return rm_take_index(d, &index) ? rm_swift_parameter(d->request, 0, index + 1) : NULL;
    if (!rm_take_index(d, &depth) || !rm_take_index(d, &index))
        return NULL;
    return rm_swift_parameter(d->request, depth + 1, index);
}

void rm_pop_retroactive_conformances(rm_demangler *d) {
    while (rm_pop_node(d, RM_MANGLED_RETROACTIVE_CONFORMANCE))
        continue;
}

// Arguments come in a list for each type on the way in, generic or not.
typedef struct argument_lists {
    RM_ARRAY(rm_member_list) inner_first;
    rm_member_list all;
} argument_lists;

static bool pop_argument_lists(rm_demangler *d, argument_lists *lists) {
    rm_pop_retroactive_conformances(d);
    do
        RM_PUSH(d->request->arena, lists->inner_first, rm_pop_types(d, SIZE_MAX));
    while (rm_pop_node(d, RM_MANGLED_FIRST_ELEMENT));
    for (size_t i = lists->inner_first.count; i-- > 0;) {
        rm_member_list list = lists->inner_first.items[i];
        for (size_t j = 0; j < list.count; j++)
            RM_PUSH(d->request->arena, lists->all, list.items[j]);
    }
    return rm_pop_node(d, RM_MANGLED_EMPTY_LIST) != NULL;
}

bool rm_pop_arguments(rm_demangler *d, rm_member_list *arguments) {
    argument_lists lists = {0};
    bool is_whole = pop_argument_lists(d, &lists);
    *arguments = lists.all;
    return is_whole;
}

// Without a descriptor, only the lists tell which of the types has which parameters.
static const rm_swift_declaration *with_parameters(rm_demangler *d,
                                                   const rm_swift_declaration *declaration,
                                                   const argument_lists *lists, size_t level) {
    if (!declaration || declaration->descriptor || level == lists->inner_first.count)
        return declaration;
    rm_swift_name name = {
        .kind = declaration->kind,
        .module = declaration->module,
        .parent = with_parameters(d, declaration->parent, lists, level + 1),
        .own_name = declaration->own_name,
        .origin = declaration->origin,
        .own_parameters = (unsigned)lists->inner_first.items[level].count,
    };
    return rm_name_swift_declaration(d->request, name);
}

const rm_type *rm_pop_bound_generic(rm_demangler *d) {
    argument_lists lists = {0};
    const rm_type *unbound = pop_argument_lists(d, &lists) ? rm_pop_type(d) : NULL;
    if (!unbound)
        return NULL;
    // Objective-C's generics are gone at run time.
    if (unbound->swift->is_imported)
        return unbound;
    const rm_swift_declaration *declaration =
        with_parameters(d, unbound->swift->declaration, &lists, 0);
    if (!declaration || declaration->parameter_count != lists.all.count)
        return rm_unknown_swift_type(d->request);
    return rm_swift_nominal(d->request, declaration, lists.all);
}

// An associated type's name, and perhaps its protocol.
static bool pop_associated_name(rm_demangler *d, rm_member *name) {
    name->type = (rm_type *)rm_pop_type(d);
    name->name = rm_pop_identifier(d);
    return name->name != NULL;
}

// Without a `base`, that is on the stack.
static const rm_type *pop_associated(rm_demangler *d, const rm_type *base, bool is_path) {
    rm_member only = {0};
    rm_member_list names = {&only, 1, 1};
    if (is_path ? !rm_pop_list(d, pop_associated_name, &names) : !pop_associated_name(d, &only))
        return NULL;
    const rm_type *type = base ? base : rm_pop_type(d);
    for (size_t i = 0; type && i < names.count; i++) {
        rm_member protocol = {.type = names.items[i].type};
        rm_type model = {.kind = RM_TYPE_SWIFT_ASSOCIATED,
                         .name = names.items[i].name,
                         .element = (rm_type *)type,
                         .members = {.items = &protocol, .count = protocol.type != NULL}};
        type = rm_intern_swift_type(d->request, model);
    }
    return type;
}

const rm_type *rm_take_associated_type(rm_demangler *d, bool is_path) {
    const rm_type *base = rm_take_parameter(d);
    return base ? pop_associated(d, base, is_path) : NULL;
}

static const rm_type *take_opaque_type(rm_demangler *d) {
    uint32_t ordinal;
    rm_member_list arguments;
    if (!rm_take_index(d, &ordinal) || !rm_pop_arguments(d, &arguments))
        return NULL;
    const rm_mangled *descriptor = rm_pop_node(d, RM_MANGLED_OPAQUE_DESCRIPTOR);
    const rm_swift_declaration *opaque =
        descriptor ? rm_swift_declaration_at(d->request, descriptor->number) : NULL;
    return opaque ? rm_underlying_swift_type(d->request, opaque, ordinal, arguments) : NULL;
}

// Its one member is the pack that says how often the pattern is repeated.
static const rm_type *pop_expansion(rm_demangler *d) {
    rm_type model = {.kind = RM_TYPE_SWIFT_EXPANSION, .members = rm_pop_types(d, 1)};
    model.element = (rm_type *)rm_pop_type(d);
    return model.element ? rm_intern_swift_type(d->request, model) : NULL;
}

static const rm_type *pop_pack(rm_demangler *d) {
    rm_member_list members;
    if (!rm_pop_type_list(d, &members))
        return NULL;
    return rm_swift_list(d->request, RM_TYPE_SWIFT_PACK, members);
}

bool rm_take_archetype(rm_demangler *d) {
    uint8_t letter = rm_take_letter(d);
    switch (letter) {
    case 'a':
    case 'x':
    case 'X':
        return rm_push_substitutable_type(d, pop_associated(d, NULL, letter == 'X'));
    case 'y':
    case 'Y':
        return rm_push_substitutable_type(d, rm_take_associated_type(d, letter == 'Y'));
    case 'z':
    case 'Z': {
        const rm_type *first = rm_swift_parameter(d->request, 0, 0);
        return rm_push_substitutable_type(d, pop_associated(d, first, letter == 'Z'));
    }
    case 'o':
        return rm_push_substitutable_type(d, take_opaque_type(d));
    case 'O': // after a reference to the descriptor of an opaque type
        return true;
    case 'p':
        return rm_push_type(d, pop_expansion(d));
    case 'P':
        return rm_push_type(d, pop_pack(d));
    default:
        return false;
    }
}
