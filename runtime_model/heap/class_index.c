#include "runtime_model/heap/class_index.h"

#include "runtime_model/malloc/layouts.h"
#include "runtime_model/objc/classes/c_classes.h"
#include "runtime_model/objc/classes/class_list.h"
#include "runtime_model/objc/classes/swift_layouts.h"
#include "runtime_model/swift/counts.h"

enum {
    // After this many, listing all classes is the cheaper way.
    MOST_WRONG_PROBES = 16,
    // Each costs a read. After this many, addresses that the scan has yet to reach are not probed.
    MOST_REFUTED = 4096,
    // From Swift's Metadata.cpp: what is larger than this gets a block of its own.
    SMALLEST_METADATA_POOL = 8 << 10,
    // In a sparse table, a word that names no class is usually refused at the first probe.
    SPARSENESS = 2,
    // A class's metaclass, superclass and other records usually lie this close to it.
    NEIGHBOURHOOD = 16 << 10,
};

static void add_list(rm_class_index *index, bool is_listed, const rm_class_list *list) {
    rm_heap *heap = index->heap;
    if (!heap->missing_classes && !rm_must_stop(heap->request))
        heap->missing_classes = is_listed ? list->problem : rm_keep_error(heap->request);
    size_t count = is_listed ? list->classes.count : 0;
    rm_class_slot *slots = rm_alloc(heap->arena, count, sizeof *slots);
    rm_map_reserve(heap->arena, &index->slots, SPARSENESS * (index->slots.count + count));
    for (size_t i = 0; i < count; i++) {
        slots[i].address = list->classes.items[i].address;
        if (!rm_map_get(&index->slots, slots[i].address))
            rm_map_put(heap->arena, &index->slots, slots[i].address, &slots[i]);
    }
    rm_release(heap->arena, list->classes.items);
}

void rm_read_all_class_lists(rm_class_index *index) {
    if (index->has_all)
        return;
    index->has_all = true;
    rm_class_list list;
    add_list(index, rm_list_classes(index->heap->request, &list), &list);
}

static void index_named_classes(rm_class_index *index) {
    rm_request *request = index->heap->request;
    index->has_named = true;
    rm_class_list list;
    add_list(index, rm_list_named_classes(request, &list), &list);
    // The other lists may have what a damaged table lacks.
    if (list.problem)
        rm_read_all_class_lists(index);
}

// Reads the lists that could have a class at this address.
static rm_class_slot *look_up(rm_class_index *index, uint64_t address) {
    rm_request *request = index->heap->request;
    if (!index->has_named && !index->has_all)
        index_named_classes(index);
    rm_class_slot *slot = rm_map_get(&index->slots, address);
    if (slot || index->has_all)
        return slot;
    size_t image = rm_image_of_data(request, address);
    if (image == RM_NO_IMAGE || rm_map_get(&index->listed_images, image))
        return NULL;
    rm_map_put(index->heap->arena, &index->listed_images, image, index);
    rm_class_list list;
    add_list(index, rm_list_image_classes(request, image, &list), &list);
    return rm_map_get(&index->slots, address);
}

static bool looks_like_swift_counts(uint64_t word) {
    rm_swift_counts counts = rm_decode_swift_counts(word);
    if (counts.is_inline)
        return rm_is_likely_unowned_count(counts.unowned);
    return counts.is_immortal ? word != UINT64_MAX
                              : counts.side_entry && counts.side_entry < RM_ADDRESS_LIMIT;
}

// Only Objective-C clears the lowest bit of inline counts, on an object that it must help to free.
static bool is_usual_swift_header(const rm_abi *abi, uint64_t first, uint64_t second) {
    return abi->has_swift && !rm_is_nonpointer(first) && looks_like_swift_counts(second) &&
           (second & 1 || !rm_decode_swift_counts(second).is_inline);
}

static bool is_mapped(rm_request *request, uint64_t address) {
    const rm_mappings *mappings = rm_list_mappings(request);
    const rm_region *region = mappings ? rm_mapping_at(mappings, address) : NULL;
    return region || rm_image_of_data(request, address) != RM_NO_IMAGE ||
           (mappings && !mappings->is_listed);
}

// Null when there is no class at the address.
static rm_class_slot *add_unlisted(rm_class_index *index, uint64_t address) {
    rm_heap *heap = index->heap;
    if (!rm_class_at(heap->request, address))
        return NULL;
    rm_class_slot *slot = rm_alloc(heap->arena, 1, sizeof *slot);
    slot->address = address;
    rm_map_put(heap->arena, &index->slots, address, slot);
    return slot;
}

// Swift's metadata has its destructor in front, and code is read-only. The debugger may lack the
// image, and so its segments.
static bool is_destructor(rm_request *request, uint64_t word) {
    uint64_t code = rm_strip_code(request, word);
    rm_region segment;
    if (rm_segment_at(request, code, &segment))
        return !segment.is_writable;
    const rm_mappings *mappings = rm_list_mappings(request);
    const rm_region *region = mappings ? rm_mapping_at(mappings, code) : NULL;
    return region && mappings->knows_writable && !region->is_writable;
}

// Whether the bytes in hand show that no destructor comes before the address.
static bool lacks_destructor(const rm_class_index *index, uint64_t address) {
    const rm_stream *stream = index->stream;
    uint64_t slot = address - RM_HEAP_METADATA_PREFIX;
    if (!rm_range_has(stream->held, slot) || !rm_range_has(stream->held, slot + 7))
        return false;
    uint64_t word = rm_u64(stream->bytes + (slot - stream->held.start));
    return !is_destructor(index->heap->request, word);
}

// The same from the target. It spares the reads, and the failed reads, of a class's records.
static bool has_destructor(rm_request *request, uint64_t address) {
    uint64_t word;
    uint64_t slot = address - RM_HEAP_METADATA_PREFIX;
    return rm_read_some(request, slot, sizeof word, &word) == sizeof word &&
           is_destructor(request, word);
}

// No list has a class that was made and not yet registered. Without a packed isa, the object
// has Swift's counts.
static rm_class_slot *probe(rm_class_index *index, uint64_t address, bool is_packed) {
    bool may_be_class = is_packed || has_destructor(index->heap->request, address);
    rm_class_slot *slot = may_be_class ? add_unlisted(index, address) : NULL;
    if (slot || ++index->wrong_probes < MOST_WRONG_PROBES)
        return slot;
    rm_read_all_class_lists(index);
    return rm_map_get(&index->slots, address);
}

// Swift makes metadata in an image's data, or in pools that it takes from malloc.
static bool may_be_swift_metadata(const rm_class_index *index, uint64_t address) {
    const rm_heap *heap = index->heap;
    rm_region segment;
    if (rm_segment_at(heap->request, address, &segment))
        return segment.is_writable;
    if (lacks_destructor(index, address))
        return false;
    uint32_t around = rm_node_around(heap, address);
    if (around != RM_NO_NODE && !rm_is_guessed(&heap->nodes.items[around]))
        return rm_node_size(heap, &heap->nodes.items[around]) >= SMALLEST_METADATA_POOL;
    return is_mapped(heap->request, address);
}

static rm_class_slot *probe_once(rm_class_index *index, uint64_t address) {
    if (rm_map_get(&index->refuted, address))
        return NULL;
    rm_class_slot *slot = add_unlisted(index, address);
    if (!slot)
        rm_map_put(index->heap->arena, &index->refuted, address, index);
    return slot;
}

static rm_class_slot *probe_swift(rm_class_index *index, uint64_t address) {
    rm_heap *heap = index->heap;
    if (rm_map_get(&index->refuted, address) || !may_be_swift_metadata(index, address))
        return NULL;
    // The nodes of a list, each with a small number, can all look like objects. Those that point
    // ahead of the scan use up the first limit, and leave some probes for the likelier addresses.
    size_t limit = rm_node_around(heap, address) == RM_NO_NODE ? MOST_REFUTED : 2 * MOST_REFUTED;
    if (index->refuted.count >= limit && rm_image_of_data(heap->request, address) == RM_NO_IMAGE) {
        RM_PUSH(heap->arena, index->unprobed, address);
        return NULL;
    }
    if (has_destructor(heap->request, address))
        return probe_once(index, address);
    rm_map_put(heap->arena, &index->refuted, address, index);
    return NULL;
}

void rm_check_unprobed(rm_class_index *index) {
    rm_heap *heap = index->heap;
    size_t reads = 0;
    for (size_t i = 0; i < index->unprobed.count && !heap->missing_classes; i++) {
        uint64_t address = index->unprobed.items[i];
        if (!may_be_swift_metadata(index, address))
            continue;
        if (++reads > MOST_REFUTED || has_destructor(heap->request, address))
            heap->missing_classes = "too many blocks start as Swift's objects do, and are none";
    }
    rm_release(heap->arena, index->unprobed.items);
    memset(&index->unprobed, 0, sizeof index->unprobed);
}

rm_class_slot *rm_find_class(rm_class_index *index, uint64_t first, uint64_t second) {
    rm_request *request = index->heap->request;
    const rm_abi *abi = request->abi;
    uint64_t address = first & abi->class_mask;
    if (!rm_has_isa_form(abi, first) || address < RM_PAGE)
        return NULL;
    rm_class_slot *slot =
        abi->has_objc ? look_up(index, address) : rm_map_get(&index->slots, address);
    if (slot)
        return slot;
    if (rm_may_be_c_class(request, address))
        return probe_once(index, address);
    if (is_usual_swift_header(abi, first, second))
        return probe_swift(index, address);
    if (index->has_all || !abi->has_objc)
        return NULL;
    bool may_be_object = first & 1 || (abi->has_swift && looks_like_swift_counts(second));
    return may_be_object && is_mapped(request, address) ? probe(index, address, first & 1) : NULL;
}

// A plain class pointer is more often part of the runtime's own records than an isa.
static bool is_worth_fetching(const rm_abi *abi, const uint64_t words[2]) {
    return rm_has_isa_form(abi, words[0]) && (words[0] & 1 || (abi->is_raw_only && abi->has_objc) ||
                                              looks_like_swift_counts(words[1]));
}

// Whether the words start an object whose class has not been read yet.
static bool has_new_class(rm_class_index *index, const uint64_t words[2]) {
    rm_request *request = index->heap->request;
    uint64_t address = words[0] & request->abi->class_mask;
    const rm_class_slot *slot =
        words[0] & 1 ? look_up(index, address) : rm_known_class(index, words[0]);
    if (slot)
        return !slot->is_read;
    return is_usual_swift_header(request->abi, words[0], words[1]) &&
           rm_image_of_data(request, address) != RM_NO_IMAGE &&
           !rm_map_get(&index->refuted, address);
}

// Moves `start` back to the data segment on the page before, if that is near.
static uint64_t with_data_before(rm_request *request, uint64_t start) {
    rm_region before;
    bool is_near = rm_segment_at(request, rm_round_down(start, RM_PAGE) - 1, &before) &&
                   before.is_writable && start - before.range.start <= NEIGHBOURHOOD;
    return is_near ? before.range.start : start;
}

// One wide fetch for each image saves a round trip there for each kind of record. If it covers a
// small image's data, it saves another when the globals are scanned.
static void fetch_neighbourhoods(rm_request *request, const uint64_t *classes, size_t count) {
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++) {
        rm_region segment;
        if (!rm_segment_at(request, classes[i], &segment))
            continue;
        uint64_t start = classes[i] - rm_min(NEIGHBOURHOOD, classes[i] - segment.range.start);
        uint64_t end = rm_min(classes[i] + NEIGHBOURHOOD, rm_range_end(segment.range));
        start = with_data_before(request, start);
        rm_want(request, &batch, start, end - start);
    }
    rm_fetch(request, &batch);
}

// A C++ vtable and two counts look like a Swift object's header. Returns how many are left.
static size_t drop_impostors(const rm_class_index *index, uint64_t *classes, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (rm_map_get(&index->slots, classes[i]) ||
            has_destructor(index->heap->request, classes[i]))
            classes[kept++] = classes[i];
    return kept;
}

static void prefetch_classes(rm_class_index *index, const rm_stream *stream) {
    rm_request *request = index->heap->request;
    rm_arena *arena = index->heap->arena;
    RM_ARRAY(uint64_t) addresses = {0};
    rm_map seen = {0};
    uint64_t start = rm_max(stream->held.start, index->prefetched_until), last_word = 0;
    index->prefetched_until = rm_max(start, rm_range_end(stream->held));
    for (uint64_t at = rm_round_up(start, RM_MALLOC_ALIGNMENT); at + 16 <= index->prefetched_until;
         at += RM_MALLOC_ALIGNMENT) {
        uint64_t words[2];
        memcpy(words, stream->bytes + (at - stream->held.start), sizeof words);
        if (words[0] == last_word || !is_worth_fetching(request->abi, words))
            continue;
        last_word = words[0];
        uint64_t address = words[0] & request->abi->class_mask;
        if (!has_new_class(index, words) || rm_map_get(&seen, address))
            continue;
        rm_map_put(arena, &seen, address, index);
        RM_PUSH(arena, addresses, address);
    }
    fetch_neighbourhoods(request, addresses.items, addresses.count);
    addresses.count = drop_impostors(index, addresses.items, addresses.count);
    request->takes_names_from_files = addresses.count >= RM_MANY_CLASSES;
    rm_prefetch_classes(request, addresses.items, addresses.count);
    request->takes_names_from_files = false;
    rm_release(arena, seen.entries);
    rm_release(arena, addresses.items);
}

uint32_t rm_type_of_class(rm_class_index *index, rm_class_slot *slot) {
    if (slot->is_read)
        return slot->type;
    // A core has no round trips to save.
    if (!index->heap->request->target->is_core)
        prefetch_classes(index, index->stream);
    slot->type = rm_add_class_type(index->heap, slot->address);
    slot->is_read = true;
    return slot->type;
}
