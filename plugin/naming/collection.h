// `items[2]`, where `items` is one of Foundation's arrays, or the storage of one of Swift's.
#pragma once

#include "plugin/naming/operand.h"

// Makes `step` the element. Opens the runtime if need be. Returns false after `fail`.
bool index_collection(invocation *call, uint64_t array, uint64_t index, operand *step);
