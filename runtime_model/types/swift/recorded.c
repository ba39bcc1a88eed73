// The sizes, offsets and spare bits that the compiler or the runtime has written down.
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/metadata.h"
#include "runtime_model/types/swift/metadata_layouts.h"
#include "runtime_model/types/swift/sections.h"

enum { WORD = 8, MAX_OFFSETS = 65536 };

static bool is_plausible(const rm_swift_size *size) {
    bool is_power_of_two = size->alignment && !(size->alignment & (size->alignment - 1));
    return is_power_of_two && size->stride && size->size <= size->stride &&
           size->stride <= UINT32_MAX;
}

// False while the runtime is still laying the type out.
static bool read_value_witnesses(rm_request *request, uint64_t metadata, rm_swift_size *size) {
    uint64_t table = rm_read_swift_pointer(request, metadata - WORD);
    uint8_t bytes[RM_VALUE_WITNESS_END] = {0};
    if (!table || !rm_read_swift_bytes(request, table, sizeof bytes, bytes))
        return false;
    uint32_t flags = rm_u32(bytes + RM_VALUE_WITNESS_FLAGS);
    *size = (rm_swift_size){
        .size = rm_u64(bytes + RM_VALUE_WITNESS_SIZE),
        .alignment = (flags & RM_VALUE_ALIGNMENT_MASK) + UINT64_C(1),
        .stride = rm_u64(bytes + RM_VALUE_WITNESS_STRIDE),
        .extra_inhabitants = rm_u32(bytes + RM_VALUE_WITNESS_EXTRA_INHABITANTS),
        .is_bitwise_takable = !(flags & RM_VALUE_IS_NOT_BITWISE_TAKABLE),
    };
    return !(flags & RM_VALUE_IS_INCOMPLETE) && is_plausible(size);
}

// The record about a type in one of the reflection sections, or 0.
static uint64_t find_record(rm_request *request, rm_swift_section section, const rm_type *type) {
    const rm_swift_declaration *declaration = type->swift->declaration;
    bool is_builtin = type->kind == RM_TYPE_SWIFT_BUILTIN && !type->members.count;
    bool is_value = type->kind == RM_TYPE_SWIFT_STRUCT || type->kind == RM_TYPE_SWIFT_ENUM;
    if (!is_builtin && !(is_value && (declaration->descriptor || declaration->is_imported)))
        return 0;
    // Any image that uses an imported type may have its record.
    rm_swift_search images = {.section = section,
                              .key = rm_swift_record_key(type),
                              .near = {is_value ? declaration->origin : 0},
                              .module = is_builtin ? RM_STANDARD_MODULE : NULL,
                              .is_near_only = type->swift->descriptor != 0};
    const rm_swift_record *record = rm_next_swift_records(request, &images);
    return record ? record->address : 0;
}

static bool read_builtin_record(rm_request *request, const rm_type *type, rm_swift_size *size) {
    uint64_t record = find_record(request, RM_SWIFT_BUILTINS, type);
    uint8_t bytes[RM_BUILTIN_RECORD_SIZE] = {0};
    if (!record || !rm_read_swift_bytes(request, record, sizeof bytes, bytes))
        return false;
    *size = (rm_swift_size){
        .size = rm_u32(bytes + RM_BUILTIN_SIZE),
        .alignment = rm_u16(bytes + RM_BUILTIN_ALIGNMENT),
        .stride = rm_u32(bytes + RM_BUILTIN_STRIDE),
        .extra_inhabitants = rm_u32(bytes + RM_BUILTIN_EXTRA_INHABITANTS),
        .is_bitwise_takable = rm_u16(bytes + RM_BUILTIN_FLAGS) & RM_BUILTIN_IS_BITWISE_TAKABLE,
    };
    return is_plausible(size);
}

bool rm_recorded_swift_size(rm_request *request, const rm_type *type, rm_swift_size *size) {
    if (!type->swift)
        return false;
    uint64_t metadata = rm_find_swift_metadata(request, type);
    rm_swift_size read;
    if (!(metadata && read_value_witnesses(request, metadata, &read)) &&
        !read_builtin_record(request, type, &read))
        return false;
    *size = read;
    return true;
}

// Where metadata has its offsets.
typedef struct offset_vector {
    uint64_t address, count;
    uint64_t stride, width; // in bytes
} offset_vector;

// A descriptor has the number of fields, and then how many words into the metadata they start.
static bool read_vector(rm_request *request, uint64_t field, uint64_t base, uint64_t width,
                        offset_vector *vector) {
    uint32_t words[2] = {0};
    if (!rm_read_swift_bytes(request, field, sizeof words, words))
        return false;
    *vector = (offset_vector){base + (uint64_t)words[1] * WORD, words[0], width, width};
    return words[1] || !words[0] || width == WORD;
}

static bool find_class_vector(rm_request *request, const rm_swift_declaration *declaration,
                              uint64_t metadata, offset_vector *vector) {
    if (rm_is_completed_on_first_use(declaration) &&
        rm_completed_swift_metadata(request, declaration) != metadata)
        return false;
    int64_t members = 0;
    if (declaration->flags & RM_CLASS_HAS_RESILIENT_SUPERCLASS &&
        !rm_find_swift_members(request, declaration, &members))
        return false;
    uint64_t field = declaration->descriptor + RM_CLASS_DESCRIPTOR_FIELD_COUNT;
    if (!read_vector(request, field, metadata + (uint64_t)members, WORD, vector))
        return false;
    return vector->address != metadata || !vector->count;
}

static bool find_vector(rm_request *request, const rm_type *type, offset_vector *vector) {
    uint64_t metadata = rm_find_swift_metadata(request, type);
    if (!metadata)
        return false;
    if (type->kind == RM_TYPE_SWIFT_CLASS)
        return find_class_vector(request, type->swift->declaration, metadata, vector);
    rm_swift_size size;
    if (!read_value_witnesses(request, metadata, &size))
        return false;
    if (type->kind == RM_TYPE_SWIFT_TUPLE) {
        *vector = (offset_vector){metadata + RM_TUPLE_ELEMENTS + RM_TUPLE_ELEMENT_OFFSET,
                                  type->members.count, RM_TUPLE_ELEMENT_SIZE, sizeof(uint32_t)};
        return true;
    }
    // An imported struct may be an enum, and has no one descriptor.
    uint64_t descriptor = rm_read_swift_pointer(request, metadata + RM_METADATA_SUBJECT);
    return rm_read_swift_pointer(request, metadata) == RM_METADATA_STRUCT &&
           read_vector(request, descriptor + RM_STRUCT_DESCRIPTOR_FIELD_COUNT, metadata,
                       sizeof(uint32_t), vector);
}

const uint64_t *rm_recorded_swift_offsets(rm_request *request, const rm_type *type) {
    if (type->kind != RM_TYPE_SWIFT_CLASS && type->kind != RM_TYPE_SWIFT_STRUCT &&
        type->kind != RM_TYPE_SWIFT_TUPLE)
        return NULL;
    rm_stored_type *stored = rm_stored(type);
    offset_vector vector = {0};
    if (stored->offsets || !find_vector(request, type, &vector) || vector.count > MAX_OFFSETS ||
        rm_is_swift_store_full(request))
        return stored->offsets;
    uint64_t *offsets = rm_keep_swift(request, vector.count, sizeof *offsets);
    for (uint64_t i = 0; i < vector.count; i++)
        if (!rm_read_swift_bytes(request, vector.address + i * vector.stride, vector.width,
                                 &offsets[i]))
            return NULL;
    stored->offsets = offsets;
    return offsets;
}

bool rm_recorded_swift_spare_bits(rm_request *request, const rm_type *type,
                                  rm_swift_spare_mask *mask) {
    if (type->kind != RM_TYPE_SWIFT_ENUM)
        return false;
    uint64_t record = find_record(request, RM_SWIFT_MULTI_PAYLOAD_ENUMS, type);
    uint8_t header[RM_MPENUM_MASK] = {0};
    if (!record || !rm_read_swift_bytes(request, record, RM_MPENUM_MASK_SIZE, header))
        return false;
    if (!(rm_u16(header + RM_MPENUM_FLAGS) & RM_MPENUM_USES_SPARE_BITS)) {
        *mask = (rm_swift_spare_mask){0};
        return true;
    }
    if (!rm_read_swift_bytes(request, record, sizeof header, header))
        return false;
    uint32_t size = rm_u16(header + RM_MPENUM_MASK_SIZE);
    uint64_t record_size = RM_MPENUM_FLAGS + sizeof(uint32_t) * rm_u16(header + RM_MPENUM_WORDS);
    if (sizeof header + size > record_size || rm_is_swift_store_full(request))
        return false;
    uint8_t *bytes = rm_keep_swift(request, size, 1);
    if (!rm_read_swift_bytes(request, record + sizeof header, size, bytes))
        return false;
    *mask = (rm_swift_spare_mask){rm_u16(header + RM_MPENUM_MASK_OFFSET), size, bytes};
    return true;
}
