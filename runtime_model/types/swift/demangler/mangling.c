// Loads a mangling, and runs its operators.
#include "runtime_model/types/swift/demangler/demangler.h"
#include "runtime_model/types/swift/demangler/references.h"
#include "runtime_model/types/swift/generics.h"

#include <ctype.h>

static bool pop_tuple_element(rm_demangler *d, rm_member *element) {
    bool is_variadic = rm_pop_node(d, RM_MANGLED_VARIADIC);
    const char *label = rm_pop_identifier(d);
    const rm_mangled *popped = rm_pop_node(d, RM_MANGLED_TYPE);
    if (!popped)
        return false;
    // The parameters of a function have specifiers, and no labels.
    const char *specifier = is_variadic ? RM_SWIFT_VARIADIC : popped->text;
    *element = (rm_member){.name = label ? label : specifier, .type = (rm_type *)popped->type};
    return true;
}

static const rm_type *pop_tuple(rm_demangler *d) {
    rm_member_list members;
    if (!rm_pop_list(d, pop_tuple_element, &members))
        return NULL;
    return rm_swift_list(d->request, RM_TYPE_SWIFT_TUPLE, members);
}

static const rm_type *pop_metatype(rm_demangler *d, bool is_thin) {
    rm_swift_info info = {.is_thin = is_thin};
    rm_type model = {
        .kind = RM_TYPE_SWIFT_METATYPE, .element = (rm_type *)rm_pop_type(d), .swift = &info};
    return model.element ? rm_intern_swift_type(d->request, model) : NULL;
}

// A captured variable's box. A generic one has parameters of its own, and arguments for them.
static const rm_type *pop_box(rm_demangler *d, bool is_generic) {
    rm_member_list fields, arguments = {0};
    const rm_swift_declaration *levels = is_generic ? rm_pop_signature(d) : NULL;
    if ((is_generic && !(levels && rm_pop_type_list(d, &arguments))) ||
        !rm_pop_type_list(d, &fields))
        return NULL;
    rm_type model = {.kind = RM_TYPE_SWIFT_BUILTIN, .name = "Builtin.NativeObject"};
    if (fields.count == 1 && (!levels || levels->parameter_count == arguments.count))
        model.element =
            (rm_type *)rm_bind_swift_arguments(d->request, fields.items[0].type, levels, arguments);
    return rm_intern_swift_type(d->request, model);
}

// RM_STRENGTH_UNKNOWN unless the letter, after an "X", gives one.
static rm_strength ownership_of(uint8_t letter) {
    switch (letter) {
    case 'w':
        return RM_WEAK;
    case 'o':
        return RM_UNOWNED;
    case 'u':
        return RM_UNRETAINED;
    default:
        return RM_STRENGTH_UNKNOWN;
    }
}

static const rm_type *held_as(rm_demangler *d, rm_strength ownership, const rm_type *type) {
    rm_type model = {
        .kind = RM_TYPE_SWIFT_OWNERSHIP, .ownership = ownership, .element = (rm_type *)type};
    return type ? rm_intern_swift_type(d->request, model) : NULL;
}

static const rm_type *take_function_with_c_type(rm_demangler *d) {
    bool is_block = rm_take_if(d, 'B');
    if (!(is_block || rm_take_if(d, 'C')) || !rm_skip_c_type(d))
        return NULL;
    return rm_pop_function(d, is_block ? RM_TYPE_SWIFT_BLOCK : RM_TYPE_SWIFT_C_FUNCTION, false);
}

static const rm_type *pop_standard_generic(rm_demangler *d, const char *name, unsigned count) {
    rm_member_list arguments = rm_pop_types(d, count);
    rm_swift_name parts = {RM_TYPE_SWIFT_STRUCT, RM_STANDARD_MODULE, .own_name = name,
                           .own_parameters = count};
    if (arguments.count != count)
        return NULL;
    return rm_swift_nominal(d->request, rm_find_swift_declaration(d->request, parts), arguments);
}

// What follows "XS". Only debug info keeps the shorthand that the source has.
static const rm_type *take_sugared_type(rm_demangler *d) {
    switch (rm_take_letter(d)) {
    case 'a':
        return pop_standard_generic(d, "Array", 1);
    case 'D':
        return pop_standard_generic(d, "Dictionary", 2);
    case 'p': // in parentheses
        return rm_pop_type(d);
    case 'q':
        return rm_pop_optional(d);
    default:
        return NULL;
    }
}

// What follows "X".
static const rm_type *take_special_type(rm_demangler *d) {
    uint8_t letter = rm_take_letter(d);
    if (ownership_of(letter))
        return held_as(d, ownership_of(letter), rm_pop_type(d));
    switch (letter) {
    case 'A': // @autoclosure
        return rm_pop_function(d, RM_TYPE_SWIFT_CLOSURE, false);
    case 'E':
    case 'K':
        return rm_pop_function(d, RM_TYPE_SWIFT_CLOSURE, true);
    case 'B':
    case 'L':
        return rm_pop_function(d, RM_TYPE_SWIFT_BLOCK, false);
    case 'C':
    case 'f': // @convention(thin)
        return rm_pop_function(d, RM_TYPE_SWIFT_C_FUNCTION, false);
    case 'z':
        return take_function_with_c_type(d);
    case 'D': // Self
        return rm_pop_type(d);
    case 'l':
        return rm_pop_existential(d, NULL, true);
    case 'c': {
        const rm_type *superclass = rm_pop_type(d);
        return superclass ? rm_pop_existential(d, superclass, true) : NULL;
    }
    case 'P':
        return rm_pop_constrained_existential(d);
    case 'j':
        return rm_pop_shaped_existential(d);
    case 'M': {
        bool is_thin = rm_take_if(d, 't');
        return is_thin || rm_take_any(d, "To") ? pop_metatype(d, is_thin) : NULL;
    }
    case 'm':
        return rm_take_any(d, "To") ? rm_pop_existential_metatype(d) : NULL;
    case 'p':
        return rm_pop_existential_metatype(d);
    case 'S':
        return take_sugared_type(d);
    case 'x':
    case 'X':
        return pop_box(d, letter == 'X');
    default:
        return NULL;
    }
}

static const rm_type *take_integer(rm_demangler *d) {
    bool is_negative = rm_take_if(d, 'n');
    uint32_t value;
    if (!rm_take_index(d, &value))
        return NULL;
    return rm_swift_integer(d->request, is_negative ? -(uint64_t)value : value);
}

static bool mark_inout(rm_demangler *d) {
    rm_mangled parameter = {RM_MANGLED_TYPE, rm_pop_type(d), .text = RM_SWIFT_INOUT};
    return parameter.type && rm_push_node(d, parameter);
}

static bool take_retroactive_conformance(rm_demangler *d) {
    uint32_t index;
    return rm_take_index(d, &index) && rm_pop_node(d, RM_MANGLED_CONFORMANCE) &&
           rm_push_marker(d, RM_MANGLED_RETROACTIVE_CONFORMANCE);
}

static bool take_operator(rm_demangler *d) {
    if (isdigit(rm_peek_letter(d)))
        return rm_take_identifier(d);
    uint8_t code = rm_take_letter(d);
    if (code <= RM_LAST_RELATIVE_REFERENCE)
        return rm_take_reference(d, code);
    switch (code) {
    case 'A':
        return rm_take_substitutions(d);
    case 'B':
        return rm_push_type(d, rm_take_builtin(d));
    case 'C':
        return rm_push_substitutable_type(d, rm_pop_nominal(d, RM_TYPE_SWIFT_CLASS, false));
    case 'E':
        return rm_take_extension(d);
    case 'G':
        return rm_push_substitutable_type(d, rm_pop_bound_generic(d));
    case 'H':
        return rm_take_conformance(d);
    case 'I':
        return rm_push_type(d, rm_take_lowered_function(d));
    case 'K':
        return rm_push_node(d, (rm_mangled){.kind = RM_MANGLED_ANNOTATION, .number = RM_THROWS});
    case 'L':
        return rm_take_discriminator(d);
    case 'O':
        return rm_push_substitutable_type(d, rm_pop_nominal(d, RM_TYPE_SWIFT_ENUM, false));
    case 'P':
        return rm_push_substitutable_type(d, rm_pop_nominal(d, RM_TYPE_SWIFT_PROTOCOL, false));
    case 'Q':
        return rm_take_archetype(d);
    case 'R':
        return rm_take_requirement(d);
    case 'S':
        return rm_take_standard_substitution(d);
    case 'V':
    case 'a':
        return rm_push_substitutable_type(d, rm_pop_nominal(d, RM_TYPE_SWIFT_STRUCT, code == 'a'));
    case 'X':
        return rm_push_type(d, take_special_type(d));
    case 'Y':
        return rm_take_annotation(d);
    case '$':
        return rm_push_type(d, take_integer(d));
    case '_':
        return rm_push_marker(d, RM_MANGLED_FIRST_ELEMENT);
    case 'c':
        return rm_push_type(d, rm_pop_function(d, RM_TYPE_SWIFT_CLOSURE, false));
    case 'd':
        return rm_push_marker(d, RM_MANGLED_VARIADIC);
    case 'g':
        return take_retroactive_conformance(d);
    case 'l':
    case 'r':
        return rm_take_signature(d, code == 'r');
    case 'm':
        return rm_push_type(d, pop_metatype(d, false));
    case 'p':
        return rm_push_type(d, rm_pop_existential(d, NULL, false));
    case 'q':
        return rm_push_type(d, rm_take_parameter(d));
    case 's':
        return rm_push_node(d, (rm_mangled){RM_MANGLED_IDENTIFIER, .text = RM_STANDARD_MODULE});
    case 't':
        return rm_push_type(d, pop_tuple(d));
    case 'u': // a generic type, with its signature
        return rm_pop_signature(d) != NULL;
    case 'x':
        return rm_push_type(d, rm_swift_parameter(d->request, 0, 0));
    case 'y':
        return rm_push_marker(d, RM_MANGLED_EMPTY_LIST);
    case 'z':
        return mark_inout(d);
    case 'D': // ends a type in debug info
    case 'h': // a borrowing parameter
    case 'n': // a consuming one
    case RM_REFERENCE_PADDING:
        return true;
    default:
        return false;
    }
}

// Reads the bytes and finds their end, past references that may hold zero bytes. `ownership` is
// told by that end, so that it is known even when the rest is not understood.
static bool load_mangling(rm_demangler *d, rm_strength *ownership) {
    size_t loaded = 0, last_reference_end = 0;
    for (;;) {
        while (loaded <= d->length) {
            size_t part = rm_read_some_swift_bytes(d->request, d->address + loaded,
                                                   sizeof d->bytes - loaded, d->bytes + loaded);
            if (!part)
                return false;
            loaded += part;
        }
        uint8_t byte = d->bytes[d->length];
        if (!byte)
            break;
        d->length++;
        if (byte <= RM_LAST_REFERENCE) {
            bool is_relative = byte <= RM_LAST_RELATIVE_REFERENCE;
            d->length += is_relative ? RM_REFERENCE_OFFSET_SIZE : RM_REFERENCE_POINTER_SIZE;
            last_reference_end = d->length;
        }
        if (d->length > RM_MAX_SWIFT_MANGLING)
            return false;
    }
    if (d->length - last_reference_end >= 2 && d->bytes[d->length - 2] == 'X')
        *ownership = ownership_of(d->bytes[d->length - 1]);
    return true;
}

static bool load_text(rm_demangler *d, const char *text) {
    d->length = strlen(text);
    if (d->length > RM_MAX_SWIFT_MANGLING)
        return false;
    memcpy(d->bytes, text, d->length);
    return true;
}

// Null unless the whole mangling is one type.
static const rm_type *run_operators(rm_demangler *d) {
    // The name of a protocol, or of a type in debug info, has the prefix of a symbol.
    if (d->bytes[0] == '$' && d->bytes[1] == 's')
        d->at = 2;
    while (d->at < d->length)
        if (!take_operator(d))
            return NULL;
    return d->stack.count == 1 ? rm_pop_type(d) : NULL;
}

// The mangling is the text, or else at the address.
static const rm_type *demangle(rm_request *request, uint64_t address, const char *text,
                               bool names_objc_protocol) {
    if (!(address || text) || !rm_enter_swift_record(request))
        return rm_unknown_swift_type(request);
    const struct rm_allocation *mark = request->arena->newest;
    rm_demangler *d = rm_alloc(request->arena, 1, sizeof *d);
    d->request = request;
    d->address = address;
    d->names_objc_protocol = names_objc_protocol;
    rm_strength ownership = RM_STRENGTH_UNKNOWN;
    bool is_loaded = text ? load_text(d, text) : load_mangling(d, &ownership);
    const rm_type *type = is_loaded ? run_operators(d) : NULL;
    if (!type)
        type = rm_unknown_swift_type(request);
    if (ownership && type->kind == RM_TYPE_OPAQUE)
        type = held_as(d, ownership, type);
    rm_release_after(request->arena, mark);
    rm_leave_swift_record(request);
    return type;
}

const rm_type *rm_swift_type_from_text(rm_request *request, const char *mangling) {
    return rm_bind_swift_type(request, demangle(request, 0, mangling, false), NULL, 0);
}

const rm_type *rm_demangle_swift_type(rm_request *request, uint64_t address) {
    rm_map *manglings = &rm_swift_store_of(request)->manglings;
    const rm_type *type = rm_map_get(manglings, address);
    if (type)
        return type;
    type = demangle(request, address, NULL, false);
    if (!rm_is_swift_store_full(request))
        rm_remember_swift(request, manglings, address, type);
    return type;
}

const rm_swift_declaration *rm_demangle_objc_protocol(rm_request *request, uint64_t address) {
    const rm_type *type = demangle(request, address, NULL, true);
    if (type->kind == RM_TYPE_SWIFT_EXISTENTIAL && type->members.count == 1)
        type = type->members.items[0].type;
    return type->kind == RM_TYPE_SWIFT_PROTOCOL ? type->swift->declaration : NULL;
}

uint64_t rm_mangled_swift_descriptor(rm_request *request, uint64_t address) {
    uint8_t bytes[1 + RM_REFERENCE_OFFSET_SIZE + 1] = {0};
    if (!rm_read_swift_bytes(request, address, 1, bytes) || bytes[0] != RM_REFERENCE_TO_CONTEXT ||
        !rm_read_swift_bytes(request, address, sizeof bytes, bytes))
        return 0;
    uint8_t next = bytes[sizeof bytes - 1];
    return next == '\0' || next == 'y' ? rm_relative(address + 1, bytes + 1) : 0;
}
