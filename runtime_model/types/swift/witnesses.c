// The types that stand for others: associated types, opaque result types and superclasses.
#include "runtime_model/types/swift/demangler/mangling.h"
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/generics.h"
#include "runtime_model/types/swift/sections.h"

enum { MAX_WITNESSES = 256, MAX_ANCESTORS = 256, POINTER_SIZE = 4 };

static bool has_name(rm_request *request, uint64_t witness, const char *wanted) {
    const char *name = rm_read_swift_identifier(request, rm_read_swift_offset(request, witness));
    bool is_same = name && strcmp(name, wanted) == 0;
    rm_release(request->arena, (char *)name);
    return is_same;
}

static bool is_for_protocol(rm_request *request, uint64_t record, const rm_type *protocol) {
    uint64_t mangling = rm_read_swift_offset(request, record + RM_WITNESSES_PROTOCOL);
    const rm_type *named = rm_demangle_swift_type(request, mangling);
    if (named->kind == RM_TYPE_SWIFT_EXISTENTIAL && named->members.count == 1)
        named = named->members.items[0].type;
    return named == protocol;
}

// The mangled witness in the record of one conformance, or 0.
static uint64_t find_in_record(rm_request *request, uint64_t record, const char *name) {
    uint8_t header[RM_WITNESSES_HEADER_SIZE] = {0};
    if (!rm_read_swift_bytes(request, record, sizeof header, header))
        return 0;
    uint64_t count = rm_min(rm_u32(header + RM_WITNESSES_COUNT), MAX_WITNESSES);
    uint64_t size = rm_u32(header + RM_WITNESSES_RECORD_SIZE);
    for (uint64_t i = 0; i < count && size >= RM_WITNESS_SIZE; i++) {
        uint64_t witness = record + sizeof header + i * size;
        if (has_name(request, witness, name))
            return rm_read_swift_offset(request, witness + RM_WITNESS_TYPE);
    }
    return 0;
}

const rm_type *rm_find_swift_witness(rm_request *request, const rm_type *base, const char *name,
                                     const rm_type *protocol) {
    const rm_swift_declaration *declaration = base->swift->declaration;
    rm_swift_search images = {
        .section = RM_SWIFT_ASSOCIATED_TYPES,
        .key = rm_swift_record_key(base),
        .near = {declaration ? declaration->origin : 0, protocol ? protocol->swift->descriptor : 0},
        .module = declaration ? NULL : RM_STANDARD_MODULE,
    };
    for (const rm_swift_record *records; (records = rm_next_swift_records(request, &images));) {
        const rm_type *found = NULL;
        for (const rm_swift_record *record = records; record; record = record->next) {
            if (protocol && !is_for_protocol(request, record->address, protocol))
                continue;
            uint64_t mangling = find_in_record(request, record->address, name);
            if (!mangling)
                continue;
            const rm_type *witness = rm_demangle_swift_type(request, mangling);
            if (found && found != witness)
                return NULL;
            found = witness;
        }
        if (found)
            return found;
    }
    return NULL;
}

bool rm_read_swift_signature(rm_request *request, uint64_t header, rm_swift_signature *signature) {
    uint8_t bytes[RM_GENERIC_HEADER_SIZE] = {0};
    if (!rm_read_swift_bytes(request, header, sizeof bytes, bytes))
        return false;
    rm_swift_signature read = {.parameters = header + sizeof bytes,
                               .requirement_count = rm_u16(bytes + RM_GENERIC_REQUIREMENT_COUNT)};
    read.requirements =
        read.parameters + rm_round_up(rm_u16(bytes + RM_GENERIC_PARAMETER_COUNT), 4);
    read.end = read.requirements + (uint64_t)read.requirement_count * RM_REQUIREMENT_SIZE;
    if (rm_u16(bytes + RM_GENERIC_FLAGS) & RM_GENERIC_HAS_PACKS) {
        if (!rm_read_swift_bytes(request, read.end, RM_PACKS_HEADER_SIZE, bytes))
            return false;
        read.shape_count = rm_u16(bytes + RM_PACKS_SHAPE_COUNT);
        read.packs = read.end + RM_PACKS_HEADER_SIZE;
        read.end = read.packs + (uint64_t)rm_u16(bytes) * RM_PACK_SIZE;
    }
    *signature = read;
    return true;
}

// Where an opaque type's descriptor lists its underlying types, or 0.
static uint64_t find_underlying_types(rm_request *request, const rm_swift_declaration *opaque) {
    if (!opaque->generic_header)
        return opaque->descriptor + RM_ANONYMOUS_DESCRIPTOR_SIZE;
    // Any other flag adds more to the generic context.
    uint16_t flags = 0;
    rm_swift_signature signature;
    if (!rm_read_swift_bytes(request, opaque->generic_header + RM_GENERIC_FLAGS, sizeof flags,
                             &flags) ||
        flags & ~RM_GENERIC_HAS_PACKS ||
        !rm_read_swift_signature(request, opaque->generic_header, &signature))
        return 0;
    return signature.end;
}

const rm_type *rm_underlying_swift_type(rm_request *request, const rm_swift_declaration *opaque,
                                        size_t ordinal, rm_member_list arguments) {
    uint64_t list = find_underlying_types(request, opaque);
    if (!list || ordinal >= opaque->flags >> RM_CONTEXT_OWN_FLAGS_SHIFT)
        return rm_unknown_swift_type(request);
    uint64_t mangling = rm_read_swift_offset(request, list + ordinal * POINTER_SIZE);
    const rm_type *pattern = rm_demangle_swift_type(request, mangling);
    return rm_bind_swift_arguments(request, pattern, opaque, arguments);
}

const rm_type *rm_swift_superclass_pattern(rm_request *request, const rm_type *type) {
    if (type->kind != RM_TYPE_SWIFT_CLASS || !type->swift->descriptor)
        return NULL;
    uint64_t field = type->swift->descriptor + RM_CLASS_DESCRIPTOR_SUPERCLASS;
    uint8_t bytes[POINTER_SIZE] = {0};
    if (!rm_read_swift_bytes(request, field, sizeof bytes, bytes))
        return rm_unknown_swift_type(request);
    return rm_u32(bytes) ? rm_demangle_swift_type(request, rm_relative(field, bytes)) : NULL;
}

bool rm_is_native_swift_class(rm_request *request, const rm_type *type) {
    for (size_t i = 0; i < MAX_ANCESTORS; i++) {
        if (type->kind != RM_TYPE_SWIFT_CLASS || !type->swift->descriptor)
            return false;
        type = rm_swift_superclass_pattern(request, type);
        if (!type)
            return true;
    }
    return false;
}
