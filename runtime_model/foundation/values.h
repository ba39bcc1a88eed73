// Strings, numbers, dates, data and URLs: which class is read how.
#pragma once

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/objects/object.h"

bool rm_is_value_class(const rm_class *cls);
// A decoder's `summarize`. An object of any other class has nothing to summarize.
bool rm_summarize_value(rm_request *request, const rm_object *object, rm_summary *summary);
// Adds the characters that summarizing a string will read.
void rm_want_value(rm_request *request, rm_batch *batch, const rm_object *object);
