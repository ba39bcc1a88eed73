// Makes edges of the pointers in Swift's objects, as their decoders explain them.
//
// In most classes a word is always the same kind of reference, and the scan's pointers are enough.
// Where that depends on the value, the object is read again, with its neighbours of the same sort.
#include "runtime_model/blocks/swift_closure.h"
#include "runtime_model/graph/builder.h"
#include "runtime_model/graph/closures.h"
#include "runtime_model/graph/search.h"
#include "runtime_model/heap/strengths.h"
#include "runtime_model/heap/types.h"
#include "runtime_model/swift/counts.h"
#include "runtime_model/swift/references.h"

enum {
    MOST_FIXED_WORDS = 64,
    LARGEST_DECODED = 1 << 30, // as much of a block as the scan reads
    // Reading this much that is not needed costs less than another round trip.
    WIDEST_GAP = 64 << 10,
};

typedef struct rm_fixed_words {
    bool is_known;
    uint64_t needs_bytes; // a bit for each word: the scan's pointer is not enough there
    // As rm_fixed_reference_in gives them, with a mask of 0 for a word that is no reference.
    rm_swift_reference *references;
} rm_fixed_words;

static void find_fixed_words(rm_builder *b, const rm_heap_type *type, rm_fixed_words *words) {
    rm_request *request = b->heap->request;
    *words = (rm_fixed_words){.is_known = true, .needs_bytes = UINT64_MAX};
    if (!type->has_fixed_references)
        return;
    words->needs_bytes = 0;
    words->references = rm_alloc(b->arena, MOST_FIXED_WORDS, sizeof(rm_swift_reference));
    size_t count = type->decoder->has_tail ? MOST_FIXED_WORDS : type->size / 8;
    for (size_t i = 1; i < rm_min(count, MOST_FIXED_WORDS); i++) {
        rm_swift_reference found;
        if (!rm_fixed_reference_in(request, type->decoder, type->cls, 8 * i, &found))
            continue;
        words->references[i] = found;
        // The scan does not keep a closure's code.
        words->needs_bytes |= (uint64_t)(found.kind == RM_SWIFT_TO_CONTEXT) << i;
    }
}

static const rm_fixed_words *fixed_words_of(rm_builder *b, const rm_node *node) {
    if (!b->fixed_words)
        b->fixed_words = rm_alloc(b->arena, b->heap->types.count, sizeof(rm_fixed_words));
    rm_fixed_words *words = &b->fixed_words[node->type];
    if (!words->is_known)
        find_fixed_words(b, rm_type_of(b->heap, node), words);
    return words;
}

// Bits above an address may be a tag that says that it is none, as in a small string.
static inline bool needs_bytes(rm_builder *b, uint32_t from) {
    const rm_heap *heap = b->heap;
    const rm_node *node = &heap->nodes.items[from];
    if (rm_type_of(heap, node)->decoder->is_root)
        return true;
    for (size_t i = node->first_pointer, end = rm_end_of_pointers(heap, from); i < end; i++) {
        uint64_t word = rm_pointer_offset(heap, node, i) / 8;
        if (word >= MOST_FIXED_WORDS || fixed_words_of(b, node)->needs_bytes >> word & 1 ||
            rm_pointer_has_high_bits(heap, i))
            return true;
    }
    return false;
}

static bool is_read_again(rm_builder *b, uint32_t from) {
    const rm_node *node = &b->heap->nodes.items[from];
    if (rm_kind_of(node) != RM_NODE_OBJECT)
        return false;
    const rm_heap_type *type = rm_type_of(b->heap, node);
    return type->is_swift ? needs_bytes(b, from) : type->closure.wraps_swift_closure;
}

// Where the last object ends that is worth fetching together with this one.
static uint64_t end_of_neighbours(rm_builder *b, uint32_t from) {
    const rm_heap *heap = b->heap;
    uint64_t start = rm_address_at(b->graph, from), limit = start + RM_LARGEST_FETCH;
    uint64_t end = start + rm_node_size(heap, &heap->nodes.items[from]);
    const rm_mappings *mappings = rm_list_mappings(heap->request);
    const rm_region *mapping = mappings ? rm_mapping_at(mappings, start) : NULL;
    if (mapping)
        limit = rm_min(limit, rm_range_end(mapping->range));
    for (uint32_t i = from + 1; i < heap->nodes.count; i++) {
        const rm_node *node = &heap->nodes.items[i];
        uint64_t address = rm_node_address(node);
        if (address - end > WIDEST_GAP || address + rm_node_size(heap, node) > limit)
            break;
        if (is_read_again(b, i))
            end = address + rm_node_size(heap, node);
    }
    return end;
}

// Null when the block cannot be read. The bytes last until the next call.
static const uint8_t *read_block(rm_builder *b, rm_request *request, uint32_t from, uint64_t size) {
    uint64_t address = rm_address_at(b->graph, from);
    if (size > RM_STREAM_REACH) {
        b->large_block = rm_resize(b->arena, b->large_block, size, 1);
        return rm_read_once(request, address, size, b->large_block) == size ? b->large_block : NULL;
    }
    // Other decoders may have fetched this part of the heap already.
    if (address + size > rm_range_end(b->stream.held) && size <= sizeof b->cached_block &&
        rm_read_cached(request, address, size, b->cached_block))
        return b->cached_block;
    if (!b->stream.bytes) {
        rm_arena *scratch = rm_switch_arena(request, b->arena);
        b->stream = rm_open_stream(request);
        rm_switch_arena(request, scratch);
    }
    if (address + size > rm_range_end(b->stream.held))
        b->stream.limit = end_of_neighbours(b, from);
    return rm_stream_at(&b->stream, address, size);
}

static void keep_reference(void *builder, rm_swift_reference reference) {
    rm_builder *b = builder;
    RM_PUSH(b->arena, b->references, reference);
}

// Fills in the builder's references, and returns the object's bytes. Null when nothing is known.
static const uint8_t *decode(rm_builder *b, uint32_t from) {
    const rm_node *node = &b->heap->nodes.items[from];
    const rm_heap_type *type = rm_type_of(b->heap, node);
    rm_object object = rm_object_of_type(type, rm_node_address(node));
    uint64_t size = rm_node_size(b->heap, node);
    rm_request *request = rm_begin_reading(b, from);
    const uint8_t *bytes =
        request && size <= LARGEST_DECODED ? read_block(b, request, from, size) : NULL;
    if (type->decoder->is_root && (!bytes || type->decoder->is_root(request, &object, bytes, size)))
        rm_note_kept_object(b, from, "Swift's runtime, until the task finishes", false);
    b->references.count = 0;
    rm_swift_visitor visitor = {b, keep_reference};
    return bytes && rm_each_reference_in(request, &object, bytes, size, visitor) ? bytes : NULL;
}

// Only a reference tells a side entry whose object is gone from any other buffer.
static void mark_side_entry(rm_builder *b, const rm_word *w, uint32_t to) {
    if (rm_kind_at(b->graph, to) == RM_NODE_BUFFER && rm_address_at(b->graph, to) == w->address)
        b->graph->kinds[to] = RM_NODE_SIDE_ENTRY;
}

// Returns the node that the word leads to, or RM_NO_NODE.
static inline uint32_t follow(rm_builder *b, const rm_word *w, rm_swift_reference_kind kind) {
    uint32_t to = rm_look_up_node(&b->index, w->address);
    if (to == RM_NO_NODE)
        return to;
    if (kind == RM_SWIFT_TO_SIDE_ENTRY)
        mark_side_entry(b, w, to);
    rm_link_word(b, w, to);
    return to;
}

// Whether a word that is no reference to Swift may hold memory all the same: an integer may be a
// pointer in disguise, and C code may have made the object larger than its class.
static bool may_be_pointer(rm_builder *b, uint32_t from, const uint8_t *bytes, uint64_t offset) {
    const rm_node *node = &b->heap->nodes.items[from];
    const rm_heap_type *type = rm_type_of(b->heap, node);
    if (offset >= type->size && !type->decoder->has_tail)
        return true;
    rm_object object = rm_object_of_type(type, rm_node_address(node));
    return rm_is_number_in(b->heap->request, &object, bytes, rm_node_size(b->heap, node), offset);
}

static bool is_count_word(const rm_heap_type *type, uint64_t offset) {
    return offset == RM_SWIFT_OBJECT_COUNTS && type->cls->uses_swift_counts;
}

static rm_word word_at(const rm_heap *heap, uint32_t from, size_t pointer) {
    return (rm_word){from, rm_pointer_offset(heap, &heap->nodes.items[from], pointer),
                     rm_pointer_value(heap, pointer), false, RM_STRENGTH_UNKNOWN};
}

// An object has a weak count of its own on its side entry.
static void link_count_word(rm_builder *b, rm_word w) {
    w.strength = RM_WEAK;
    follow(b, &w, RM_SWIFT_TO_SIDE_ENTRY);
}

static rm_strength strength_of(rm_builder *b, rm_heap_type *type, rm_swift_reference reference) {
    // The system's classes keep retains in Unmanaged, and a doubt about those helps no one.
    if (reference.strength == RM_UNRETAINED && type->is_system && !type->is_storage)
        return RM_STRENGTH_UNKNOWN;
    // For an ivar of an Objective-C superclass, a property may tell what the layout does not.
    if (reference.strength != RM_STRENGTH_UNKNOWN || type->cls->uses_swift_counts)
        return reference.strength;
    const rm_ivar *ivar = rm_ivar_at(type->layout, reference.offset);
    return ivar && !ivar->owner->is_swift ? rm_strength_in_type(b->heap, type, reference.offset)
                                          : RM_STRENGTH_UNKNOWN;
}

static void link_fixed(rm_builder *b, uint32_t from) {
    const rm_heap *heap = b->heap;
    const rm_node *node = &heap->nodes.items[from];
    rm_heap_type *type = rm_type_of(heap, node);
    for (size_t i = node->first_pointer, end = rm_end_of_pointers(heap, from); i < end; i++) {
        rm_look_ahead(b, i);
        if (rm_is_claimed(b, i) && type->decoder->list_held)
            continue;
        rm_word w = word_at(heap, from, i);
        const rm_swift_reference *fixed = &b->fixed_words[node->type].references[w.offset / 8];
        if (fixed->pointer) {
            w.address &= fixed->pointer;
            w.strength = strength_of(b, type, *fixed);
            follow(b, &w, fixed->kind);
        } else if (is_count_word(type, w.offset)) {
            link_count_word(b, w);
        } else if (may_be_pointer(b, from, NULL, w.offset)) {
            follow(b, &w, RM_SWIFT_TO_UNKNOWN);
        }
    }
}

// A closure's code is in the word before its context, which is at `offset` and leads to `to`.
static void keep_code(rm_builder *b, uint32_t from, const uint8_t *bytes, uint64_t offset,
                      uint32_t to) {
    uint64_t code = rm_strip_code(b->heap->request, rm_u64(bytes + offset - sizeof(uint64_t)));
    if (to != RM_NO_NODE)
        rm_keep_closure_code(b->arena, b->graph, from, offset, to, code);
}

static void link_reference(rm_builder *b, rm_word w, rm_swift_reference reference,
                           const uint8_t *bytes) {
    w.address = reference.pointer % RM_ADDRESS_LIMIT;
    w.strength = strength_of(b, rm_type_of(b->heap, &b->heap->nodes.items[w.from]), reference);
    uint32_t to = follow(b, &w, reference.kind);
    if (reference.kind == RM_SWIFT_TO_CONTEXT)
        keep_code(b, w.from, bytes, w.offset, to);
}

// The scan has a pointer for each reference that leads into the heap, and both are in order.
static void link_decoded(rm_builder *b, uint32_t from) {
    const rm_heap *heap = b->heap;
    const rm_node *node = &heap->nodes.items[from];
    const uint8_t *bytes = decode(b, from);
    const rm_swift_reference *references = b->references.items;
    size_t next = 0, count = bytes ? b->references.count : 0;
    for (size_t i = node->first_pointer, end = rm_end_of_pointers(heap, from); i < end; i++) {
        rm_look_ahead(b, i);
        if (rm_is_claimed(b, i) && rm_type_of(heap, node)->decoder->list_held)
            continue;
        rm_word w = word_at(heap, from, i);
        while (next < count && references[next].offset < w.offset)
            next++;
        if (is_count_word(rm_type_of(heap, node), w.offset))
            link_count_word(b, w);
        else if (next < count && references[next].offset == w.offset)
            link_reference(b, w, references[next], bytes);
        else if (!bytes || may_be_pointer(b, from, bytes, w.offset))
            follow(b, &w, RM_SWIFT_TO_UNKNOWN);
    }
}

void rm_link_swift_object(rm_builder *b, uint32_t from) {
    if (needs_bytes(b, from))
        link_decoded(b, from);
    else
        link_fixed(b, from);
}

void rm_note_wrapped_closure(rm_builder *b, uint32_t from) {
    rm_request *request = rm_begin_reading(b, from);
    const uint8_t *bytes = request ? read_block(b, request, from, RM_WRAPPER_SIZE) : NULL;
    if (!bytes)
        return;
    uint64_t context = rm_strip_memory_tag(request, rm_u64(bytes + RM_WRAPPED_CONTEXT));
    keep_code(b, from, bytes, RM_WRAPPED_CONTEXT, rm_look_up_node(&b->index, context));
}

// An entry's other words are counts and padding. So is the first, once the object is gone.
static uint32_t object_of_entry(rm_builder *b, uint32_t entry) {
    const rm_node *node = &b->heap->nodes.items[entry];
    if (rm_kind_of(node) != RM_NODE_SIDE_ENTRY ||
        node->first_pointer == rm_end_of_pointers(b->heap, entry))
        return RM_NO_NODE;
    return rm_look_up_node(&b->index, rm_pointer_value(b->heap, node->first_pointer));
}

void rm_link_side_entry(rm_builder *b, uint32_t from) {
    uint32_t to = object_of_entry(b, from);
    if (to == RM_NO_NODE || rm_kind_at(b->graph, to) != RM_NODE_OBJECT)
        return;
    rm_word w = word_at(b->heap, from, b->heap->nodes.items[from].first_pointer);
    w.strength = RM_WEAK;
    rm_link_word(b, &w, to);
}

// In the middle of a release, a thread may have kept only the side entry, or only the count word.
void rm_link_through_side_entry(rm_builder *b, rm_word w, uint64_t value) {
    uint64_t in_counts = rm_decode_swift_counts(value).side_entry;
    uint32_t entry =
        rm_look_up_node(&b->index, in_counts ? in_counts % RM_ADDRESS_LIMIT : w.address);
    uint32_t to = entry == RM_NO_NODE ? entry : object_of_entry(b, entry);
    if (to == RM_NO_NODE)
        return;
    w.address = rm_address_at(b->graph, to);
    rm_link_word(b, &w, to);
}

typedef struct holders {
    uint32_t unowned;
    bool has_thread;
} holders;

static holders *find_holders(rm_builder *b) {
    const rm_graph *graph = b->graph;
    holders *found = rm_alloc_large(b->arena, graph->node_count, sizeof *found);
    for (uint32_t from = 0; from < graph->node_count; from++) {
        bool is_thread = rm_is_thread_root(rm_kind_at(graph, from));
        RM_EACH_EDGE (edge, graph, from) {
            if (edge->strength == RM_UNOWNED &&
                rm_kind_at(graph, edge->to) == RM_NODE_DEINITIALIZED)
                found[edge->to].unowned++;
            if (is_thread)
                found[edge->to].has_thread = true;
        }
    }
    return found;
}

// The counts do not say whether deinit has finished. But a thread that is still in it has the
// object's address, and one unowned count of its own. Any of the fields may then still be held.
void rm_link_deinitialized(rm_builder *b) {
    const rm_heap *heap = b->heap;
    rm_graph *graph = b->graph;
    holders *found = find_holders(b);
    for (uint32_t from = 0; from < heap->nodes.count; from++) {
        const rm_node *node = &heap->nodes.items[from];
        if (rm_kind_of(node) != RM_NODE_DEINITIALIZED)
            continue;
        bool may_be_in_deinit =
            found[from].has_thread && found[from].unowned != rm_kept_count(node);
        graph->spans[from].first = (uint32_t)graph->edges.count;
        for (size_t i = node->first_pointer; i < rm_end_of_pointers(heap, from); i++) {
            rm_word w = word_at(heap, from, i);
            if (w.offset == RM_SWIFT_OBJECT_COUNTS)
                link_count_word(b, w);
            else if (may_be_in_deinit)
                follow(b, &w, RM_SWIFT_TO_UNKNOWN);
        }
        graph->spans[from].end = (uint32_t)graph->edges.count;
    }
    rm_release(b->arena, found);
}

void rm_finish_swift_links(rm_builder *b) {
    for (size_t i = 0; b->fixed_words && i < b->heap->types.count; i++)
        rm_release(b->arena, b->fixed_words[i].references);
    void *finished[] = {b->fixed_words, b->stream.bytes, b->large_block, b->references.items};
    for (size_t i = 0; i < RM_COUNT_OF(finished); i++)
        rm_release(b->arena, finished[i]);
}
