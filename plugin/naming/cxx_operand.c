#include "plugin/naming/cxx_operand.h"

#include "plugin/naming/swift_operand.h"

static bool finish(invocation *call, bool is_found, const rm_cxx_value *part, const char *spelling,
                   operand *step) {
    if (!is_found)
        return fail(call, "cannot read %s: %s", spelling, call->request->error.message);
    *step = (operand){.type = part->type, .bits = part->address};
    return true;
}

bool step_to_cxx_element(invocation *call, const path_step *subscript, const char *spelling,
                         operand *step) {
    rm_cxx_value container = {step->type, step->bits}, element;
    const rm_cxx_class *cxx = container.type->cxx;
    if (!rm_is_cxx_container(container.type))
        return fail(call, "%s is a std::%s, which has no elements", step->spelling, cxx->name);
    if (cxx->is_map ? !require_literal_key(call, subscript, step) : !require_index(call, subscript))
        return false;
    rm_swift_key key = subscript->key;
    bool is_found = cxx->is_map
                        ? rm_step_to_cxx_entry(call->request, container, key.text, &element)
                        : rm_step_to_cxx_element(call->request, container, key.number, &element);
    return finish(call, is_found, &element, spelling, step);
}

bool step_to_cxx_part(invocation *call, const char *name, const char *spelling, operand *step) {
    rm_cxx_value whole = {step->type, step->bits}, part;
    bool is_found = rm_step_to_cxx_part(call->request, whole, name, &part);
    return finish(call, is_found, &part, spelling, step);
}
