// Whether a word is an isa, and of which class. Private to the scan.
//
// A word counts only if one of the runtime's lists has its class, so that no stray pointer is
// followed. Listing all classes takes hundreds of round trips, so each list is read when a word
// first calls for it: the table of names, then the class list of the image that the word points to.
//
// No list has Swift's generic classes, contexts and boxes. Their metadata is read where the next
// word has the form of Swift's counts.
#pragma once

#include "runtime_model/heap/types.h"
#include "runtime_model/memory/stream.h"

typedef struct rm_class_slot {
    uint64_t address;
    uint32_t type; // RM_NO_TYPE for a class that has no instances on the heap
    bool is_read;
} rm_class_slot;

// All zeros, with a heap and a stream, is empty.
typedef struct rm_class_index {
    rm_heap *heap;
    const rm_stream *stream; // the scan's
    rm_map slots;            // by the class's address
    rm_map listed_images;    // by index
    bool has_named, has_all;
    unsigned wrong_probes;
    rm_map refuted;              // addresses that were taken for Swift's metadata, and are none
    RM_ARRAY(uint64_t) unprobed; // those that were not looked at, after too many of these
    uint64_t prefetched_until;
} rm_class_index;

// Reads every list, for a caller that will ask about every word.
void rm_read_all_class_lists(rm_class_index *index);

// The class that a word names, among those of the lists read so far; or null.
static inline rm_class_slot *rm_known_class(const rm_class_index *index, uint64_t word) {
    const rm_abi *abi = index->heap->request->abi;
    return rm_has_isa_form(abi, word) ? rm_map_get(&index->slots, word & abi->class_mask) : NULL;
}

// The same, reading lists as needed, for the first two words of a block.
rm_class_slot *rm_find_class(rm_class_index *index, uint64_t first, uint64_t second);

// Once the blocks are known, most unprobed addresses prove to lie in small ones. If any other may
// be metadata after all, the heap is marked as lacking classes.
void rm_check_unprobed(rm_class_index *index);

// The type of the class's instances. Reading it also fetches the classes of the other objects that
// the stream holds.
uint32_t rm_type_of_class(rm_class_index *index, rm_class_slot *slot);
