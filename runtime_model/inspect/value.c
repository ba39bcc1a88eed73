#include "runtime_model/inspect/value.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/types/floats.h"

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

// Counts values and text against the dump's limits. A limit on bytes is not enough: arrays and
// unions can turn a few bytes into any number of values, each with its own name.
static bool spend(const source *from, uint64_t values, uint64_t text) {
    rm_value_reader *reader = from->reader;
    reader->values += values;
    reader->text += text;
    if (!rm_is_dump_full(reader))
        return true;
    bool has_too_many_values = reader->values > RM_MAX_DUMP_VALUES;
    int limit = has_too_many_values ? RM_MAX_DUMP_VALUES : RM_MAX_DUMP_TEXT;
    return rm_fail(reader->request, RM_OVER_LIMIT, 0,
                   "%.80s takes the dump past its limit of %d %s", from->ivar->name, limit,
                   has_too_many_values ? "values" : "bytes of text");
}

static size_t length_of(const char *text) {
    return text ? strlen(text) : 0;
}

static size_t type_name_length(const rm_type *type) {
    return length_of(type->name) + (type->element ? 1 + type_name_length(type->element) : 0);
}

static size_t referent_text_length(const rm_referent *referent) {
    const rm_class *cls =
        referent->object.as_class ? referent->object.as_class : referent->object.cls;
    const char *observed = cls ? rm_observed_class(cls) : NULL;
    return length_of(cls ? cls->name : NULL) + length_of(observed) + referent->text.length +
           length_of(referent->symbol) + length_of(referent->problem) +
           length_of(referent->expected_class);
}

static bool is_function_pointer(const rm_type *type) {
    return type->kind == RM_TYPE_POINTER && type->element->kind == RM_TYPE_FUNCTION;
}

static bool is_text_pointer(const rm_type *type) {
    return type->kind == RM_TYPE_C_STRING || type->kind == RM_TYPE_SELECTOR;
}

static uint64_t text_address(rm_request *request, const rm_value *value) {
    return value->type->kind == RM_TYPE_SELECTOR ? rm_strip(request, value->pointer)
                                                 : value->pointer;
}

// Gives the value a referent, to be filled in by rm_follow_pointers.
static void add_referent(const source *from, rm_value *value) {
    rm_value_reader *reader = from->reader;
    const rm_type *type = value->type;
    bool is_plain_pointer = type->kind == RM_TYPE_POINTER && !is_function_pointer(type);
    if (!rm_is_reference(type) && (!value->pointer || is_plain_pointer))
        return;
    value->referent = rm_alloc(reader->request->arena, 1, sizeof(rm_referent));
    value->referent->object.decoder = &rm_nil_decoder;
    if (rm_is_reference(type))
        value->referent->strength = type == from->ivar->type
                                        ? from->ivar->strength
                                        : rm_strength_at(from->layout, from->ivar, value->offset);
    if (value->pointer)
        RM_PUSH(reader->request->arena, reader->unfollowed, (rm_unfollowed){value, from->ivar});
}

const char *rm_expected_class(rm_request *request, const rm_type *type, const rm_object *object) {
    size_t length = type->kind == RM_TYPE_OBJECT && type->name ? strcspn(type->name, "<") : 0;
    if (!length || object->kind != RM_INSTANCE || object->decoder->is_dead ||
        object->decoder->is_constant || !object->cls->is_realized)
        return NULL;
    const char *declared = rm_copy_string(request->arena, type->name, length);
    for (const rm_class *cls = object->cls; cls; cls = cls->superclass)
        if (strcmp(cls->name, declared) == 0 || !cls->runtime_name ||
            strcmp(cls->runtime_name, declared) == 0 ||
            (!cls->superclass && strcmp(cls->name, "NSObject") != 0))
            return NULL;
    return declared;
}

static bool follow(rm_request *request, const rm_value *value) {
    rm_referent *referent = value->referent;
    if (is_function_pointer(value->type)) {
        referent->symbol = rm_symbol_at(request, rm_strip_code(request, value->pointer));
        return true;
    }
    if (is_text_pointer(value->type))
        return rm_read_text(request, text_address(request, value), RM_MAX_TEXT_LENGTH, "the text",
                            &referent->text);
    rm_summary summary;
    referent->is_object = rm_identify(request, value->pointer, &referent->object);
    if (!referent->is_object || !rm_summarize(request, &referent->object, &summary))
        return false;
    referent->expected_class = rm_expected_class(request, value->type, &referent->object);
    referent->text = summary.text;
    referent->symbol = summary.symbol;
    return true;
}

static void prefetch_referents(rm_value_reader *reader) {
    rm_request *request = reader->request;
    uint64_t *objects = rm_alloc(request->arena, reader->unfollowed.count, sizeof *objects);
    size_t count = 0;
    rm_batch texts = {0};
    for (size_t i = 0; i < reader->unfollowed.count; i++) {
        const rm_value *value = reader->unfollowed.items[i].value;
        if (is_text_pointer(value->type))
            rm_want_name(request, &texts, text_address(request, value));
        else if (!is_function_pointer(value->type))
            objects[count++] = value->pointer;
    }
    rm_fetch(request, &texts);
    rm_prefetch_objects(request, objects, count);
    rm_release(request->arena, objects);
}

bool rm_follow_pointers(rm_value_reader *reader) {
    rm_request *request = reader->request;
    prefetch_referents(reader);
    for (size_t i = 0; i < reader->unfollowed.count; i++) {
        rm_unfollowed next = reader->unfollowed.items[i];
        rm_referent *referent = next.value->referent;
        if (!follow(request, next.value))
            referent->problem = rm_keep_error(request);
        if (referent->is_object && referent->object.kind == RM_INSTANCE)
            RM_PUSH(request->arena, reader->references, referent);
        if (!spend(&(source){.reader = reader, .ivar = next.ivar}, 0,
                   referent_text_length(referent)))
            return false;
    }
    return true;
}

static __int128 read_integer(const uint8_t *bytes, uint64_t size, bool is_signed) {
    bool is_negative = is_signed && (int8_t)bytes[size - 1] < 0;
    __int128 integer = is_negative ? -1 : 0; // the bytes that are not copied extend the sign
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
    if (!spend(from, 0, inner.path_length + type_name_length(part.type)))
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
    if (!spend(from, count, 0))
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
        value->integer = read_integer(bytes, type->size, type->kind == RM_TYPE_SIGNED);
        value->kind = integer_kind(type, value->integer);
        return true;
    case RM_TYPE_BITFIELD:
        read_bitfield(bytes, value);
        return true;
    case RM_TYPE_FLOAT:
        value->kind = RM_VALUE_FLOAT;
        value->real = rm_decode_float(from->reader->request->target->cpu, bytes, type->size);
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
        add_referent(from, value);
        return true;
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
    if (!ivar->is_laid_out)
        return spend(&from, 1, text + value->size);
    return spend(&from, 1, text) && read_value(&from, value);
}
