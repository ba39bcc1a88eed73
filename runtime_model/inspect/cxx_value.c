// The values of C++'s standard classes.
#include "runtime_model/blocks/captures.h"
#include "runtime_model/cxx/cxx.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/value_reader.h"

static bool decode(rm_value_reader *reader, rm_site site, rm_cxx_value source, rm_value *value);

// With the request's error as the reason.
static bool leave_undecoded(rm_value_reader *reader, rm_cxx_value source, rm_value *value) {
    rm_request *request = reader->request;
    uint8_t *bytes = rm_alloc(request->arena, source.type->size, 1);
    value->kind = RM_VALUE_BYTES;
    value->problem = rm_keep_error(request);
    value->byte_count = rm_read_some(request, source.address, source.type->size, bytes);
    value->bytes = bytes;
    return true;
}

static bool is_instance_of(rm_request *request, uint64_t pointer, const char *class_name) {
    rm_object object;
    return rm_identify_quickly(request, pointer, &object) && object.cls &&
           rm_inherits_from(object.cls, class_name);
}

// The class in the vtable, where that says more than the declared one.
static const char *dynamic_class(rm_request *request, uint64_t pointer, const char *declared) {
    const char *name = pointer ? rm_plain_cxx_class_at(request, pointer) : NULL;
    return name && !(declared && strcmp(name, declared) == 0) ? name : NULL;
}

static bool decode_scalar(rm_value_reader *reader, rm_site site, rm_cxx_value source,
                          rm_value *value) {
    rm_request *request = reader->request;
    uint8_t bytes[sizeof(uint64_t)] = {0};
    if (!rm_read(request, source.address, source.type->size, "a C++ value", bytes))
        return leave_undecoded(reader, source, value);
    const rm_type *type = source.type;
    if (type->kind == RM_TYPE_POINTER && rm_u64(bytes)) {
        if (is_instance_of(request, rm_u64(bytes), type->element->name)) {
            rm_type *object = rm_alloc(request->arena, 1, sizeof *object);
            *object = (rm_type){RM_TYPE_OBJECT, type->ownership, .size = type->size};
            type = object;
        } else {
            value->dynamic_type = dynamic_class(request, rm_u64(bytes), type->element->name);
        }
    }
    value->type = type;
    return rm_read_c_scalar(reader, site.ivar_name, bytes, value);
}

static rm_value *add_part(rm_value *whole, const char *name, const rm_type *type) {
    rm_value *part = &whole->parts[whole->part_count++];
    *part = (rm_value){.is_outside = true, .name = name, .type = type, .size = type->size};
    return part;
}

static bool decode_part(rm_value_reader *reader, rm_site site, const char *name,
                        rm_cxx_value source, rm_value *whole) {
    return decode(reader, site, source, add_part(whole, name, source.type));
}

static bool begin_parts(rm_value_reader *reader, rm_site site, rm_value_kind kind, size_t most,
                        rm_value *whole) {
    if (!rm_spend(reader, site.ivar_name, most, most * site.nesting))
        return false;
    reader->contents += most;
    *site.values += most;
    whole->kind = kind;
    whole->parts = rm_alloc(reader->request->arena, most, sizeof(rm_value));
    whole->part_count = 0;
    return true;
}

// A value that is shown as the name of its class over some facts.
static bool begin_facts(rm_value_reader *reader, rm_site site, rm_value *whole) {
    enum { MOST_FACTS = 4 };
    whole->label = whole->type->cxx->name;
    return begin_parts(reader, site, RM_VALUE_RECORD, MOST_FACTS, whole);
}

static void add_count(rm_value *whole, const char *name, uint64_t count) {
    rm_value *part = add_part(whole, name, &rm_simple_types['Q']);
    part->kind = RM_VALUE_UNSIGNED;
    part->integer = count;
}

static rm_value *add_address(rm_value *whole, const char *name, uint64_t address) {
    static const rm_type pointer = {.kind = RM_TYPE_POINTER, .size = sizeof(uint64_t)};
    rm_value *part = add_part(whole, name, &pointer);
    part->kind = RM_VALUE_POINTER;
    part->pointer = address;
    return part;
}

// The pointer of a smart pointer, and then what it leads to or else the class of that.
static bool add_pointee(rm_value_reader *reader, rm_site site, rm_cxx_value pointee, bool is_alive,
                        rm_value *whole) {
    rm_value *pointer = add_address(whole, "pointer", pointee.address);
    if (!pointee.address || !is_alive)
        return true;
    if (pointee.type->kind != RM_TYPE_OPAQUE)
        return decode_part(reader, site, "pointee", pointee, whole);
    pointer->dynamic_type = dynamic_class(reader->request, pointee.address, pointee.type->name);
    return true;
}

static bool decode_smart_pointer(rm_value_reader *reader, rm_site site, rm_cxx_value source,
                                 rm_value *value) {
    rm_request *request = reader->request;
    const rm_cxx_class *cxx = source.type->cxx;
    uint8_t bytes[RM_LARGEST_CXX_VALUE] = {0};
    if (!rm_read_cxx_bytes(request, source, bytes))
        return leave_undecoded(reader, source, value);
    rm_cxx_value pointee = {source.type->element, rm_strip_memory_tag(request, rm_u64(bytes))};
    uint64_t address = rm_strip_memory_tag(request, rm_u64(bytes + RM_SHARED_CONTROL));
    rm_control_block control = {0};
    if (address && !rm_read_control_block(request, address, cxx->dialect.library, NULL, &control))
        return leave_undecoded(reader, source, value);
    bool is_unique = cxx->form == RM_CXX_UNIQUE_PTR;
    // A weak_ptr is not followed, so that a back-pointer does not repeat the whole.
    bool is_owned = is_unique || (cxx->form == RM_CXX_SHARED_PTR && control.use_count);
    if (!begin_facts(reader, site, value) || !add_pointee(reader, site, pointee, is_owned, value))
        return false;
    if (!is_unique) {
        add_count(value, "use_count", control.use_count);
        add_count(value, "weak_count", control.weak_count);
    }
    return true;
}

static bool decode_function(rm_value_reader *reader, rm_site site, rm_cxx_value source,
                            rm_value *value) {
    rm_cxx_function function;
    if (!rm_read_cxx_function(reader->request, source, &function))
        return leave_undecoded(reader, source, value);
    if (function.is_empty) {
        value->kind = RM_VALUE_NONE;
        value->referent = NULL;
        return true;
    }
    if (!begin_facts(reader, site, value))
        return false;
    const rm_type *type = function.target.type;
    if (function.target.address && type->kind != RM_TYPE_OPAQUE)
        return decode_part(reader, site, "target", function.target, value);
    rm_value *target = add_address(value, "target", function.target.address);
    if (!function.target.address) {
        target->kind = RM_VALUE_UNPLACED;
        target->problem = "nothing says where this std::function keeps its target";
    }
    target->dynamic_type = type ? type->name : NULL;
    return true;
}

static bool describe_opaque_elements(rm_value_reader *reader, rm_site site,
                                     const rm_cxx_elements *elements, rm_value *value) {
    if (!begin_facts(reader, site, value))
        return false;
    if (value->type->cxx->form != RM_CXX_VECTOR) {
        add_count(value, "size", elements->count);
        return true;
    }
    add_address(value, "data", elements->buffer.start);
    add_count(value, "bytes", elements->used);
    return true;
}

// How many elements of one container the dump has room for.
static uint64_t room_for_elements(const rm_value_reader *reader, rm_site site) {
    rm_dump_options options = reader->options;
    if (options.most_values && *site.values >= options.most_values)
        return 0;
    uint64_t room = (RM_MAX_DUMP_CONTENTS - rm_min(reader->contents, RM_MAX_DUMP_CONTENTS)) / 2;
    return options.most_elements ? rm_min(options.most_elements, room) : room;
}

static bool decode_container(rm_value_reader *reader, rm_site site, rm_cxx_value source,
                             rm_value *value) {
    rm_request *request = reader->request;
    const rm_type *type = source.type;
    bool is_opaque = type->element->kind == RM_TYPE_OPAQUE, is_map = type->cxx->is_map;
    uint64_t room = is_opaque ? 0 : room_for_elements(reader, site);
    rm_cxx_elements elements;
    if (!rm_read_cxx_elements(request, source, room, NULL, &elements))
        return leave_undecoded(reader, source, value);
    if (is_opaque && (elements.used || elements.count))
        return describe_opaque_elements(reader, site, &elements, value);
    uint64_t count = rm_min(elements.count, room);
    if (!begin_parts(reader, site, RM_VALUE_COLLECTION, is_map ? 2 * count : count, value))
        return false;
    rm_collection_facts *facts = rm_alloc(request->arena, 1, sizeof *facts);
    facts->kind = is_map ? RM_KIND_DICTIONARY : RM_KIND_SET;
    facts->count = elements.count;
    value->collection = facts;
    if (type->cxx->form == RM_CXX_VECTOR) {
        facts->kind = RM_KIND_ARRAY;
        facts->storage = elements.buffer.start;
        rm_prefetch(request, elements.buffer.start, count * type->element->size);
    }
    for (uint64_t i = 0; i < count; i++) {
        rm_cxx_value element = rm_cxx_element(type, &elements, i);
        for (size_t half = 0; half < (is_map ? 2 : 1); half++)
            if (!decode_part(reader, site, NULL, is_map ? rm_cxx_member(element, half) : element,
                             value))
                return false;
    }
    return true;
}

static bool decode_string(rm_value_reader *reader, rm_site site, rm_cxx_value source,
                          rm_value *value) {
    rm_text text;
    if (!rm_read_cxx_string(reader->request, source, &text))
        return leave_undecoded(reader, source, value);
    return rm_set_text(reader, site, text, value);
}

static bool decode_pair(rm_value_reader *reader, rm_site site, rm_cxx_value source,
                        rm_value *value) {
    return begin_parts(reader, site, RM_VALUE_RECORD, 2, value) &&
           decode_part(reader, site, "first", rm_cxx_member(source, 0), value) &&
           decode_part(reader, site, "second", rm_cxx_member(source, 1), value);
}

static bool decode(rm_value_reader *reader, rm_site site, rm_cxx_value source, rm_value *value) {
    if (site.nesting++ == RM_MAX_DUMP_NESTING || !rm_has_room(reader)) {
        value->kind = RM_VALUE_UNREAD;
        return true;
    }
    if (source.type->kind == RM_TYPE_STRUCT)
        return decode_pair(reader, site, source, value);
    if (source.type->kind != RM_TYPE_CXX)
        return decode_scalar(reader, site, source, value);
    switch (source.type->cxx->form) {
    case RM_CXX_STRING:
        return decode_string(reader, site, source, value);
    case RM_CXX_FUNCTION:
        return decode_function(reader, site, source, value);
    case RM_CXX_UNIQUE_PTR:
    case RM_CXX_SHARED_PTR:
    case RM_CXX_WEAK_PTR:
        return decode_smart_pointer(reader, site, source, value);
    default:
        return decode_container(reader, site, source, value);
    }
}

bool rm_read_cxx_value(rm_value_reader *reader, const rm_dump *dump, const rm_ivar *ivar,
                       rm_value *value) {
    rm_cxx_value source = {value->type, dump->object.address + value->offset};
    if (dump->object.decoder->is_dead) {
        rm_set_error(reader->request, RM_INVALID, source.address,
                     "the C++ values of a freed object have been destroyed");
        return leave_undecoded(reader, source, value);
    }
    return decode(reader, rm_new_site(reader, dump, ivar->name), source, value);
}

bool rm_read_cxx_pointee(rm_value_reader *reader, const rm_dump *dump, const rm_ivar *ivar,
                         rm_value *value) {
    rm_request *request = reader->request;
    const rm_type *pointee = value->type->element;
    // Only a class whose encoding starts with a vtable pointer is asked, to spare a read.
    if (pointee->kind == RM_TYPE_STRUCT && pointee->members.count) {
        const rm_type *first = pointee->members.items[0].type;
        if (first->kind == RM_TYPE_POINTER && first->element->kind == RM_TYPE_POINTER &&
            first->element->element->kind == RM_TYPE_FUNCTION)
            value->dynamic_type = dynamic_class(request, value->pointer, pointee->name);
    }
    rm_byref cell;
    rm_captures captures = {0};
    if (!ivar->is_byref || !rm_read_byref(request, value->pointer, &cell, &captures) ||
        !cell.cxx.type)
        return true;
    value->type = cell.cxx.type;
    return decode(reader, rm_new_site(reader, dump, ivar->name), cell.cxx, value);
}
