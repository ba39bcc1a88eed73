// Generic parameters and arguments, associated types and packs. Signatures and conformances are
// read only to get past them.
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

// "A.Element" or, as a path, "A.Iterator.Element". Without a `base`, that is on the stack.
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
                         .members = {&protocol, protocol.type != NULL}};
        type = rm_intern_swift_type(d->request, model);
    }
    return type;
}

static const rm_type *take_associated_of_parameter(rm_demangler *d, bool is_path) {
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
        return rm_push_substitutable_type(d, take_associated_of_parameter(d, letter == 'Y'));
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

// A requirement's letter says what is required, and how its subject is written.
typedef enum requirement_kind {
    CONFORMS,
    INHERITS,
    EQUALS,
    LAYOUT,
    INVERSE,
    KINDS
} requirement_kind;
typedef enum subject_form { PARAMETER, ASSOCIATED, PATH, ON_STACK, FORMS } subject_form;

static bool take_subject(rm_demangler *d, subject_form form) {
    if (form == PARAMETER)
        return rm_take_parameter(d) != NULL;
    if (form == ON_STACK)
        return rm_pop_type(d) != NULL;
    return rm_push_substitutable_type(d, take_associated_of_parameter(d, form == PATH)) &&
           rm_pop_type(d);
}

static bool take_layout(rm_demangler *d) {
    uint32_t size, alignment;
    if (rm_take_any(d, "EM"))
        return rm_take_index(d, &size) && rm_take_index(d, &alignment);
    if (rm_take_any(d, "emS"))
        return rm_take_index(d, &size);
    return rm_take_any(d, "NRTCDUB");
}

static bool take_requirement(rm_demangler *d, requirement_kind kind, subject_form form) {
    uint32_t inverted_protocol;
    if ((kind == INVERSE && !rm_take_index(d, &inverted_protocol)) || !take_subject(d, form))
        return false;
    rm_mangled requirement = {.kind = RM_MANGLED_REQUIREMENT};
    if (kind == EQUALS && !(requirement.type = rm_pop_type(d)))
        return false;
    if ((kind == CONFORMS && !rm_pop_protocol(d)) || (kind == INHERITS && !rm_pop_type(d)) ||
        (kind == LAYOUT && !take_layout(d)))
        return false;
    return rm_push_node(d, requirement);
}

bool rm_take_requirement(rm_demangler *d) {
    static const uint8_t letters[KINDS][FORMS + 1] = {
        [CONFORMS] = " pPQ", [INHERITS] = "bcCB", [EQUALS] = "stTS",
        [LAYOUT] = "lmML",   [INVERSE] = "ijJI",
    };
    if (rm_take_if(d, 'v')) // the parameter is a pack
        return take_subject(d, PARAMETER) && rm_push_marker(d, RM_MANGLED_REQUIREMENT);
    if (rm_take_any(d, "hV")) // it has the shape of another, or is a value of a type
        return take_requirement(d, INHERITS, PARAMETER);
    for (requirement_kind kind = 0; kind < KINDS; kind++)
        for (subject_form form = 0; form < FORMS; form++)
            if (rm_take_if(d, letters[kind][form]))
                return take_requirement(d, kind, form);
    return take_requirement(d, CONFORMS, PARAMETER);
}

static bool add_level(rm_swift_declaration *levels, uint32_t count) {
    if (levels->level_count == RM_MAX_SWIFT_LEVELS ||
        count > RM_MAX_SWIFT_MEMBERS / RM_MAX_SWIFT_LEVELS)
        return false;
    levels->parameter_count += count;
    levels->level_ends[levels->level_count++] = (uint16_t)levels->parameter_count;
    return true;
}

// Without counts it has one parameter. A count is "z" for none, or else an index that is one less.
bool rm_take_signature(rm_demangler *d, bool has_counts) {
    rm_swift_declaration *levels = rm_alloc(d->request->arena, 1, sizeof *levels);
    if (!has_counts)
        add_level(levels, 1);
    while (has_counts && !rm_take_if(d, 'l')) {
        uint32_t index = 0;
        bool is_empty = rm_take_if(d, 'z');
        if (!(is_empty || rm_take_index(d, &index)) || !add_level(levels, is_empty ? 0 : index + 1))
            return false;
    }
    while (rm_pop_node(d, RM_MANGLED_REQUIREMENT))
        continue;
    return rm_push_node(d, (rm_mangled){.kind = RM_MANGLED_SIGNATURE, .levels = levels});
}

const rm_swift_declaration *rm_pop_signature(rm_demangler *d) {
    const rm_mangled *signature = rm_pop_node(d, RM_MANGLED_SIGNATURE);
    return signature ? signature->levels : NULL;
}

static bool pop_conformance(rm_demangler *d, rm_member *unused) {
    (void)unused;
    return rm_pop_node(d, RM_MANGLED_CONFORMANCE) != NULL;
}

static bool pop_conformances(rm_demangler *d) {
    rm_member_list unused;
    return rm_pop_list(d, pop_conformance, &unused);
}

// The protocol, with the module that declares the conformance unless that is implied.
static bool pop_conformance_reference(rm_demangler *d) {
    return rm_pop_node(d, RM_MANGLED_CONFORMANCE_REFERENCE) ||
           (rm_pop_identifier(d) && rm_pop_protocol(d));
}

static bool take_conformance_parts(rm_demangler *d) {
    uint32_t index;
    switch (rm_take_letter(d)) {
    case 'C': // of a concrete type, with those that it is conditional on
        return pop_conformances(d) && pop_conformance_reference(d) && rm_pop_type(d);
    case 'D': // of a parameter
        return rm_take_index(d, &index) && rm_pop_protocol(d) && rm_pop_type(d);
    case 'I': // inherited from another
        return rm_take_index(d, &index) && rm_pop_protocol(d) && pop_conformance(d, NULL);
    case 'A': // of an associated type
        return rm_take_index(d, &index) && rm_pop_protocol(d) && rm_pop_type(d) &&
               pop_conformance(d, NULL);
    case 'O': // of an opaque type
        return rm_pop_type(d) && pop_conformance(d, NULL);
    case 'X': // of a pack
        return pop_conformances(d);
    default:
        return false;
    }
}

bool rm_take_conformance(rm_demangler *d) {
    if (rm_take_any(d, "Pp"))
        return rm_pop_protocol(d) && rm_push_marker(d, RM_MANGLED_CONFORMANCE_REFERENCE);
    return take_conformance_parts(d) && rm_push_marker(d, RM_MANGLED_CONFORMANCE);
}
