// A Swift object's counts move to a side entry when the first weak reference is made. The scan
// passes both blocks anyway, so it remembers what looks like an entry and pairs them afterwards.
// The entries that it did not recognize, as where it guesses, are then read.
#include "runtime_model/heap/scanner.h"
#include "runtime_model/swift/swift.h"

// The allocators round an entry up to less than this.
enum { LARGEST_ENTRY_BLOCK = 64 };
// The entries of this many nodes are fetched together, and fit in the cache.
enum { NODES_IN_BATCH = 1 << 14 };

void rm_note_side_entry(rm_scanner *scanner, rm_range block) {
    if (block.size < RM_SWIFT_ENTRY_SIZE || block.size >= LARGEST_ENTRY_BLOCK)
        return;
    const uint64_t *words = rm_words_at(scanner, block.start);
    rm_likely_entry entry = {block.start, words[0] & scanner->untagged_bits,
                             words[RM_SWIFT_ENTRY_COUNTS / 8]};
    rm_swift_counts counts = rm_decode_swift_counts(entry.counts);
    if (counts.is_inline && rm_is_likely_unowned_count(counts.unowned) &&
        rm_filter_passes(&scanner->target_filter, entry.object))
        RM_PUSH(scanner->heap->arena, scanner->likely_entries, entry);
}

// The block that starts at an address, or null. It mostly comes soon after the last that was found.
static rm_node *block_at(rm_heap *heap, uint64_t address, uint32_t *last) {
    enum { NEARBY = 4 };
    uint32_t found = *last;
    size_t end = rm_min((uint64_t)found + NEARBY, heap->nodes.count);
    while (found < end && rm_node_address(&heap->nodes.items[found]) != address)
        found++;
    if (found >= end)
        found = rm_node_around(heap, address);
    if (found == RM_NO_NODE)
        return NULL;
    *last = found;
    rm_node *node = &heap->nodes.items[found];
    return rm_node_address(node) == address ? node : NULL;
}

// 0 unless the node is an object whose counts are still to be taken from its side entry.
static uint64_t unmatched_entry_of(const rm_heap *heap, const rm_node *object) {
    size_t pointer = object->first_pointer;
    bool has_entry = rm_is_live_object(object) && rm_kept_count(object) == RM_COUNT_NOT_KEPT &&
                     rm_type_of(heap, object)->cls->uses_swift_counts &&
                     pointer < rm_end_of_pointers(heap, (size_t)(object - heap->nodes.items)) &&
                     rm_pointer_offset(heap, object, pointer) == RM_SWIFT_OBJECT_COUNTS;
    return has_entry ? rm_pointer_value(heap, pointer) : 0;
}

static void take_counts(rm_heap *heap, rm_node *object, rm_swift_counts counts) {
    rm_node_kind kind = counts.is_deiniting ? RM_NODE_DEINITIALIZED : RM_NODE_OBJECT;
    uint64_t flags = RM_IS_GUESSED | (counts.is_deiniting ? 0 : RM_MAY_HAVE_WEAK_VARIABLES);
    rm_count_node(heap, object, -1);
    object->head = rm_node_head(rm_node_address(object), kind, 0) | rm_swift_head_bits(counts) |
                   (object->head & flags);
    rm_count_node(heap, object, 1);
}

static void match(rm_scanner *scanner, rm_node *object, uint64_t address, rm_swift_counts counts,
                  uint32_t *last_entry) {
    take_counts(scanner->heap, object, counts);
    scanner->unmatched_objects--;
    rm_node *entry = block_at(scanner->heap, address, last_entry);
    if (entry && rm_kind_of(entry) == RM_NODE_BUFFER)
        entry->head = rm_node_head(address, RM_NODE_SIDE_ENTRY, RM_COUNT_NOT_KEPT) |
                      (entry->head & RM_IS_GUESSED);
}

static void read_entries(rm_scanner *scanner, size_t first, size_t end) {
    rm_heap *heap = scanner->heap;
    rm_request *request = scanner->request;
    rm_batch batch = {0};
    for (size_t i = first; i < end; i++)
        rm_want(request, &batch, unmatched_entry_of(heap, &heap->nodes.items[i]),
                RM_SWIFT_ENTRY_SIZE);
    rm_fetch(request, &batch);

    uint32_t last_entry = 0;
    for (size_t i = first; i < end && !rm_must_stop(request); i++) {
        rm_node *object = &heap->nodes.items[i];
        uint64_t address = unmatched_entry_of(heap, object);
        rm_swift_side_entry entry;
        if (address && rm_read_swift_side_entry(request, address, &entry) &&
            entry.object == rm_node_address(object) && entry.counts.is_inline)
            match(scanner, object, address, entry.counts, &last_entry);
    }
}

void rm_match_side_entries(rm_scanner *scanner) {
    rm_heap *heap = scanner->heap;
    uint32_t last_object = 0, last_entry = 0;
    for (size_t i = 0; i < scanner->likely_entries.count; i++) {
        const rm_likely_entry *likely = &scanner->likely_entries.items[i];
        rm_node *object = block_at(heap, likely->object, &last_object);
        if (object && unmatched_entry_of(heap, object) == likely->address)
            match(scanner, object, likely->address, rm_decode_swift_counts(likely->counts),
                  &last_entry);
    }
    rm_release(heap->arena, scanner->likely_entries.items);
    for (size_t i = 0; i < heap->nodes.count && scanner->unmatched_objects; i += NODES_IN_BATCH)
        read_entries(scanner, i, rm_min(i + NODES_IN_BATCH, heap->nodes.count));
}
