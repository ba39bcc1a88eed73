// Native Swift objects: those that Swift's runtime allocates and counts. A Swift subclass of
// NSObject is an ordinary instance. The types of Swift's fields are read in types/.
//
// What must hold:
// - The count word holds the counts, the address of a side entry, or the mark of an immortal
//   object. Anything else gives an unknown count.
// - A side entry is believed only if it points back to its object.
#pragma once

#include "runtime_model/objc/objects/object.h"
#include "runtime_model/swift/counts.h"

extern const rm_decoder rm_swift_decoder;
