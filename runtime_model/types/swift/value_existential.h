// What an existential's container holds.
#pragma once

#include "runtime_model/types/swift/layout_plan.h"

typedef struct rm_swift_contained {
    const rm_type *type;
    const rm_swift_plan *plan; // null when the type or its layout is not known
    bool is_inline;            // otherwise the container's first word points to a box
} rm_swift_contained;

rm_swift_contained rm_find_swift_contained(rm_request *request, const uint8_t *container);
