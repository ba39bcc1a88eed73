// Which case an enum's bytes hold.
#pragma once

#include "runtime_model/types/swift/layout_plan.h"

// Null when the bytes are no case. The tag of an enum around one with a payload does no harm.
const rm_swift_member *rm_find_swift_case(const rm_swift_plan *plan, const uint8_t *bytes);
