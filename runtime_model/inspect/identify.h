// What a pointer refers to.
#pragma once

#include "runtime_model/malloc/allocator.h"
#include "runtime_model/objc/objects/object.h"

// Fails, with one line that names the cause, for anything that is not an object or nil. So that a
// live object stays cheap, it asks the allocator only about one that shows a sign of being dead.
bool rm_identify(rm_request *request, uint64_t pointer, rm_object *object);
// Asks the allocator about an identified object, whatever it looks like, and fails if it is free.
bool rm_check_allocated(rm_request *request, rm_object *object);
// The malloc block around an instance. Fails where the allocator's records do not tell.
bool rm_find_malloc_block(rm_request *request, const rm_object *object, rm_malloc_block *block);
// False only when the object's own header shows that it is not a live heap object.
bool rm_looks_alive(rm_request *request, const rm_object *object);

// As rm_identify without asking the allocator or looking into why not, which cost reads.
bool rm_identify_quickly(rm_request *request, uint64_t pointer, rm_object *object);
// Fetches what identifying each of these will need, in few round trips.
void rm_prefetch_objects(rm_request *request, const uint64_t *pointers, size_t count);

// The decoder for instances of the class.
const rm_decoder *rm_decoder_for(rm_request *request, const rm_class *cls);
