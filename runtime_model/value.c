#include "runtime_model/value.h"

#include "runtime_model/block.h"
#include "runtime_model/floats.h"

typedef struct source {
    rm_value_reader *reader;
    const rm_instance_layout *layout;
    const rm_ivar *ivar;
    const uint8_t *bytes;
    size_t path_length; // of the names that lead to the value
} source;

bool rm_is_dump_full(const rm_value_reader *reader) {
    return reader->values > RM_MAX_DUMP_VALUES || reader->text > RM_MAX_DUMP_TEXT;
}

// Arrays and unions repeat a few bytes of the target without end, and each name with them.
static bool spend(const source *from, uint64_t values, uint64_t text) {
    rm_value_reader *reader = from->reader;
    reader->values += values;
    reader->text += text;
    bool is_text = reader->values <= RM_MAX_DUMP_VALUES;
    return !rm_is_dump_full(reader) ||
           rm_fail(reader->runtime, RM_OVER_LIMIT, 0,
                   "%.80s takes the dump past its limit of %d %s", from->ivar->name,
                   is_text ? RM_MAX_DUMP_TEXT : RM_MAX_DUMP_VALUES,
                   is_text ? "bytes of text" : "values");
}

static size_t length_of(const char *text) {
    return text ? strlen(text) : 0;
}

static size_t spelled_length(const rm_type *type) {
    return length_of(type->name) + (type->element ? 1 + spelled_length(type->element) : 0);
}

static size_t described_length(const rm_referent *referent) {
    const rm_class *cls =
        referent->object.as_class ? referent->object.as_class : referent->object.cls;
    const char *observed = cls ? rm_observed_class(cls) : NULL;
    return length_of(cls ? cls->name : NULL) + length_of(observed) + referent->text.length +
           length_of(referent->symbol) + length_of(referent->problem);
}

static const char *symbol_at(rm_runtime *runtime, uint64_t address) {
    rm_place place;
    return rm_locate(runtime, address, &place) && place.offset == 0 ? place.symbol : NULL;
}

static bool follow_object(rm_runtime *runtime, uint64_t pointer, rm_referent *referent) {
    runtime->wants_only_names = true;
    referent->is_object = rm_identify(runtime, pointer, &referent->object);
    runtime->wants_only_names = false;
    if (!referent->is_object)
        return false;
    if (referent->object.family != RM_BLOCK)
        return rm_read_string_object(runtime, &referent->object, &referent->text);
    rm_block block;
    if (!rm_read_block(runtime, pointer, &block))
        return false;
    referent->symbol = symbol_at(runtime, block.invoke);
    return true;
}

static rm_referent *follow(const source *from, const rm_value *value) {
    rm_runtime *runtime = from->reader->runtime;
    const rm_type *type = value->type;
    bool is_function = type->kind == RM_TYPE_POINTER && type->element->kind == RM_TYPE_FUNCTION;
    if (!rm_is_reference(type) &&
        (!value->pointer || (type->kind == RM_TYPE_POINTER && !is_function)))
        return NULL;
    rm_referent *referent = rm_alloc(runtime->arena, 1, sizeof *referent);
    bool is_followed = true;
    if (is_function)
        referent->symbol = symbol_at(runtime, rm_strip_code(runtime, value->pointer));
    else if (type->kind == RM_TYPE_C_STRING || type->kind == RM_TYPE_SELECTOR)
        is_followed = rm_read_text(
            runtime,
            type->kind == RM_TYPE_SELECTOR ? rm_strip(runtime, value->pointer) : value->pointer,
            RM_MAX_TEXT_LENGTH, "the text", &referent->text);
    else if (value->pointer)
        is_followed = follow_object(runtime, value->pointer, referent);
    if (!is_followed)
        referent->problem = rm_keep_error(runtime);

    if (rm_is_reference(type))
        referent->strength = type == from->ivar->type
                                 ? from->ivar->strength
                                 : rm_strength_at(from->layout, from->ivar, value->offset);
    if (referent->is_object && referent->object.kind == RM_INSTANCE)
        RM_PUSH(runtime->arena, from->reader->references, referent);
    return referent;
}

static __int128 read_integer(const uint8_t *bytes, uint64_t size, bool is_signed) {
    __int128 integer = is_signed && bytes[size - 1] >> 7 ? -1 : 0;
    memcpy(&integer, bytes, size);
    return integer;
}

// The encoding does not say whether a bitfield is signed; it is read as unsigned.
static void read_bitfield(const uint8_t *bytes, rm_value *value) {
    value->bit_width = (unsigned)value->type->count;
    value->size = (value->bit_offset + value->bit_width + 7) / 8;
    if (value->bit_width > 64)
        return;
    __int128 bits = read_integer(bytes, value->size, false) >> value->bit_offset;
    value->kind = RM_VALUE_UNSIGNED;
    value->integer = rm_field((uint64_t)bits, 0, value->bit_width);
}

static bool read_value(const source *from, rm_value *value);

// Reads `part` and appends it to the parts of `whole`.
static bool add_part(const source *from, rm_value part, rm_value *whole) {
    source inner = *from;
    inner.path_length += 1 + length_of(part.name);
    if (!spend(from, 0, inner.path_length + spelled_length(part.type)))
        return false;
    if (part.kind != RM_VALUE_UNPLACED && !read_value(&inner, &part))
        return false;
    whole->parts[whole->part_count++] = part;
    return true;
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
        if (member->is_anonymous ? !add_members(from, &part, whole) : !add_part(from, part, whole))
            return false;
    }
    return true;
}

static bool read_parts(const source *from, rm_value *value) {
    const rm_type *type = value->type;
    size_t count = value->kind == RM_VALUE_LIST ? type->count : count_members(type);
    if (!spend(from, count, 0))
        return false;
    value->parts = rm_alloc(from->reader->runtime->arena, count, sizeof(rm_value));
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

// Fills in a value whose type and position are set.
static bool read_value(const source *from, rm_value *value) {
    const rm_type *type = value->type;
    const uint8_t *bytes = from->bytes + value->offset;
    value->size = type->size;
    switch (type->kind) {
    case RM_TYPE_BOOL:
    case RM_TYPE_SIGNED:
    case RM_TYPE_UNSIGNED:
        value->integer = read_integer(bytes, type->size, type->kind == RM_TYPE_SIGNED);
        value->kind = type->kind == RM_TYPE_SIGNED                       ? RM_VALUE_SIGNED
                      : type->kind == RM_TYPE_BOOL && value->integer < 2 ? RM_VALUE_BOOL
                                                                         : RM_VALUE_UNSIGNED;
        return true;
    case RM_TYPE_BITFIELD:
        read_bitfield(bytes, value);
        return true;
    case RM_TYPE_FLOAT:
        value->kind = RM_VALUE_FLOAT;
        value->real = rm_decode_float(from->reader->runtime->target->cpu, bytes, type->size);
        return true;
    case RM_TYPE_ARRAY:
    case RM_TYPE_COMPLEX:
        value->kind = RM_VALUE_LIST;
        return read_parts(from, value);
    case RM_TYPE_STRUCT:
    case RM_TYPE_UNION:
        value->kind = RM_VALUE_RECORD;
        return read_parts(from, value);
    default:
        value->kind = RM_VALUE_POINTER;
        value->pointer = rm_u64(bytes);
        value->referent = follow(from, value);
        return !value->referent || spend(from, 0, described_length(value->referent));
    }
}

bool rm_read_ivar_value(rm_value_reader *reader, const rm_instance_layout *layout,
                        const rm_ivar *ivar, const uint8_t *bytes, rm_value *value) {
    *value = (rm_value){.type = ivar->type,
                        .name = ivar->name,
                        .offset = ivar->offset,
                        .size = rm_ivar_end(ivar) - ivar->offset,
                        .bit_offset = ivar->bit_offset};
    source from = {reader, layout, ivar, bytes, strlen(ivar->name)};
    uint64_t text = from.path_length + strlen(ivar->encoding) + length_of(ivar->type_name) +
                    strlen(ivar->owner->name);
    return ivar->is_laid_out ? spend(&from, 1, text) && read_value(&from, value)
                             : spend(&from, 1, text + value->size);
}
