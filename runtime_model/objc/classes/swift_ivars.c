#include "runtime_model/objc/classes/swift_ivars.h"

#include "runtime_model/objc/classes/swift_descriptor.h"
#include "runtime_model/objc/classes/swift_layouts.h"
#include "runtime_model/types/swift/type_name.h"
#include "runtime_model/types/swift/value.h"

enum { WORD_SIZE = 8 };

const rm_swift_field_list *rm_swift_fields_of_ivars(rm_request *request, const rm_class *cls,
                                                    size_t ivar_count) {
    const rm_type *type = rm_swift_type_of_class(request, cls);
    const rm_swift_field_list *fields = type ? rm_swift_fields_of(request, type) : NULL;
    return fields && fields->count == ivar_count ? fields : NULL;
}

static bool has_name(const rm_swift_field *field) {
    return field->name && field->name[0];
}

// The names confirm the order, unless they were left out. A lazy property's ivar has a prefix.
const rm_swift_field *rm_swift_field_of_ivar(const rm_swift_field_list *fields,
                                             const rm_ivar *ivar) {
    if (!fields)
        return NULL;
    const rm_swift_field *field = &fields->items[ivar->declared_index];
    if (!has_name(field))
        return field;
    size_t length = strlen(field->name), whole_length = strlen(ivar->name);
    size_t start = field->is_lazy && whole_length > length ? whole_length - length : 0;
    return strcmp(ivar->name + start, field->name) == 0 ? field : NULL;
}

static bool is_collection(const rm_type *type) {
    static const char *const names[] = {"Array", "ContiguousArray", "Dictionary", "Set"};
    for (size_t i = 0; type->kind == RM_TYPE_SWIFT_STRUCT && i < RM_COUNT_OF(names); i++)
        if (strcmp(type->name, names[i]) == 0)
            return true;
    return false;
}

// Where a type is one reference to a programmer, the word that has it. Its strength is unknown for
// any other type, whose references depend on the value.
static rm_swift_reference find_sole_reference(const rm_type *type) {
    if (type->kind == RM_TYPE_SWIFT_OWNERSHIP)
        return (rm_swift_reference){.strength = type->ownership};
    while (type->kind == RM_TYPE_SWIFT_OPTIONAL)
        type = type->element;
    if (type->kind == RM_TYPE_SWIFT_CLOSURE) // its code, then its context
        return (rm_swift_reference){.offset = WORD_SIZE, .strength = RM_STRONG};
    bool is_object = type->kind == RM_TYPE_SWIFT_CLASS || type->kind == RM_TYPE_SWIFT_BLOCK ||
                     (type->kind == RM_TYPE_SWIFT_EXISTENTIAL && type->swift->is_class_bound);
    bool is_strong = is_object || is_collection(type);
    return (rm_swift_reference){.strength = is_strong ? RM_STRONG : RM_STRENGTH_UNKNOWN};
}

void rm_describe_swift_ivar(rm_request *request, const rm_swift_field *field, rm_ivar *ivar,
                            rm_instance_layout *layout) {
    if (has_name(field))
        ivar->name = field->name;
    ivar->is_lazy = field->is_lazy;
    if (!field->type)
        return;
    ivar->type_name = rm_swift_type_name(request->arena, field->type);
    if (field->type->kind == RM_TYPE_OPAQUE)
        return;
    const rm_swift_layout *of_type = rm_swift_layout_of(request, field->type);
    ivar->type = field->type;
    ivar->is_laid_out = of_type && of_type->size.size == ivar->size;
    rm_swift_reference reference = find_sole_reference(field->type);
    ivar->strength = reference.strength;
    if (!ivar->strength || !ivar->offset || reference.offset + WORD_SIZE > ivar->size)
        return;
    uint64_t start = ivar->offset + reference.offset;
    RM_PUSH(request->arena, layout->owned,
            (rm_owned_run){start, start + WORD_SIZE, ivar->strength, ivar->owner});
}

// `end` is where the next field starts. One that takes no room may have any offset.
static void place_ivar(rm_request *request, const rm_swift_field *field, uint64_t offset,
                       uint64_t end, rm_ivar *ivar) {
    const rm_swift_layout *of_type =
        field && field->type ? rm_swift_layout_of(request, field->type) : NULL;
    bool is_placed = offset >= ivar->owner->instance_start && offset < end;
    uint64_t room = is_placed ? end - offset : 0;
    bool fits = of_type && (!ivar->owner->is_realized || of_type->size.size <= room);
    ivar->size = fits ? of_type->size.size : room;
    ivar->alignment = fits ? of_type->size.alignment : 1;
    ivar->may_have_padding = !fits && is_placed;
    ivar->offset = is_placed && ivar->size ? offset : 0;
}

bool rm_add_native_ivars(rm_request *request, const rm_class *cls, rm_instance_layout *layout) {
    rm_class_descriptor descriptor;
    if (!rm_read_class_descriptor(request, cls->swift_record, &descriptor))
        return false;
    size_t count = descriptor.field_count;
    if (count > RM_MAX_IVARS)
        return rm_fail(request, RM_OVER_LIMIT, cls->swift_record,
                       "%.200s claims more than %d stored properties", cls->name, RM_MAX_IVARS);
    if (count == 0)
        return true;
    const rm_swift_field_list *fields = rm_swift_fields_of_ivars(request, cls, count);
    const uint64_t *offsets = NULL;
    if (cls->is_realized) {
        const rm_type *type = rm_swift_type_of_class(request, cls);
        if (type->swift->descriptor == cls->swift_record)
            offsets = rm_recorded_swift_offsets(request, type);
        if (!offsets)
            return rm_fail(request, RM_INVALID, cls->address,
                           "the offsets of the stored properties of %.200s cannot be read",
                           cls->name);
    }
    // From the last to the first, so that each knows where the next one starts.
    uint64_t end = cls->unaligned_size;
    for (size_t i = count; i-- > 0;) {
        const rm_swift_field *field = fields ? &fields->items[i] : NULL;
        rm_ivar ivar = {.encoding = "", .owner = cls, .declared_index = i};
        place_ivar(request, field, offsets ? offsets[i] : 0, end, &ivar);
        if (field)
            rm_describe_swift_ivar(request, field, &ivar, layout);
        if (!ivar.name)
            ivar.name = rm_format(request->arena, "field%zu", i);
        layout->text_size += strlen(ivar.name) + (ivar.type_name ? strlen(ivar.type_name) : 0);
        if (layout->text_size > RM_MAX_IVAR_TEXT)
            return rm_fail(request, RM_OVER_LIMIT, cls->swift_record,
                           "%.200s has more than %d bytes of names and types", cls->name,
                           RM_MAX_IVAR_TEXT);
        if (ivar.offset) {
            RM_PUSH(request->arena, layout->ivars, ivar);
            end = ivar.offset;
        } else {
            RM_PUSH(request->arena, layout->unplaced, ivar);
        }
    }
    return true;
}
