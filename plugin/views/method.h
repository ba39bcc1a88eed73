// What `class` and `method` share.
#pragma once

#include "plugin/command.h"

// "class", "category" or "runtime".
const char *origin_name(rm_origin origin);
// "swizzled", which may be null, and for a swizzled method "original_imp" and "original_function".
void json_swizzling(output *out, const rm_method *method);
