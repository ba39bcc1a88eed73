// What allocators leave in a block that has been freed. These are signs, never proof.
#pragma once

#include "runtime_model/target/request.h"

#define RM_SCRIBBLE_FREED UINT64_C(0x5555555555555555)
#define RM_SCRIBBLE_NEW UINT64_C(0xaaaaaaaaaaaaaaaa)

// For memory that holds no valid isa: why it looks freed, or null when it does not.
const char *rm_signs_of_free(rm_request *request, uint64_t address);
