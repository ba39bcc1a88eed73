#include "runtime_model/inspect/imp_name.h"

#include "runtime_model/code/code_name.h"

const char *rm_name_imp(rm_request *request, uint64_t imp) {
    rm_code_name name = rm_name_function(request, imp);
    return rm_is_known_code(name) ? name.name : NULL;
}

const char *rm_locate_imp(rm_request *request, uint64_t imp) {
    rm_code_name name = rm_name_function(request, imp);
    return name.source == RM_NAMED_BY_OFFSET ? name.name : NULL;
}

void rm_examine_imp(rm_swizzle_finder *finder, const rm_class *cls, const char *category,
                    rm_method *method) {
    method->function = rm_name_imp(finder->request, method->imp);
    rm_find_swizzling(finder, cls, category, method);
    if (method->original_imp)
        method->original_function = rm_name_imp(finder->request, method->original_imp);
}
