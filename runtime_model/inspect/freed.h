// What allocators leave in a block that has been freed. These are signs, never proof: that comes
// from the allocator's records, where there are any.
#pragma once

#include "runtime_model/target/request.h"

#define RM_SCRIBBLE_FREED UINT64_C(0x5555555555555555)
#define RM_SCRIBBLE_NEW UINT64_C(0xaaaaaaaaaaaaaaaa)

// For memory that holds no valid isa: why it looks freed, or null when it does not.
const char *rm_signs_of_free(rm_request *request, uint64_t address);

// For memory that holds a valid isa: whether the words before it look like the header that glibc
// leaves when it merges a free chunk into another. It looks only at what has been fetched.
bool rm_has_stale_header(rm_request *request, uint64_t address);
