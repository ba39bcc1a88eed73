// Summaries that take more than one object to make, and of many objects at once.
#pragma once

#include "runtime_model/objc/objects/object.h"

// As rm_summarize, with the text of a URL, and of a string that wraps another.
bool rm_summarize_whole(rm_request *request, const rm_object *object, rm_summary *summary);
// As rm_prefetch_objects, with the characters of those that are strings.
void rm_prefetch_summaries(rm_request *request, const uint64_t *pointers, size_t count);
// The text of an NSString. There is none for another object, or one whose layout is not known.
rm_text rm_text_of_object(rm_request *request, uint64_t pointer);
