// Live instances by class, and what has changed since a mark.
#pragma once

#include "runtime_model/heap/heap.h"

// The live objects and plain blocks of one stop. It holds nothing of the heap that it was made
// from.
typedef struct rm_mark {
    size_t count;
    struct rm_marked_block *blocks; // by address
    struct rm_marked_class *classes;
    size_t class_count;
    uint64_t plain_count;
} rm_mark;

typedef struct rm_census_row {
    const char *name;
    uint64_t class_address;
    uint64_t key;           // as rm_row_key gives it
    uint64_t instance_size; // 0 for closures and boxes, whose sizes differ
    uint64_t count, bytes, possible;
    uint64_t gone; // of the mark's objects
} rm_census_row;

typedef struct rm_census {
    RM_ARRAY(rm_census_row) rows; // most bytes first
    rm_census_row total;          // of the objects
    rm_census_row plain;          // the blocks that are not objects
} rm_census;

// Equal for the classes that share a row. Each of Swift's contexts and boxes has metadata of its
// own, and all of one kind have one name.
static inline uint64_t rm_row_key(const rm_class *cls) {
    return cls->swift_kind == RM_SWIFT_INSTANCE ? cls->address : cls->swift_kind;
}

// Walks the heap's nodes and a mark's side by side. All zeros, with a heap, is at the start.
typedef struct rm_object_walk {
    const rm_heap *heap;
    const rm_mark *since; // null for all
    size_t node, marked;
    // Unless null, counts for each of the mark's classes, and then for plain blocks.
    uint64_t *survivors;
} rm_object_walk;

// The next live object or plain block that the mark does not have, or null. An address counts as
// the same object for as long as its class stays the same, apart from key-value observing, and as
// the same plain block for as long as its size does.
const rm_node *rm_next_block(rm_object_walk *walk);
// The same for objects alone.
const rm_node *rm_next_object(rm_object_walk *walk);

rm_mark rm_mark_heap(rm_arena *arena, const rm_heap *heap);
// With a mark, the rows count only what is new and what is gone, and nothing as possible.
rm_census rm_take_census(rm_arena *arena, const rm_heap *heap, const rm_mark *since);
