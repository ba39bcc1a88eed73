// The types of Swift's standard library that a dump gives as their value, and not by their fields.
// Each function takes a struct or a builtin.
#pragma once

#include "runtime_model/inspect/value.h"

// That of a number, a Bool or a pointer which takes `size` bytes; otherwise RM_VALUE_BYTES.
rm_value_kind rm_scalar_kind(const rm_type *type, uint64_t size);
// AnyHashable, or one of the private boxes that it holds. The value is in the first field.
bool rm_is_any_hashable(const rm_type *type);
// How many scalars a vector such as SIMD3<Float> has; 0 for any other type.
size_t rm_count_lanes(rm_request *request, const rm_type *type);
