// What a pointer refers to.
#pragma once

#include "runtime_model/objc/objects/object.h"

// Fails, with one line that names the cause, for anything that is not an object or nil.
bool rm_identify(rm_request *request, uint64_t pointer, rm_object *object);
// The same without looking into why not, which costs reads.
bool rm_identify_quickly(rm_request *request, uint64_t pointer, rm_object *object);
// Fetches what identifying each of these will need, in few round trips.
void rm_prefetch_objects(rm_request *request, const uint64_t *pointers, size_t count);

// The decoder for instances of the class.
const rm_decoder *rm_decoder_for(rm_request *request, const rm_class *cls);
