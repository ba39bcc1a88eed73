// Whether a method still has the IMP that it was compiled with. The runtime records a change only
// for a small method, in a table that methods.h reads. It overwrites the IMP of a big one, so one
// of these has to tell:
//
//   1. The IMP has the method's own name.
//   2. The image's file has the list as it was before the runtime touched it.
//   3. The method's own symbol is somewhere else.
//
// Another name at the IMP tells nothing: linkers fold identical functions into one. Nothing
// tells of a method that was added at run time.
#pragma once

#include "runtime_model/objc/interface/methods.h"

// Set the request and leave the rest zero. It keeps what it has read of the files.
typedef struct rm_swizzle_finder {
    rm_request *request;
    rm_member_budget budget;
    rm_map lists, own_lists, files;
    size_t twin_searches;
} rm_swizzle_finder;

// Sets the method's `swizzled` and `original_imp`; its `function` must be set. `cls` is the class
// or metaclass that has the method, and `category` may be null.
void rm_find_swizzling(rm_swizzle_finder *finder, const rm_class *cls, const char *category,
                       rm_method *method);
