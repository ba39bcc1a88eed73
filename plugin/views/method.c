#include "plugin/views/method.h"

const char *origin_name(rm_origin origin) {
    static const char *const names[] = {"class", "category", "runtime"};
    return names[origin];
}

void json_swizzling(output *out, const rm_method *method) {
    if (method->swizzled == RM_SWIZZLING_UNKNOWN)
        json_null(out, "swizzled");
    else
        json_bool(out, "swizzled", method->swizzled == RM_SWIZZLED);
    if (method->swizzled != RM_SWIZZLED)
        return;
    json_address(out, "original_imp", method->original_imp);
    json_string(out, "original_function", method->original_function);
}
