#include "runtime_model/graph/swift_property.h"

#include "runtime_model/graph/fields.h"
#include "runtime_model/target/images.h"

bool rm_find_stored_property(const rm_graph *graph, rm_link link, rm_swift_property *property) {
    rm_request *request = graph->heap->request;
    const rm_ivar *ivar = rm_ivar_of(graph, link);
    const rm_type *owner =
        ivar && ivar->owner->is_swift ? rm_swift_type_of_class(request, ivar->owner) : NULL;
    const rm_swift_field_list *fields = owner ? rm_swift_fields_of(request, owner) : NULL;
    for (size_t i = 0; fields && i < fields->count; i++)
        if (fields->items[i].type && strcmp(fields->items[i].name, ivar->name) == 0) {
            *property = (rm_swift_property){.owner = owner->name, .field = &fields->items[i]};
            return true;
        }
    return false;
}

static bool is_in_same_image(rm_request *request, uint64_t one, uint64_t other) {
    rm_place first, second;
    return rm_locate(request, one, &first) && rm_locate(request, other, &second) &&
           first.image_index == second.image_index;
}

// A walk down through a value, to the reference at `slot`.
typedef struct descent {
    rm_request *request;
    uint64_t slot;
    uint64_t home; // in the image of the class
    rm_swift_value value;
    rm_swift_property property; // whose value that is; its field is null when there is none
} descent;

static bool enter_part(descent *d) {
    const rm_type *whole = d->value.type;
    rm_swift_part part;
    for (size_t i = 0; rm_swift_part_of(d->request, d->value, i, &part); i++) {
        const rm_swift_layout *layout = rm_swift_layout_of(d->request, part.value.type);
        if (!layout || d->slot - part.value.address >= layout->size.size)
            continue;
        bool is_own = whole->kind == RM_TYPE_SWIFT_STRUCT &&
                      is_in_same_image(d->request, whole->swift->descriptor, d->home);
        const rm_swift_field_list *fields = is_own ? rm_swift_fields_of(d->request, whole) : NULL;
        d->property.field = fields && i < fields->count ? &fields->items[i] : NULL;
        d->property.owner = whole->name;
        d->value = part.value;
        return true;
    }
    return false;
}

static bool enter_case(descent *d) {
    rm_swift_case found;
    if (!rm_swift_case_of(d->request, d->value, &found) || !found.payload.type || found.box)
        return false;
    if (d->value.type->kind != RM_TYPE_SWIFT_OPTIONAL)
        d->property.field = NULL;
    d->value = found.payload;
    return true;
}

// `Any` cannot be weak, and neither can a protocol's value that is a struct with one reference.
static bool is_weakable_existential(descent *d) {
    const rm_type *type = d->value.type;
    if (type->swift->is_class_bound)
        return true;
    rm_swift_value inner;
    d->property.needs_class_bound = true;
    return type->members.count && !type->swift->is_error &&
           rm_open_swift_existential(d->request, d->value, &inner) &&
           inner.type->kind == RM_TYPE_SWIFT_CLASS;
}

// Whether the walk ends at a reference to an object.
static bool descend(descent *d) {
    for (int depth = 0; depth < RM_MAX_TYPE_DEPTH; depth++) {
        rm_type_kind kind = d->value.type->kind;
        if (kind == RM_TYPE_SWIFT_CLASS)
            return true;
        if (kind == RM_TYPE_SWIFT_EXISTENTIAL)
            return is_weakable_existential(d);
        bool is_enum = kind == RM_TYPE_SWIFT_OPTIONAL || kind == RM_TYPE_SWIFT_ENUM;
        if (!(is_enum ? enter_case(d) : enter_part(d)))
            return false;
    }
    return false;
}

// Its declaration must name a class or a protocol: a generic parameter may stand for anything.
static bool may_be_declared_weak(const rm_swift_field *field) {
    const rm_type *declared = field->declared;
    if (declared->kind == RM_TYPE_SWIFT_OPTIONAL)
        declared = declared->element;
    return !field->is_lazy &&
           (declared->kind == RM_TYPE_SWIFT_CLASS || declared->kind == RM_TYPE_SWIFT_EXISTENTIAL);
}

// The property `_name` holds the wrapper of `name`, and is not in the source.
static bool may_hold_wrapper(const rm_swift_field *field, const rm_heap_type *held) {
    return field->name[0] == '_' && held->cls->is_swift &&
           (strchr(held->cls->name, '<') ||
            (held->layout && rm_ivar_named(held->layout, "wrappedValue")));
}

bool rm_find_weakable_property(const rm_graph *graph, rm_link link, rm_swift_property *property) {
    const rm_heap_type *held = rm_type_at(graph, link.edge.to);
    const rm_ivar *ivar = rm_ivar_of(graph, link);
    uint64_t object = rm_address_at(graph, link.from);
    descent d = {.request = graph->heap->request, .slot = object + UINT64_C(8) * link.edge.label};
    if (!held || !rm_is_ordinary_type(held) || !rm_find_stored_property(graph, link, &d.property))
        return false;
    d.home = rm_home_of_class(ivar->owner);
    if (!rm_read_swift_value(d.request, d.property.field->type, object + ivar->offset, &d.value) ||
        !descend(&d) || !d.property.field)
        return false;
    *property = d.property;
    return may_be_declared_weak(property->field) && !may_hold_wrapper(property->field, held);
}
