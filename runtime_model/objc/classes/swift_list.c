#include "runtime_model/objc/classes/swift_list.h"

#include "runtime_model/objc/classes/swift_descriptor.h"
#include "runtime_model/objc/classes/swift_layouts.h"
#include "runtime_model/objc/classes/swift_metadata.h"
#include "runtime_model/types/swift/abi.h"
#include "runtime_model/types/swift/descriptor_layouts.h"

typedef struct finder {
    rm_request *request;
    rm_metadata_list *found;
    RM_ARRAY(rm_class_descriptor) classes;
    rm_map by_address; // of those descriptors
} finder;

static bool add_if_metadata(finder *f, uint64_t address, uint64_t descriptor) {
    rm_class cls = {.address = address};
    if (address < RM_PAGE || address % 8 || !rm_read_swift_only_class(f->request, &cls))
        return false;
    if (cls.swift_kind != RM_SWIFT_INSTANCE || cls.swift_record != descriptor)
        return false;
    RM_PUSH(f->request->arena, *f->found, address);
    return true;
}

// The low bits of a record say whether it leads to the descriptor, or to a pointer to it.
static bool follow_type_record(rm_request *request, uint64_t record, const uint8_t *bytes,
                               uint64_t *descriptor) {
    uint32_t kind = rm_u32(bytes) & RM_TYPE_RECORD_KIND_MASK;
    *descriptor = rm_u32(bytes) ? rm_relative(record, bytes) - kind : 0;
    if (kind == RM_TYPE_RECORD_IS_INDIRECT)
        return rm_read_word(request, *descriptor, "a Swift type's record", descriptor);
    if (kind != RM_TYPE_RECORD_IS_DIRECT)
        *descriptor = 0;
    return true;
}

static bool read_descriptors(finder *f, rm_range section) {
    static const char what[] = "the list of Swift's types";
    rm_request *request = f->request;
    size_t count = section.size / RM_TYPE_RECORD_SIZE;
    if (count > RM_MAX_SWIFT_TYPES)
        return rm_fail(request, RM_OVER_LIMIT, section.start,
                       "%s at " RM_ADDRESS " has more than %d entries", what, section.start,
                       RM_MAX_SWIFT_TYPES);
    uint8_t *records = rm_alloc(request->arena, count, RM_TYPE_RECORD_SIZE);
    if (!rm_read(request, section.start, count * RM_TYPE_RECORD_SIZE, what, records))
        return false;
    uint64_t *addresses = rm_alloc(request->arena, count, sizeof *addresses);
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++) {
        size_t at = i * RM_TYPE_RECORD_SIZE;
        if (!follow_type_record(request, section.start + at, records + at, &addresses[i]))
            return false;
        rm_want(request, &batch, addresses[i], RM_CLASS_DESCRIPTOR_SIZE);
    }
    rm_fetch_metadata(request, &batch);
    for (size_t i = 0; i < count; i++) {
        rm_class_descriptor descriptor;
        if (!addresses[i] || rm_map_get(&f->by_address, addresses[i]))
            continue;
        if (rm_read_class_descriptor(request, addresses[i], &descriptor)) {
            RM_PUSH(request->arena, f->classes, descriptor);
            rm_map_put(request->arena, &f->by_address, addresses[i], f);
        } else if (request->error.kind == RM_UNREADABLE) {
            return false;
        }
    }
    return true;
}

static bool search_data(finder *f, rm_range data) {
    enum { CHUNK_WORDS = RM_LARGEST_FETCH / 8 };
    rm_request *request = f->request;
    if (data.size > RM_MAX_SWIFT_DATA)
        return rm_fail(request, RM_OVER_LIMIT, data.start,
                       "the data at " RM_ADDRESS " is too large to search for Swift's classes",
                       data.start);
    uint64_t field = rm_swift_class_form_of(RM_SWIFT_KIND_CLASS)->descriptor;
    uint64_t *words = rm_alloc(request->arena, CHUNK_WORDS, sizeof *words);
    uint64_t end = rm_round_down(rm_range_end(data), 8);
    for (uint64_t at = rm_round_up(data.start, 8); at < end; at += 8 * (uint64_t)CHUNK_WORDS) {
        size_t count = rm_min((end - at) / 8, CHUNK_WORDS);
        if (!rm_read(request, at, 8 * count, "an image's data", words))
            return false;
        for (size_t i = 0; i < count; i++)
            if (rm_map_get(&f->by_address, words[i]))
                add_if_metadata(f, at + 8 * i - field, words[i]);
    }
    return true;
}

// Releases differ in what comes before the metadata in an entry, so each of its first words is
// tried. An entry has no metadata only while a thread is allocating it.
static bool add_entry(finder *f, uint64_t entry, uint64_t descriptor) {
    uint64_t words[RM_CACHE_ENTRY_WORDS] = {0};
    rm_read_some(f->request, entry, sizeof words, words);
    for (size_t i = 0; i < RM_COUNT_OF(words); i++) {
        uint64_t address = rm_strip(f->request, words[i]);
        if (address == words[i] && add_if_metadata(f, address, descriptor))
            return true;
    }
    return rm_fail(f->request, RM_INVALID, entry,
                   "the entry at " RM_ADDRESS " of a generic class's cache has no metadata yet",
                   entry);
}

static bool add_instantiations(finder *f, const rm_class_descriptor *generic) {
    static const char what[] = "a generic class's cache";
    rm_request *request = f->request;
    uint8_t cache[RM_GENERIC_CACHE_SIZE];
    if (!rm_read(request, generic->cache, sizeof cache, what, cache))
        return false;
    size_t count = rm_u32(cache + RM_GENERIC_CACHE_COUNT);
    if (count == 0)
        return true;
    uint64_t storage = rm_strip(request, rm_u64(cache + RM_GENERIC_CACHE_ELEMENTS));
    uint32_t capacity;
    if (!rm_read_u32(request, storage, what, &capacity))
        return false;
    if (count > capacity || count > RM_MAX_INSTANTIATIONS)
        return rm_fail(request, RM_INVALID, generic->cache,
                       "%s at " RM_ADDRESS " has an impossible count", what, generic->cache);
    uint64_t *entries = rm_alloc(request->arena, count, sizeof *entries);
    if (!rm_read(request, storage + RM_CACHE_ELEMENTS_FIRST, 8 * count, what, entries))
        return false;
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++) {
        entries[i] = rm_strip(request, entries[i]);
        rm_want(request, &batch, entries[i], RM_CACHE_ENTRY_WORDS * sizeof(uint64_t));
    }
    rm_fetch_metadata(request, &batch);
    bool is_whole = true;
    for (size_t i = 0; i < count && is_whole; i++)
        is_whole = add_entry(f, entries[i], generic->address);
    return is_whole;
}

static bool add_cached(finder *f, const rm_class_descriptor *descriptor) {
    if (!descriptor->cache)
        return true;
    if (descriptor->is_generic)
        return add_instantiations(f, descriptor);
    uint64_t metadata;
    if (!rm_read_word(f->request, descriptor->cache, "a class's cache", &metadata))
        return false;
    add_if_metadata(f, metadata, descriptor->address);
    return true;
}

bool rm_find_swift_classes(rm_request *request, size_t image_index, rm_metadata_list *found) {
    static const char *const data_sections[] = {".data", ".data.rel.ro"};
    rm_range types, data;
    if (!rm_image_section(request, image_index, RM_SWIFT_TYPES_SECTION, &types) || types.size == 0)
        return true;
    finder f = {.request = request, .found = found};
    if (!read_descriptors(&f, types))
        return false;
    for (size_t i = 0; f.classes.count && i < RM_COUNT_OF(data_sections); i++)
        if (rm_image_section(request, image_index, data_sections[i], &data) &&
            !search_data(&f, data))
            return false;
    rm_batch batch = {0};
    for (size_t i = 0; i < f.classes.count; i++)
        rm_want(request, &batch, f.classes.items[i].cache, RM_GENERIC_CACHE_SIZE);
    rm_fetch(request, &batch);
    rm_error first_error;
    bool is_whole = true;
    for (size_t i = 0; i < f.classes.count; i++)
        if (!add_cached(&f, &f.classes.items[i]) && is_whole) {
            first_error = request->error;
            is_whole = false;
        }
    if (!is_whole)
        request->error = first_error;
    return is_whole;
}
