// The part of a Swift value that lies in its own bytes. The rest is left for swift_contents.c.
#include "runtime_model/inspect/standard_types.h"
#include "runtime_model/inspect/value_reader.h"
#include "runtime_model/swift/contents.h"
#include "runtime_model/types/floats.h"
#include "runtime_model/types/swift/type_name.h"

static bool is_named(const rm_type *type, const char *name) {
    return type->name && strcmp(type->name, name) == 0;
}

// A build can leave the names of fields and cases empty.
static const char *name_or_null(const char *name) {
    return name && name[0] ? name : NULL;
}

static uint64_t size_of(rm_request *request, const rm_type *type) {
    const rm_swift_layout *layout = rm_swift_layout_of(request, type);
    return layout ? layout->size.size : 0;
}

// Starts the value as its bytes. A payload that takes the place of what held it keeps its position.
static void place(rm_value_reader *reader, rm_site site, rm_swift_value source, rm_value *value) {
    uint64_t size = size_of(reader->request, source.type);
    if (!value->type) {
        value->is_outside = site.enclosure != NULL;
        value->offset = value->is_outside ? 0 : source.address - site.object;
        value->size = size;
    }
    value->is_wrapped |= value->type && value->type != source.type;
    value->kind = RM_VALUE_BYTES;
    value->type = source.type;
    value->bytes = source.bytes;
    value->problem = NULL;
    value->byte_count = size;
    value->perhaps = NULL;
}

bool rm_leave_undecoded(rm_value_reader *reader, rm_site site, rm_swift_value source,
                        rm_value *value) {
    rm_request *request = reader->request;
    place(reader, site, source, value);
    if (request->error.kind == RM_OVER_LIMIT) {
        value->kind = RM_VALUE_UNREAD;
        if (!reader->cut_short)
            reader->cut_short = rm_keep_error(request);
        return true;
    }
    value->problem = rm_keep_error(request);
    return rm_spend(reader, site.ivar_name, 0, strlen(value->problem) + value->byte_count);
}

const char *rm_name_type_once(rm_value_reader *reader, const rm_type *type) {
    rm_arena *arena = reader->request->arena;
    const char *name = rm_map_get(&reader->type_names, (uintptr_t)type);
    if (!name && (name = rm_swift_type_name(arena, type)))
        rm_map_put(arena, &reader->type_names, (uintptr_t)type, name);
    return name;
}

rm_value *rm_add_parts(rm_value_reader *reader, rm_site site, size_t count, rm_value *whole) {
    if (!rm_spend(reader, site.ivar_name, count, count * site.path_length))
        return NULL;
    reader->contents += site.enclosure ? count : 0;
    whole->parts = rm_alloc(reader->request->arena, count, sizeof(rm_value));
    whole->part_count = count;
    return whole->parts;
}

void rm_set_reference(rm_value_reader *reader, rm_site site, uint64_t pointer, rm_strength strength,
                      rm_value *value) {
    value->kind = RM_VALUE_POINTER;
    value->pointer = pointer;
    rm_add_referent(reader, site.ivar_name, RM_TO_OBJECT, value)->strength = strength;
}

static bool decode_scalar(rm_value_reader *reader, rm_site site, rm_swift_value source,
                          rm_value_kind kind, rm_value *value) {
    rm_request *request = reader->request;
    if (kind == RM_VALUE_BOOL && source.bytes[0] > 1) {
        rm_set_error(request, RM_INVALID, source.address, "a Bool is 0 or 1");
        return rm_leave_undecoded(reader, site, source, value);
    }
    uint64_t size = value->byte_count;
    value->kind = kind;
    if (kind == RM_VALUE_FLOAT) {
        value->real = rm_decode_float(request->target->cpu, source.bytes, size);
        value->is_single = size <= sizeof(float);
    } else if (kind == RM_VALUE_POINTER) {
        value->pointer = rm_u64(source.bytes);
    } else {
        value->integer = rm_decode_integer(source.bytes, size, kind == RM_VALUE_SIGNED);
    }
    return true;
}

static bool leave_opaque(rm_value_reader *reader, rm_site site, rm_swift_value source,
                         rm_value *value) {
    const char *name = rm_name_type_once(reader, source.type);
    rm_set_error(reader->request, RM_ABSENT, source.address, "nothing records the parts of %.200s",
                 name ? name : "its type");
    return rm_leave_undecoded(reader, site, source, value);
}

// An enum from C has only its number, and nothing records whether that has a sign.
static bool decode_c_enum(rm_value_reader *reader, rm_site site, rm_swift_value source,
                          rm_value *value) {
    uint64_t size = value->byte_count;
    if (size && size <= sizeof(uint64_t) && source.bytes[size - 1] <= INT8_MAX)
        return decode_scalar(reader, site, source, RM_VALUE_UNSIGNED, value);
    rm_set_error(reader->request, RM_ABSENT, source.address,
                 "nothing records whether the enum's number is negative");
    return rm_leave_undecoded(reader, site, source, value);
}

// A struct or a tuple.
static bool decode_record(rm_value_reader *reader, rm_site site, rm_swift_value source,
                          rm_value *value) {
    rm_request *request = reader->request;
    if (rm_swift_layout_of(request, source.type)->form != RM_SWIFT_FORM_RECORD)
        return leave_opaque(reader, site, source, value);
    // A frozen struct such as CGRect has parts even where no field descriptor is found.
    const rm_swift_field_list *fields = NULL;
    if (source.type->kind == RM_TYPE_SWIFT_STRUCT) {
        fields = rm_swift_fields_of(request, source.type);
        const char *last_dot = strrchr(source.type->name, '.');
        value->label = last_dot ? last_dot + 1 : source.type->name;
    }
    rm_swift_part part;
    size_t count = 0;
    while (rm_swift_part_of(request, source, count, &part))
        count++;
    value->kind = RM_VALUE_RECORD;
    rm_value *parts = rm_add_parts(reader, site, count, value);
    for (size_t i = 0; parts && i < count && rm_swift_part_of(request, source, i, &part); i++) {
        parts[i].name = name_or_null(part.name);
        bool is_lazy = fields && i < fields->count && fields->items[i].is_lazy;
        if (!(is_lazy ? rm_decode_lazy_value : rm_decode_swift_value)(reader, site, part.value,
                                                                      &parts[i]))
            return false;
    }
    return parts != NULL;
}

bool rm_decode_swift_case(rm_value_reader *reader, rm_site site, rm_swift_value source,
                          rm_value *value) {
    rm_swift_case found;
    if (!rm_swift_case_of(reader->request, source, &found))
        return rm_leave_undecoded(reader, site, source, value);
    place(reader, site, source, value);
    if (source.type->kind == RM_TYPE_SWIFT_OPTIONAL && !found.payload.type) {
        value->kind = RM_VALUE_NONE;
        return true;
    }
    if (source.type->kind == RM_TYPE_SWIFT_OPTIONAL) {
        if (!rm_decode_swift_value(reader, site, found.payload, value))
            return false;
        if (value->kind == RM_VALUE_NONE)
            value->optionals++;
        return true;
    }
    if (found.box && !rm_enter(reader, &site, found.box))
        return rm_leave_undecoded(reader, site, source, value);
    value->kind = RM_VALUE_CASE;
    value->label = name_or_null(found.name);
    value->part_count = 0;
    if (!rm_spend(reader, site.ivar_name, 0, 2 * rm_length_of(found.name)))
        return false;
    if (!found.payload.type)
        return true;
    site.path_length += 1 + rm_length_of(found.name);
    rm_value *payload = rm_add_parts(reader, site, 1, value);
    return payload && rm_decode_swift_value(reader, site, found.payload, payload);
}

static bool decode_metatype(rm_value_reader *reader, rm_site site, rm_swift_value source,
                            rm_value *value) {
    // The metatype of a struct or an enum has only one value, and so no bytes.
    const rm_type *type = value->byte_count < sizeof(uint64_t)
                              ? source.type->element
                              : rm_swift_type_of_metadata(reader->request, rm_u64(source.bytes));
    value->label = rm_name_type_once(reader, type);
    if (!value->label) {
        rm_set_error(reader->request, RM_INVALID, source.address, "it names no type that is known");
        return rm_leave_undecoded(reader, site, source, value);
    }
    value->kind = RM_VALUE_TYPE;
    return rm_spend(reader, site.ivar_name, 0, strlen(value->label));
}

static bool decode_pointer(rm_value_reader *reader, rm_site site, rm_swift_value source,
                           rm_pointee pointee, rm_value *value) {
    value->kind = RM_VALUE_POINTER;
    value->pointer = rm_u64(source.bytes);
    rm_add_referent(reader, site.ivar_name, pointee, value);
    return true;
}

static bool open_later(rm_value_reader *reader, rm_site site, rm_swift_value source,
                       rm_value *value) {
    value->problem = "the dump ended before it was read";
    RM_PUSH(reader->request->arena, reader->unopened, (rm_unopened){site, source, value});
    return true;
}

static bool has_indirect_case(rm_request *request, const rm_type *type) {
    const rm_swift_field_list *cases = rm_swift_fields_of(request, type);
    for (size_t i = 0; cases && i < cases->count && cases->items[i].type; i++)
        if (cases->items[i].is_indirect)
            return true;
    return false;
}

static bool decode_vector(rm_value_reader *reader, rm_site site, rm_swift_value source,
                          size_t count, rm_value *value) {
    rm_collection_facts *facts = rm_alloc(reader->request->arena, 1, sizeof *facts);
    *facts = (rm_collection_facts){.kind = RM_KIND_ARRAY, .count = count};
    value->kind = RM_VALUE_COLLECTION;
    value->collection = facts;
    const rm_type *type = source.type->members.items[0].type;
    rm_value *lanes = rm_add_parts(reader, site, count, value);
    for (size_t i = 0; lanes && i < count; i++) {
        uint64_t offset = i * size_of(reader->request, type);
        rm_swift_value lane = {type, source.address + offset, source.bytes + offset};
        if (!rm_decode_swift_value(reader, site, lane, &lanes[i]))
            return false;
    }
    return lanes != NULL;
}

static bool decode_named(rm_value_reader *reader, rm_site site, rm_swift_value source,
                         rm_value *value) {
    const rm_type *type = source.type;
    rm_value_kind scalar = rm_scalar_kind(type, value->byte_count);
    if (scalar != RM_VALUE_BYTES)
        return decode_scalar(reader, site, source, scalar, value);
    if (rm_is_swift_string(type) || rm_is_swift_collection(type) ||
        is_named(type, "Builtin.NativeObject") || is_named(type, "Builtin.BridgeObject"))
        return open_later(reader, site, source, value);
    if (value->byte_count == sizeof(uint64_t) && is_named(type, "ObjectiveC.Selector"))
        return decode_pointer(reader, site, source, RM_TO_SELECTOR, value);
    if (value->byte_count == sizeof(uint64_t) && is_named(type, "Unmanaged")) {
        rm_set_reference(reader, site, rm_u64(source.bytes), RM_STRENGTH_UNKNOWN, value);
        return true;
    }
    size_t lanes = rm_count_lanes(reader->request, type);
    if (lanes)
        return decode_vector(reader, site, source, lanes, value);
    if (is_named(type, "Builtin.DefaultActorStorage"))
        return true; // every actor has these bytes, which only the runtime reads
    rm_swift_part held;
    if (rm_is_any_hashable(type) && rm_swift_part_of(reader->request, source, 0, &held)) {
        value->dynamic_type = rm_name_type_once(reader, held.value.type);
        return rm_decode_swift_value(reader, site, held.value, value);
    }
    if (type->kind == RM_TYPE_SWIFT_STRUCT)
        return decode_record(reader, site, source, value);
    return leave_opaque(reader, site, source, value);
}

bool rm_decode_swift_value(rm_value_reader *reader, rm_site site, rm_swift_value source,
                           rm_value *value) {
    rm_request *request = reader->request;
    place(reader, site, source, value);
    site.path_length += sizeof "[1048576]" + rm_length_of(value->name);
    if (!rm_spend(reader, site.ivar_name, 0,
                  rm_length_of(value->name) + rm_length_of(source.type->name)))
        return false;
    ++*site.values;
    if (++site.nesting > RM_MAX_DUMP_NESTING) {
        rm_set_error(request, RM_OVER_LIMIT, source.address, "values are nested more than %d deep",
                     RM_MAX_DUMP_NESTING);
        return rm_leave_undecoded(reader, site, source, value);
    }
    const rm_swift_layout *layout = rm_swift_layout_of(request, source.type);
    if (layout && layout->form == RM_SWIFT_FORM_C_ENUM)
        return decode_c_enum(reader, site, source, value);
    switch (layout ? source.type->kind : RM_TYPE_OPAQUE) {
    case RM_TYPE_SWIFT_STRUCT:
    case RM_TYPE_SWIFT_BUILTIN:
        return decode_named(reader, site, source, value);
    case RM_TYPE_SWIFT_TUPLE:
        return decode_record(reader, site, source, value);
    case RM_TYPE_SWIFT_ENUM:
    case RM_TYPE_SWIFT_OPTIONAL:
        return source.type->kind == RM_TYPE_SWIFT_ENUM && has_indirect_case(request, source.type)
                   ? open_later(reader, site, source, value)
                   : rm_decode_swift_case(reader, site, source, value);
    case RM_TYPE_SWIFT_CLASS:
    case RM_TYPE_SWIFT_BLOCK:
        rm_set_reference(reader, site, rm_u64(source.bytes), RM_STRONG, value);
        return true;
    case RM_TYPE_SWIFT_C_FUNCTION:
        return decode_pointer(reader, site, source, RM_TO_CODE, value);
    case RM_TYPE_SWIFT_METATYPE:
        return decode_metatype(reader, site, source, value);
    case RM_TYPE_SWIFT_EXISTENTIAL:
        if (!source.type->swift->is_class_bound)
            return open_later(reader, site, source, value);
        rm_set_reference(reader, site, rm_u64(source.bytes), RM_STRONG, value);
        return true;
    case RM_TYPE_SWIFT_OWNERSHIP:
    case RM_TYPE_SWIFT_CLOSURE:
        return open_later(reader, site, source, value);
    default:
        return leave_opaque(reader, site, source, value);
    }
}

bool rm_decode_lazy_value(rm_value_reader *reader, rm_site site, rm_swift_value source,
                          rm_value *value) {
    rm_swift_case found;
    if (source.type->kind != RM_TYPE_SWIFT_OPTIONAL ||
        !rm_swift_case_of(reader->request, source, &found))
        return rm_decode_swift_value(reader, site, source, value);
    if (found.payload.type)
        return rm_decode_swift_value(reader, site, found.payload, value);
    place(reader, site, source, value);
    value->kind = RM_VALUE_UNSET;
    return true;
}

bool rm_decode_doubtful_value(rm_value_reader *reader, rm_site site, rm_swift_value source,
                              const char *doubt, rm_value *value) {
    rm_value *perhaps = rm_alloc(reader->request->arena, 1, sizeof *perhaps);
    place(reader, site, source, value);
    value->problem = doubt;
    value->perhaps = perhaps;
    return rm_spend(reader, site.ivar_name, 1, strlen(doubt) + value->byte_count) &&
           rm_decode_swift_value(reader, site, source, perhaps);
}
