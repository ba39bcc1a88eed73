// Reading every class of a list, in few round trips and bounded memory. Private to this folder.
#pragma once

#include "runtime_model/objc/classes/class_list.h"

// Gets some of the classes, as rm_read_class gives them, and beside each its entry in the list.
// They last only for the call, and so does all that it allocates in the request's arena.
typedef void rm_class_visitor(rm_request *request, void *context, rm_class *classes,
                              const rm_listed_class *listed, size_t count);

// Leaves out metaclasses, and records that the runtime does not use as classes. Those that cannot
// be read are added to the list's `problem`. Fails when the request must stop.
bool rm_walk_classes(rm_request *request, rm_class_list *list, rm_class_visitor *visit,
                     void *context);
