// Generic signatures and conformances. Most of what they say is read only to get past it.
#include "runtime_model/types/swift/demangler/demangler.h"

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
    return rm_push_substitutable_type(d, rm_take_associated_type(d, form == PATH)) &&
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
