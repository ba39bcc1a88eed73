// One pass over the target's memory, and what is kept of it: where each object and buffer starts,
// and each word that points into the heap. docs/commands/heap.md says what counts as proof.
#pragma once

#include "runtime_model/objc/objects/object.h"
#include "runtime_model/target/mappings.h"

#define RM_MAX_HEAP_NODES 500000000
#define RM_MAX_HEAP_POINTERS 2000000000
#define RM_MAX_THREADS 65536

// A stretch of memory.
typedef enum rm_node_kind {
    RM_NODE_OBJECT,
    RM_NODE_POSSIBLE, // starts with an isa, without proof that it is an object
    RM_NODE_CELL,     // of a __block variable
    RM_NODE_BUFFER,   // a block that the allocator's records show in use
    // Where no allocator's records could be read:
    RM_NODE_INFERRED, // starts where something points
    RM_NODE_TAIL,     // follows an object that may be larger than its class says
    RM_NODE_GAP,      // nothing points to it

    RM_NODE_STALE, // starts as freed memory does, so a pointer to it proves nothing
    RM_NODE_FREED, // on a free list, or otherwise known to hold nothing
    RM_NODE_POOL,
    RM_NODE_GLOBALS,
    RM_NODE_STACK,
    // The graph adds these two, at addresses that no process has.
    RM_NODE_REGISTERS,
    RM_NODE_UNSEEN, // stands for classes, and other holders of associations that have no node
} rm_node_kind;

enum {
    RM_COUNT_NOT_KEPT = 255,
    RM_MAY_HAVE_WEAK_VARIABLES = 1 << 15, // in a node's head
};
#define RM_NO_NODE UINT32_MAX

typedef struct rm_node {
    uint64_t head; // the address, the kind and a small retain count
    union {
        uint32_t type;  // of an object or a possible one
        uint32_t words; // the size of anything else
    };
    uint32_t first_pointer; // its pointers run up to the next node's
} rm_node;

// What the objects of one class share, or the blocks of one literal.
typedef struct rm_heap_type {
    const rm_class *cls;
    const rm_decoder *decoder;
    uint64_t size, malloc_size;
    uint64_t live, possible; // how many there are
    rm_summary closure;      // all zeros for any other type
    uint64_t example;        // the address of one closure

    bool needs_raw_isa, is_os_object;
    // The rest is set by rm_prepare_type.
    bool is_prepared;
    bool is_open_ended;               // instances may be larger than `size`
    const rm_instance_layout *layout; // null when it cannot be read
    uint64_t strong_words; // a bit for each of the first 64 words that must be an object or nil
    uint8_t *strengths;    // rm_strength_in_type's memo
} rm_heap_type;

typedef struct rm_heap_thread {
    rm_thread thread;
    rm_range stack; // the part in use
} rm_heap_thread;

// A pointer keeps only the low bits of where it is stored; its band has the rest.
typedef struct rm_band {
    uint64_t start;
    size_t first_pointer;
} rm_band;

enum { RM_BAND_BITS = 20 }; // of a count of words

typedef struct rm_heap {
    rm_request *request;         // the current one: whoever keeps the heap sets it for each
    rm_arena *arena;             // owns everything here
    RM_ARRAY(rm_node) nodes;     // by address
    RM_ARRAY(uint64_t) pointers; // by where they are stored; read with the functions below
    RM_ARRAY(rm_band) bands;
    RM_ARRAY(rm_heap_type) types;
    RM_ARRAY(rm_heap_thread) threads;

    uint64_t bytes_read, bytes_skipped, bytes_unreadable;
    bool was_stopped;            // the request was cancelled
    uint64_t bytes_left;         // when it was; 0 if the scan had not begun
    uint64_t without_allocator;  // live objects where no allocator's records could be read
    bool is_restricted;          // to a range
    const char *missing_classes; // why objects of some classes may be missing, or null
} rm_heap;

// Scans all memory that can hold objects or, unless `range` is empty, that range beside the stacks
// and globals. The heap is allocated in `arena`, and holds as long as the snapshot does. A request
// that is cancelled gives what was found so far.
bool rm_scan_heap(rm_request *request, rm_arena *arena, rm_range range, rm_heap *heap);

static inline bool rm_saw_everything(const rm_heap *heap) {
    return !heap->is_restricted && !heap->was_stopped && !heap->bytes_unreadable;
}

static inline uint64_t rm_node_head(uint64_t address, rm_node_kind kind, uint64_t count) {
    return address << 16 | (uint64_t)kind << 8 |
           (count < RM_COUNT_NOT_KEPT ? count : RM_COUNT_NOT_KEPT);
}

static inline uint64_t rm_node_address(const rm_node *node) {
    return node->head >> 16;
}

static inline rm_node_kind rm_kind_of(const rm_node *node) {
    return (rm_node_kind)(node->head >> 8 & 0x7f);
}

static inline unsigned rm_kept_count(const rm_node *node) {
    return node->head & 0xff;
}

static inline bool rm_has_type(const rm_node *node) {
    return rm_kind_of(node) <= RM_NODE_POSSIBLE;
}

static inline rm_heap_type *rm_type_of(const rm_heap *heap, const rm_node *node) {
    return &heap->types.items[node->type];
}

static inline uint64_t rm_node_size(const rm_heap *heap, const rm_node *node) {
    return rm_has_type(node) ? rm_type_of(heap, node)->size : UINT64_C(8) * node->words;
}

static inline size_t rm_end_of_pointers(const rm_heap *heap, size_t node) {
    return node + 1 < heap->nodes.count ? heap->nodes.items[node + 1].first_pointer
                                        : heap->pointers.count;
}

static inline uint64_t rm_pointer_value(const rm_heap *heap, size_t pointer) {
    return heap->pointers.items[pointer] >> RM_BAND_BITS << 3;
}

// The thread of an RM_NODE_REGISTERS.
static inline const rm_thread *rm_thread_of_registers(const rm_heap *heap, const rm_node *node) {
    return &heap->threads.items[rm_node_address(node) - RM_ADDRESS_LIMIT].thread;
}

// Where a pointer is stored.
uint64_t rm_pointer_slot(const rm_heap *heap, size_t pointer);
// The first pointer that is stored at or after an address.
size_t rm_first_pointer_from(const rm_heap *heap, uint64_t slot);
// The node that covers an address, or RM_NO_NODE.
uint32_t rm_node_around(const rm_heap *heap, uint64_t address);

// For the next two, the node has a type.

bool rm_object_of_node(const rm_heap *heap, const rm_node *node, rm_object *object);
// From the scan where that kept it, and otherwise from the target.
rm_retain_count rm_node_retains(const rm_heap *heap, const rm_node *node);
