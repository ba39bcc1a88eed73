// A pending release, as one of an object's owners.
#pragma once

#include "runtime_model/graph/describe.h"

// For a link with RM_ROLE_POOL: `holder` is a page, or the registers of a thread that has parked
// the object.
void rm_describe_pool(const rm_heap *heap, const rm_node *holder, rm_holding *holding);
