// Types that have a name: spelled out, abbreviated, or by a reference to their descriptor.
#include "runtime_model/types/swift/demangler/accessor.h"
#include "runtime_model/types/swift/demangler/demangler.h"
#include "runtime_model/types/swift/demangler/references.h"
#include "runtime_model/types/swift/demangler/standard_types.h"
#include "runtime_model/types/swift/descriptor_layouts.h"

static const rm_type *named_type(rm_demangler *d, rm_swift_name name) {
    name.origin = d->address;
    name.is_objc = d->names_objc_protocol && name.kind == RM_TYPE_SWIFT_PROTOCOL;
    const rm_swift_declaration *declaration = d->names_objc_protocol
                                                  ? rm_name_swift_declaration(d->request, name)
                                                  : rm_find_swift_declaration(d->request, name);
    return rm_swift_nominal(d->request, declaration, (rm_member_list){0});
}

// The module, extension or type that a name is declared in.
static bool pop_context(rm_demangler *d, rm_swift_name *name) {
    name->module = rm_pop_identifier(d);
    if (name->module)
        return true;
    const rm_mangled *extension = rm_pop_node(d, RM_MANGLED_EXTENSION);
    const rm_type *outer = extension ? extension->type : rm_pop_type(d);
    name->parent = outer ? outer->swift->declaration : NULL;
    if (!name->parent)
        return false;
    name->module = extension ? extension->text : name->parent->module;
    return true;
}

const rm_type *rm_pop_nominal(rm_demangler *d, rm_type_kind kind, bool is_alias) {
    rm_swift_name name = {.kind = kind, .own_name = rm_pop_identifier(d), .is_alias = is_alias};
    return name.own_name && pop_context(d, &name) ? named_type(d, name) : NULL;
}

const rm_type *rm_pop_protocol(rm_demangler *d) {
    const rm_type *protocol = rm_pop_type(d);
    return protocol ? protocol : rm_pop_nominal(d, RM_TYPE_SWIFT_PROTOCOL, false);
}

bool rm_take_extension(rm_demangler *d) {
    rm_pop_signature(d);
    rm_mangled extension = {.kind = RM_MANGLED_EXTENSION, .text = rm_pop_identifier(d)};
    extension.type = rm_pop_type(d);
    return extension.text && extension.type && rm_push_node(d, extension);
}

static bool push_module(rm_demangler *d, const char *name) {
    return rm_push_node(d, (rm_mangled){.kind = RM_MANGLED_IDENTIFIER, .text = name});
}

const rm_type *rm_pop_optional(rm_demangler *d) {
    const rm_type *wrapped = rm_pop_type(d);
    return wrapped ? rm_wrap_swift_type(d->request, RM_TYPE_SWIFT_OPTIONAL, wrapped) : NULL;
}

bool rm_take_standard_substitution(rm_demangler *d) {
    if (rm_take_if(d, 'o'))
        return push_module(d, RM_IMPORTED_MODULE);
    if (rm_take_if(d, 'C'))
        return push_module(d, RM_SYNTHESIZED_MODULE);
    if (rm_take_if(d, 'g'))
        return rm_push_substitutable_type(d, rm_pop_optional(d));
    size_t repeats = rm_max(rm_take_number(d), 1);
    bool is_concurrency = rm_take_if(d, 'c');
    rm_standard_type standard = rm_standard_type_for(rm_take_letter(d), is_concurrency);
    if (!standard.name)
        return false;
    const rm_type *type = named_type(
        d, (rm_swift_name){standard.kind, RM_STANDARD_MODULE, .own_name = standard.name});
    for (size_t i = 0; i < repeats; i++)
        if (!rm_push_type(d, type))
            return false;
    return true;
}

static bool push_context(rm_demangler *d, uint64_t descriptor) {
    const rm_swift_declaration *declaration = rm_swift_declaration_at(d->request, descriptor);
    if (declaration && (declaration->flags & RM_CONTEXT_KIND_MASK) == RM_CONTEXT_OPAQUE_TYPE)
        return rm_push_node(d, (rm_mangled){RM_MANGLED_OPAQUE_DESCRIPTOR, .number = descriptor});
    return rm_push_substitutable_type(
        d, rm_swift_nominal(d->request, declaration, (rm_member_list){0}));
}

// The record has a pointer to the protocol, and then one to its mangled name.
static bool push_objc_protocol(rm_demangler *d, uint64_t record) {
    uint64_t mangling = rm_read_swift_offset(d->request, record + RM_REFERENCE_OFFSET_SIZE);
    const rm_swift_declaration *protocol = rm_demangle_objc_protocol(d->request, mangling);
    return rm_push_substitutable_type(d,
                                      rm_swift_nominal(d->request, protocol, (rm_member_list){0}));
}

bool rm_take_reference(rm_demangler *d, uint8_t kind) {
    // An identifier can run into a reference, so that one of its bytes seems to begin another.
    if (d->length - d->at < RM_REFERENCE_OFFSET_SIZE || !d->address || d->names_objc_protocol)
        return false;
    uint64_t target = rm_relative(d->address + d->at, d->bytes + d->at);
    d->at += RM_REFERENCE_OFFSET_SIZE;
    switch (kind) {
    case RM_REFERENCE_TO_CONTEXT:
        return push_context(d, target);
    case RM_REFERENCE_TO_CONTEXT_POINTER:
        return push_context(d, rm_read_swift_pointer(d->request, target));
    case RM_REFERENCE_TO_ACCESSOR:
        return rm_push_type(d, rm_swift_type_of_accessor(d->request, d->address, target));
    case RM_REFERENCE_TO_SHAPE:
        return rm_push_node(d, (rm_mangled){RM_MANGLED_SHAPE, .number = target});
    case RM_REFERENCE_TO_SHAPE_COPY: // it follows a pointer to where the runtime keeps the original
        target += RM_REFERENCE_OFFSET_SIZE;
        return rm_push_node(d, (rm_mangled){RM_MANGLED_SHAPE, .number = target});
    case RM_REFERENCE_TO_OBJC_PROTOCOL:
        return push_objc_protocol(d, target);
    default:
        return false;
    }
}

// "Builtin.Int64", "Builtin.Vec4xFPIEEE32".
static const rm_type *take_sized_builtin(rm_demangler *d, const char *stem, const char *suffix) {
    uint32_t size = rm_take_number(d);
    if (!size || !rm_take_if(d, '_'))
        return NULL;
    const char *name = rm_format(d->request->arena, "Builtin.%s%" PRIu32 "%s", stem, size, suffix);
    return rm_swift_builtin(d->request, name);
}

static const rm_type *take_vector(rm_demangler *d) {
    const rm_type *element = rm_pop_type(d);
    if (!element || element->kind != RM_TYPE_SWIFT_BUILTIN)
        return NULL;
    const char *suffix = rm_format(d->request->arena, "x%s", element->name + strlen("Builtin."));
    return take_sized_builtin(d, "Vec", suffix);
}

static const rm_type *pop_fixed_array(rm_demangler *d) {
    rm_type model = {
        .kind = RM_TYPE_SWIFT_BUILTIN, .name = "Builtin.FixedArray", .members = rm_pop_types(d, 2)};
    return model.members.count == 2 ? rm_intern_swift_type(d->request, model) : NULL;
}

const rm_type *rm_take_builtin(rm_demangler *d) {
    static const char *const names[128] = {
        ['A'] = "Builtin.ImplicitActor",
        ['B'] = "Builtin.UnsafeValueBuffer",
        ['b'] = "Builtin.BridgeObject",
        ['c'] = "Builtin.RawUnsafeContinuation",
        ['D'] = "Builtin.DefaultActorStorage",
        ['d'] = "Builtin.NonDefaultDistributedActorStorage",
        ['e'] = "Builtin.Executor",
        ['I'] = "Builtin.IntLiteral",
        ['j'] = "Builtin.Job",
        ['O'] = "Builtin.UnknownObject",
        ['o'] = "Builtin.NativeObject",
        ['P'] = "Builtin.PackIndex",
        ['p'] = "Builtin.RawPointer",
        ['t'] = "Builtin.SILToken",
        ['w'] = "Builtin.Word",
    };
    uint8_t letter = rm_take_letter(d);
    switch (letter) {
    case 'f':
        return take_sized_builtin(d, "FPIEEE", "");
    case 'i':
        return take_sized_builtin(d, "Int", "");
    case 'v':
        return take_vector(d);
    case 'V':
        return pop_fixed_array(d);
    default:
        if (letter >= RM_COUNT_OF(names) || !names[letter])
            return NULL;
        return rm_swift_builtin(d->request, names[letter]);
    }
}
