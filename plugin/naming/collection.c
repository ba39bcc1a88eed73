#include "plugin/naming/collection.h"

#include "plugin/naming/swift_operand.h"
#include "plugin/target.h"

// Swift's arrays are bridged as subclasses of the last of these.
static bool is_some_array(const rm_class *cls) {
    return rm_inherits_from(cls, "NSArray") || rm_inherits_from(cls, "NSOrderedSet") ||
           rm_inherits_from(cls, "__SwiftNativeNSArrayBase");
}

static bool refuse(invocation *call, const rm_object *object) {
    const char *name = object->cls->name;
    const rm_element_decoder *elements = object->decoder->elements;
    if (elements)
        return fail(call, RM_ADDRESS " is a %s (%s), not an array, so it has no index: %s",
                    object->address,
                    elements->kind_of(object->cls) == RM_KIND_SET ? "set" : "dictionary", name,
                    expression_advice(call));
    if (object->kind == RM_INSTANCE && is_some_array(object->cls))
        return fail(call, "the layout of %.200s is unknown, so its elements cannot be read: %s",
                    name, expression_advice(call));
    return fail(call, RM_ADDRESS " is %s %.200s, not an array", object->address,
                object->as_class ? "the class" : "an instance of", name);
}

bool index_collection(invocation *call, uint64_t array, uint64_t index, operand *step) {
    rm_object object;
    if (!open_runtime(call))
        return false;
    if (!rm_identify(call->request, array, &object))
        return fail_with_model(call);
    if (object.kind == RM_NIL)
        return fail(call, "the array is nil, so it has no element %" PRIu64, index);
    if (rm_is_swift_collection_storage(object.decoder))
        return index_swift_storage(call, &object, index, step);
    const rm_element_decoder *elements = object.decoder->elements;
    if (!elements || elements->kind_of(object.cls) != RM_KIND_ARRAY)
        return refuse(call, &object);

    uint64_t count;
    *step = (operand){0};
    if (!elements->read_one(call->request, &object, index, &count, &step->bits))
        return fail(call, "%s; %s", rm_keep_error(call->request), expression_advice(call));
    return index < count ||
           fail(call,
                "index %" PRId64 " is out of range: the %s at " RM_ADDRESS " has %" PRIu64
                " element%s",
                (int64_t)index, object.cls->name, array, count, count == 1 ? "" : "s");
}

bool subscript_collection(invocation *call, uint64_t collection, const path_step *subscript,
                          operand *step) {
    rm_object object;
    if (!open_runtime(call))
        return false;
    if (!rm_identify(call->request, collection, &object) || !rm_is_known_dictionary(&object))
        return require_index(call, subscript) &&
               index_collection(call, collection, subscript->key.number, step);
    const char *key = subscript->key.text;
    uint64_t value;
    if (!require_literal_key(call, subscript, step))
        return false;
    if (!rm_look_up_key(call->request, &object, key, &value))
        return fail_to_look_up(call, key, step);
    if (!value)
        return fail(call, "%s has no key that is spelled '%s'", step->spelling, key);
    *step = (operand){.bits = value};
    return true;
}
