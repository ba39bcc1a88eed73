// What the demangler's files share.
//
// A mangling is postfix: names and types are pushed, and each operator pops what it needs. A
// function that gives false or null has met something that it does not understand, and that ends
// the whole mangling.
#pragma once

#include "runtime_model/types/swift/demangler/mangling.h"
#include "runtime_model/types/swift/type_table.h"

enum {
    // An identifier refers to earlier words by letter.
    RM_MANGLED_WORDS = 26,
    // All that one mangling may push. A few bytes can ask for thousands.
    RM_MAX_MANGLED_NODES = 4 * RM_MAX_SWIFT_MEMBERS,
};

typedef enum rm_mangled_kind {
    RM_MANGLED_TYPE, // or a protocol
    RM_MANGLED_IDENTIFIER,
    RM_MANGLED_EXTENSION,     // of `type`, in the module `text`
    RM_MANGLED_EMPTY_LIST,    // also opens a list of generic arguments
    RM_MANGLED_FIRST_ELEMENT, // follows the first element of a list
    RM_MANGLED_VARIADIC,
    RM_MANGLED_ANNOTATION,  // of a function: `number` has its rm_mangled_effect
    RM_MANGLED_REQUIREMENT, // `type` is what its subject must equal, or null
    RM_MANGLED_SIGNATURE,
    RM_MANGLED_CONFORMANCE,
    RM_MANGLED_CONFORMANCE_REFERENCE,
    RM_MANGLED_RETROACTIVE_CONFORMANCE,
    RM_MANGLED_OPAQUE_DESCRIPTOR, // at `number`
    RM_MANGLED_SHAPE,             // at `number`
} rm_mangled_kind;

typedef enum rm_mangled_effect { RM_NO_EFFECT, RM_IS_ASYNC, RM_THROWS } rm_mangled_effect;

typedef struct rm_mangled {
    rm_mangled_kind kind;
    const rm_type *type;
    const char *text; // of a type: its specifier as a parameter, or null
    uint64_t number;
    const rm_swift_declaration *levels; // of a signature
} rm_mangled;

typedef struct rm_demangler {
    rm_request *request;
    uint64_t address;         // 0 for a text that is not in the target
    bool names_objc_protocol; // so no image is searched
    uint8_t bytes[RM_MAX_SWIFT_MANGLING + 1];
    size_t at, length;
    RM_ARRAY(rm_mangled) stack, substitutions;
    size_t pushes;
    rm_text words[RM_MANGLED_WORDS];
    size_t word_count;
} rm_demangler;

// stack.c: the text, whose end reads as a NUL, and the stack.

uint8_t rm_peek_letter(const rm_demangler *d);
uint8_t rm_take_letter(rm_demangler *d);
bool rm_take_if(rm_demangler *d, uint8_t wanted);
// Takes one of these letters, if it is next.
bool rm_take_any(rm_demangler *d, const char *letters);
// 0 when there is none.
uint32_t rm_take_number(rm_demangler *d);
// "_" is 0, and a number before it is one less than it stands for.
bool rm_take_index(rm_demangler *d, uint32_t *index);

bool rm_push_node(rm_demangler *d, rm_mangled node);
bool rm_push_marker(rm_demangler *d, rm_mangled_kind kind);
// Later parts of the mangling may refer back to it.
void rm_add_substitution(rm_demangler *d, rm_mangled node);
// These two fail for null.
bool rm_push_type(rm_demangler *d, const rm_type *type);
bool rm_push_substitutable_type(rm_demangler *d, const rm_type *type);

// Pops the top node only if it is of this kind. The result is good until the next push.
const rm_mangled *rm_pop_node(rm_demangler *d, rm_mangled_kind kind);
const rm_type *rm_pop_type(rm_demangler *d);
const char *rm_pop_identifier(rm_demangler *d);
// A list is empty, or has a marker after its first element.
typedef bool rm_element_popper(rm_demangler *d, rm_member *element);
bool rm_pop_list(rm_demangler *d, rm_element_popper *pop_element, rm_member_list *list);
bool rm_pop_type_list(rm_demangler *d, rm_member_list *list);
// The types on top of the stack, however many, in the order in which they were pushed.
rm_member_list rm_pop_types(rm_demangler *d, size_t most);

// identifiers.c

bool rm_take_identifier(rm_demangler *d);
bool rm_take_discriminator(rm_demangler *d); // after "L"
bool rm_take_substitutions(rm_demangler *d); // after "A"

// nominals.c

bool rm_take_standard_substitution(rm_demangler *d); // after "S"
bool rm_take_reference(rm_demangler *d, uint8_t kind);
bool rm_take_extension(rm_demangler *d);
const rm_type *rm_take_builtin(rm_demangler *d); // after "B"
const rm_type *rm_pop_nominal(rm_demangler *d, rm_type_kind kind, bool is_alias);
const rm_type *rm_pop_optional(rm_demangler *d);
const rm_type *rm_pop_protocol(rm_demangler *d);

// functions.c

const rm_type *rm_pop_function(rm_demangler *d, rm_type_kind kind, bool is_noescape);
bool rm_take_annotation(rm_demangler *d);                 // after "Y"
const rm_type *rm_take_lowered_function(rm_demangler *d); // after "I"
bool rm_skip_c_type(rm_demangler *d);

// existentials.c

// `superclass` may be null.
const rm_type *rm_pop_existential(rm_demangler *d, const rm_type *superclass, bool is_class_bound);
const rm_type *rm_pop_constrained_existential(rm_demangler *d);
const rm_type *rm_pop_shaped_existential(rm_demangler *d);
const rm_type *rm_pop_existential_metatype(rm_demangler *d);

// generics.c

const rm_type *rm_take_parameter(rm_demangler *d);
// Of the parameter that follows: "A.Element" or, as a path, "A.Iterator.Element".
const rm_type *rm_take_associated_type(rm_demangler *d, bool is_path);
const rm_type *rm_pop_bound_generic(rm_demangler *d);
// The arguments of all levels, outermost first.
bool rm_pop_arguments(rm_demangler *d, rm_member_list *arguments);
void rm_pop_retroactive_conformances(rm_demangler *d);
bool rm_take_archetype(rm_demangler *d); // after "Q"

// signatures.c

bool rm_take_requirement(rm_demangler *d); // after "R"
bool rm_take_signature(rm_demangler *d, bool has_counts);
// It has only its levels of parameters. Null when no signature is on top.
const rm_swift_declaration *rm_pop_signature(rm_demangler *d);
bool rm_take_conformance(rm_demangler *d); // after "H"
