// `items[2]` and `cache["avatar"]`, on Foundation's arrays and dictionaries, or on the storage of a
// Swift array.
#pragma once

#include "plugin/naming/operand.h"

// These make `step` the element. They open the runtime if need be, and return false after `fail`.
bool index_collection(invocation *call, uint64_t array, uint64_t index, operand *step);
// For an array or a dictionary.
bool subscript_collection(invocation *call, uint64_t collection, const path_step *subscript,
                          operand *step);
