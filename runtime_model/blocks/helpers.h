// What a block's copy helper copies, which clang spells out in the descriptor's symbol:
// "__block_descriptor_56_e8_32s40r48w_e5_v8?0l". Private to this folder.
#pragma once

#include "runtime_model/blocks/block.h"
#include "runtime_model/cxx/types.h"

typedef enum rm_helper_evidence {
    RM_HELPER_UNKNOWN,     // there is no such symbol, or it is spelled in an unknown way
    RM_HELPER_COPIES_WORD, // as a captured object, block or __block variable
    RM_HELPER_SKIPS_WORD,
    RM_HELPER_COPIES_STRUCT, // the word may lie in a struct that has copying code of its own
} rm_helper_evidence;

// `symbol` may be null.
rm_helper_evidence rm_helper_evidence_for(const char *symbol, uint64_t offset);

typedef struct rm_cxx_capture {
    uint64_t offset;
    const rm_type *type;
} rm_cxx_capture;
typedef RM_ARRAY(rm_cxx_capture) rm_cxx_captures;

// The values of C++'s standard classes that a block captured, in order of offset.
rm_cxx_captures rm_find_cxx_captures(rm_request *request, const rm_block *block);
