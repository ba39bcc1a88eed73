// From metadata to its type. Each function here gives null for metadata that it cannot read.
#include "runtime_model/types/swift/metadata.h"

#include "runtime_model/types/swift/abi.h"
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/existential.h"
#include "runtime_model/types/swift/metadata_layouts.h"
#include "runtime_model/types/swift/runtime_name.h"

enum { WORD = 8 };

static const rm_type *type_pointed_to(rm_request *request, uint64_t address) {
    return rm_swift_type_of_metadata(request, rm_read_swift_pointer(request, address));
}

const rm_type *rm_opaque_swift_type(rm_request *request, uint64_t metadata) {
    rm_swift_info info = {.metadata = metadata};
    return rm_intern_swift_type(request, (rm_type){.count = metadata, .swift = &info});
}

static const rm_type *read_nominal(rm_request *request, const rm_swift_declaration *declaration,
                                   uint64_t arguments_address) {
    rm_member_list arguments = {0};
    if (declaration->generic_header &&
        !rm_read_swift_arguments(request, declaration, arguments_address, &arguments))
        return NULL;
    const rm_type *type = rm_swift_nominal(request, declaration, arguments);
    if (type->kind != RM_TYPE_OPAQUE)
        return type;
    // It is too large with its arguments spelled out. Without them it still has its fields.
    for (size_t i = 0; i < arguments.count; i++) {
        uint64_t metadata = arguments.items[i].type->swift->metadata;
        if (metadata)
            arguments.items[i].type = (rm_type *)rm_opaque_swift_type(request, metadata);
    }
    return rm_swift_nominal(request, declaration, arguments);
}

static const rm_type *read_value_type(rm_request *request, uint64_t metadata, rm_type_kind kind) {
    uint64_t descriptor = rm_read_swift_pointer(request, metadata + RM_METADATA_SUBJECT);
    const rm_swift_declaration *context = rm_read_swift_context(request, descriptor);
    const rm_swift_declaration *declaration = rm_swift_declaration_at(request, descriptor);
    if (!declaration || context->kind != kind)
        return NULL;
    return read_nominal(request, declaration, metadata + RM_METADATA_ARGUMENTS);
}

// `name` is as the Objective-C runtime has it, and may be null.
static const rm_type *objc_type(rm_request *request, rm_type_kind kind, const char *name) {
    if (!name || !*name)
        return NULL;
    rm_swift_name parts = {kind, RM_IMPORTED_MODULE, .own_name = name, .is_objc = true};
    const char *readable = rm_demangle_swift_name(request->arena, name);
    const char *dot = strchr(readable, '.');
    if (dot) {
        parts.module = rm_copy_string(request->arena, readable, (size_t)(dot - readable));
        parts.own_name = dot + 1;
    }
    return rm_swift_nominal(request, rm_name_swift_declaration(request, parts),
                            (rm_member_list){0});
}

static const rm_type *read_objc_class(rm_request *request, uint64_t address) {
    if (!request->name_objc_class)
        return NULL;
    size_t failures = request->reads.failures;
    const char *name = request->name_objc_class(request, address);
    request->process->is_stale |= request->reads.failures != failures;
    return objc_type(request, RM_TYPE_SWIFT_CLASS, name);
}

static const rm_type *read_class(rm_request *request, uint64_t metadata, uint64_t first_word) {
    if (first_word) {
        uint64_t data = rm_read_swift_pointer(request, metadata + RM_METADATA_OBJC_DATA);
        if (!(data & RM_METADATA_IS_STABLE_SWIFT))
            return read_objc_class(request, metadata);
    }
    uint64_t field = metadata + rm_swift_class_form_of(first_word)->descriptor;
    uint64_t descriptor = rm_read_swift_pointer(request, field);
    // A subclass that is made at run time, as for key-value observing, has none.
    if (!descriptor && first_word)
        return read_objc_class(request, metadata);
    const rm_swift_declaration *declaration = rm_swift_declaration_at(request, descriptor);
    if (!declaration || declaration->kind != RM_TYPE_SWIFT_CLASS)
        return NULL;
    int64_t members = 0;
    if (declaration->generic_header && !rm_find_swift_members(request, declaration, &members))
        return NULL;
    return read_nominal(request, declaration, metadata + (uint64_t)members);
}

// Each label is followed by a space, and an element without one has only the space.
static const char *take_label(rm_request *request, const char **labels) {
    const char *start = *labels;
    const char *end = start ? strchr(start, ' ') : NULL;
    if (!end)
        return NULL;
    *labels = end + 1;
    return end > start ? rm_copy_string(request->arena, start, (size_t)(end - start)) : NULL;
}

static const rm_type *read_tuple(rm_request *request, uint64_t metadata) {
    uint64_t count = 0;
    if (!rm_read_swift_bytes(request, metadata + RM_TUPLE_COUNT, sizeof count, &count) ||
        count > RM_MAX_SWIFT_MEMBERS)
        return NULL;
    uint64_t labels_address = rm_read_swift_pointer(request, metadata + RM_TUPLE_LABELS);
    const char *labels = rm_read_swift_identifier(request, labels_address);
    rm_member_list members = {0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t element = metadata + RM_TUPLE_ELEMENTS + i * RM_TUPLE_ELEMENT_SIZE;
        const char *label = take_label(request, &labels);
        rm_add_member(request, &members, label, type_pointed_to(request, element));
    }
    return rm_swift_list(request, RM_TYPE_SWIFT_TUPLE, members);
}

static const char *read_specifier(rm_request *request, uint64_t address) {
    uint32_t flags = 0;
    if (!rm_read_swift_bytes(request, address, sizeof flags, &flags))
        return NULL;
    if (flags & RM_FUNCTION_PARAMETER_IS_VARIADIC)
        return RM_SWIFT_VARIADIC;
    bool is_inout = (flags & RM_FUNCTION_PARAMETER_OWNERSHIP) == RM_FUNCTION_PARAMETER_IS_INOUT;
    return is_inout ? RM_SWIFT_INOUT : NULL;
}

static const rm_type *read_function(rm_request *request, uint64_t metadata) {
    // The third is a function without a context.
    static const rm_type_kind conventions[] = {RM_TYPE_SWIFT_CLOSURE, RM_TYPE_SWIFT_BLOCK,
                                               RM_TYPE_SWIFT_C_FUNCTION, RM_TYPE_SWIFT_C_FUNCTION};
    uint32_t flags = 0;
    if (!rm_read_swift_bytes(request, metadata + RM_FUNCTION_FLAGS, sizeof flags, &flags))
        return NULL;
    uint64_t count = flags & RM_FUNCTION_COUNT_MASK;
    uint64_t convention = rm_field(flags, RM_FUNCTION_CONVENTION_SHIFT, 8);
    if (count > RM_MAX_SWIFT_MEMBERS || convention >= RM_COUNT_OF(conventions))
        return NULL;
    rm_swift_function function = {.kind = conventions[convention],
                                  .result = type_pointed_to(request, metadata + RM_FUNCTION_RESULT),
                                  .is_async = flags & RM_FUNCTION_IS_ASYNC,
                                  .throws = flags & RM_FUNCTION_THROWS,
                                  .is_noescape = !(flags & RM_FUNCTION_IS_ESCAPING)};
    uint64_t parameters = metadata + RM_FUNCTION_PARAMETERS;
    for (uint64_t i = 0; i < count; i++) {
        const char *specifier = NULL;
        if (flags & RM_FUNCTION_HAS_PARAMETER_FLAGS)
            specifier = read_specifier(request, parameters + count * WORD + i * sizeof(uint32_t));
        const rm_type *parameter = type_pointed_to(request, parameters + i * WORD);
        rm_add_member(request, &function.parameters, specifier, parameter);
    }
    return rm_swift_function_type(request, function);
}

static const rm_type *read_protocol(rm_request *request, uint64_t address) {
    uint64_t protocol = rm_read_swift_pointer(request, address);
    if (!(protocol & RM_EXISTENTIAL_PROTOCOL_IS_OBJC))
        return rm_swift_type_of_descriptor(request, protocol);
    protocol -= RM_EXISTENTIAL_PROTOCOL_IS_OBJC;
    uint64_t name = rm_read_swift_pointer(request, protocol + RM_OBJC_PROTOCOL_NAME);
    return objc_type(request, RM_TYPE_SWIFT_PROTOCOL, rm_read_swift_identifier(request, name));
}

static const rm_type *read_existential(rm_request *request, uint64_t metadata) {
    uint8_t header[RM_EXISTENTIAL_MEMBERS] = {0};
    if (!rm_read_swift_bytes(request, metadata, sizeof header, header))
        return NULL;
    uint32_t flags = rm_u32(header + RM_EXISTENTIAL_FLAGS);
    uint64_t count = rm_u32(header + RM_EXISTENTIAL_COUNT);
    if (count > RM_MAX_SWIFT_MEMBERS)
        return NULL;
    rm_member_list members = {0};
    uint64_t next = metadata + sizeof header;
    if (rm_field(flags, RM_EXISTENTIAL_HAS_SUPERCLASS_BIT, 1)) {
        rm_add_member(request, &members, NULL, type_pointed_to(request, next));
        next += WORD;
    }
    for (uint64_t i = 0; i < count; i++) {
        const rm_type *protocol = read_protocol(request, next + i * WORD);
        if (!protocol)
            return NULL;
        rm_add_member(request, &members, NULL, protocol);
    }
    bool is_class_bound = !rm_field(flags, RM_EXISTENTIAL_ALLOWS_VALUES_BIT, 1);
    return rm_swift_existential(request, members, is_class_bound);
}

static const rm_type *read_extended_existential(rm_request *request, uint64_t metadata) {
    uint64_t shape = rm_read_swift_pointer(request, metadata + RM_METADATA_SUBJECT);
    uint8_t bytes[RM_SHAPE_GENERALIZATION + sizeof(uint16_t)] = {0};
    if (!rm_read_swift_bytes(request, shape, sizeof bytes, bytes))
        return NULL;
    bool has_arguments = rm_u32(bytes) & RM_SHAPE_HAS_ARGUMENTS;
    uint64_t count = has_arguments ? rm_u16(bytes + RM_SHAPE_GENERALIZATION) : 0;
    if (count > RM_MAX_SWIFT_MEMBERS)
        return NULL;
    rm_member_list arguments = {0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t argument = metadata + RM_METADATA_ARGUMENTS + i * WORD;
        rm_add_member(request, &arguments, NULL, type_pointed_to(request, argument));
    }
    return rm_swift_type_of_shape(request, shape, arguments);
}

static const rm_type *read_type(rm_request *request, uint64_t metadata) {
    uint64_t kind = 0;
    if (metadata % WORD || !rm_read_swift_bytes(request, metadata, sizeof kind, &kind))
        return NULL;
    if (kind == 0 || kind > RM_METADATA_LAST_KIND)
        return read_class(request, metadata, kind);
    uint64_t subject = metadata + RM_METADATA_SUBJECT;
    switch (kind) {
    case RM_METADATA_STRUCT:
        return read_value_type(request, metadata, RM_TYPE_SWIFT_STRUCT);
    case RM_METADATA_ENUM:
    case RM_METADATA_OPTIONAL:
        return read_value_type(request, metadata, RM_TYPE_SWIFT_ENUM);
    case RM_METADATA_FOREIGN_CLASS:
        return read_value_type(request, metadata, RM_TYPE_SWIFT_CLASS);
    case RM_METADATA_TUPLE:
        return read_tuple(request, metadata);
    case RM_METADATA_FUNCTION:
        return read_function(request, metadata);
    case RM_METADATA_EXISTENTIAL:
        return read_existential(request, metadata);
    case RM_METADATA_EXTENDED_EXISTENTIAL:
        return read_extended_existential(request, metadata);
    case RM_METADATA_METATYPE:
        return rm_wrap_swift_type(request, RM_TYPE_SWIFT_METATYPE,
                                  type_pointed_to(request, subject));
    case RM_METADATA_EXISTENTIAL_METATYPE:
        return rm_swift_existential_metatype(request, type_pointed_to(request, subject));
    case RM_METADATA_OBJC_WRAPPER:
        return read_objc_class(request, rm_read_swift_pointer(request, subject));
    case RM_METADATA_OPAQUE:
    case RM_METADATA_FIXED_ARRAY:
        return rm_unknown_swift_type(request);
    default:
        return NULL;
    }
}

// What is no metadata now may be some at a later stop, so failures are kept for one.
static rm_map *vague_metadata(rm_request *request) {
    rm_swift_store *store = rm_swift_store_of(request);
    if (store->vague_serial != request->process->snapshot.serial) {
        rm_release(&request->process->swift_types.arena, store->vague_metadata.entries);
        store->vague_metadata = (rm_map){0};
        store->vague_serial = request->process->snapshot.serial;
    }
    return &store->vague_metadata;
}

const rm_type *rm_swift_type_of_metadata(rm_request *request, uint64_t metadata) {
    rm_map *known = &rm_swift_store_of(request)->metadata;
    rm_map *vague = vague_metadata(request);
    const rm_type *type = rm_map_get(known, metadata);
    if (!type)
        type = rm_map_get(vague, metadata);
    if (type)
        return type;
    if (!metadata || !rm_enter_swift_record(request))
        return rm_unknown_swift_type(request);
    const struct rm_allocation *mark = request->arena->newest;
    type = read_type(request, metadata);
    rm_release_after(request->arena, mark);
    rm_leave_swift_record(request);

    if (!type)
        type = rm_unknown_swift_type(request);
    else if (type->kind == RM_TYPE_OPAQUE)
        type = rm_opaque_swift_type(request, metadata);
    // An Objective-C class has no value witnesses before it.
    if (!type->swift->metadata && !rm_stored(type)->is_vague && !type->swift->is_objc)
        type->swift->metadata = metadata;
    rm_remember_swift(request, rm_stored(type)->is_vague ? vague : known, metadata, type);
    return type;
}
