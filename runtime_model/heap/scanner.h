// The state of a scan, and the steps that the allocators' walkers share. Private to the scan.
#pragma once

#include "runtime_model/heap/filter.h"
#include "runtime_model/heap/types.h"
#include "runtime_model/malloc/layouts.h"
#include "runtime_model/objc/tables/autorelease_pool.h"

enum {
    RM_SCAN_WINDOW = RM_LARGEST_FETCH,
    RM_SCAN_PAGE = 4096,
    RM_KNOWN_ISA_BITS = 10,
    RM_SCAN_HEAD = 512, // how much of an object is looked at to judge it
};

// What is made of a word that names a class.
typedef enum rm_verdict {
    RM_NOT_AN_OBJECT,
    RM_DEAD,
    RM_LIVE,
    // The rest wait for the end of the scan. A reference of known strength proves any of them.
    RM_LIVE_IF_POINTED_TO, // and otherwise possible
    RM_POSSIBLE,
    RM_POSSIBLE_IF_POINTED_TO,
} rm_verdict;

typedef struct rm_candidate {
    uint64_t address;
    uint32_t type;
    uint8_t count;   // as a node keeps it
    uint8_t verdict; // an rm_verdict
    bool starts_block, may_have_weak_variables;
} rm_candidate;

static inline uint64_t rm_candidate_head(const rm_candidate *candidate, rm_node_kind kind) {
    return rm_node_head(candidate->address, kind, candidate->count) |
           (candidate->may_have_weak_variables ? RM_MAY_HAVE_WEAK_VARIABLES : 0);
}

typedef struct rm_class_slot {
    uint64_t address;
    uint32_t type;
    bool is_read;
} rm_class_slot;

// An isa word that has been judged live, with what the fast path needs of its class.
typedef struct rm_known_isa {
    uint64_t word, strong_words;
    uint32_t type, seen;  // `seen` is not yet in the type's count
    uint16_t size, rooms; // a block may have from `size` up to `size + rooms` bytes
    uint16_t head;        // a node's, without the address
} rm_known_isa;

// A block that starts as those on glibc's fast lists do.
typedef struct rm_linked_block {
    uint64_t address, next;
} rm_linked_block;

typedef struct rm_scanner {
    rm_heap *heap;
    rm_request *request;
    uint64_t bytes_before, bytes_planned; // of the areas before this one, and of all
    uint64_t area_start, area_end;
    bool has_stopped, is_over_limit;

    uint64_t *window;
    uint64_t window_start, window_end;
    rm_range unreadable; // the latest such stretch

    rm_map classes; // from each one's address to its slot
    rm_class_slot *class_slots;
    rm_map block_types;

    uint64_t pointer_mask, band_end;
    bool has_seen_glibc;
    RM_ARRAY(rm_candidate) candidates;
    RM_ARRAY(rm_linked_block) linked;
    rm_pool_page pool;
    rm_filter heap_areas;
    rm_known_isa known_isas[1 << RM_KNOWN_ISA_BITS];
} rm_scanner;

// window.c

size_t rm_fill_window(rm_scanner *scanner, uint64_t address);

// How many bytes from `address` on are in hand: `wanted` (half a window at most) or more, unless
// the area or readable memory ends first. 0 also once the scan has stopped.
static inline size_t rm_look_at(rm_scanner *scanner, uint64_t address, size_t wanted) {
    return address >= scanner->window_start && address + wanted <= scanner->window_end
               ? scanner->window_end - address
               : rm_fill_window(scanner, address);
}

static inline const uint64_t *rm_words_at(const rm_scanner *scanner, uint64_t address) {
    return scanner->window + (address - scanner->window_start) / 8;
}

// Where to go on after rm_look_at gave nothing.
uint64_t rm_pass_unreadable(rm_scanner *scanner, uint64_t address, uint64_t end);
// Two words from anywhere, without moving the window.
bool rm_peek(rm_scanner *scanner, uint64_t address, uint64_t words[2]);

// judge.c

bool rm_index_classes(rm_scanner *scanner);

// The slot of the class that a word would name as an isa, or null.
static inline rm_class_slot *rm_class_slot_of(const rm_scanner *scanner, uint64_t word) {
    const rm_abi *abi = scanner->request->abi;
    return rm_has_isa_form(abi, word) ? rm_map_get(&scanner->classes, word & abi->class_mask)
                                      : NULL;
}

// Whether a strong ivar could hold the word: nil, an aligned address or a tagged pointer.
bool rm_could_be_reference(const rm_scanner *scanner, uint64_t word);

typedef enum rm_setting {
    RM_STARTS_BLOCK,  // of an allocator, which gave `room` bytes
    RM_ANYWHERE,      // no records say where blocks start
    RM_OUT_OF_PLACE,  // outside the allocator's blocks, or just after another isa
    RM_INSIDE_BUFFER, // a block of the allocator that started earlier
} rm_setting;

// Judges the memory at `address`, whose first word names the class in `slot`. The window holds
// RM_SCAN_HEAD bytes of it, or all `room` that it can take.
rm_candidate rm_judge(rm_scanner *scanner, rm_class_slot *slot, uint64_t address, uint64_t room,
                      rm_setting setting);

// Adds what the fast path has seen of an isa to its type, and forgets the isa.
void rm_forget_isa(rm_heap *heap, rm_known_isa *known);

// record.c

// A block that the allocator has handed out.
void rm_record_block(rm_scanner *scanner, uint64_t address, uint64_t size);
// Memory of which no allocator says anything, from `address` until `end` or the end of an object
// that lies across it, which it returns. `gap` carries the open stretch from call to call.
typedef struct rm_gap {
    uint64_t start;
    size_t first_pointer;
    rm_node_kind kind;
} rm_gap;

rm_gap rm_open_gap(const rm_scanner *scanner, uint64_t address, rm_node_kind kind);
uint64_t rm_record_unknown(rm_scanner *scanner, rm_gap *gap, uint64_t address, uint64_t end);
void rm_close_gap(rm_scanner *scanner, const rm_gap *gap, uint64_t end);
// A stack or an image's data.
void rm_record_roots(rm_scanner *scanner, uint64_t address, uint64_t end, rm_node_kind kind);

// glibc.c and libmalloc.c. The walkers return where the allocator's memory ends.

// Where chunks start in the `span` bytes from `address`, or 0.
uint64_t rm_find_glibc_chunks(rm_scanner *scanner, uint64_t address, uint64_t span);
uint64_t rm_walk_glibc_chunks(rm_scanner *scanner, uint64_t chunk);
// Marks the buffers that are on a fast list as freed.
void rm_settle_fast_lists(rm_scanner *scanner);

// The size of the tiny or small region at `address`, or 0.
uint64_t rm_find_malloc_region(rm_scanner *scanner, uint64_t address);
uint64_t rm_walk_malloc_region(rm_scanner *scanner, uint64_t address, uint64_t size);
// Whether two words look like the start of a freed block of the nano or the tiny zone.
bool rm_looks_freed_by_libmalloc(const rm_scanner *scanner, uint64_t address,
                                 const uint64_t words[2]);

// settle.c

void rm_settle_candidates(rm_scanner *scanner);
