#include "runtime_model/heap/class_index.h"

#include "runtime_model/malloc/layouts.h"
#include "runtime_model/objc/classes/class_list.h"
#include "runtime_model/swift/counts.h"

enum {
    // After this many, listing all classes is the cheaper way.
    MOST_WRONG_PROBES = 16,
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

static bool has_swift_runtime(rm_request *request) {
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        if (image.name && strstr(image.name, "libswiftCore"))
            return true;
    return false;
}

static void index_named_classes(rm_class_index *index) {
    rm_request *request = index->heap->request;
    index->has_named = true;
    index->has_swift = has_swift_runtime(request);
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
    return counts.is_inline ? rm_is_likely_unowned_count(counts.unowned)
                            : counts.is_immortal || counts.side_entry;
}

// Swift makes its generic classes at run time and leaves them nameless, so neither list has them.
// Nor has either a class that was made and not yet registered.
static bool may_be_unlisted(const rm_class_index *index, uint64_t first, uint64_t second) {
    rm_request *request = index->heap->request;
    uint64_t address = first & request->abi->class_mask;
    if (!(first & 1) && !(index->has_swift && looks_like_swift_counts(second)))
        return false;
    const rm_mappings *mappings = rm_list_mappings(request);
    const rm_region *region = mappings ? rm_mapping_at(mappings, address) : NULL;
    return region || rm_image_of_data(request, address) != RM_NO_IMAGE ||
           (mappings && !mappings->is_listed);
}

static rm_class_slot *probe(rm_class_index *index, uint64_t address) {
    rm_heap *heap = index->heap;
    const rm_class *cls = rm_class_at(heap->request, address);
    if (!cls && ++index->wrong_probes == MOST_WRONG_PROBES) {
        rm_read_all_class_lists(index);
        return rm_map_get(&index->slots, address);
    }
    if (!cls)
        return NULL;
    rm_class_slot *slot = rm_alloc(heap->arena, 1, sizeof *slot);
    slot->address = address;
    rm_map_put(heap->arena, &index->slots, address, slot);
    return slot;
}

rm_class_slot *rm_find_class(rm_class_index *index, uint64_t first, uint64_t second) {
    const rm_abi *abi = index->heap->request->abi;
    uint64_t address = first & abi->class_mask;
    if (!rm_has_isa_form(abi, first) || address < RM_PAGE)
        return NULL;
    rm_class_slot *slot = look_up(index, address);
    if (slot || index->has_all || !may_be_unlisted(index, first, second))
        return slot;
    return probe(index, address);
}

// A plain class pointer is more often part of the runtime's own records than an isa.
static bool is_worth_fetching(const rm_abi *abi, const uint64_t words[2]) {
    return rm_has_isa_form(abi, words[0]) &&
           (words[0] & 1 || abi->is_raw_only || looks_like_swift_counts(words[1]));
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
        const rm_class_slot *slot = words[0] & 1
                                        ? look_up(index, words[0] & request->abi->class_mask)
                                        : rm_known_class(index, words[0]);
        if (!slot || slot->is_read || rm_map_get(&seen, slot->address))
            continue;
        rm_map_put(arena, &seen, slot->address, slot);
        RM_PUSH(arena, addresses, slot->address);
    }
    fetch_neighbourhoods(request, addresses.items, addresses.count);
    request->takes_names_from_files = addresses.count >= RM_MANY_CLASSES;
    rm_prefetch_classes(request, addresses.items, addresses.count);
    request->takes_names_from_files = false;
    rm_release(arena, seen.entries);
    rm_release(arena, addresses.items);
}

uint32_t rm_type_of_class(rm_class_index *index, rm_class_slot *slot, const rm_stream *stream) {
    if (slot->is_read)
        return slot->type;
    // A core has no round trips to save.
    if (!index->heap->request->target->is_core)
        prefetch_classes(index, stream);
    slot->type = rm_add_class_type(index->heap, slot->address);
    slot->is_read = true;
    return slot->type;
}
