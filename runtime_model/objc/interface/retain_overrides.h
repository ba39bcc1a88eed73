// Whether a class leaves the counting of its instances to the runtime.
//
// objc4 has one bit for this, which an override of any of eight selectors clears. Only retain and
// release decide where the count is kept: while those two are NSObject's, the other six have no
// way to change the object's lifetime but through them or the count that they use.
#pragma once

#include "runtime_model/objc/classes/class.h"

// True when retain and release are proven to be NSObject's own. False is "no, or not known".
bool rm_is_counted_by_runtime(rm_request *request, const rm_class *cls);
