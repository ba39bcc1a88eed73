// The process's memory apart from its images: heaps, stacks and whatever else it has mapped.
//
// Each region costs a round trip, and images account for most of them. So the debugger is asked
// only about the gaps between images, and only once at each stop.
#pragma once

#include "runtime_model/target/request.h"

// More is an error.
#define RM_MAX_REGIONS 1048576
// No program's memory lies above this.
#define RM_ADDRESS_LIMIT (UINT64_C(1) << 47)

typedef struct rm_mappings {
    // The readable ones, in order of address. One that runs into an image is cut short there.
    RM_ARRAY(rm_region) regions;
    bool is_listed;      // false for a target that lists no regions, such as qemu-user
    bool knows_writable; // false in a Mach-O core, where LLDB calls every region r-x
} rm_mappings;

// The result lasts as long as the snapshot.
const rm_mappings *rm_list_mappings(rm_request *request);

// Null when the address is in none.
const rm_region *rm_mapping_at(const rm_mappings *mappings, uint64_t address);
