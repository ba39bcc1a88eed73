// The objects of Foundation and CoreFoundation. Most of these classes are closed, so each layout
// cites where it was published, and is checked against what the object shows before it is trusted.
#pragma once

#include "runtime_model/objc/objects/object.h"

extern const rm_decoder rm_zombie_decoder;
extern const rm_decoder rm_constant_string_decoder, rm_tagged_pointer_decoder;
extern const rm_decoder rm_collection_decoder, rm_cf_collection_decoder;
// For any other class that is bridged to a CoreFoundation type.
extern const rm_decoder rm_cf_decoder;
