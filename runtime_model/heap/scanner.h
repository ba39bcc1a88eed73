// The state of a scan, and the steps that its parts share. Private to the scan.
//
// The first pass goes up through the zones' regions (blocks.c) and through memory that must be
// guessed at (guess.c), appending nodes and pointers in order of address. The second (roots.c)
// reads what only a graph needs into lists of its own, and merges them in.
#pragma once

#include "runtime_model/heap/class_index.h"
#include "runtime_model/heap/filter.h"
#include "runtime_model/heap/plan.h"
#include "runtime_model/objc/tables/autorelease_pool.h"
#include "runtime_model/swift/counts.h"

enum {
    RM_OBJECT_HEAD = 512, // how much of an object is looked at to classify it
    // So that an offset in a node always fits an edge, no more of one is read.
    RM_LARGEST_NODE = 1 << 30,
    RM_KNOWN_ISA_BITS = 10,
};

#define RM_BAND_BYTES (UINT64_C(8) << RM_BAND_BITS)

// What the header alone says of memory that starts with an isa.
typedef enum rm_header_state {
    RM_HEADER_INVALID,
    RM_HEADER_LIVE,
    RM_HEADER_RAW,        // a plain class pointer, as the class's instances have
    RM_HEADER_UNEXPECTED, // a plain class pointer, where the instances have packed isas
    RM_HEADER_UNKNOWN,    // a packed isa whose fields cannot be told
    RM_HEADER_DEALLOCATING,
    RM_HEADER_ZOMBIE,
} rm_header_state;

typedef struct rm_header {
    rm_header_state state;
    uint32_t type;
    uint16_t bits; // for a node's head: the count, and RM_MAY_HAVE_WEAK_VARIABLES
} rm_header;

// How likely a candidate is to be an object. A reference of known strength makes any of them live.
typedef enum rm_likelihood {
    RM_POSSIBLE_IF_POINTED_TO,
    RM_POSSIBLE,
    RM_LIVE_IF_POINTED_TO, // and otherwise possible
    RM_LIVE,
} rm_likelihood;

// Memory that may be an object, and is part of a buffer or a gap until the pointers to it are
// known.
typedef struct rm_candidate {
    uint64_t address;
    rm_header header;
    rm_likelihood likelihood;
} rm_candidate;

// A packed isa that has been found live, or the metadata of a Swift object. Nearly every object has
// the very word of an earlier one.
typedef struct rm_known_isa {
    uint64_t word;
    rm_header header;
    uint32_t least_size, most_size; // of a block without extra bytes
    // The bytes that may hold pointers, if the object is Swift's. Its count is then not the
    // header's.
    uint32_t swift_extent;
} rm_known_isa;

// A block that has the form of a Swift object's side entry.
typedef struct rm_likely_entry {
    uint64_t address, object, counts;
} rm_likely_entry;

typedef struct rm_scanner {
    rm_heap *heap;
    rm_heap *lists; // whose nodes, pointers and bands are being appended to
    rm_request *request;
    rm_scan_mode mode;
    rm_plan plan;
    rm_stream stream;
    rm_class_index classes;
    rm_map closure_types;
    rm_pool_page pool;

    rm_range area;                        // being read
    uint64_t bytes_before, bytes_planned; // of the areas before that one, and of all
    uint64_t prepared_window; // the stream's bytes_read when room was last made for a window
    bool has_stopped, is_over_limit;

    rm_ranges targets; // the memory that a pointer must lead to, to be kept
    rm_filter target_filter;
    uint64_t untagged_bits;
    uint64_t band_end;

    bool is_guessing; // each node that is made is marked so
    bool has_recognized_glibc;
    RM_ARRAY(struct rm_chunk_link) linked_chunks; // may be in one of glibc's fast bins

    RM_ARRAY(rm_candidate) candidates;
    RM_ARRAY(rm_likely_entry) likely_entries;
    size_t unmatched_objects; // of Swift's, whose side entries have not been found
    rm_ranges large_bodies;   // of blocks, left for the second pass
    rm_known_isa known_isas[1 << RM_KNOWN_ISA_BITS];
} rm_scanner;

// record.c: reading memory, and appending what is found

// Reports progress. False once the scan has been cancelled or is over a limit.
bool rm_scan_goes_on(rm_scanner *scanner, uint64_t address);
// How many bytes from `address` to `end` are in hand: at least `wanted` unless `end`, a hole or the
// end of the scan comes first. The next call may move them.
size_t rm_look_at(rm_scanner *scanner, uint64_t address, uint64_t end, size_t wanted);

static inline const uint64_t *rm_words_at(const rm_scanner *scanner, uint64_t address) {
    const void *words = scanner->stream.bytes + (address - scanner->stream.held.start);
    return words;
}

// Where to go on after rm_look_at gave nothing. What is passed counts as unreadable, except that
// with `allows_holes` memory that is not mapped does not.
uint64_t rm_pass_unreadable(rm_scanner *scanner, uint64_t address, uint64_t end, bool allows_holes);

// Makes room for that many more of each.
void rm_reserve_lists(rm_scanner *scanner, size_t nodes, size_t pointers);
// Makes the band of an address the current one.
void rm_enter_band(rm_scanner *scanner, uint64_t address);
// Sets `targets` from the plan, which has fewer once the stacks are known.
void rm_choose_targets(rm_scanner *scanner);

// The filter alone passes too many random words.
static inline bool rm_is_target(const rm_scanner *scanner, uint64_t address) {
    return rm_filter_passes(&scanner->target_filter, address) &&
           rm_range_around(&scanner->targets, address);
}

static inline uint64_t rm_pack_pointer(uint64_t value, bool has_high_bits, uint64_t slot) {
    return value << (RM_BAND_BITS + 1) | (uint64_t)has_high_bits << RM_BAND_BITS |
           slot % RM_BAND_BYTES / 8;
}

// Keeps the pointers among the words that are stored from `address` to `end`.
void rm_keep_pointers(rm_scanner *scanner, const uint64_t *words, uint64_t address, uint64_t end);
// The same for words that are yet to be read.
void rm_read_pointers(rm_scanner *scanner, uint64_t address, uint64_t end, bool allows_holes);
// The same for the ivars of an object, whose start is in hand.
void rm_read_ivars(rm_scanner *scanner, const rm_heap_type *type, uint64_t object);

// A node whose pointers will be the next ones kept.
rm_node rm_make_node(const rm_scanner *scanner, uint64_t address, uint64_t size, rm_node_kind kind);
// Gives it a type, and what the header says.
void rm_apply_header(rm_node *node, rm_header header);
void rm_add_node(rm_scanner *scanner, rm_node node);
// Adds a node to the heap's totals or, with a `change` of -1, takes it out.
void rm_count_node(rm_heap *heap, const rm_node *node, int change);
// Whether a page of an autorelease pool starts at `address`, whose first word is in hand.
bool rm_is_pool_page(rm_scanner *scanner, uint64_t address, uint64_t end);
// Keeps the entries of the page that rm_is_pool_page has just accepted.
void rm_keep_pool_entries(rm_scanner *scanner);

// header.c

static inline rm_known_isa *rm_known_isa_for(rm_scanner *scanner, uint64_t word) {
    return &scanner->known_isas[rm_hash_word(word) >> (64 - RM_KNOWN_ISA_BITS)];
}

// Of the `room` bytes at `address`, RM_OBJECT_HEAD or all are in hand.
rm_header rm_read_header(rm_scanner *scanner, rm_class_slot *slot, uint64_t address, uint64_t room);
// The bits of a node's head, for counts that are inline.
static inline uint16_t rm_swift_head_bits(rm_swift_counts counts) {
    if (counts.is_deiniting)
        return (uint16_t)(RM_IS_DEALLOCATING | rm_min(counts.unowned, RM_COUNT_NOT_KEPT));
    return (uint16_t)rm_min(counts.strong, RM_COUNT_NOT_KEPT);
}

// Whether each strong ivar of an instance at `address` is nil, an address or a tagged pointer.
bool rm_has_likely_ivars(rm_scanner *scanner, rm_heap_type *type, uint64_t address);

// blocks.c

// Fails, with nothing added, where the region's records cannot be used.
bool rm_scan_region(rm_scanner *scanner, const rm_zone_region *region);

// known_objects.c

// The scan's inner loop: records the first blocks of a run that are live objects with one known
// isa, in hand and in one band. Returns how many those were.
size_t rm_record_known_objects(rm_scanner *scanner, rm_block_run run);

// side_entries.c

// Remembers the block if it may be a side entry. Its start is in hand.
void rm_note_side_entry(rm_scanner *scanner, rm_range block);
// Marks the entries whose objects point back, and gives those objects their counts.
void rm_match_side_entries(rm_scanner *scanner);

// guess.c

void rm_guess_range(rm_scanner *scanner, rm_range range);
// Records a block of a recognized region that is no object, and looks for objects inside it.
void rm_guess_buffer(rm_scanner *scanner, rm_range block);

// free_signs.c: what a free block looks like, where no records say that it is free

// `words` are the first two at the address.
bool rm_looks_freed_by_libmalloc(const rm_scanner *scanner, uint64_t address,
                                 const uint64_t words[2]);
// Whether the block, whose start is in hand, is in a thread's cache. One that may be in a fast bin
// is remembered for rm_free_fast_bins, which needs the roots.
bool rm_looks_freed_by_glibc(rm_scanner *scanner, rm_range block);
void rm_free_fast_bins(rm_scanner *scanner);

// inferred.c

// Takes each address in a gap that is pointed to for the start of a buffer.
void rm_infer_buffers(rm_heap *heap);

// candidates.c

// Makes nodes of the candidates, by what points to each.
void rm_resolve_candidates(rm_scanner *scanner);

// roots.c

bool rm_read_roots(rm_scanner *scanner);

// merge.c

typedef RM_ARRAY(rm_node) rm_new_nodes;

// Adds nodes, which are in order of address and get the pointers stored in them. One at the address
// of an old node replaces it, and one inside an old node cuts it short. Frees the list.
void rm_insert_nodes(rm_heap *heap, rm_new_nodes *added);
// Moves the nodes and pointers of `from`, which were read from other memory, into `heap`.
void rm_merge_lists(rm_heap *heap, rm_heap *from);

static inline uint64_t rm_node_end(const rm_node *node) {
    return rm_node_address(node) + UINT64_C(8) * node->words;
}

// A guessed node for the part of another from `address` on.
static inline rm_node rm_rest_of_node(const rm_node *node, uint64_t address, rm_node_kind kind) {
    return (rm_node){.head = rm_node_head(address, kind, RM_COUNT_NOT_KEPT) | RM_IS_GUESSED,
                     .words = (uint32_t)((rm_node_end(node) - address) / 8)};
}
