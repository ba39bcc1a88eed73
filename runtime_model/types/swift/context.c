// Declarations from their context descriptors.
#include "runtime_model/types/swift/demangler/mangling.h"
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/type_table.h"

// The texts that can follow the name of an imported type.
enum { MAX_IMPORT_INFO = 4 };

// What the store has for a descriptor that cannot be read.
static const rm_swift_declaration unreadable;

static rm_type_kind kind_of(uint32_t flags) {
    switch (flags & RM_CONTEXT_KIND_MASK) {
    case RM_CONTEXT_CLASS:
        return RM_TYPE_SWIFT_CLASS;
    case RM_CONTEXT_STRUCT:
        return RM_TYPE_SWIFT_STRUCT;
    case RM_CONTEXT_ENUM:
        return RM_TYPE_SWIFT_ENUM;
    case RM_CONTEXT_PROTOCOL:
        return RM_TYPE_SWIFT_PROTOCOL;
    default:
        return RM_TYPE_OPAQUE;
    }
}

// A type that Swift has renamed on import has its C name in a later text, after an "N".
static const char *read_c_name(rm_request *request, uint64_t address, const char *swift_name) {
    const char *text = swift_name;
    for (size_t i = 0; i < MAX_IMPORT_INFO && text && *text; i++) {
        address += strlen(text) + 1;
        text = rm_read_swift_identifier(request, address);
        if (text && *text == 'N')
            return text + 1;
    }
    return swift_name;
}

const char *rm_read_swift_context_name(rm_request *request, uint64_t descriptor) {
    uint32_t flags = 0;
    if (!rm_read_swift_bytes(request, descriptor, sizeof flags, &flags))
        return NULL;
    uint64_t address = rm_read_swift_offset(request, descriptor + RM_CONTEXT_NAME);
    const char *name = rm_read_swift_identifier(request, address);
    bool is_type = (flags & RM_CONTEXT_KIND_MASK) >= RM_CONTEXT_CLASS;
    if (name && is_type && flags & RM_TYPE_HAS_IMPORT_INFO)
        name = read_c_name(request, address, name);
    return name && *name ? name : NULL;
}

// 0 for a context that has no generic parameters.
static uint64_t find_generic_header(const rm_swift_declaration *context) {
    if (!(context->flags & RM_CONTEXT_IS_GENERIC))
        return 0;
    switch (context->flags & RM_CONTEXT_KIND_MASK) {
    case RM_CONTEXT_EXTENSION:
        return context->descriptor + RM_EXTENSION_DESCRIPTOR_SIZE;
    case RM_CONTEXT_ANONYMOUS:
    case RM_CONTEXT_OPAQUE_TYPE:
        return context->descriptor + RM_ANONYMOUS_DESCRIPTOR_SIZE;
    case RM_CONTEXT_CLASS:
        return context->descriptor + RM_CLASS_DESCRIPTOR_SIZE + RM_GENERIC_TYPE_PREFIX;
    case RM_CONTEXT_STRUCT:
    case RM_CONTEXT_ENUM:
        return context->descriptor + RM_VALUE_DESCRIPTOR_SIZE + RM_GENERIC_TYPE_PREFIX;
    default:
        return 0;
    }
}

static bool read_own_level(rm_request *request, rm_swift_declaration *context) {
    context->generic_header = find_generic_header(context);
    if (!context->generic_header)
        return true;
    uint16_t count = 0;
    uint64_t address = context->generic_header + RM_GENERIC_PARAMETER_COUNT;
    return rm_read_swift_bytes(request, address, sizeof count, &count) &&
           rm_add_swift_level(context, count);
}

// What is in an extension goes by the name of the type that it extends.
static bool read_extended_type(rm_request *request, rm_swift_declaration *extension) {
    uint64_t mangling = rm_read_swift_offset(request, extension->descriptor + RM_CONTEXT_NAME);
    const rm_type *extended = rm_demangle_swift_type(request, mangling);
    if (extended->kind == RM_TYPE_SWIFT_OPTIONAL) {
        rm_swift_name optional = {RM_TYPE_SWIFT_ENUM, RM_STANDARD_MODULE, .own_name = "Optional",
                                  .own_parameters = 1};
        extension->parent = rm_find_swift_declaration(request, optional);
    } else {
        extension->parent = extended->swift->declaration;
    }
    if (extension->parent)
        rm_inherit_swift_levels(extension, extension->parent);
    // The extension of a protocol has no type, and can hold only opaque types.
    return extended != rm_unknown_swift_type(request);
}

static bool read_surroundings(rm_request *request, rm_swift_declaration *context) {
    uint64_t address = rm_read_swift_indirectable(request, context->descriptor + RM_CONTEXT_PARENT);
    const rm_swift_declaration *outer = rm_swift_declaration_at(request, address);
    if (!outer)
        return false;
    context->module = outer->module;
    if ((context->flags & RM_CONTEXT_KIND_MASK) == RM_CONTEXT_EXTENSION)
        return read_extended_type(request, context);
    context->parent = outer->kind == RM_TYPE_OPAQUE ? outer->parent : outer;
    rm_inherit_swift_levels(context, outer);
    return true;
}

static bool read_context(rm_request *request, rm_swift_declaration *context) {
    if (!rm_read_swift_bytes(request, context->descriptor, sizeof context->flags, &context->flags))
        return false;
    context->kind = kind_of(context->flags);
    switch (context->flags & RM_CONTEXT_KIND_MASK) {
    case RM_CONTEXT_MODULE:
        context->module =
            rm_keep_swift_text(request, rm_read_swift_context_name(request, context->descriptor));
        return context->module != NULL;
    case RM_CONTEXT_EXTENSION:
    case RM_CONTEXT_ANONYMOUS:
    case RM_CONTEXT_OPAQUE_TYPE:
        return read_surroundings(request, context) && read_own_level(request, context);
    default:
        if (context->kind == RM_TYPE_OPAQUE)
            return false;
        context->own_name = rm_read_swift_context_name(request, context->descriptor);
        return context->own_name && read_surroundings(request, context) &&
               read_own_level(request, context) && rm_complete_swift_declaration(request, context);
    }
}

const rm_swift_declaration *rm_read_swift_context(rm_request *request, uint64_t descriptor) {
    rm_map *descriptors = &rm_swift_store_of(request)->descriptors;
    const rm_swift_declaration *known = rm_map_get(descriptors, descriptor);
    if (known)
        return known == &unreadable ? NULL : known;
    if (!descriptor || !rm_enter_swift_record(request))
        return NULL;
    const struct rm_allocation *mark = request->arena->newest;
    rm_swift_declaration context = {.descriptor = descriptor, .origin = descriptor};
    rm_swift_declaration *kept = NULL;
    if (read_context(request, &context)) {
        kept = rm_keep_swift(request, 1, sizeof *kept);
        *kept = context;
    }
    rm_remember_swift(request, descriptors, descriptor, kept ? kept : &unreadable);
    rm_release_after(request->arena, mark);
    rm_leave_swift_record(request);
    return kept;
}

const rm_swift_declaration *rm_swift_declaration_at(rm_request *request, uint64_t descriptor) {
    const rm_swift_declaration *context = rm_read_swift_context(request, descriptor);
    return context && context->is_imported ? rm_name_imported_context(request, context) : context;
}

const rm_type *rm_swift_type_of_descriptor(rm_request *request, uint64_t descriptor) {
    const rm_swift_declaration *declaration = rm_swift_declaration_at(request, descriptor);
    return rm_swift_nominal(request, declaration, (rm_member_list){0});
}
