#include "plugin/naming/operand.h"

#include "plugin/naming/collection.h"
#include "plugin/naming/cxx_operand.h"
#include "plugin/naming/near.h"
#include "plugin/naming/swift_operand.h"
#include "plugin/target.h"

#include <string.h>

static const rm_type untyped_word = {.kind = RM_TYPE_OBJECT, .size = 8};

// Looks through C++ references.
static bridge_value unwrapped(invocation *call, bridge_value value, bridge_value_info *info) {
    for (int i = 0; i < MAX_WRAPPERS; i++) {
        *info = bridge_describe(call->lldb, value);
        bridge_value inner = info->is_reference ? bridge_dereference(call->lldb, value) : 0;
        if (!inner)
            break;
        value = inner;
    }
    return value;
}

static bool fail_not_pointer(invocation *call, const operand *step, const char *type_name) {
    return fail(call, "%s has type %s, which cannot hold an object", step->spelling, type_name);
}

static bool read_variable(invocation *call, const operand *step, uint64_t *pointer) {
    bridge_value_info info;
    bridge_value value = unwrapped(call, step->value, &info);
    bool may_point = info.is_pointer || info.is_integer || info.is_swift_reference;
    if (info.size != 0 && (info.size != 8 || !may_point))
        return fail_not_pointer(call, step, info.type_name);
    const char *problem = bridge_value_bits(call->lldb, value, pointer);
    return !problem || fail(call, "cannot read %s: %s", step->spelling, problem);
}

static bool read_swift(invocation *call, operand step, uint64_t *pointer) {
    if (!unwrap_swift(call, &step))
        return false;
    if (step.has_expired)
        note(call, "%s is weak, and its object was deinitialized", step.spelling);
    *pointer = step.bits;
    return !step.swift.type || read_swift_operand(call, &step, pointer);
}

bool read_operand(invocation *call, const operand *step, uint64_t *pointer) {
    const rm_type *type = step->type;
    *pointer = step->bits;
    if (step->value)
        return read_variable(call, step, pointer);
    if (step->swift.type)
        return read_swift(call, *step, pointer);
    if (!type)
        return true;
    if (type->size != 8 || type->kind == RM_TYPE_FLOAT || type->kind == RM_TYPE_COMPLEX ||
        type->kind == RM_TYPE_ARRAY || type->members.count > 0)
        return fail_not_pointer(call, step, rm_declare(call->arena, type, ""));
    return rm_read_word(call->request, step->bits, step->spelling, pointer) ||
           fail_with_model(call);
}

static bool has_swift_value(const rm_ivar *ivar) {
    return ivar->is_laid_out && rm_is_swift_type(ivar->type);
}

static void fail_no_ivar(invocation *call, const rm_class *cls, const rm_instance_layout *layout,
                         const char *name) {
    near_names near = {.typed = name};
    for (size_t i = 0; i < layout->ivars.count; i++)
        consider_name(&near, layout->ivars.items[i].name);
    const char *advice = suggest_names(call->arena, &near);
    if (!near.count && cls->is_swift)
        advice = FORMAT(call, "; %s", computed_property_advice(call));
    else if (!near.count)
        advice = FORMAT(call, "; to call a getter, %s", expression_advice(call));
    fail(call, "%s has no %s named '%s'%s", cls->name, cls->is_swift ? "stored property" : "ivar",
         name, advice);
}

// A closure's context or a box has fields that no class describes.
static const rm_instance_layout *fields_of(invocation *call, const rm_object *object) {
    rm_fields fields;
    if (object->cls->swift_kind == RM_SWIFT_INSTANCE || !object->decoder->read_fields)
        return rm_layout_of(call->request, object->cls);
    return object->decoder->read_fields(call->request, object, &fields) ? fields.layout : NULL;
}

static const rm_ivar *find_ivar(invocation *call, const rm_object *object, const char *name) {
    const rm_class *cls = object->cls;
    const rm_instance_layout *layout = fields_of(call, object);
    if (!layout) {
        fail_with_model(call);
        return NULL;
    }
    const rm_ivar *ivar = rm_ivar_named(layout, name);
    if (ivar)
        return ivar;
    const rm_ivar *underscored = rm_ivar_named(layout, FORMAT(call, "_%s", name));
    if (underscored && has_swift_value(underscored))
        return underscored;
    if (!rm_find_backing_ivar(call->request, cls, name, &ivar)) {
        fail_with_model(call);
        return NULL;
    }
    if (ivar)
        note(call, "%s was read from its backing ivar %s; no getter ran", name, ivar->name);
    else if (underscored)
        note(call, "%s has no recorded backing ivar, so %s was read; no getter ran", name,
             underscored->name);
    else
        fail_no_ivar(call, cls, layout, name);
    return ivar ? ivar : underscored;
}

static bool step_to_swift_ivar(invocation *call, const char *name, const rm_ivar *ivar,
                               uint64_t object, operand *step) {
    rm_swift_value storage;
    if (!rm_read_swift_value(call->request, ivar->type, object + ivar->offset, &storage))
        return fail_with_model(call);
    rm_swift_storage_kind kind = RM_STORED_PLAINLY;
    if (ivar->is_lazy)
        kind = RM_STORED_LAZILY;
    else if (ivar->name[0] == '_' && strcmp(ivar->name + 1, name) == 0)
        kind = RM_STORED_IN_BACKING;
    return enter_swift_storage(call, name, storage, kind, step);
}

static bool fail_nil(invocation *call, const operand *step, const char *wanted) {
    return fail(call, "%s is nil%s, so it has no %s", step->spelling,
                step->has_expired ? " (it is weak, and its object was deinitialized)" : "", wanted);
}

// Afterwards the operand is no Swift value, or one that is neither a reference nor nil.
static bool unwrap_for(invocation *call, operand *step, const char *wanted) {
    if (!step->swift.type)
        return true;
    return unwrap_swift(call, step) &&
           (step->swift.type || step->bits || fail_nil(call, step, wanted));
}

// A class has an isa too, and so may memory that is no longer a valid object.
static bool step_to_isa(invocation *call, uint64_t pointer, operand *step) {
    uint64_t word;
    if (!rm_read_word(call->request, pointer, "the isa", &word))
        return fail_with_model(call);
    *step = (operand){.bits = rm_isa_of_word(call->request, word).class_address,
                      .is_isa = true,
                      .isa_word = word};
    return true;
}

static bool step_to_ivar(invocation *call, const char *name, operand *step) {
    uint64_t pointer;
    rm_object object;
    if (!read_operand(call, step, &pointer) || !open_runtime(call))
        return false;
    bool is_object = rm_identify(call->request, pointer, &object);
    if (is_object && object.kind == RM_NIL)
        return fail_nil(call, step, FORMAT(call, "ivar '%s'", name));
    if (is_object && object.kind == RM_TAGGED_POINTER)
        return fail(call, "%s is a tagged pointer, so it has no ivar '%s'", step->spelling, name);
    if (strcmp(name, "isa") == 0)
        return step_to_isa(call, pointer, step);
    if (!is_object)
        return fail(call, "%s: %s", step->spelling, call->request->error.message);
    if (object.kind != RM_INSTANCE)
        return fail(call, "%s is a class, so it has no ivar '%s'", step->spelling, name);
    const rm_ivar *ivar = find_ivar(call, &object, name);
    if (!ivar)
        return false;
    if (has_swift_value(ivar))
        return step_to_swift_ivar(call, name, ivar, object.address, step);
    if (!ivar->is_laid_out && (ivar->strength == RM_WEAK || ivar->strength == RM_UNOWNED))
        return fail(call, "%s of %s is a Swift %s reference, which is not a plain pointer: %s",
                    ivar->name, ivar->owner->name, rm_strength_name(ivar->strength),
                    expression_advice(call));
    if (!ivar->is_laid_out && ivar->size != 8)
        return fail(call, "%s of %s is %" PRIu64 " bytes of unknown layout, not an object",
                    ivar->name, ivar->owner->name, ivar->size);
    *step = (operand){.type = ivar->is_laid_out ? ivar->type : &untyped_word,
                      .bits = pointer + ivar->offset};
    return true;
}

// Searches anonymous structs and unions too, as C does. A member whose name the encoding leaves out
// goes by its position, as in `isa dump`.
static bool find_encoded_member(invocation *call, operand record, near_names *near,
                                operand *found) {
    for (size_t i = 0; i < record.type->members.count; i++) {
        const rm_member *member = &record.type->members.items[i];
        if (!member->is_placed)
            continue;
        operand part = {.type = member->type, .bits = record.bits + member->bit_offset / 8};
        if (member->is_anonymous) {
            if (find_encoded_member(call, part, near, found))
                return true;
            continue;
        }
        const char *name = member->name ? member->name : FORMAT(call, "%zu", i);
        if (strcmp(name, near->typed) == 0) {
            *found = part;
            return true;
        }
        consider_name(near, name);
    }
    return false;
}

static bool step_to_encoded_member(invocation *call, const char *name, operand *step) {
    near_names near = {.typed = name};
    return find_encoded_member(call, *step, &near, step) ||
           fail(call, "%s has no member named '%s'%s", step->spelling, name,
                suggest_names(call->arena, &near));
}

static bool step_from_variable(invocation *call, const char *name, operand *step) {
    bridge_value_info info;
    bridge_value value = unwrapped(call, step->value, &info);
    if (info.is_objc || info.is_integer || info.is_swift_reference)
        return step_to_ivar(call, name, step);
    bridge_value child = bridge_member(call->lldb, value, name);
    if (child) {
        *step = (operand){.value = child};
        return true;
    }
    near_names near = {.typed = name};
    uint32_t count = 0;
    for (; count < MAX_SUGGESTED_NAMES; count++) {
        child = bridge_child(call->lldb, value, count, false);
        if (!child)
            break;
        consider_name(&near, bridge_describe(call->lldb, child).name);
    }
    // A `void *` may still be an object whose ivars the runtime knows.
    if (info.size == 8 && count == 0)
        return step_to_ivar(call, name, step);
    return fail(call, "%s has no member named '%s'%s", step->spelling, name,
                suggest_names(call->arena, &near));
}

bool step_to_member(invocation *call, const char *name, operand *step) {
    const char *spelling = FORMAT(call, "%s.%s", step->spelling, name);
    if (!unwrap_for(call, step, FORMAT(call, "property '%s'", name)))
        return false;
    bool found;
    if (step->swift.type && step->swift.type->kind != RM_TYPE_SWIFT_CLOSURE)
        found = step_to_swift_member(call, name, step);
    else if (step->value)
        found = step_from_variable(call, name, step);
    else if (is_standard_class(step))
        found = step_to_cxx_part(call, name, spelling, step);
    else if (step->type && step->type->members.count)
        found = step_to_encoded_member(call, name, step);
    else
        found = step_to_ivar(call, name, step);
    step->spelling = spelling;
    return found;
}

static bool index_object(invocation *call, const path_step *subscript, operand *step) {
    uint64_t collection;
    return read_operand(call, step, &collection) &&
           subscript_collection(call, collection, subscript, step);
}

static bool index_variable(invocation *call, const path_step *subscript, operand *step) {
    bridge_value_info info;
    bridge_value value = unwrapped(call, step->value, &info);
    if (info.is_objc || !(info.is_array || info.is_pointer))
        return index_object(call, subscript, step);
    if (!require_index(call, subscript))
        return false;
    uint64_t index = subscript->key.number;
    step->value =
        index <= UINT32_MAX ? bridge_child(call->lldb, value, (uint32_t)index, !info.is_array) : 0;
    return step->value || fail(call, "%s, of type %s, has no element %" PRIu64, step->spelling,
                               info.type_name, index);
}

static bool index_encoded(invocation *call, const path_step *subscript, operand *step) {
    const rm_type *type = step->type;
    bool is_array = type && type->kind == RM_TYPE_ARRAY;
    if (!is_array && !(type && type->kind == RM_TYPE_POINTER && type->element->size == 8))
        return index_object(call, subscript, step);
    if (!require_index(call, subscript))
        return false;
    uint64_t index = subscript->key.number;
    if (is_array && index >= type->count)
        return fail(call, "%s, of type %s, has no element %" PRIu64, step->spelling,
                    rm_declare(call->arena, type, ""), index);
    uint64_t start = step->bits;
    if (!is_array && !read_operand(call, step, &start))
        return false;
    *step = (operand){.type = type->element, .bits = start + index * type->element->size};
    return true;
}

bool require_index(invocation *call, const path_step *subscript) {
    return subscript->key.is_number ||
           fail(call, "the index '%s' is not a number, and isa evaluates no expression: %s",
                subscript->key.text, expression_advice(call));
}

bool step_to_element(invocation *call, const path_step *subscript, operand *step) {
    rm_swift_key key = subscript->key;
    const char *spelling =
        FORMAT(call, key.is_number ? "%s[%s]" : "%s[\"%s\"]", step->spelling, key.text);
    if (!unwrap_for(call, step, "elements"))
        return false;
    bool found;
    if (step->swift.type)
        found = step_to_swift_element(call, subscript, step);
    else if (step->value)
        found = index_variable(call, subscript, step);
    else if (is_standard_class(step))
        found = step_to_cxx_element(call, subscript, spelling, step);
    else
        found = index_encoded(call, subscript, step);
    step->spelling = spelling;
    return found;
}

bool step_to_pointee(invocation *call, operand *step) {
    operand pointee = {.spelling = FORMAT(call, "*%s", step->spelling)};
    bridge_value_info info = {0};
    bridge_value value = step->value ? unwrapped(call, step->value, &info) : 0;
    if (info.is_pointer && !info.is_objc)
        pointee.value = bridge_dereference(call->lldb, value);
    // A register, a number or a `void *` says nothing of what it points to.
    if (!pointee.value) {
        pointee.type = &untyped_word;
        if (!read_operand(call, step, &pointee.bits) || !open_runtime(call))
            return false;
    }
    *step = pointee;
    return true;
}
