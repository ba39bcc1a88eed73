#include "runtime_model/objc/interface/methods.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/abi/dense_map.h"
#include "runtime_model/objc/classes/entries.h"
#include "runtime_model/objc/interface/layouts.h"

static bool find_optimization_header(rm_request *request, rm_range *section) {
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        if (rm_is_named_libobjc(&image) && rm_image_section(request, i, "__objc_opt_ro", section))
            return true;
    return false;
}

static bool check_base_selector(rm_request *request, uint64_t base) {
    char first[sizeof RM_BASE_SELECTOR];
    if (!rm_read(request, base, sizeof first, "the shared cache's selectors", first))
        return false;
    if (memcmp(first, RM_BASE_SELECTOR, sizeof first) != 0)
        return rm_fail(request, RM_UNSUPPORTED, base,
                       "the shared cache's selectors do not begin at " RM_ADDRESS
                       ", where libobjc's __objc_opt_ro puts them",
                       base);
    return true;
}

// Leaves `base` alone in a release that has none.
static bool find_selector_base(rm_request *request, uint64_t *base) {
    static const char what[] = "libobjc's __objc_opt_ro";
    rm_range section;
    if (!find_optimization_header(request, &section)) {
        // The base came with objc4-838, as this symbol did.
        if (request->abi->has_symbols && !rm_symbol(request, "objc_debug_side_tables_map"))
            return true;
        return rm_fail(request, RM_ABSENT, 0,
                       "the shared cache's selectors cannot be found: libobjc has no "
                       "__objc_opt_ro section");
    }
    uint32_t version;
    if (!rm_read_u32(request, section.start, what, &version))
        return false;
    if (version < RM_OPT_VERSION_WITH_BASE)
        return true;
    uint8_t header[RM_OPT_SIZE];
    if (!rm_read(request, section.start, sizeof header, what, header))
        return false;
    *base = section.start + rm_u64(header + RM_OPT_SELECTOR_BASE);
    return check_base_selector(request, *base);
}

static bool is_in_shared_cache(rm_request *request, uint64_t address) {
    rm_place place;
    uint8_t header[RM_MACH_HEADER_FLAGS + sizeof(uint32_t)];
    if (!rm_locate(request, address, &place) ||
        rm_read_some(request, place.image.header, sizeof header, header) != sizeof header)
        return false;
    return rm_u32(header) == RM_MACH_O_64_MAGIC &&
           (rm_u32(header + RM_MACH_HEADER_FLAGS) & RM_MACH_O_IN_SHARED_CACHE);
}

// Whether a small list points to its selectors, and not to references to them. The runtime takes
// this from the list being in the shared cache. The flag, where it is set, saves a read.
static bool has_direct_selectors(rm_request *request, const rm_entries *entries) {
    return (entries->flags & RM_METHODS_HAVE_DIRECT_SELECTORS) ||
           is_in_shared_cache(request, entries->address);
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
    struct {
        uint64_t method, imp;
    } *buckets = rm_alloc(request->arena, map.bucket_count, sizeof *buckets);
    if (!rm_read(request, map.buckets, map.bucket_count * sizeof *buckets, what, buckets))
        return false;
    for (size_t i = 0; i < map.bucket_count; i++)
        if (!rm_map_get(&reader->swizzles, buckets[i].method))
            rm_map_put(request->arena, &reader->swizzles, buckets[i].method, &buckets[i].imp);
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
    if (is_direct && !reader->knows_selector_base) {
        if (!find_selector_base(request, &reader->selector_base))
            return false;
        reader->knows_selector_base = true;
    }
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
