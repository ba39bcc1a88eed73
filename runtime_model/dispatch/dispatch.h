// libdispatch's objects: their counts, and what queues and sources hold.
//
// What must hold:
// - An object has two counts. The external one is the program's, and is its retain count here.
//   libdispatch's own references, such as that to a target queue, are in the internal one.
// - Fields are read only where the library's exported offsets agree with layouts.h.
// - A queue that has work, or a source that can fire, may still run the program's code. So
//   libdispatch counts as holding it, and nothing that it holds is leaked.
#pragma once

#include "runtime_model/objc/objects/object.h"

// Of one queue. The rest are followed as plain pointers.
#define RM_MAX_PENDING_ITEMS 4096

extern const rm_decoder rm_dispatch_queue_decoder, rm_dispatch_source_decoder;
// For the other kinds, of which only the count is read.
extern const rm_decoder rm_dispatch_decoder;
// Without Objective-C, Swift's DispatchQueue and its like each wrap one of those.
extern const rm_decoder rm_dispatch_wrapper_decoder;
