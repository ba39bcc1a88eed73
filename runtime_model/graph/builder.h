// The state of rm_build_graph, which first makes the edges (links.c, held.c and *_links.c), then
// sets them against the retain counts (counts.c), and then gives the verdicts (verdicts.c). Private
// to it.
#pragma once

#include "runtime_model/blocks/captures.h"
#include "runtime_model/graph/graph.h"
#include "runtime_model/graph/node_index.h"
#include "runtime_model/heap/large.h"
#include "runtime_model/memory/stream.h"
#include "runtime_model/objc/tables/autorelease_pool.h"
#include "runtime_model/types/swift/value.h"

// An object that a runtime keeps alive without a pointer.
typedef struct rm_kept_object {
    uint64_t address;
    uint32_t label;
    bool is_internal; // as in rm_held
} rm_kept_object;

typedef struct rm_builder {
    rm_graph *graph;
    const rm_heap *heap;
    rm_arena *arena;

    rm_node_index index;
    uint8_t *claimed;    // a bit for each pointer that a decoder has accounted for
    uint32_t last_table; // of associations, that was claimed

    // For Swift's objects.
    struct rm_fixed_words *fixed_words;               // for each type
    rm_stream stream;                                 // opened when first needed
    uint8_t *large_block;                             // the last that was too large for the stream
    _Alignas(16) uint8_t cached_block[RM_CACHE_LINE]; // the last that came from the cache
    RM_ARRAY(rm_swift_reference) references;

    // For the references that decoders list.
    uint32_t prefetched_until; // a node
    rm_map edge_names;         // by hash
    RM_ARRAY(rm_kept_object) kept_objects;

    // For C++ values.
    struct {
        rm_node_list cells; // that have C++ members
        RM_ARRAY(const struct rm_control_node *) controls;
        rm_map control_of_node;
        rm_known_links links;
        rm_control_classes control_classes;
        rm_destructors destructors;
        uint64_t visited;          // elements, so far
        uint32_t prefetched_until; // a node
    } cxx;

    // What the decoders allocate goes in the process's scratch arena, which is cleared now and
    // then.
    unsigned scratch_uses;
    rm_collection collection;
    rm_captures captures;
    rm_pool_page pool;
} rm_builder;

// The request for one more read about `node`. Null once the user has stopped the job.
rm_request *rm_begin_reading(rm_builder *builder, uint32_t node);
// Reads the cell of a __block variable that a node starts with, into the builder's captures.
bool rm_read_cell(rm_builder *builder, uint32_t node, rm_byref *cell);
// The current error, as the reason why one of the runtime's tables was not used.
const char *rm_keep_table_problem(rm_builder *builder);

// A word of memory, or a register, that may be a reference.
typedef struct rm_word {
    uint32_t from;
    uint64_t offset;  // in `from`
    uint64_t address; // that it points to
    bool has_high_bits;
    rm_strength strength;
} rm_word;

// Adds the edge, if there is one. `to` is the node around the word's address.
void rm_link_word(rm_builder *builder, const rm_word *word, uint32_t to);

// For a reference that a decoder vouches for.
void rm_add_reference(rm_builder *builder, uint64_t pointer, rm_strength strength, rm_role role,
                      uint64_t label, bool is_shared);
// For an rm_held that is meant to lead to a buffer, and does.
void rm_add_buffer_reference(rm_builder *builder, uint32_t to, rm_strength strength,
                             uint64_t label);
// Keeps the pointers in a range from becoming edges. Returns whether that had been done before.
bool rm_claim_range(rm_builder *builder, rm_range range);

static inline bool rm_is_claimed(const rm_builder *builder, size_t pointer) {
    return builder->claimed[pointer / 8] >> pointer % 8 & 1;
}

static inline void rm_claim_pointer(rm_builder *builder, size_t pointer) {
    builder->claimed[pointer / 8] |= (uint8_t)(1 << pointer % 8);
}

void rm_link_collection(rm_builder *builder, uint32_t from, const rm_heap_type *type);

void rm_link_pool(rm_builder *builder, uint32_t from);
void rm_link_registers(rm_builder *builder, uint32_t from);
// Claims the words that are dead, or that rm_link_registers accounts for.
void rm_claim_thread_words(rm_builder *builder, const rm_heap_thread *thread);

void rm_link_zones(rm_builder *builder);
// For one of the graph's associations.
void rm_link_association(rm_builder *builder, size_t index);

// Adds a list's edges, and claims its slots. It must come before the node's words are linked.
void rm_link_held(rm_builder *builder, uint32_t from, const rm_held_list *list);
// The same for an object whose decoder makes such a list.
void rm_link_listed(rm_builder *builder, uint32_t from);
// `keeper` is as in rm_held_list. rm_link_kept_objects adds these edges, once all are known.
void rm_note_kept_object(rm_builder *builder, uint32_t node, const char *keeper, bool is_internal);
void rm_link_kept_objects(rm_builder *builder);

// Pointers lead all over the heap, so the two cache misses of each lookup are started early.
RM_PREFETCHES void rm_look_ahead(rm_builder *builder, size_t pointer) {
    enum { NEAR = 16, FAR = 32 };
    const rm_heap *heap = builder->heap;
    if (pointer + FAR >= heap->pointers.count)
        return;
    __builtin_prefetch(rm_bucket_of(&builder->index, rm_pointer_value(heap, pointer + FAR)));
    const uint32_t *bucket = rm_bucket_of(&builder->index, rm_pointer_value(heap, pointer + NEAR));
    __builtin_prefetch(heap->nodes.items + bucket[0]);
    __builtin_prefetch(heap->nodes.items + bucket[1]);
}

// Adds the edges of a node's words that are not claimed.
void rm_link_words(rm_builder *builder, uint32_t from);

static inline bool rm_is_linked(const rm_graph *graph, uint32_t node) {
    return graph->spans[node].end != 0;
}

// For an object, before its words are linked.
void rm_link_cxx_ivars(rm_builder *builder, uint32_t from);
// Gives edges and spans to the nodes whose types only objects have told, once those have theirs.
void rm_link_cells_and_controls(rm_builder *builder);
// Whether the node is a shared_ptr's control block whose use count is `retains`.
bool rm_is_fully_shared(const rm_builder *builder, uint32_t node, uint32_t retains);

// For an object whose type is Swift's. Objects must come in order of address.
void rm_link_swift_object(rm_builder *builder, uint32_t from);
// For an Objective-C block that wraps a Swift closure, among those objects.
void rm_note_wrapped_closure(rm_builder *builder, uint32_t from);
void rm_link_side_entry(rm_builder *builder, uint32_t from);
// For a register with this value. It may lead to an object by way of its side entry.
void rm_link_through_side_entry(rm_builder *builder, rm_word word, uint64_t value);
// Gives the deinitialized objects their edges and spans, once all others have theirs.
void rm_link_deinitialized(rm_builder *builder);
void rm_finish_swift_links(rm_builder *builder);

// Fills in the graph's edges and spans.
void rm_link_nodes(rm_builder *builder);
// Fills in `may_be_held` and `has_matching_count`, and marks the edges that the weak table knows to
// be weak.
void rm_reconcile_counts(rm_builder *builder);
