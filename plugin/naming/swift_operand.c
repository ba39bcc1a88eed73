#include "plugin/naming/swift_operand.h"

#include "plugin/naming/collection.h"
#include "plugin/naming/near.h"

enum { MAX_LISTED_MEMBERS = 8 };

const char *computed_property_advice(invocation *call) {
    return FORMAT(call, "a computed property has no storage, and isa runs no code: %s",
                  expression_advice(call));
}

static const char *type_name(invocation *call, const operand *step) {
    const char *name = rm_swift_type_name(call->arena, step->swift.type);
    return name ? name : "unknown type";
}

static bool fail_to_read(invocation *call, const operand *step) {
    return fail(call, "cannot read %s: %s", step->spelling, call->request->error.message);
}

static bool arrive(invocation *call, const char *name, const rm_swift_step *found, operand *step) {
    if (found->outcome == RM_STEP_UNSET)
        return fail(call, "%s is lazy and has not been set yet, and isa runs no code to set it",
                    name);
    if (found->storage == RM_STORED_IN_WRAPPER)
        note(call, "%s was read from _%s.wrappedValue; no getter ran", name, name);
    if (found->storage == RM_STORED_IN_BACKING)
        note(call, "%s is not stored, so _%s was read; no getter ran", name, name);
    *step = (operand){.spelling = step->spelling, .swift = found->value};
    return true;
}

bool enter_swift_storage(invocation *call, const char *name, rm_swift_value storage,
                         rm_swift_storage_kind kind, operand *step) {
    rm_swift_step found;
    if (!rm_step_into_swift_storage(call->request, storage, kind, &found))
        return fail_with_model(call);
    return arrive(call, name, &found, step);
}

bool unwrap_swift(invocation *call, operand *step) {
    rm_swift_referent referent;
    if (!step->swift.type)
        return true;
    if (!rm_find_swift_referent(call->request, step->swift, &referent))
        return fail_to_read(call, step);
    *step = (operand){.spelling = step->spelling,
                      .swift = referent.value,
                      .bits = referent.object,
                      .has_expired = referent.has_expired};
    return true;
}

static bool fail_no_member(invocation *call, const char *name, const operand *step) {
    near_names near = {.typed = name};
    rm_swift_names names = rm_swift_member_names(call->request, step->swift);
    for (size_t i = 0; i < names.count; i++)
        consider_name(&near, names.items[i]);
    return fail(call, "%s (%s) has no stored property '%s'%s", step->spelling,
                type_name(call, step), name,
                near.count ? suggest_names(call->arena, &near)
                           : FORMAT(call, "; %s", computed_property_advice(call)));
}

bool step_to_swift_member(invocation *call, const char *name, operand *step) {
    rm_swift_step found;
    if (!rm_step_to_swift_member(call->request, step->swift, name, &found))
        return fail_to_read(call, step);
    if (found.outcome == RM_STEP_MISSING)
        return fail_no_member(call, name, step);
    if (found.outcome == RM_STEP_OTHER_CASE)
        return fail(call, "%s is .%s, not .%s", step->spelling, found.current_case, name);
    if (found.outcome == RM_STEP_NO_PAYLOAD)
        return fail(call, "%s is .%s, which has no payload", step->spelling, name);
    return arrive(call, name, &found, step);
}

static bool arrive_at_element(invocation *call, uint64_t index, rm_swift_step found,
                              operand *step) {
    if (found.outcome == RM_STEP_MISSING)
        return fail(
            call, "index %" PRId64 " is out of range: the indices of %s are %" PRIu64 "..<%" PRIu64,
            (int64_t)index, step->spelling, found.first, found.first + found.count);
    if (found.outcome == RM_STEP_BRIDGED)
        return index_collection(call, found.bridged, index, step);
    *step = (operand){.swift = found.value};
    return true;
}

static bool index_array(invocation *call, uint64_t index, operand *step) {
    rm_swift_step found;
    if (!rm_step_to_swift_element(call->request, step->swift, index, &found))
        return fail_to_read(call, step);
    return arrive_at_element(call, index, found, step);
}

bool index_swift_storage(invocation *call, const rm_object *storage, uint64_t index,
                         operand *step) {
    rm_swift_step found;
    if (!rm_step_to_stored_element(call->request, storage, index, &found))
        return fail_to_read(call, step);
    return arrive_at_element(call, index, found, step);
}

bool require_literal_key(invocation *call, const path_step *subscript, const operand *step) {
    const char *key = subscript->key.text;
    if (subscript->is_quoted || subscript->key.is_number || !is_variable_name(call, key))
        return true;
    return fail(call,
                "%s is a variable here, and a key must be a literal. LLDB takes quotes away: "
                "for the string, write '%s[\"%s\"]'",
                key, step->spelling, key);
}

bool fail_to_look_up(invocation *call, const char *key, const operand *step) {
    return fail(call, "cannot look '%s' up in %s: %s; %s", key, step->spelling,
                rm_keep_error(call->request), expression_advice(call));
}

static bool look_up_key(invocation *call, const path_step *subscript, operand *step) {
    const char *key = subscript->key.text;
    if (!require_literal_key(call, subscript, step))
        return false;
    rm_swift_step found;
    if (!rm_step_to_swift_entry(call->request, step->swift, subscript->key, &found))
        return fail_to_look_up(call, key, step);
    if (found.outcome == RM_STEP_BRIDGED)
        return subscript_collection(call, found.bridged, subscript, step);
    if (found.outcome == RM_STEP_MISSING)
        return fail(call, "%s has no key that is spelled '%s'", step->spelling, key);
    *step = (operand){.swift = found.value};
    return true;
}

bool step_to_swift_element(invocation *call, const path_step *subscript, operand *step) {
    if (rm_is_swift_dictionary(step->swift.type))
        return look_up_key(call, subscript, step);
    if (!rm_is_swift_array(step->swift.type))
        return fail(call, "%s (%s) is not an array or a dictionary, and isa runs no subscript: %s",
                    step->spelling, type_name(call, step), expression_advice(call));
    return require_index(call, subscript) && index_array(call, subscript->key.number, step);
}

// "; go on with .count or .user", or "". The standard library's members are its own business.
static const char *list_members(invocation *call, const operand *step) {
    const rm_type *type = step->swift.type;
    const char *list = "";
    rm_swift_names names = rm_swift_member_names(call->request, step->swift);
    bool is_standard = type->kind == RM_TYPE_SWIFT_STRUCT && type->swift->is_standard;
    if (is_standard || names.count == 0 || names.count > MAX_LISTED_MEMBERS)
        return "";
    for (size_t i = 0; i < names.count; i++)
        list = FORMAT(call, "%s%s.%s", list, list_separator(i, names.count), names.items[i]);
    return FORMAT(call, "; go on with %s", list);
}

bool read_swift_operand(invocation *call, const operand *step, uint64_t *pointer) {
    rm_swift_pointee pointee = rm_find_swift_pointee(call->request, step->swift);
    const char *what =
        FORMAT(call, "%s is %s (%s)", step->spelling, pointee.kind, type_name(call, step));
    if (!pointee.has_pointer && pointee.role)
        return fail(call, "%s that has no %s on the heap", what, pointee.role);
    if (!pointee.has_pointer)
        return fail(call, "%s, not an object%s", what, list_members(call, step));
    if (pointee.role)
        note(call, "%s; this is its %s", what, pointee.role);
    *pointer = pointee.pointer;
    return true;
}
