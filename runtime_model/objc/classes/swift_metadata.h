// Swift's metadata as a class. Private to this folder.
//
// The scan offers any word as a class, so metadata is believed only if each of its fields is
// possible, and its destructor and its descriptor lie in an image.
#pragma once

#include "runtime_model/objc/classes/class.h"

// Whether the header is that of metadata with no objc_class in it: a native class where there is no
// Objective-C, or what Swift has for a context, a box, an error or a task.
bool rm_is_swift_only_header(const rm_request *request, const rm_class_header *header);

// Reads such metadata, from the `address` of `cls`.
bool rm_read_swift_only_class(rm_request *request, rm_class *cls);
// Names it. The descriptor of a class is checked only now, so that many can be fetched together.
bool rm_name_swift_only_class(rm_request *request, rm_class *cls);
// "App.Observable<Int>", for a class of either form. Null when its descriptor cannot be read.
const char *rm_name_from_swift_metadata(rm_request *request, const rm_class *cls);
// Whether a class can have that superclass, when either is such metadata.
bool rm_check_swift_superclass(rm_request *request, const rm_class *cls,
                               const rm_class *superclass);
