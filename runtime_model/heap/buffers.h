// What owns each plain block, as far as a census can tell: from the pointers in objects and in
// small blocks, without a graph. The answer is the same after rm_scan_roots.
//
// A buffer belongs to an object that points to its start, with anything but a reference that is
// typed as an object. Failing that, it belongs to the owner of a buffer that does. The storage of
// Swift's collections and strings is found an owner in the same way, though it is an object.
#pragma once

#include "runtime_model/heap/heap.h"

typedef struct rm_buffer {
    uint32_t node;
    uint32_t owner;  // an index in `owners`
    uint32_t holder; // the object's node, or RM_NO_NODE
} rm_buffer;

typedef struct rm_buffers {
    RM_ARRAY(rm_buffer) buffers;   // every plain block and all storage, in order of node
    RM_ARRAY(const char *) owners; // "Photo._pixels", "block in main" or a class; the first is null
} rm_buffers;

rm_buffers rm_find_buffers(rm_arena *arena, const rm_heap *heap);

// "Client", or "block in -[Client start]".
const char *rm_name_type(rm_arena *arena, const rm_heap_type *type);

// The line of a block's literal. Blocks that wrap Swift's closures share a type, but no line.
static inline rm_source_line rm_source_of_type(const rm_heap_type *type) {
    return type->closure.wraps_swift_closure ? (rm_source_line){0} : type->closure.source;
}
