// The values of ivars that have a type encoding.
#include "runtime_model/inspect/value_reader.h"
#include "runtime_model/types/floats.h"

typedef struct source {
    rm_value_reader *reader;
    const rm_dump *dump; // null for a scalar that lies outside any object
    const rm_ivar *ivar;
    const uint8_t *bytes;
    size_t path_length; // of the names that lead to the value
} source;

static size_t type_name_length(const rm_type *type) {
    return rm_length_of(type->name) + (type->element ? 1 + type_name_length(type->element) : 0);
}

static void add_referent(const source *from, rm_value *value) {
    const rm_type *type = value->type;
    const char *name = from->ivar->name;
    if (rm_is_reference(type)) {
        rm_referent *referent = rm_add_referent(from->reader, name, RM_TO_OBJECT, value);
        referent->strength = type == from->ivar->type || !from->dump
                                 ? from->ivar->strength
                                 : rm_strength_at(from->dump->layout, from->ivar, value->offset);
        referent->is_strength_from_property = from->ivar->is_strength_from_property;
    } else if (!value->pointer) {
        return;
    } else if (type->kind == RM_TYPE_C_STRING) {
        rm_add_referent(from->reader, name, RM_TO_C_STRING, value);
    } else if (type->kind == RM_TYPE_SELECTOR) {
        rm_add_referent(from->reader, name, RM_TO_SELECTOR, value);
    } else if (type->kind == RM_TYPE_CLASS) {
        rm_add_referent(from->reader, name, RM_TO_CLASS, value);
    } else if (type->kind == RM_TYPE_POINTER && type->element->kind == RM_TYPE_FUNCTION) {
        rm_add_referent(from->reader, name, RM_TO_CODE, value);
    }
}

// The encoding does not say whether a bitfield is signed; it is read as unsigned.
static void read_bitfield(const uint8_t *bytes, rm_value *value) {
    value->bit_width = (unsigned)value->type->count;
    value->size = (value->bit_offset + value->bit_width + 7) / 8;
    if (value->bit_width > 64) {
        value->bytes = bytes;
        value->byte_count = value->size;
        return;
    }
    __int128 bits = rm_decode_integer(bytes, value->size, false) >> value->bit_offset;
    value->kind = RM_VALUE_UNSIGNED;
    value->integer = rm_field((uint64_t)bits, 0, value->bit_width);
}

static bool read_value(const source *from, rm_value *value);

// Reads `part` and appends it to the parts of `whole`.
static bool add_part(const source *from, rm_value part, rm_value *whole) {
    source inner = *from;
    inner.path_length += 1 + rm_length_of(part.name);
    if (!rm_spend(from->reader, from->ivar->name, 0,
                  inner.path_length + type_name_length(part.type)))
        return false;
    rm_value *added = &whole->parts[whole->part_count++];
    *added = part;
    return part.kind == RM_VALUE_UNPLACED || read_value(&inner, added);
}

static size_t count_members(const rm_type *type) {
    size_t count = type->members.count;
    for (size_t i = 0; i < type->members.count; i++)
        if (type->members.items[i].is_anonymous)
            count += count_members(type->members.items[i].type);
    return count;
}

// As in C, the members of an anonymous struct or union count as members of `whole`.
static bool add_members(const source *from, const rm_value *record, rm_value *whole) {
    for (size_t i = 0; i < record->type->members.count; i++) {
        const rm_member *member = &record->type->members.items[i];
        if (member->type->kind == RM_TYPE_BITFIELD && member->type->count == 0)
            continue;
        bool is_placed = member->is_placed && record->kind != RM_VALUE_UNPLACED;
        rm_value part = {.kind = is_placed ? RM_VALUE_BYTES : RM_VALUE_UNPLACED,
                         .type = member->type,
                         .name = member->name,
                         .offset = record->offset + member->bit_offset / 8,
                         .bit_offset = member->bit_offset % 8};
        if (!is_placed)
            part.problem = "the encoding omits the types of its bitfields, so some members could "
                           "be in more than one place";
        bool is_added =
            member->is_anonymous ? add_members(from, &part, whole) : add_part(from, part, whole);
        if (!is_added)
            return false;
    }
    return true;
}

static bool read_parts(const source *from, rm_value *value) {
    const rm_type *type = value->type;
    size_t count = value->kind == RM_VALUE_LIST ? type->count : count_members(type);
    if (!rm_spend(from->reader, from->ivar->name, count, 0))
        return false;
    value->parts = rm_alloc(from->reader->request->arena, count, sizeof(rm_value));
    value->part_count = 0;
    if (value->kind == RM_VALUE_RECORD)
        return add_members(from, value, value);
    for (size_t i = 0; i < count; i++) {
        rm_value part = {.type = type->element, .offset = value->offset + i * type->element->size};
        if (!add_part(from, part, value))
            return false;
    }
    return true;
}

// A bool that holds neither 0 nor 1 is shown as the number that it holds.
static rm_value_kind integer_kind(const rm_type *type, __int128 integer) {
    if (type->kind == RM_TYPE_SIGNED)
        return RM_VALUE_SIGNED;
    return type->kind == RM_TYPE_BOOL && integer < 2 ? RM_VALUE_BOOL : RM_VALUE_UNSIGNED;
}

// Fills in a value whose type and position are set.
static bool read_value(const source *from, rm_value *value) {
    const rm_type *type = value->type;
    const uint8_t *bytes = from->bytes + value->offset;
    value->size = type->size;
    switch (type->kind) {
    case RM_TYPE_BOOL:
    case RM_TYPE_SIGNED:
    case RM_TYPE_UNSIGNED:
        value->integer = rm_decode_integer(bytes, type->size, type->kind == RM_TYPE_SIGNED);
        value->kind = integer_kind(type, value->integer);
        return true;
    case RM_TYPE_BITFIELD:
        read_bitfield(bytes, value);
        return true;
    case RM_TYPE_FLOAT:
        value->kind = RM_VALUE_FLOAT;
        value->real = rm_decode_float(from->reader->request->target->cpu, bytes, type->size);
        value->is_single = type->size == sizeof(float);
        return true;
    case RM_TYPE_ARRAY:
    case RM_TYPE_COMPLEX:
        value->kind = RM_VALUE_LIST;
        return read_parts(from, value);
    case RM_TYPE_STRUCT:
    case RM_TYPE_UNION:
        value->kind = RM_VALUE_RECORD;
        return read_parts(from, value);
    case RM_TYPE_CXX:
        return rm_read_cxx_value(from->reader, from->dump, from->ivar, value);
    default:
        value->kind = RM_VALUE_POINTER;
        value->pointer = rm_u64(bytes);
        add_referent(from, value);
        if (type->kind == RM_TYPE_POINTER && value->pointer && from->dump)
            return rm_read_cxx_pointee(from->reader, from->dump, from->ivar, value);
        return true;
    }
}

bool rm_read_c_value(rm_value_reader *reader, const rm_dump *dump, const rm_ivar *ivar,
                     rm_value *value) {
    source from = {reader, dump, ivar, dump->bytes, strlen(ivar->name)};
    return read_value(&from, value);
}

bool rm_read_c_scalar(rm_value_reader *reader, const char *ivar_name, const uint8_t *bytes,
                      rm_value *value) {
    rm_ivar alone = {.name = ivar_name, .type = value->type, .strength = value->type->ownership};
    return read_value(&(source){.reader = reader, .ivar = &alone, .bytes = bytes}, value);
}
