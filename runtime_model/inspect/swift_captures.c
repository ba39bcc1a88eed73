// A closure in a dump, with what it captures: in its context, and in the boxes of variables.
#include "runtime_model/code/code_name.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/value_reader.h"
#include "runtime_model/swift/contents.h"
#include "runtime_model/swift/swift.h"
#include "runtime_model/target/images.h"

enum { LARGEST_BOX = 1 << 20 };

// A context or a box, which look the same.
typedef struct box {
    uint64_t address;
    rm_fields fields;
    const uint8_t *bytes;
} box;

static bool is_error_box(const rm_object *object) {
    return object->decoder == &rm_swift_error_decoder ||
           object->decoder == &rm_swift_nserror_decoder;
}

static bool is_box(const rm_object *object) {
    return object->kind == RM_INSTANCE && (object->cls->swift_kind == RM_SWIFT_CONTEXT ||
                                           object->cls->swift_kind == RM_SWIFT_GENERIC_BOX);
}

// Fails unless all of its variables are described, and are still there.
static bool read_box(rm_value_reader *reader, const rm_object *object, box *result) {
    rm_request *request = reader->request;
    rm_fields fields;
    if (!rm_has_room(reader) || !object->decoder->read_fields(request, object, &fields))
        return false;
    if (fields.caveat && !fields.has_doubtful_types)
        return rm_fail(request, RM_ABSENT, object->address, "%s", fields.caveat);
    if (fields.size > LARGEST_BOX)
        return rm_fail(request, RM_OVER_LIMIT, object->address,
                       "the captures at " RM_ADDRESS " take more than %d bytes", object->address,
                       LARGEST_BOX);
    if (rm_count_retains(request, object).is_deallocating)
        return rm_fail(request, RM_INVALID, object->address,
                       "the captures at " RM_ADDRESS " are destroyed", object->address);
    reader->bytes += fields.size;
    uint8_t *bytes = rm_alloc(request->arena, fields.size, 1);
    *result = (box){object->address, fields, bytes};
    return rm_read(request, object->address, fields.size, "a closure's captures", bytes);
}

// The other fields are the bindings of generic parameters.
static bool is_variable(const rm_ivar *field) {
    return field->is_laid_out && (rm_is_swift_type(field->type) || rm_is_reference(field->type));
}

static size_t count_variables(const box *from) {
    size_t count = 0;
    for (size_t i = 0; i < from->fields.layout->ivars.count; i++)
        count += is_variable(&from->fields.layout->ivars.items[i]);
    return count;
}

static bool read_variable(rm_value_reader *reader, rm_site site, const box *from,
                          const rm_ivar *field, rm_value *value) {
    rm_swift_value source = {field->type, from->address + field->offset,
                             from->bytes + field->offset};
    if (from->fields.has_doubtful_types)
        return rm_decode_doubtful_value(reader, site, source, from->fields.caveat, value);
    if (rm_is_swift_type(field->type))
        return rm_decode_swift_value(reader, site, source, value);
    // It is one reference, whose type is not recorded.
    if (!value->type)
        *value = (rm_value){.is_outside = true, .type = field->type, .name = value->name};
    return rm_open_object(reader, site, rm_u64(source.bytes), value);
}

// Reads them into `values`, which has room for them all.
static bool read_variables(rm_value_reader *reader, rm_site site, const box *from, bool names_them,
                           rm_value *values) {
    const rm_instance_layout *layout = from->fields.layout;
    for (size_t i = 0; i < layout->ivars.count; i++) {
        const rm_ivar *field = &layout->ivars.items[i];
        if (!is_variable(field))
            continue;
        if (names_them)
            values->name = field->name;
        if (!read_variable(reader, site, from, field, values++))
            return false;
    }
    return true;
}

static bool add_variables(rm_value_reader *reader, rm_site site, const box *from, rm_value *whole) {
    rm_value *parts = rm_add_parts(reader, site, count_variables(from), whole);
    return parts && read_variables(reader, site, from, true, parts);
}

static bool open_error(rm_value_reader *reader, rm_site site, const box *from, rm_value *value) {
    const rm_ivar *field = rm_ivar_named(from->fields.layout, "value");
    value->dynamic_type = field->type_name;
    return rm_spend(reader, site.ivar_name, 0, rm_length_of(field->type_name)) &&
           read_variable(reader, site, from, field, value);
}

bool rm_open_object(rm_value_reader *reader, rm_site site, uint64_t pointer, rm_value *value) {
    rm_object object;
    bool may_open = ++site.nesting < RM_MAX_DUMP_NESTING &&
                    rm_identify(reader->request, pointer, &object) &&
                    !rm_is_inside(site, object.address);
    if (may_open && rm_is_swift_collection_storage(object.decoder))
        return rm_open_swift_storage(reader, site, &object, value);
    if (!may_open || !(is_box(&object) || is_error_box(&object))) {
        rm_set_reference(reader, site, pointer, RM_STRONG, value);
        return true;
    }
    box found;
    if (!read_box(reader, &object, &found) || !rm_enter(reader, &site, object.address))
        return rm_leave_as_reference(reader, site, &object, value);
    if (is_error_box(&object))
        return open_error(reader, site, &found, value);
    if (count_variables(&found) == 1)
        return read_variables(reader, site, &found, false, value);
    value->kind = RM_VALUE_RECORD;
    return add_variables(reader, site, &found, value);
}

bool rm_open_builtin_reference(rm_value_reader *reader, rm_unopened reference, uint64_t pointer) {
    // The type of a captured variable's box tells what is in it, which the box itself may not.
    const rm_type *variable = reference.source.type->element;
    rm_site inside = reference.site;
    rm_object object;
    rm_swift_value source;
    bool is_read = variable && rm_has_room(reader) &&
                   rm_identify(reader->request, pointer, &object) && is_box(&object) &&
                   rm_enter(reader, &inside, object.address) &&
                   rm_read_swift_box(reader->request, variable, object.address, &source);
    if (!is_read)
        return rm_open_object(reader, reference.site, pointer, reference.value);
    reader->bytes += rm_swift_layout_of(reader->request, variable)->size.size;
    return rm_decode_swift_value(reader, inside, source, reference.value);
}

// The context word is a context, or else the one reference that the closure captures.
static bool add_captures(rm_value_reader *reader, rm_site site, rm_value *closure) {
    uint64_t context = closure->closure->context;
    rm_object object;
    box found;
    bool is_context = rm_identify(reader->request, context, &object) && is_box(&object);
    if (is_context && read_box(reader, &object, &found) && rm_enter(reader, &site, context))
        return add_variables(reader, site, &found, closure);
    rm_value *capture = rm_add_parts(reader, site, 1, closure);
    if (!capture)
        return false;
    *capture = (rm_value){.is_outside = true, .type = &rm_simple_types['@'], .name = "capture0"};
    if (!is_context)
        return rm_open_object(reader, site, context, capture);
    capture->name = "context";
    return rm_leave_as_reference(reader, site, &object, capture);
}

static bool is_code(rm_request *request, uint64_t pointer) {
    rm_region segment;
    return rm_segment_at(request, rm_strip_code(request, pointer), &segment) ||
           rm_fail(request, RM_INVALID, pointer,
                   "the closure's code would be at " RM_ADDRESS ", which is in no image", pointer);
}

bool rm_open_closure(rm_value_reader *reader, rm_unopened closure) {
    rm_request *request = reader->request;
    uint64_t code = rm_u64(closure.source.bytes);
    uint64_t context = rm_u64(closure.source.bytes + sizeof code);
    if (!rm_has_room(reader) || !is_code(request, code))
        return rm_leave_undecoded(reader, closure.site, closure.source, closure.value);
    rm_swift_closure found = rm_read_swift_closure(request, code, context);
    rm_closure_facts *facts = rm_alloc(request->arena, 1, sizeof *facts);
    *facts = (rm_closure_facts){
        .code = found.code,
        .context = found.context,
        .function = found.function,
        .location = found.function ? NULL : rm_name_location(request, found.code),
        .source = found.source,
        .is_repeated = found.context && rm_is_inside(closure.site, found.context),
    };
    closure.value->kind = RM_VALUE_CLOSURE;
    closure.value->closure = facts;
    closure.value->part_count = 0;
    size_t text = rm_length_of(found.function) + rm_length_of(found.source.file);
    if (!rm_spend(reader, closure.site.ivar_name, 0, text))
        return false;
    return !found.context || facts->is_repeated ||
           add_captures(reader, closure.site, closure.value);
}
