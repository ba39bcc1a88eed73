// Without Objective-C, dispatch objects and blocks are plain C structs. Their first word still
// points into their library, and what it points to stands as a class, with the name that the class
// has on Darwin.
#pragma once

#include "runtime_model/objc/classes/class.h"

// Whether the address is in the data of one of those libraries. It reads nothing.
bool rm_may_be_c_class(rm_request *request, uint64_t address);
// Fills in a class whose address is set. Fails when there is none there.
bool rm_read_c_class(rm_request *request, rm_class *cls);

static inline bool rm_is_c_class(const rm_class *cls) {
    return cls->is_swift_only && !cls->is_swift;
}

// Whether its instances start with the two counts of libdispatch's _os_object_s.
bool rm_is_os_object(const rm_class *cls);

static inline bool rm_is_libdispatch(const rm_image *image) {
    return strncmp(image->name, "libdispatch.", strlen("libdispatch.")) == 0;
}
