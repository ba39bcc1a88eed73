// The runtime's locks. A table whose lock is held may be half way through a change: one that is
// growing looks sound, and lacks some of its entries. Each check fails while the lock is held.
#pragma once

#include "runtime_model/objc/abi/abi.h"

bool rm_check_associations_unlocked(rm_request *request);
// The lock of every class's lists, and of the table of swizzled methods.
bool rm_check_classes_unlocked(rm_request *request);
