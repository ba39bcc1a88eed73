// The heap at one stop: a node for each block in use, and each word that points into the heap.
// "Block" means a block from malloc here; an Objective-C block is called a closure.
//
// The allocators' records say where blocks are. Where they cannot be used, nodes are guessed from
// the contents of memory, and are marked so. docs/heap-scan.md says what is read and why.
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
    RM_NODE_CELL,     // of a __block variable; the scan takes it for a buffer
    // A Swift object whose deinit has begun. It keeps its type, and its count is the unowned one.
    RM_NODE_DEINITIALIZED,
    RM_NODE_SIDE_ENTRY, // of a Swift object; the scan takes it for a buffer once the object is
                        // freed
    RM_NODE_BUFFER,     // any other block that the allocator's records show in use
    // These three and RM_NODE_STALE are always guessed.
    RM_NODE_INFERRED, // starts where something points
    RM_NODE_TAIL,     // follows an object that may be larger than its class says
    RM_NODE_GAP,      // nothing points to it

    RM_NODE_ZOMBIE, // has its zombie class as its type, and no pointers
    RM_NODE_STALE,  // starts as freed memory does, so a pointer to it proves nothing
    RM_NODE_FREED,  // known to hold nothing; the scan makes no node for a free block
    RM_NODE_POOL,   // a block that is a page of an autorelease pool; its pointers are the entries

    // The roots. One without pointers has no node.
    RM_NODE_GLOBALS,
    RM_NODE_STACK,
    RM_NODE_MAPPING, // of no allocator, image or stack: thread-local storage, or the program's own
    // The graph adds these two, at addresses that no process has.
    RM_NODE_REGISTERS, // of one thread; it also holds the thread's parked return value
    // Stands for holders that have no node: classes with associations, and what runs Swift's tasks.
    RM_NODE_UNSEEN,
} rm_node_kind;

enum { RM_COUNT_NOT_KEPT = 255 };

// In a node's head.
enum {
    // Its count has reached 0. An RM_NODE_OBJECT holds its ivars until dealloc has run.
    RM_IS_DEALLOCATING = 1 << 13,
    // No allocator's records confirm the node, and an object's size is only that of its class.
    RM_IS_GUESSED = 1 << 14,
    RM_MAY_HAVE_WEAK_VARIABLES = 1 << 15,
};

#define RM_NO_NODE UINT32_MAX

// Packed, since there are millions.
typedef struct __attribute__((packed, aligned(4))) rm_node {
    uint64_t head;          // the address, the flags above, the kind and a small retain count
    uint32_t type;          // of an object of any sort
    uint32_t words;         // the size; of a block, what malloc_size gives
    uint32_t first_pointer; // its pointers run up to the next node's
} rm_node;

// What the objects of one class share, or the Objective-C blocks of one literal.
typedef struct rm_heap_type {
    const rm_class *cls;
    const rm_decoder *decoder;
    uint64_t size;        // of an instance without extra bytes
    uint64_t malloc_size; // predicted from that
    rm_summary closure;   // all zeros for any other type
    uint64_t example;     // the address of one closure

    uint64_t live, possible; // how many there are; one that is deallocating is neither
    uint64_t live_bytes;
    bool has_nodes;

    bool needs_raw_isa, is_os_object, is_system;
    bool is_swift;      // swift/references.h tells what it holds
    bool is_storage;    // of a Swift array, dictionary, set or string
    bool is_open_ended; // its instances are often larger than `size`
    // The rest is set by rm_prepare_type, which rm_scan_roots calls for all that have nodes.
    bool is_prepared;
    const rm_instance_layout *layout; // null when it cannot be read
    uint64_t strong_words;     // a bit for each of the first 64 words that must be an object or nil
    bool has_fixed_references; // of Swift's: as rm_has_fixed_references says
    bool has_cxx_ivars;        // or captures, with a class of the standard library
    // rm_strength_in_type's memo: for each word, its rm_strength plus 1, or 0 until it is asked.
    uint8_t *strengths;
    uint64_t strength_count;
} rm_heap_type;

typedef struct rm_heap_thread {
    rm_thread thread;
    rm_range stack;               // the part in use
    uint64_t parked, parked_slot; // as in rm_pool_state; 0 for none
} rm_heap_thread;

// A pointer keeps only the low bits of where it is stored; its band has the rest.
typedef struct rm_band {
    uint64_t start;
    size_t first_pointer;
} rm_band;

enum { RM_BAND_BITS = 16 }; // of a count of words

typedef enum rm_scan_mode {
    RM_SCAN_DEFAULT,
    RM_SCAN_ALL,   // also reads every mapping that the default leaves out
    RM_SCAN_GUESS, // asks no allocator
} rm_scan_mode;

typedef struct rm_scan_scope {
    rm_range range; // blocks are looked for only here, unless it is empty
    rm_scan_mode mode;
} rm_scan_scope;

// Writable memory that the scan chose not to read.
typedef struct rm_skipped_mapping {
    rm_range range;
    bool is_pointed_to; // by one of the heap's pointers; registers are not among them
} rm_skipped_mapping;

typedef struct rm_heap {
    rm_request *request;         // the current one: whoever keeps the heap sets it for each
    rm_arena *arena;             // owns everything here
    RM_ARRAY(rm_node) nodes;     // by address
    RM_ARRAY(uint64_t) pointers; // by where they are stored; read with the functions below
    RM_ARRAY(rm_band) bands;
    RM_ARRAY(rm_heap_type) types;
    uint64_t plain_blocks, plain_bytes;

    // These are whole once rm_scan_roots has run.
    RM_ARRAY(rm_heap_thread) threads;
    RM_ARRAY(rm_skipped_mapping) skipped;  // by address
    uint64_t bytes_skipped_but_pointed_to; // such memory may hold any block
    struct rm_scanner *scanner;            // null from then on
    bool has_inferred_buffers;

    uint64_t bytes_read, bytes_skipped, bytes_unreadable;
    bool was_stopped;    // the request was cancelled
    uint64_t bytes_left; // when it was; 0 if the scan had not begun
    bool is_restricted;  // to a range
    uint64_t bytes_guessed;
    const char *why_guessed;     // the first reason; null when there is none but the user's range
    uint64_t without_allocator;  // live objects that were guessed
    const char *missing_blocks;  // why some memory may be neither walked nor guessed at, or null
    const char *missing_classes; // why objects of some classes may be missing, or null
} rm_heap;

// The rest of a larger block waits for rm_scan_roots, which a census does without.
enum { RM_LARGEST_CENSUS_READ = 32 << 10 };

// Finds the blocks, and the pointers in objects and small buffers, which is enough for a census.
// The heap is allocated in `arena`, and holds as long as the snapshot does. A request that is
// cancelled gives what was found so far.
bool rm_scan_heap(rm_request *request, rm_arena *arena, rm_scan_scope scope, rm_heap *heap);
// Adds what a graph needs too: the roots, and the pointers in large blocks. It renumbers the nodes,
// and does nothing a second time. After a failure the heap is of no use.
bool rm_scan_roots(rm_heap *heap);

// Whether all memory that should have been read was. Skipped mappings are a separate matter.
static inline bool rm_saw_everything(const rm_heap *heap) {
    return !heap->is_restricted && !heap->was_stopped && !heap->bytes_unreadable &&
           !heap->missing_blocks;
}

static inline uint64_t rm_node_head(uint64_t address, rm_node_kind kind, uint64_t count) {
    return address << 16 | (uint64_t)kind << 8 |
           (count < RM_COUNT_NOT_KEPT ? count : RM_COUNT_NOT_KEPT);
}

static inline uint64_t rm_node_address(const rm_node *node) {
    return node->head >> 16;
}

static inline rm_node_kind rm_kind_of(const rm_node *node) {
    return (rm_node_kind)(node->head >> 8 & 0x1f);
}

static inline unsigned rm_kept_count(const rm_node *node) {
    return node->head & 0xff;
}

static inline bool rm_is_guessed(const rm_node *node) {
    return node->head & RM_IS_GUESSED;
}

static inline bool rm_is_deallocating(const rm_node *node) {
    return node->head & RM_IS_DEALLOCATING;
}

static inline bool rm_is_live_object(const rm_node *node) {
    return rm_kind_of(node) == RM_NODE_OBJECT && !rm_is_deallocating(node);
}

// A block that is certainly in use, and no live or possible object.
static inline bool rm_is_plain_block(const rm_node *node) {
    return rm_kind_of(node) >= RM_NODE_CELL && rm_kind_of(node) <= RM_NODE_BUFFER &&
           !rm_is_guessed(node);
}

// The context of a Swift closure, or a box. A box of fixed size has the metadata of a context.
static inline bool rm_is_context_or_box(const rm_heap_type *type) {
    return type->cls->swift_kind != RM_SWIFT_INSTANCE && type->cls->swift_kind != RM_SWIFT_TASK;
}

static inline bool rm_is_collection_type(const rm_heap_type *type) {
    return type->decoder->elements || type->is_storage;
}

// Its objects say more about the program than a closure, a box or a collection does.
static inline bool rm_is_ordinary_type(const rm_heap_type *type) {
    return !type->decoder->is_closure && !rm_is_collection_type(type) &&
           type->cls->swift_kind == RM_SWIFT_INSTANCE;
}

// An object or a possible one.
static inline bool rm_has_type(const rm_node *node) {
    return rm_kind_of(node) <= RM_NODE_POSSIBLE;
}

static inline rm_heap_type *rm_type_of(const rm_heap *heap, const rm_node *node) {
    return &heap->types.items[node->type];
}

// How far the node reaches.
static inline uint64_t rm_node_size(const rm_heap *heap, const rm_node *node) {
    (void)heap;
    return UINT64_C(8) * node->words;
}

// What freeing the node would give back: its size or, for a guessed object, the predicted one.
static inline uint64_t rm_node_bytes(const rm_heap *heap, const rm_node *node) {
    return rm_is_guessed(node) && rm_has_type(node) ? rm_type_of(heap, node)->malloc_size
                                                    : rm_node_size(heap, node);
}

static inline size_t rm_end_of_pointers(const rm_heap *heap, size_t node) {
    return node + 1 < heap->nodes.count ? heap->nodes.items[node + 1].first_pointer
                                        : heap->pointers.count;
}

// A pointer is any word, other than an isa, whose low 47 bits may be an address in the heap. It may
// point inside a block, carry flags in its low bits, or lead to no node at all.
static inline uint64_t rm_pointer_value(const rm_heap *heap, size_t pointer) {
    return heap->pointers.items[pointer] >> (RM_BAND_BITS + 1);
}

// Whether the word also has flags or a signature above the address. A memory tag does not count.
static inline bool rm_pointer_has_high_bits(const rm_heap *heap, size_t pointer) {
    return heap->pointers.items[pointer] >> RM_BAND_BITS & 1;
}

// Where a pointer is stored.
uint64_t rm_pointer_slot(const rm_heap *heap, size_t pointer);

// The same as an offset in the node that holds the pointer, nearly always without a search.
static inline uint64_t rm_pointer_offset(const rm_heap *heap, const rm_node *node, size_t pointer) {
    const uint64_t band_words = UINT64_C(1) << RM_BAND_BITS;
    if (node->words > band_words)
        return rm_pointer_slot(heap, pointer) - rm_node_address(node);
    return (heap->pointers.items[pointer] - rm_node_address(node) / 8) % band_words * 8;
}

// The thread of an RM_NODE_REGISTERS.
static inline const rm_heap_thread *rm_heap_thread_of(const rm_heap *heap, const rm_node *node) {
    return &heap->threads.items[rm_node_address(node) - RM_ADDRESS_LIMIT];
}

static inline const rm_thread *rm_thread_of_registers(const rm_heap *heap, const rm_node *node) {
    return &rm_heap_thread_of(heap, node)->thread;
}

// The first pointer that is stored at or after an address.
size_t rm_first_pointer_from(const rm_heap *heap, uint64_t slot);
// The node that covers an address, or RM_NO_NODE.
uint32_t rm_node_around(const rm_heap *heap, uint64_t address);

// For the next two, the node has a type.

bool rm_object_of_node(const rm_heap *heap, const rm_node *node, rm_object *object);
// From the scan where that kept it, and otherwise from the target.
rm_retain_count rm_node_retains(const rm_heap *heap, const rm_node *node);
