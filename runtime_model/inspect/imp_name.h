// The names of implementations.
#pragma once

#include "runtime_model/objc/interface/swizzles.h"

// The function that starts at an IMP, in a stripped image too; or null.
const char *rm_name_imp(rm_request *request, uint64_t imp);
// "Shop+0x1a40", for an IMP that has no name and lies in an image; or null.
const char *rm_locate_imp(rm_request *request, uint64_t imp);

// Sets the method's `function` and `original_function`, and what rm_find_swizzling sets.
void rm_examine_imp(rm_swizzle_finder *finder, const rm_class *cls, const char *category,
                    rm_method *method);
