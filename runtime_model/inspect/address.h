// What is at an address that holds no object, for the error that says so.
#pragma once

#include "runtime_model/malloc/allocator.h"
#include "runtime_model/objc/objects/object.h"

// Rewrites the error with which identifying `object` failed, where there is more to say: that it is
// a free block, the inside of an object, a buffer or a stack. Sets `is_freed`.
void rm_describe_non_object(rm_request *request, rm_object *object);

// Fails for an instance whose isa is valid, but is only what was left behind in `block`.
bool rm_fail_stale_isa(rm_request *request, rm_object *object, rm_malloc_block block);
