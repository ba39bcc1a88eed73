// What the model knows of allocators: the layouts of their records, and their size classes.
#pragma once

#include "runtime_model/malloc/layouts.h"
#include "runtime_model/target/request.h"

// A prediction of what malloc_size gives for a request of that size, from the size classes of
// libmalloc's nano, tiny, small and large allocators. The newer xzone may give more above 128
// bytes. `is_device` is true for iOS and its family.
uint64_t rm_malloc_size(const rm_request *request, bool is_device, uint64_t size);

typedef struct rm_predicted_size {
    uint64_t size;
    const char *zone; // the name of the one whose size classes gave it; null for rm_malloc_size's
} rm_predicted_size;

// What malloc_size would give for a request of that size, from the process's own allocator where it
// is one that the model knows.
rm_predicted_size rm_predict_malloc_size(rm_request *request, bool is_device, uint64_t size);

// Whether the code at an address is libmalloc's. A thread that is stopped there may have claimed a
// block whose address it has yet to compute.
bool rm_is_in_libmalloc(rm_request *request, uint64_t code);
