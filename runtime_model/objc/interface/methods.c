#include "runtime_model/objc/interface/methods.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/abi/dense_map.h"
#include "runtime_model/objc/classes/entries.h"
#include "runtime_model/objc/interface/layouts.h"

static bool find_optimization_header(rm_request *request, rm_range *section) {
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        if (strncmp(image.name, "libobjc", 7) == 0 &&
            rm_image_section(request, i, "__objc_opt_ro", section))
            return true;
    return false;
}

static bool find_selector_base(rm_method_reader *reader) {
    rm_request *request = reader->request;
    rm_range section;
    uint8_t header[RM_OPT_SIZE];
    if (reader->knows_selector_base)
        return true;
    if (!find_optimization_header(request, &section)) {
        // The base came with objc4-838, as this symbol did.
        reader->knows_selector_base =
            request->abi->has_symbols && !rm_symbol(request, "objc_debug_side_tables_map");
        return reader->knows_selector_base ||
               rm_fail(request, RM_ABSENT, 0,
                       "the shared cache's selectors cannot be found: libobjc has no "
                       "__objc_opt_ro section");
    }
    if (!rm_read(request, section.start, 4, "libobjc's __objc_opt_ro", header))
        return false;
    if (rm_u32(header) >= RM_OPT_VERSION_WITH_BASE) {
        char first[sizeof RM_BASE_SELECTOR];
        if (!rm_read(request, section.start, sizeof header, "libobjc's __objc_opt_ro", header))
            return false;
        reader->selector_base = section.start + rm_u64(header + RM_OPT_SELECTOR_BASE);
        if (!rm_read(request, reader->selector_base, sizeof first, "the shared cache's selectors",
                     first))
            return false;
        if (memcmp(first, RM_BASE_SELECTOR, sizeof first) != 0)
            return rm_fail(request, RM_UNSUPPORTED, reader->selector_base,
                           "the shared cache's selectors do not begin at " RM_ADDRESS
                           ", where libobjc's __objc_opt_ro puts them",
                           reader->selector_base);
    }
    return reader->knows_selector_base = true;
}

// The runtime goes by the list's address. The cache builder also sets a flag, which spares a
// look-up.
static bool has_direct_selectors(rm_request *request, const rm_entries *entries) {
    rm_place place;
    uint8_t header[RM_MACH_HEADER_FLAGS + 4];
    return (entries->flags & RM_METHODS_HAVE_DIRECT_SELECTORS) ||
           (rm_locate(request, entries->address, &place) &&
            rm_read_some(request, place.image.header, sizeof header, header) == sizeof header &&
            rm_u32(header) == RM_MACH_O_64_MAGIC &&
            (rm_u32(header + RM_MACH_HEADER_FLAGS) & RM_MACH_O_IN_SHARED_CACHE));
}

// Small lists are read-only, so the runtime keeps their replaced implementations in a table.
static bool read_swizzles(rm_method_reader *reader) {
    static const char what[] = "the table of swizzled methods";
    rm_request *request = reader->request;
    uint64_t address = rm_symbol(request, "_ZN4objcL17smallMethodIMPMapE");
    uint8_t bytes[RM_DENSE_MAP_SIZE];
    rm_dense_map map;
    if (!address || !rm_read(request, address, sizeof bytes, what, bytes) ||
        !rm_parse_dense_map(request, bytes, address, &map) ||
        map.bucket_count > RM_MAX_SWIZZLED_BUCKETS)
        return false;
    uint64_t(*buckets)[2] = rm_alloc(request->arena, map.bucket_count, sizeof *buckets);
    if (!rm_read(request, map.buckets, map.bucket_count * sizeof *buckets, what, buckets))
        return false;
    for (size_t i = 0; i < map.bucket_count; i++)
        if (!rm_map_get(&reader->swizzles, buckets[i][0]))
            rm_map_put(request->arena, &reader->swizzles, buckets[i][0], &buckets[i][1]);
    return true;
}

typedef struct method_pointers {
    uint64_t selector, types, imp;
    uint64_t selector_reference; // where `selector` is stored, if the list does not have it
} method_pointers;

static method_pointers locate_small_method(const rm_method_reader *reader,
                                           const rm_entries *entries, size_t index,
                                           bool is_direct) {
    const uint8_t *entry = rm_entry(entries, index), *types = entry + RM_SMALL_METHOD_TYPES;
    uint64_t address = entries->address + index * entries->entry_size;
    uint64_t base = is_direct ? reader->selector_base : 0;
    uint64_t selector = rm_relative(base ? base : address, entry);
    method_pointers found = {
        .imp = rm_relative(address + RM_SMALL_METHOD_IMP, entry + RM_SMALL_METHOD_IMP)};
    if (is_direct)
        found.selector = selector;
    else
        found.selector_reference = selector;
    if (base && (entries->flags & RM_METHODS_HAVE_DIRECT_TYPES))
        found.types = base + rm_u32(types);
    else if (rm_u32(types))
        found.types = rm_relative(address + RM_SMALL_METHOD_TYPES, types);
    return found;
}

static method_pointers locate_method(const rm_method_reader *reader, const rm_entries *entries,
                                     size_t index, bool is_direct) {
    if (entries->flags & RM_METHODS_ARE_SMALL)
        return locate_small_method(reader, entries, index, is_direct);
    const rm_request *request = reader->request;
    const uint8_t *entry = rm_entry(entries, index);
    return (method_pointers){.selector = rm_strip(request, rm_u64(entry)),
                             .types = rm_strip(request, rm_u64(entry + RM_METHOD_TYPES)),
                             .imp = rm_strip_code(request, rm_u64(entry + RM_METHOD_IMP))};
}

static bool follow_selector_reference(rm_request *request, method_pointers *found) {
    return !found->selector_reference || rm_read_word(request, found->selector_reference,
                                                      "a selector reference", &found->selector);
}

static void prefetch_methods(const rm_method_reader *reader, const rm_entries *entries,
                             bool is_direct) {
    rm_request *request = reader->request;
    rm_batch batch = {0};
    for (size_t i = 0; i < entries->count; i++)
        rm_want(request, &batch, locate_method(reader, entries, i, is_direct).selector_reference,
                8);
    rm_fetch(request, &batch);
    for (size_t i = 0; i < entries->count; i++) {
        method_pointers found = locate_method(reader, entries, i, is_direct);
        if (!follow_selector_reference(request, &found))
            break;
        rm_want_name(request, &batch, rm_strip(request, found.selector));
        rm_want_name(request, &batch, found.types);
    }
    rm_fetch(request, &batch);
}

static bool read_method(rm_method_reader *reader, const rm_entries *entries, size_t index,
                        bool is_direct, rm_method *method) {
    rm_request *request = reader->request;
    method_pointers found = locate_method(reader, entries, index, is_direct);
    if (!follow_selector_reference(request, &found))
        return false;
    const uint64_t *swizzled = NULL;
    if (entries->flags & RM_METHODS_ARE_SMALL) {
        uint64_t address = entries->address + index * entries->entry_size;
        swizzled = rm_map_get(&reader->swizzles, address | RM_SMALL_METHOD_TAG);
    }
    *method = (rm_method){.imp = swizzled ? rm_strip_code(request, *swizzled) : found.imp,
                          .listed_imp = found.imp};
    method->selector =
        rm_read_member_text(request, reader->budget, found.selector, false, "a selector");
    if (method->selector)
        method->types =
            rm_read_member_text(request, reader->budget, found.types, true, "a method's types");
    return method->types != NULL;
}

bool rm_read_methods(rm_method_reader *reader, uint64_t list, rm_methods *methods) {
    static const rm_list_form form = {"the method list", RM_SMALL_METHOD_SIZE, RM_MAX_MEMBERS,
                                      RM_METHOD_LIST_FLAGS};
    rm_request *request = reader->request;
    rm_entries entries;
    if (!rm_read_entries(request, list, &form, &entries) ||
        !rm_spend_members(request, reader->budget, entries.count, list))
        return false;
    if (entries.count == 0)
        return true;
    bool is_small = entries.flags & RM_METHODS_ARE_SMALL;
    if (!is_small && entries.entry_size < RM_METHOD_SIZE)
        return rm_fail(request, RM_INVALID, list, "%s at " RM_ADDRESS " has entries of %zu bytes",
                       form.what, list, entries.entry_size);
    bool is_direct = is_small && has_direct_selectors(request, &entries);
    if (is_direct && !find_selector_base(reader))
        return false;
    if (is_small && !reader->knows_swizzles) {
        reader->knows_swizzles = true;
        reader->may_miss_swizzles = !read_swizzles(reader);
    }
    prefetch_methods(reader, &entries, is_direct);
    for (size_t i = 0; i < entries.count; i++) {
        rm_method method;
        if (!read_method(reader, &entries, i, is_direct, &method))
            return false;
        RM_PUSH(request->arena, *methods, method);
    }
    rm_release(request->arena, entries.bytes);
    return true;
}
