// Stored properties and enum cases, from field descriptors.
#include "runtime_model/types/swift/demangler/mangling.h"
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/generics.h"
#include "runtime_model/types/swift/metadata_layouts.h"

// The fields or cases of one type.
#define RM_MAX_SWIFT_FIELDS 65536

static const char lazy_prefix[] = "$__lazy_storage_$_";

// Whether a metatype of this type has just one value.
static bool has_one_metatype(const rm_type *instance) {
    switch (instance->kind) {
    case RM_TYPE_SWIFT_METATYPE:
        return instance->swift->is_existential || has_one_metatype(instance->element);
    case RM_TYPE_OPAQUE:
    case RM_TYPE_SWIFT_CLASS:
    case RM_TYPE_SWIFT_PARAMETER:
    case RM_TYPE_SWIFT_ASSOCIATED:
        return false;
    default:
        return true;
    }
}

// Such a metatype takes no room where it is written out, but does where it is a generic argument.
// So this comes before binding.
static const rm_type *thin_metatypes(rm_request *request, const rm_type *type) {
    rm_swift_info info = {.is_thin = type->kind == RM_TYPE_SWIFT_METATYPE};
    rm_type model = {.kind = type->kind, .element = type->element, .swift = &info};
    if (type->kind == RM_TYPE_SWIFT_METATYPE) {
        if (type->swift->is_existential || !has_one_metatype(type->element))
            return type;
    } else if (type->kind == RM_TYPE_SWIFT_OPTIONAL) {
        model.element = (rm_type *)thin_metatypes(request, type->element);
    } else if (type->kind == RM_TYPE_SWIFT_TUPLE) {
        for (size_t i = 0; i < type->members.count; i++) {
            const rm_member *member = &type->members.items[i];
            const rm_type *thinned = thin_metatypes(request, member->type);
            rm_add_member(request, &model.members, member->name, thinned);
        }
    } else {
        return type;
    }
    return rm_intern_swift_type(request, model);
}

static bool read_field(rm_request *request, const rm_type *owner, uint64_t record,
                       rm_swift_field *field) {
    uint32_t flags = 0;
    if (!rm_read_swift_bytes(request, record, sizeof flags, &flags))
        return false;
    // In a struct it stands for raw storage. In a class it is an actor's own state, and is real.
    if (flags & RM_FIELD_IS_ARTIFICIAL && owner->kind == RM_TYPE_SWIFT_STRUCT)
        return false;
    field->is_indirect = flags & RM_FIELD_IS_INDIRECT;
    field->is_constant = !(flags & RM_FIELD_IS_VARIABLE) && owner->kind != RM_TYPE_SWIFT_ENUM;

    // Names can be left out of a program.
    uint64_t name_address = rm_read_swift_offset(request, record + RM_FIELD_NAME);
    const char *name = rm_read_swift_identifier(request, name_address);
    field->is_lazy = name && strncmp(name, lazy_prefix, strlen(lazy_prefix)) == 0;
    if (field->is_lazy)
        name += strlen(lazy_prefix);
    field->name = name ? rm_keep_swift_text(request, name) : "";

    uint64_t mangling = rm_read_swift_offset(request, record + RM_FIELD_TYPE);
    if (mangling || owner->kind != RM_TYPE_SWIFT_ENUM) {
        field->declared = thin_metatypes(request, rm_demangle_swift_type(request, mangling));
        field->type = rm_bind_within_swift_type(request, field->declared, owner);
    }
    return !rm_is_swift_store_full(request);
}

// How many the context descriptor says that there are.
static bool read_declared_count(rm_request *request, const rm_type *type, uint64_t descriptor,
                                uint64_t *count) {
    bool is_class = type->kind == RM_TYPE_SWIFT_CLASS;
    uint64_t offset = is_class ? RM_CLASS_DESCRIPTOR_FIELD_COUNT : RM_STRUCT_DESCRIPTOR_FIELD_COUNT;
    uint32_t words[2] = {0};
    if (!rm_read_swift_bytes(request, descriptor + offset, sizeof words, words))
        return false;
    // An enum has its cases with a payload in 24 bits, and then those without.
    *count = type->kind == RM_TYPE_SWIFT_ENUM ? rm_field(words[0], 0, 24) + words[1] : words[0];
    return true;
}

static const rm_swift_field_list *read_fields(rm_request *request, const rm_type *type,
                                              uint64_t descriptor) {
    uint64_t fields = rm_read_swift_offset(request, descriptor + RM_DESCRIPTOR_FIELDS);
    uint8_t header[RM_FIELDS_HEADER_SIZE] = {0};
    uint64_t count;
    if (!fields || !rm_read_swift_bytes(request, fields, sizeof header, header) ||
        !read_declared_count(request, type, descriptor, &count))
        return NULL;
    size_t size = rm_u16(header + RM_FIELDS_RECORD_SIZE);
    if (count != rm_u32(header + RM_FIELDS_COUNT) || count > RM_MAX_SWIFT_FIELDS ||
        size < RM_FIELD_SIZE || rm_is_swift_store_full(request))
        return NULL;
    // A struct that is raw storage, as Atomic is, has a size but no fields.
    if (type->kind == RM_TYPE_SWIFT_STRUCT && count == 0 &&
        type->swift->declaration->flags & RM_CONTEXT_MAY_BE_NONCOPYABLE)
        return NULL;

    rm_swift_field_list *list = rm_keep_swift(request, 1, sizeof *list);
    *list = (rm_swift_field_list){rm_keep_swift(request, count, sizeof *list->items), count, count};
    for (size_t i = 0; i < count; i++) {
        const struct rm_allocation *mark = request->arena->newest;
        bool is_read =
            read_field(request, type, fields + sizeof header + i * size, &list->items[i]);
        rm_release_after(request->arena, mark);
        if (!is_read)
            return NULL;
    }
    return list;
}

// C lays a struct out by rules of its own, so its fields are of use only with their offsets.
static uint64_t descriptor_with_fields(rm_request *request, const rm_type *type) {
    if (type->kind == RM_TYPE_SWIFT_STRUCT && type->swift->is_imported &&
        rm_recorded_swift_offsets(request, type))
        return rm_read_swift_pointer(request, type->swift->metadata + RM_METADATA_SUBJECT);
    return type->kind == RM_TYPE_SWIFT_PROTOCOL ? 0 : type->swift->descriptor;
}

const rm_swift_field_list *rm_swift_fields_of(rm_request *request, const rm_type *type) {
    if (!type->swift)
        return NULL;
    rm_stored_type *stored = rm_stored(type);
    if (!stored->has_read_fields) {
        uint64_t descriptor = descriptor_with_fields(request, type);
        stored->fields = descriptor ? read_fields(request, type, descriptor) : NULL;
        stored->has_read_fields = true;
    }
    return stored->fields;
}
