// Native Swift objects: those that Swift's runtime allocates and counts. A Swift subclass of
// NSObject is an ordinary instance. The types of Swift's fields are read in types/.
#pragma once

#include "runtime_model/objc/objects/object.h"
#include "runtime_model/swift/counts.h"

extern const rm_decoder rm_swift_decoder;
