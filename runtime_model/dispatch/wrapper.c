// From libdispatch's swift/Wrapper.swift: each wrapper has one retain of its object, in a plain
// pointer, and releases it in deinit.
#include "runtime_model/dispatch/dispatch.h"
#include "runtime_model/swift/decoder.h"

static const char field_name[] = "__wrapped";

static bool claims(rm_request *request, const rm_class *cls) {
    return cls->uses_swift_counts && rm_inherits_from(cls, "Dispatch.DispatchObject") &&
           rm_is_system_class(request, cls);
}

static bool list_held(rm_request *request, const rm_object *object, rm_held_list *list) {
    const rm_instance_layout *layout = rm_layout_of(request, object->cls);
    if (!layout)
        return false;
    const rm_ivar *field = rm_ivar_named(layout, field_name);
    if (!field || field->size != sizeof(uint64_t))
        return true;
    rm_held held = {
        .name = field_name, .slot = object->address + field->offset, .strength = RM_STRONG};
    if (!rm_read_word(request, held.slot, "a wrapped dispatch object", &held.pointer))
        return false;
    rm_add_held(request, list, held);
    return true;
}

static bool find_shape(const rm_swift_instance *instance, rm_swift_shape *shape) {
    return rm_shape_of_class(instance, RM_TAIL_PLAIN, shape);
}

static const rm_swift_contents contents = {.find_shape = find_shape};

const rm_decoder rm_dispatch_wrapper_decoder = {RM_SWIFT_OBJECT, .claims = claims,
                                                .list_held = list_held, .swift = &contents};
