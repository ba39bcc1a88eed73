// Function types: as the source has them, and as the compiler has lowered them for a capture.
#include "runtime_model/types/swift/demangler/demangler.h"
#include "runtime_model/types/swift/generics.h"

static const rm_type *void_type(rm_demangler *d) {
    return rm_swift_list(d->request, RM_TYPE_SWIFT_TUPLE, (rm_member_list){0});
}

// Several parameters are mangled as a tuple, and one as itself.
static bool pop_parameters(rm_demangler *d, rm_member_list *parameters) {
    if (rm_pop_node(d, RM_MANGLED_EMPTY_LIST))
        return true;
    const rm_mangled *popped = rm_pop_node(d, RM_MANGLED_TYPE);
    if (!popped)
        return false;
    if (popped->type->kind == RM_TYPE_SWIFT_TUPLE && !popped->text)
        *parameters = popped->type->members;
    else
        rm_add_member(d->request, parameters, popped->text, popped->type);
    return true;
}

const rm_type *rm_pop_function(rm_demangler *d, rm_type_kind kind, bool is_noescape) {
    rm_swift_function function = {.kind = kind, .is_noescape = is_noescape};
    for (const rm_mangled *annotation; (annotation = rm_pop_node(d, RM_MANGLED_ANNOTATION));) {
        function.is_async |= annotation->number == RM_IS_ASYNC;
        function.throws |= annotation->number == RM_THROWS;
    }
    if (!pop_parameters(d, &function.parameters))
        return NULL;
    function.result = rm_pop_node(d, RM_MANGLED_EMPTY_LIST) ? void_type(d) : rm_pop_type(d);
    return function.result ? rm_swift_function_type(d->request, function) : NULL;
}

static bool push_annotation(rm_demangler *d, rm_mangled_effect effect) {
    return rm_push_node(d, (rm_mangled){.kind = RM_MANGLED_ANNOTATION, .number = effect});
}

// Only "async" and "throws" are kept: the others change neither a value's bytes nor what it holds.
bool rm_take_annotation(rm_demangler *d) {
    switch (rm_take_letter(d)) {
    case 'a':
        return push_annotation(d, RM_IS_ASYNC);
    case 'K': // with the type that is thrown
        return rm_pop_type(d) && push_annotation(d, RM_THROWS);
    case 'c': // a global actor
        return rm_pop_type(d) && push_annotation(d, RM_NO_EFFECT);
    case 'j': // @differentiable
        return rm_take_any(d, "frdl") && push_annotation(d, RM_NO_EFFECT);
    case 'A': // @isolated(any)
    case 'b': // @Sendable
    case 'C': // nonisolated(nonsending)
    case 'T': // a sending result
        return push_annotation(d, RM_NO_EFFECT);
    case 'i': // these are of one parameter: isolated, @noDerivative, _const, sending
    case 'k':
    case 't':
    case 'u':
        return true;
    default:
        return false;
    }
}

bool rm_skip_c_type(rm_demangler *d) {
    size_t length = rm_take_number(d);
    if (length == 0 || length > d->length - d->at)
        return false;
    d->at += length;
    return true;
}

// How the function is called, from "e" for escaping to "H" for async.
static bool take_attributes(rm_demangler *d, rm_swift_function *function) {
    function->is_noescape = !rm_take_if(d, 'e');
    rm_take_any(d, "AN");   // its isolation
    rm_take_any(d, "dlfr"); // @differentiable
    bool is_thin = rm_take_if(d, 't');
    if (!is_thin && !rm_take_any(d, "ygx"))
        return false;
    function->kind = is_thin ? RM_TYPE_SWIFT_C_FUNCTION : RM_TYPE_SWIFT_CLOSURE;

    // Without a "B" or a "C" after it, a "z" is for the error.
    bool has_c_type =
        rm_peek_letter(d) == 'z' && (d->bytes[d->at + 1] == 'B' || d->bytes[d->at + 1] == 'C');
    d->at += has_c_type;
    if (rm_take_if(d, 'B'))
        function->kind = RM_TYPE_SWIFT_BLOCK;
    else if (rm_take_any(d, "CMJOKW"))
        function->kind = RM_TYPE_SWIFT_C_FUNCTION;
    if (has_c_type && !rm_skip_c_type(d))
        return false;

    rm_take_any(d, "AIG"); // a coroutine
    rm_take_if(d, 'h');    // @Sendable
    function->is_async = rm_take_if(d, 'H');
    rm_take_if(d, 'T'); // a sending result
    return true;
}

// A letter for each parameter or result says how it is passed. Returns how many there are.
static size_t take_conventions(rm_demangler *d, const char *letters) {
    size_t count = 0;
    for (; rm_take_any(d, letters); count++)
        while (rm_take_any(d, "wTIL"))
            continue;
    return count;
}

const rm_type *rm_take_lowered_function(rm_demangler *d) {
    // The types may be written with parameters of their own, whose arguments follow them.
    rm_member_list arguments = {0}, unused = {0};
    const rm_swift_declaration *levels = NULL;
    if (rm_take_if(d, 's')) {
        levels = rm_pop_arguments(d, &arguments) ? rm_pop_signature(d) : NULL;
        if (!levels)
            return NULL;
    }
    if (rm_take_if(d, 'I') && !rm_pop_arguments(d, &unused))
        return NULL;
    if (rm_pop_signature(d))
        rm_take_if(d, 'P');
    rm_swift_function function = {0};
    if (!take_attributes(d, &function))
        return NULL;

    size_t parameter_count = take_conventions(d, "iclbnXxygevpm");
    size_t result_count = take_conventions(d, "roduak");
    function.throws = rm_take_if(d, 'z');
    if (function.throws && !(take_conventions(d, "roduak") == 1 && rm_pop_type(d)))
        return NULL;
    rm_member_list results = rm_pop_types(d, result_count);
    function.parameters = rm_pop_types(d, parameter_count);
    if (!rm_take_if(d, '_') || results.count != result_count ||
        function.parameters.count != parameter_count)
        return NULL;
    function.result = result_count == 1 ? results.items[0].type
                                        : rm_swift_list(d->request, RM_TYPE_SWIFT_TUPLE, results);
    const rm_type *type = rm_swift_function_type(d->request, function);
    return rm_bind_swift_arguments(d->request, type, levels, arguments);
}
