// The elements of Foundation's arrays, dictionaries and sets.
#pragma once

#include "runtime_model/foundation/collection_layouts.h"
#include "runtime_model/objc/objects/object.h"

// The slots of one collection, used or not.
#define RM_MAX_COLLECTION_SLOTS 67108864

// A decoder's `summarize`, which gives the count.
bool rm_summarize_collection(rm_request *request, const rm_object *object, rm_summary *summary);
// For the classes that rm_collection_layout_named knows.
extern const rm_element_decoder rm_foundation_elements;
