// The references that a block captured, and those in the cell of a __block variable.
#pragma once

#include "runtime_model/blocks/block.h"
#include "runtime_model/cxx/cxx.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/types/strength.h"

// The size of one block or cell.
#define RM_MAX_CAPTURE_BYTES 16777216

typedef enum rm_capture_kind {
    RM_CAPTURED_WORD,   // nothing describes it: a pointer or not, of unknown strength
    RM_CAPTURED_OBJECT, // an object or a block
    RM_CAPTURED_BYREF,  // a pointer to a cell, for rm_read_byref
} rm_capture_kind;

// One word. What the layout calls plain data is left out.
typedef struct rm_capture {
    uint64_t offset; // from the start of the block or the cell
    rm_capture_kind kind;
    rm_strength strength; // for a cell: of the block's hold on it, not of the variable
} rm_capture;

// In order of offset. Each call refills it, in the request's arena; start with all zeros.
typedef RM_ARRAY(rm_capture) rm_captures;

// Reads only the descriptor. Heap blocks with one descriptor have one answer, which can be kept.
// Whether a block on the stack has retained its objects depends on ARC, so it is left unknown.
bool rm_read_captures(rm_request *request, const rm_block *block, rm_captures *captures);
// The capture at `offset`, or null for plain data.
const rm_capture *rm_capture_at(const rm_captures *captures, uint64_t offset);

// A cell has no isa. Every block that captures the variable shares the one cell, so a strong
// variable is one retain, however many blocks lead to it.
typedef struct rm_byref {
    uint64_t address; // of the live cell, after forwarding
    uint64_t size;
    uint64_t variable_offset; // the end of the header; an over-aligned variable starts later
    bool is_on_heap;
    unsigned holders; // of a heap cell: its blocks, and the declaring scope until that ends
    rm_cxx_value cxx; // its type is null unless the variable is known to be of a standard class
    rm_destructor destructor; // of a struct; its offsets are from the start of the cell
} rm_byref;

// `pointer` is the value of an RM_CAPTURED_BYREF word. `captures` gets the variable's references.
bool rm_read_byref(rm_request *request, uint64_t pointer, rm_byref *cell, rm_captures *captures);
