#include "runtime_model/objc/interface/methods.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/abi/dense_map.h"
#include "runtime_model/objc/classes/entries.h"
#include "runtime_model/objc/interface/layouts.h"
#include "runtime_model/objc/interface/shared_cache.h"

// Whether a small list points to its selectors, and not to references to them. The runtime takes
// this from the list being in the shared cache. The flag, where it is set, saves a read.
static bool has_direct_selectors(rm_request *request, const rm_entries *entries) {
    return (entries->flags & RM_METHODS_HAVE_DIRECT_SELECTORS) ||
           rm_is_in_shared_cache(request, entries->address);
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

static bool is_small(const rm_method_list *list) {
    return list->entries.flags & RM_METHODS_ARE_SMALL;
}

uint64_t rm_method_address(const rm_method_list *list, size_t index) {
    return list->entries.address + index * list->entries.entry_size;
}

static method_pointers locate_small_method(const rm_method_list *list, size_t index,
                                           const uint8_t *entry) {
    const uint8_t *types = entry + RM_SMALL_METHOD_TYPES;
    uint64_t address = rm_method_address(list, index);
    uint64_t base = list->selector_base;
    uint64_t selector = rm_relative(base ? base : address, entry);
    method_pointers found = {
        .imp = rm_relative(address + RM_SMALL_METHOD_IMP, entry + RM_SMALL_METHOD_IMP)};
    if (list->is_direct)
        found.selector = selector;
    else
        found.selector_reference = selector;
    if (base && (list->entries.flags & RM_METHODS_HAVE_DIRECT_TYPES))
        found.types = base + rm_u32(types);
    else if (rm_u32(types))
        found.types = rm_relative(address + RM_SMALL_METHOD_TYPES, types);
    return found;
}

static method_pointers locate_method(const rm_request *request, const rm_method_list *list,
                                     size_t index, const uint8_t *entry) {
    if (is_small(list))
        return locate_small_method(list, index, entry);
    return (method_pointers){.selector = rm_strip(request, rm_u64(entry)),
                             .types = rm_strip(request, rm_u64(entry + RM_METHOD_TYPES)),
                             .imp = rm_strip_code(request, rm_u64(entry + RM_METHOD_IMP))};
}

static method_pointers locate_listed(const rm_request *request, const rm_method_list *list,
                                     size_t index) {
    return locate_method(request, list, index, rm_entry(&list->entries, index));
}

static bool follow_selector_reference(rm_request *request, method_pointers *found) {
    if (!found->selector_reference)
        return true;
    if (!rm_read_word(request, found->selector_reference, "a selector reference", &found->selector))
        return false;
    found->selector = rm_strip(request, found->selector);
    return true;
}

bool rm_open_method_list(rm_method_reader *reader, uint64_t address, rm_method_list *list) {
    static const rm_list_form form = {"the method list", RM_SMALL_METHOD_SIZE, RM_MAX_MEMBERS,
                                      RM_METHOD_LIST_FLAGS};
    rm_request *request = reader->request;
    *list = (rm_method_list){.address = address};
    rm_entries *entries = &list->entries;
    if (!rm_read_entries(request, address, &form, entries) ||
        !rm_spend_members(request, reader->budget, entries->count, address))
        return false;
    if (entries->count == 0)
        return true;
    if (!is_small(list) && entries->entry_size < RM_METHOD_SIZE)
        return rm_fail(request, RM_INVALID, address,
                       "%s at " RM_ADDRESS " has entries of %zu bytes", form.what, address,
                       entries->entry_size);
    list->is_direct = is_small(list) && has_direct_selectors(request, entries);
    if (!list->is_direct)
        return true;
    if (!reader->knows_selector_base && !rm_find_selector_base(request, &reader->selector_base))
        return false;
    reader->knows_selector_base = true;
    list->selector_base = reader->selector_base;
    return true;
}

void rm_want_selector_references(rm_request *request, const rm_method_list *list, rm_batch *batch) {
    for (size_t i = 0; is_small(list) && i < list->entries.count; i++)
        rm_want(request, batch, locate_listed(request, list, i).selector_reference,
                sizeof(uint64_t));
}

bool rm_read_selector(rm_request *request, const rm_method_list *list, size_t index,
                      uint64_t *selector) {
    method_pointers found = locate_listed(request, list, index);
    if (!follow_selector_reference(request, &found))
        return false;
    *selector = found.selector;
    return true;
}

uint64_t rm_listed_imp(const rm_request *request, const rm_method_list *list, size_t index) {
    return locate_listed(request, list, index).imp;
}

static void prefetch_methods(rm_request *request, const rm_method_list *list) {
    rm_batch batch = {0};
    rm_want_selector_references(request, list, &batch);
    rm_fetch(request, &batch);
    for (size_t i = 0; i < list->entries.count; i++) {
        method_pointers found = locate_listed(request, list, i);
        if (!follow_selector_reference(request, &found))
            break;
        rm_want_name(request, &batch, found.selector);
        rm_want_name(request, &batch, found.types);
    }
    rm_fetch(request, &batch);
}

static void apply_swizzle_table(rm_method_reader *reader, uint64_t address, rm_method *method) {
    if (!reader->knows_swizzles) {
        reader->knows_swizzles = true;
        reader->may_miss_swizzles = !read_swizzles(reader);
    }
    if (reader->may_miss_swizzles)
        return;
    const uint64_t *replacement = rm_map_get(&reader->swizzles, address | RM_SMALL_METHOD_TAG);
    if (replacement)
        method->imp = rm_strip_code(reader->request, *replacement);
    rm_set_original_imp(method, method->listed_imp);
}

static bool decode_method(rm_method_reader *reader, const rm_method_list *list, size_t index,
                          const uint8_t *entry, rm_method *method) {
    rm_request *request = reader->request;
    method_pointers found = locate_method(request, list, index, entry);
    if (!follow_selector_reference(request, &found))
        return false;
    *method = (rm_method){.imp = found.imp,
                          .listed_imp = found.imp,
                          .list = list->address,
                          .selector_address = found.selector,
                          .types_address = found.types,
                          .is_small = is_small(list)};
    if (method->is_small)
        apply_swizzle_table(reader, rm_method_address(list, index), method);
    method->selector =
        rm_read_member_text(request, reader->budget, found.selector, false, "a selector");
    if (method->selector)
        method->types =
            rm_read_member_text(request, reader->budget, found.types, true, "a method's types");
    return method->types != NULL;
}

bool rm_read_method(rm_method_reader *reader, const rm_method_list *list, size_t index,
                    rm_method *method) {
    uint8_t entry[RM_METHOD_SIZE];
    size_t size = is_small(list) ? RM_SMALL_METHOD_SIZE : RM_METHOD_SIZE;
    return rm_read(reader->request, rm_method_address(list, index), size, "a method", entry) &&
           decode_method(reader, list, index, entry, method);
}

bool rm_read_methods(rm_method_reader *reader, uint64_t address, rm_methods *methods) {
    rm_request *request = reader->request;
    rm_method_list list;
    if (!rm_open_method_list(reader, address, &list))
        return false;
    prefetch_methods(request, &list);
    for (size_t i = 0; i < list.entries.count; i++) {
        rm_method method;
        if (!decode_method(reader, &list, i, rm_entry(&list.entries, i), &method))
            return false;
        RM_PUSH(request->arena, *methods, method);
    }
    rm_release(request->arena, list.entries.bytes);
    return true;
}

void rm_set_original_imp(rm_method *method, uint64_t original) {
    method->swizzled = method->imp == original ? RM_NOT_SWIZZLED : RM_SWIZZLED;
    method->original_imp = method->imp == original ? 0 : original;
}
