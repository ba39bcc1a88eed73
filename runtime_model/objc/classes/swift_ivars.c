#include "runtime_model/objc/classes/swift_ivars.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/types/swift/records.h"
#include "runtime_model/types/types.h"

// The demangler's budget for one class, which grows with the number of its fields.
enum { STEPS_PER_CLASS = 1024, STEPS_PER_FIELD = 48 };

static const char a_descriptor[] = "a Swift descriptor";

// Where the relative pointer at `offset` in a record leads; 0 for a null one.
static uint64_t relative_pointer(uint64_t record, const uint8_t *bytes, size_t offset) {
    return rm_u32(bytes + offset) ? rm_relative(record + offset, bytes + offset) : 0;
}

// 0 when the class has none.
static uint64_t find_field_descriptor(rm_request *request, const rm_class *cls) {
    uint64_t pointer;
    if (!cls->is_stable_swift ||
        !rm_read_word(request, cls->address + RM_SWIFT_CLASS_DESCRIPTOR, a_descriptor, &pointer))
        return 0;
    uint64_t context = rm_strip_code(request, pointer);
    uint8_t bytes[RM_SWIFT_CONTEXT_FIELDS + sizeof(uint32_t)];
    if (!rm_read(request, context, sizeof bytes, a_descriptor, bytes))
        return 0;
    if ((bytes[0] & RM_SWIFT_KIND_MASK) != RM_SWIFT_CLASS)
        return 0;
    return relative_pointer(context, bytes, RM_SWIFT_CONTEXT_FIELDS);
}

rm_swift_fields rm_find_swift_fields(rm_request *request, const rm_class *cls, size_t ivar_count) {
    const rm_swift_fields none = {0};
    uint64_t descriptor = find_field_descriptor(request, cls);
    uint8_t header[RM_SWIFT_FIELDS_HEADER_SIZE];
    if (!descriptor || !rm_read(request, descriptor, sizeof header, a_descriptor, header))
        return none;
    size_t record_count = rm_u32(header + RM_SWIFT_FIELDS_COUNT);
    size_t record_size = rm_u16(header + RM_SWIFT_FIELDS_RECORD_SIZE);
    if (record_count != ivar_count || record_size < RM_SWIFT_FIELD_SIZE)
        return none;
    return (rm_swift_fields){.records = descriptor + sizeof header,
                             .record_size = record_size,
                             .steps_left = STEPS_PER_CLASS + STEPS_PER_FIELD * ivar_count};
}

static bool has_name(rm_request *request, const rm_ivar *ivar, uint64_t name_address) {
    const struct rm_allocation *mark = request->arena->newest;
    const char *name = rm_read_name(request, name_address, "a Swift field's name");
    bool is_same = name && strcmp(name, ivar->name) == 0;
    rm_release_after(request->arena, mark);
    return is_same;
}

// The address of the ivar's mangled type, or 0. Records and ivars are in the same order. The names
// confirm it, unless they were left out.
static uint64_t find_mangling(rm_request *request, const rm_swift_fields *fields,
                              const rm_ivar *ivar) {
    if (!fields->records)
        return 0;
    uint64_t record = fields->records + ivar->declared_index * fields->record_size;
    uint8_t bytes[RM_SWIFT_FIELD_SIZE];
    if (!rm_read(request, record, sizeof bytes, "a Swift field", bytes))
        return 0;
    uint64_t mangling = relative_pointer(record, bytes, RM_SWIFT_FIELD_TYPE);
    uint64_t name = relative_pointer(record, bytes, RM_SWIFT_FIELD_NAME);
    if (mangling && name && !has_name(request, ivar, name))
        return 0;
    return mangling;
}

bool rm_read_swift_field(rm_request *request, rm_swift_fields *fields, const rm_ivar *ivar,
                         rm_swift_ivar *field) {
    uint64_t mangling = find_mangling(request, fields, ivar);
    if (!mangling)
        return false;
    rm_arena *arena = request->arena;
    const struct rm_allocation *mark = arena->newest;
    rm_type *type = (rm_type *)rm_swift_type_at(request, mangling);
    uint64_t long_double_size = rm_long_double_size(request->target);
    *field = (rm_swift_ivar){
        .storage = rm_lay_out_type(type, ivar->size, ivar->alignment, long_double_size),
        .reference = rm_swift_reference_in(type, ivar->size),
    };
    // Ivars are kept for as long as their class, so the tree goes and only its name stays.
    const char *name = rm_swift_type_name(arena, type);
    if (name)
        field->type_name = rm_release_since(arena, mark, name);
    else
        rm_release_after(arena, mark);
    return true;
}
