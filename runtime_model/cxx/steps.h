// One step of a path into a standard class, as references.h spells it: `[2]`, `["top"]`, `.pointee`
// or `.target`.
#pragma once

#include "runtime_model/cxx/contents.h"

// For a vector or a set, in the order of iteration.
bool rm_step_to_cxx_element(rm_request *request, rm_cxx_value container, uint64_t index,
                            rm_cxx_value *element);
// For a map whose keys are strings or integers. `key` is the text or the decimal number.
bool rm_step_to_cxx_entry(rm_request *request, rm_cxx_value map, const char *key,
                          rm_cxx_value *value);
// `pointee` of a unique_ptr or a shared_ptr, or `target` of a function.
bool rm_step_to_cxx_part(rm_request *request, rm_cxx_value whole, const char *name,
                         rm_cxx_value *part);

static inline bool rm_is_cxx_container(const rm_type *type) {
    rm_cxx_form form = type->cxx->form;
    return form == RM_CXX_VECTOR || form == RM_CXX_TREE || form == RM_CXX_HASH_TABLE;
}
