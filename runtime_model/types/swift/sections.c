#include "runtime_model/types/swift/sections.h"

#include "runtime_model/memory/files.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"
#include "runtime_model/types/swift/declaration.h"
#include "runtime_model/types/swift/demangler/mangling.h"
#include "runtime_model/types/swift/descriptor_layouts.h"

enum { POINTER_SIZE = 4, SHORTEST_RECORD = 8, LONGEST_HEADER = 16 };
// Records with one key in one image. Each is looked at by every search for that key.
enum { MAX_NAMESAKES = 4096 };

static const char *const section_names[] = {
    [RM_SWIFT_TYPES] = "__swift5_types",
    [RM_SWIFT_NONCOPYABLE_TYPES] = "__swift5_types2",
    [RM_SWIFT_PROTOCOLS] = "__swift5_protos",
    [RM_SWIFT_OBJC_PROTOCOLS] = "__swift5_fieldmd",
    [RM_SWIFT_BUILTINS] = "__swift5_builtin",
    [RM_SWIFT_MULTI_PAYLOAD_ENUMS] = "__swift5_mpenum",
    [RM_SWIFT_ASSOCIATED_TYPES] = "__swift5_assocty",
};

typedef struct index_entry {
    rm_swift_record record;
    size_t count; // of the list from here on
} index_entry;

typedef RM_ARRAY(uint64_t) address_list;

uint64_t rm_swift_record_key(const rm_type *type) {
    if (type->kind == RM_TYPE_SWIFT_OPTIONAL)
        return type->kind;
    if (type->swift->descriptor)
        return type->swift->descriptor;
    // No descriptor has an address with this bit.
    uint64_t by_name = UINT64_C(1) << 63;
    return by_name | (type->name ? rm_hash_name(type->name) : 0);
}

static bool lists_descriptors(rm_swift_section section) {
    return section <= RM_SWIFT_PROTOCOLS;
}

static void want(rm_request *request, rm_batch *batch, uint64_t address, size_t size) {
    if (address && rm_prefetch_from_file(request, address) < size)
        rm_want(request, batch, address, size);
}

// Fetches what the relative pointer at `offset` in each record leads to.
static void fetch_targets(rm_request *request, const address_list *records, size_t offset) {
    rm_batch batch = {0};
    for (size_t i = 0; i < records->count; i++)
        want(request, &batch, rm_read_swift_offset(request, records->items[i] + offset), 1);
    rm_fetch_metadata(request, &batch);
}

// The low two bits of an entry say whether it leads to a descriptor, a pointer to one, or a class.
static address_list list_descriptors(rm_request *request, rm_range section) {
    address_list descriptors = {0};
    rm_batch batch = {0};
    size_t count = rm_min(section.size / POINTER_SIZE, RM_MAX_SWIFT_RECORDS);
    for (size_t i = 0; i < count && !rm_must_stop(request); i++) {
        uint64_t descriptor = rm_read_swift_indirectable(request, section.start + i * POINTER_SIZE);
        if (!descriptor || descriptor % POINTER_SIZE)
            continue;
        RM_PUSH(request->arena, descriptors, descriptor);
        want(request, &batch, descriptor, RM_CONTEXT_NAME + POINTER_SIZE);
    }
    rm_fetch_metadata(request, &batch);
    fetch_targets(request, &descriptors, RM_CONTEXT_NAME);
    return descriptors;
}

static uint64_t record_size(rm_swift_section section, const uint8_t *header) {
    switch (section) {
    case RM_SWIFT_OBJC_PROTOCOLS:
        return RM_FIELDS_HEADER_SIZE +
               (uint64_t)rm_u32(header + RM_FIELDS_COUNT) * rm_u16(header + RM_FIELDS_RECORD_SIZE);
    case RM_SWIFT_MULTI_PAYLOAD_ENUMS:
        return RM_MPENUM_FLAGS + sizeof(uint32_t) * rm_u16(header + RM_MPENUM_WORDS);
    case RM_SWIFT_ASSOCIATED_TYPES:
        return RM_WITNESSES_HEADER_SIZE + (uint64_t)rm_u32(header + RM_WITNESSES_COUNT) *
                                              rm_u32(header + RM_WITNESSES_RECORD_SIZE);
    default:
        return RM_BUILTIN_RECORD_SIZE;
    }
}

static address_list list_records(rm_request *request, rm_swift_section section, rm_range range) {
    address_list records = {0};
    for (size_t i = 0; i < RM_MAX_SWIFT_RECORDS && range.size >= SHORTEST_RECORD; i++) {
        uint8_t header[LONGEST_HEADER] = {0};
        if (!rm_read_swift_bytes(request, range.start, rm_min(range.size, sizeof header), header))
            break;
        uint64_t size = record_size(section, header);
        if (size > range.size)
            break;
        if (section != RM_SWIFT_OBJC_PROTOCOLS ||
            rm_u16(header + RM_FIELDS_KIND) == RM_FIELDS_OF_OBJC_PROTOCOL)
            RM_PUSH(request->arena, records, range.start);
        range = (rm_range){range.start + size, range.size - size};
    }
    fetch_targets(request, &records, 0);
    rm_batch batch = {0};
    for (size_t i = 0; i < records.count; i++) {
        uint64_t mangling = rm_read_swift_offset(request, records.items[i]);
        want(request, &batch, rm_mangled_swift_descriptor(request, mangling), 1);
    }
    rm_fetch_metadata(request, &batch);
    return records;
}

// 0 for a record that cannot be read.
static uint64_t read_key(rm_request *request, rm_swift_section section, uint64_t record) {
    if (lists_descriptors(section)) {
        const char *name = rm_read_swift_context_name(request, record);
        return name ? rm_hash_name(name) : 0;
    }
    uint64_t mangling = rm_read_swift_offset(request, record);
    if (section == RM_SWIFT_OBJC_PROTOCOLS) {
        const rm_swift_declaration *protocol = rm_demangle_objc_protocol(request, mangling);
        return protocol ? rm_hash_name(protocol->name) : 0;
    }
    // Most records name a descriptor, of which only the flags need be read.
    uint64_t descriptor = rm_mangled_swift_descriptor(request, mangling);
    uint8_t flags = 0;
    if (descriptor && rm_read_swift_bytes(request, descriptor, sizeof flags, &flags) &&
        flags & RM_CONTEXT_IS_UNIQUE)
        return descriptor;
    return rm_swift_record_key(rm_demangle_swift_type(request, mangling));
}

static void add_record(rm_request *request, rm_map *index, uint64_t key, uint64_t address) {
    const index_entry *first = rm_map_get(index, key);
    if (!key || (first && first->count == MAX_NAMESAKES))
        return;
    index_entry *entry = rm_keep_swift(request, 1, sizeof *entry);
    *entry = (index_entry){{address, first ? &first->record : NULL}, first ? first->count + 1 : 1};
    rm_remember_swift(request, index, key, entry);
}

static const rm_map *make_index(rm_request *request, rm_swift_section section, rm_range range) {
    const struct rm_allocation *mark = request->arena->newest;
    rm_batch batch = {0};
    if (!rm_prefetch_from_file(request, range.start))
        rm_want(request, &batch, range.start, range.size);
    rm_fetch_metadata(request, &batch);
    address_list records = lists_descriptors(section) ? list_descriptors(request, range)
                                                      : list_records(request, section, range);
    rm_map *index = rm_keep_swift(request, 1, sizeof *index);
    for (size_t i = 0; i < records.count && !rm_is_swift_store_full(request); i++) {
        const struct rm_allocation *before_key = request->arena->newest;
        add_record(request, index, read_key(request, section, records.items[i]), records.items[i]);
        rm_release_after(request->arena, before_key);
    }
    rm_release_after(request->arena, mark);
    return index;
}

static const rm_swift_record *search_image(rm_request *request, const rm_swift_search *search,
                                           size_t image_index) {
    rm_range range;
    if (!rm_image_section(request, image_index, section_names[search->section], &range) ||
        !range.size)
        return NULL;
    rm_map *sections = &rm_swift_store_of(request)->sections;
    const rm_map *index = rm_map_get(sections, range.start);
    if (!index) {
        if (!rm_enter_swift_record(request))
            return NULL;
        index = make_index(request, search->section, range);
        rm_leave_swift_record(request);
        rm_remember_swift(request, sections, range.start, index);
    }
    return rm_map_get(index, search->key);
}

// "Kit", "libKit.so" or "libswiftKit.dylib". The standard library's module is in two images.
static bool is_named_for(const rm_image *image, const char *module) {
    const char *name = image->name;
    if (strcmp(module, RM_STANDARD_MODULE) == 0)
        return strstr(name, "libswiftCore.") == name ||
               strstr(name, "libswift_Concurrency.") == name;
    size_t stem = strcspn(name, "."), length = strlen(module);
    return stem >= length && strncmp(name + stem - length, module, length) == 0;
}

enum { NAMED_IMAGES, OTHER_IMAGES, PASS_COUNT };

static bool find_image(rm_request *request, uint64_t address, size_t *image_index) {
    rm_place place;
    if (!address || !rm_locate(request, address, &place))
        return false;
    *image_index = place.image_index;
    return true;
}

static bool next_image(rm_request *request, rm_swift_search *search, size_t *image_index) {
    while (search->near_index < RM_COUNT_OF(search->near))
        if (find_image(request, search->near[search->near_index++], image_index))
            return true;
    while (search->pass < PASS_COUNT && !search->is_near_only) {
        rm_image image;
        *image_index = search->image_index++;
        if (!rm_image_at(request, *image_index, &image)) {
            search->pass++;
            search->image_index = 0;
            continue;
        }
        bool is_named = search->module && is_named_for(&image, search->module);
        if (search->pass == NAMED_IMAGES ? is_named : !is_named && !rm_is_system_image(&image))
            return true;
    }
    uint64_t last_resort = search->last_resort;
    search->last_resort = 0;
    return find_image(request, last_resort, image_index);
}

const rm_swift_record *rm_next_swift_records(rm_request *request, rm_swift_search *search) {
    for (size_t image_index; next_image(request, search, &image_index);) {
        const rm_swift_record *records = search_image(request, search, image_index);
        if (records)
            return records;
    }
    return NULL;
}
