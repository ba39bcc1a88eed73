#include "runtime_model/objc/interface/selectors.h"

#include "runtime_model/objc/interface/layouts.h"

rm_selector rm_selector_named(rm_request *request, const char *name) {
    const rm_selector *known = rm_cache_get(&request->process->selectors, rm_hash_name(name));
    return (rm_selector){name, known && strcmp(known->name, name) == 0 ? known->address : 0};
}

// The runtime never forgets a selector.
static void learn_address(rm_request *request, rm_selector *selector, uint64_t address) {
    rm_cache *cache = &request->process->selectors;
    rm_selector *kept = rm_alloc(&cache->arena, 1, sizeof *kept);
    kept->name = rm_copy_string(&cache->arena, selector->name, strlen(selector->name));
    kept->address = selector->address = address;
    rm_cache_put(cache, rm_hash_name(selector->name), kept);
}

static rm_selector_list *kept_list(const rm_request *request, uint64_t address) {
    return rm_cache_get(&request->process->method_lists, address);
}

void rm_prefetch_selector_lists(rm_request *request, const uint64_t *addresses, size_t count) {
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++)
        if (!kept_list(request, addresses[i]))
            rm_want(request, &batch, addresses[i], RM_LIST_HEADER_SIZE + RM_METHOD_SIZE);
    rm_fetch_metadata(request, &batch);
    for (size_t i = 0; i < count; i++) {
        uint32_t header[2]; // the size of an entry with flags, and the count
        if (kept_list(request, addresses[i]) ||
            !rm_read_cached(request, addresses[i], sizeof header, header))
            continue;
        size_t entry_size = header[0] & ~RM_METHOD_LIST_FLAGS;
        if (entry_size <= RM_MAX_ENTRY_SIZE && header[1] <= RM_MAX_MEMBERS)
            rm_want(request, &batch, addresses[i] + sizeof header, entry_size * header[1]);
    }
    rm_fetch(request, &batch);
}

static void *copy_of(rm_arena *arena, const void *items, size_t count, size_t size) {
    return memcpy(rm_alloc(arena, count, size), items, count * size);
}

static rm_selector_list *keep_list(rm_request *request, rm_selector_list *list) {
    rm_cache *cache = &request->process->method_lists;
    const rm_entries *entries = &list->list.entries;
    size_t size = entries->count * (entries->entry_size + sizeof *list->selectors);
    if (cache->bytes + size > RM_MAX_KEPT_METHOD_BYTES)
        return list;
    rm_selector_list *kept = copy_of(&cache->arena, list, 1, sizeof *list);
    kept->arena = &cache->arena;
    kept->list.entries.bytes =
        copy_of(&cache->arena, entries->bytes, entries->count, entries->entry_size);
    kept->selectors =
        copy_of(&cache->arena, list->selectors, entries->count, sizeof *list->selectors);
    rm_cache_put(cache, list->list.address, kept);
    cache->bytes += size;
    return kept;
}

rm_selector_list *rm_read_selector_list(rm_method_reader *reader, uint64_t address,
                                        bool is_attached) {
    rm_request *request = reader->request;
    rm_selector_list *kept = kept_list(request, address);
    if (kept) {
        size_t count = kept->list.entries.count;
        return rm_spend_members(request, reader->budget, count, address) ? kept : NULL;
    }
    rm_selector_list *read = rm_alloc(request->arena, 1, sizeof *read);
    read->arena = request->arena;
    if (!rm_open_method_list(reader, address, &read->list))
        return NULL;
    const rm_entries *entries = &read->list.entries;
    rm_batch batch = {0};
    rm_want_selector_references(request, &read->list, &batch);
    rm_fetch_metadata(request, &batch);
    read->selectors = rm_alloc(request->arena, entries->count, sizeof *read->selectors);
    for (size_t i = 0; i < entries->count; i++)
        if (!rm_read_selector(request, &read->list, i, &read->selectors[i]))
            return NULL;
    // A small list is never marked: the runtime changes the references that it points to.
    bool is_marked = entries->flags & (RM_METHODS_ARE_FIXED_UP | RM_METHODS_ARE_SMALL);
    read->is_uniqued = read->list.is_direct || (is_attached && is_marked);
    rm_region segment;
    bool is_permanent = read->is_uniqued && rm_segment_at(request, address, &segment);
    return is_permanent ? keep_list(request, read) : read;
}

void rm_want_selector_names(rm_request *request, const rm_selector_list *list, rm_batch *batch) {
    for (size_t i = 0; i < list->list.entries.count; i++)
        rm_want_name(request, batch, list->selectors[i]);
}

bool rm_needs_selector_names(const rm_selector_list *list, const rm_selector *selector) {
    return !selector->address || !list->is_uniqued;
}

bool rm_compare_selector(rm_request *request, uint64_t address, const char *name, bool *is_same) {
    size_t left = strlen(name) + 1;
    *is_same = true;
    while (left && *is_same) {
        // A shorter string may end where memory does, and that is at the end of a line.
        char part[RM_CACHE_LINE];
        size_t wanted = rm_min(left, RM_CACHE_LINE - address % RM_CACHE_LINE);
        size_t size = rm_read_some(request, address, wanted, part);
        if (size == 0)
            return rm_fail_read(request, address, "a selector");
        *is_same = memcmp(part, name, size) == 0;
        address += size;
        name += size;
        left -= size;
    }
    return true;
}

bool rm_symbol_has_selector(const char *symbol, const char *selector) {
    if (!symbol || (symbol[0] != '-' && symbol[0] != '+') || symbol[1] != '[')
        return false;
    const char *space = strchr(symbol, ' ');
    size_t length = strlen(selector);
    return space && strncmp(space + 1, selector, length) == 0 &&
           strcmp(space + 1 + length, "]") == 0;
}

void rm_find_selector_by_symbols(rm_request *request, const rm_selector_list *list,
                                 rm_selector *selector) {
    if (!list->list.is_direct)
        return;
    for (size_t i = 0; i < list->list.entries.count && !selector->address; i++) {
        char first;
        if (rm_read_cached(request, list->selectors[i], sizeof first, &first))
            continue; // comparing the name costs less
        const char *symbol = rm_symbol_at(request, rm_listed_imp(request, &list->list, i));
        bool is_same;
        if (rm_symbol_has_selector(symbol, selector->name) &&
            rm_compare_selector(request, list->selectors[i], selector->name, &is_same) && is_same)
            learn_address(request, selector, list->selectors[i]);
    }
}

bool rm_find_selector(rm_request *request, const rm_selector_list *list, rm_selector *selector,
                      rm_method_indexes *indexes) {
    for (size_t i = 0; i < list->list.entries.count; i++) {
        uint64_t candidate = list->selectors[i];
        bool is_same = candidate == selector->address;
        if (rm_needs_selector_names(list, selector) &&
            !rm_compare_selector(request, candidate, selector->name, &is_same))
            return false;
        if (is_same && list->is_uniqued && !selector->address)
            learn_address(request, selector, candidate);
        if (is_same)
            RM_PUSH(request->arena, *indexes, i);
    }
    return true;
}
