// Finding Swift's classes where no Objective-C runtime lists them. Private to this folder.
//
// Each image lists the descriptors of its types, and no descriptor points to the compiler's
// metadata. So that is searched for in the image's data, by its pointer to the descriptor. What the
// runtime has made is in the descriptor's cache. Every candidate must read as that class.
#pragma once

#include "runtime_model/objc/classes/class.h"

// In one image.
#define RM_MAX_SWIFT_TYPES 1048576
#define RM_MAX_SWIFT_DATA 268435456
// Of one generic class.
#define RM_MAX_INSTANTIATIONS 1048576

typedef RM_ARRAY(uint64_t) rm_metadata_list;

// Adds the metadata of the image's classes, some maybe twice. After a failure it has what was
// found.
bool rm_find_swift_classes(rm_request *request, size_t image_index, rm_metadata_list *found);
