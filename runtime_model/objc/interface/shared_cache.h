// What the reading of methods needs to know of dyld's shared cache, and of the libobjc in it.
#pragma once

#include "runtime_model/objc/abi/abi.h"

// The address from which the cache counts its selectors. Leaves `base` alone in a release that has
// none.
bool rm_find_selector_base(rm_request *request, uint64_t *base);
bool rm_is_in_shared_cache(rm_request *request, uint64_t address);
// Whether libobjc signs pointers. The isa does not tell: a simulator has the same layout.
bool rm_is_libobjc_arm64e(rm_request *request);
