// The keys of Foundation's dictionaries, as a programmer writes them.
#pragma once

#include "runtime_model/objc/objects/object.h"

bool rm_is_known_dictionary(const rm_object *object);

// `["avatar"]` or `[7]`, for the value of the dictionary's entry `index`. Null where the key is
// neither a short, plain string nor an integer. It reads the whole table, so it is for references
// that are shown; a dictionary of more than RM_MAX_LABELLED_PAIRS has no such names.
const char *rm_name_dictionary_value(rm_request *request, const rm_object *dictionary,
                                     uint32_t index);
#define RM_MAX_LABELLED_PAIRS 4096

// The value whose key is a string with that text, or else an integer that is spelled so. `value` is
// 0 when there is none. It fails if a key that cannot be read might have been the one.
bool rm_look_up_key(rm_request *request, const rm_object *dictionary, const char *text,
                    uint64_t *value);
