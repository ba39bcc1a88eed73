#include "runtime_model/cxx/steps.h"

#include "runtime_model/memory/memory.h"

#include <inttypes.h>

static bool fail_opaque(rm_request *request, rm_cxx_value whole, const char *what) {
    return rm_fail(request, RM_UNSUPPORTED, whole.address, "the layout of its %s is not known",
                   what);
}

static bool fail_too_far(rm_request *request, rm_cxx_value container) {
    return rm_fail(request, RM_UNSUPPORTED, container.address,
                   "only its first %d elements are searched", RM_MAX_CXX_ELEMENTS);
}

bool rm_step_to_cxx_element(rm_request *request, rm_cxx_value container, uint64_t index,
                            rm_cxx_value *element) {
    if (container.type->element->kind == RM_TYPE_OPAQUE)
        return fail_opaque(request, container, "elements");
    rm_cxx_elements elements;
    uint64_t nodes = rm_min(index, RM_MAX_CXX_ELEMENTS) + 1;
    if (!rm_read_cxx_elements(request, container, nodes, NULL, &elements))
        return false;
    if (index >= elements.count)
        return rm_fail(request, RM_ABSENT, container.address, "it has %" PRIu64 " element%s",
                       elements.count, elements.count == 1 ? "" : "s");
    if (container.type->cxx->form != RM_CXX_VECTOR && index >= elements.nodes.count)
        return fail_too_far(request, container);
    *element = rm_cxx_element(container.type, &elements, index);
    return true;
}

static bool is_integer(const rm_type *type) {
    bool is_whole = type->kind == RM_TYPE_SIGNED || type->kind == RM_TYPE_UNSIGNED;
    return is_whole && type->size <= sizeof(uint64_t);
}

static bool is_string(const rm_type *type) {
    return type->kind == RM_TYPE_CXX && type->cxx->form == RM_CXX_STRING;
}

static bool compare_key(rm_request *request, rm_cxx_value key, const char *wanted, bool *is_equal) {
    if (is_string(key.type)) {
        rm_text text;
        if (!rm_read_cxx_string(request, key, &text))
            return false;
        *is_equal =
            !text.is_cut && text.length == strlen(wanted) && strcmp(text.bytes, wanted) == 0;
        return true;
    }
    uint64_t bits = 0;
    if (!rm_read(request, key.address, key.type->size, "a key", &bits))
        return false;
    int64_t extended = rm_sign_extend(bits, (unsigned)(8 * key.type->size));
    const char *spelled = key.type->kind == RM_TYPE_SIGNED
                              ? rm_format(request->arena, "%" PRId64, extended)
                              : rm_format(request->arena, "%" PRIu64, bits);
    *is_equal = strcmp(spelled, wanted) == 0;
    return true;
}

// The order and the hash may be the program's own, so each key is looked at.
bool rm_step_to_cxx_entry(rm_request *request, rm_cxx_value map, const char *key,
                          rm_cxx_value *value) {
    const rm_type *pair = map.type->element;
    if (pair->kind == RM_TYPE_OPAQUE)
        return fail_opaque(request, map, "entries");
    const rm_type *key_type = pair->members.items[0].type;
    if (!is_integer(key_type) && !is_string(key_type))
        return rm_fail(request, RM_UNSUPPORTED, map.address,
                       "its keys are neither strings nor integers");
    rm_cxx_elements entries;
    if (!rm_read_cxx_elements(request, map, RM_MAX_CXX_ELEMENTS, NULL, &entries))
        return false;
    for (size_t i = 0; i < entries.nodes.count; i++) {
        rm_cxx_value entry = rm_cxx_element(map.type, &entries, i);
        bool is_equal;
        if (!compare_key(request, rm_cxx_member(entry, 0), key, &is_equal))
            return false;
        if (is_equal) {
            *value = rm_cxx_member(entry, 1);
            return true;
        }
    }
    if (entries.nodes.count < entries.count)
        return fail_too_far(request, map);
    return rm_fail(request, RM_ABSENT, map.address, "it has no such key");
}

static bool step_to_pointee(rm_request *request, rm_cxx_value pointer, rm_cxx_value *pointee) {
    uint64_t offset = pointer.type->cxx->form == RM_CXX_SHARED_PTR ? RM_SHARED_POINTEE : 0;
    uint64_t address;
    if (!rm_read_word(request, pointer.address + offset, "a smart pointer", &address))
        return false;
    if (!address)
        return rm_fail(request, RM_ABSENT, pointer.address, "it is null");
    if (pointer.type->element->kind == RM_TYPE_OPAQUE)
        return fail_opaque(request, pointer, "pointee");
    *pointee = (rm_cxx_value){pointer.type->element, rm_strip_memory_tag(request, address)};
    return true;
}

static bool step_to_target(rm_request *request, rm_cxx_value value, rm_cxx_value *target) {
    rm_cxx_function function;
    if (!rm_read_cxx_function(request, value, &function))
        return false;
    if (function.is_empty)
        return rm_fail(request, RM_ABSENT, value.address, "it is empty");
    if (!function.target.address || function.target.type->kind == RM_TYPE_OPAQUE)
        return fail_opaque(request, value, "target");
    *target = function.target;
    return true;
}

bool rm_step_to_cxx_part(rm_request *request, rm_cxx_value whole, const char *name,
                         rm_cxx_value *part) {
    const rm_cxx_class *cxx = whole.type->cxx;
    bool owns_pointee = cxx->form == RM_CXX_UNIQUE_PTR || cxx->form == RM_CXX_SHARED_PTR;
    if (owns_pointee && strcmp(name, "pointee") == 0)
        return step_to_pointee(request, whole, part);
    if (cxx->form == RM_CXX_FUNCTION && strcmp(name, "target") == 0)
        return step_to_target(request, whole, part);
    const char *parts = owns_pointee                      ? "`.pointee`"
                        : cxx->form == RM_CXX_FUNCTION    ? "`.target`"
                        : rm_is_cxx_container(whole.type) ? "a subscript"
                                                          : "no step";
    return rm_fail(request, RM_ABSENT, whole.address, "a std::%s takes %s", cxx->name, parts);
}
