// A recording of a real allocator's heap: the data that a back end reads, beside the allocator's
// own answers. It is text, one fact on each line, with numbers in hex:
//
//   # any comment
//   cpu x86_64                 or arm64
//   symbol NAME ADDRESS        of libsystem_malloc
//   map START SIZE             readable memory, all zeros but for the words below
//   words ADDRESS WORD...      consecutive 64-bit words
//   used ADDRESS SIZE COUNT    adjacent blocks that the zones' enumerators listed, in address order
//   free ADDRESS               a pointer that was freed, and for which malloc_size gives 0
//   good REQUEST SIZE          what malloc_good_size gives
#pragma once

#include "runtime_model/malloc/allocator.h"

typedef struct recorded_word {
    uint64_t address;
    uint64_t *value; // in the target's memory
} recorded_word;

typedef struct recorded_size {
    uint64_t request, size;
} recorded_size;

typedef RM_ARRAY(rm_range) block_list;

typedef struct recording {
    rm_target target;
    RM_ARRAY(struct recorded_symbol) symbols;
    RM_ARRAY(rm_range) maps;
    rm_map pages;
    RM_ARRAY(recorded_word) words;

    block_list used;
    RM_ARRAY(uint64_t) freed;
    RM_ARRAY(recorded_size) good_sizes;

    size_t reads;
    // Reads fail while their number, counted from 0, is in this range.
    rm_range failing_reads;
} recording;

// Null when the file is missing or malformed.
recording *load_recording(rm_arena *arena, const char *path);
// The word of the target's memory that covers an address, for reading or changing it.
uint64_t *recorded_word_at(rm_arena *arena, recording *recorded, uint64_t address);
// A request that knows nothing of the target yet. It lasts until the next call.
rm_request *look_at_recording(rm_arena *arena, recording *recorded);

typedef struct heap_walk {
    block_list blocks;   // of the regions that could be walked, in order of address
    size_t regions;      // that were listed
    size_t refusals;     // zones, lists and regions that said that they cannot tell
    const char *refusal; // the last one's reason
    const char *fault;   // a promise of allocator.h that a back end broke, whatever the target held
} heap_walk;

heap_walk walk_heap(rm_request *request);

// The first way in which the back ends differ from the allocator's own answers, or null. With
// `may_refuse`, a back end that says that it cannot tell does not differ.
const char *compare_with_recording(rm_request *request, const recording *recorded, bool may_refuse);
