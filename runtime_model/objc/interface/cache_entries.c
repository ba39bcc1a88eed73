// From objc4's objc-cache.mm, and the cache look-ups of objc-msg-arm64.s.
#include "runtime_model/objc/interface/cache_entries.h"

#include "runtime_model/objc/interface/layouts.h"
#include "runtime_model/objc/interface/shared_cache.h"

typedef struct bucket {
    uint64_t words[2];
} bucket;

static bool fail_corrupt(rm_request *request, const rm_class *cls, const rm_method_cache *cache) {
    return rm_fail(request, RM_INVALID, cache->buckets,
                   "the method cache of %.200s at " RM_ADDRESS " is corrupt, or is being changed",
                   cls->name, cache->buckets);
}

static bool read_buckets(rm_request *request, const rm_class *cls, const rm_method_cache *cache,
                         rm_cache_entries *entries) {
    if (cache->capacity > RM_MAX_CACHE_BUCKETS)
        return rm_fail(request, RM_OVER_LIMIT, cache->buckets,
                       "the method cache of %.200s has %" PRIu64 " buckets; the limit is %d",
                       cls->name, cache->capacity, RM_MAX_CACHE_BUCKETS);
    if (cache->capacity & (cache->capacity - 1))
        return fail_corrupt(request, cls, cache);
    bucket *buckets = rm_alloc(request->arena, cache->capacity, sizeof *buckets);
    if (!rm_read(request, cache->buckets, cache->capacity * sizeof *buckets, "the method cache",
                 buckets))
        return false;
    bool is_imp_first = request->target->cpu == RM_CPU_ARM64 && !request->abi->is_before_750;
    // The release that gave cache_t its flags began to XOR each IMP with the class, where it
    // cannot sign it.
    bool is_xored = cache->has_flags && !rm_is_libobjc_arm64e(request);
    for (size_t i = 0; i < cache->capacity; i++) {
        uint64_t selector = buckets[i].words[is_imp_first ? 1 : 0];
        uint64_t imp = buckets[i].words[is_imp_first ? 0 : 1];
        if (selector == 0 || selector == RM_END_MARKER || imp == 0)
            continue;
        imp = is_xored ? imp ^ cls->address : rm_strip_code(request, imp);
        RM_PUSH(request->arena, *entries, (rm_cache_entry){selector, imp, i});
    }
    rm_release(request->arena, buckets);
    // The runtime counts an entry just before it stores it.
    bool is_counted = entries->count == cache->occupied || entries->count + 1 == cache->occupied;
    return is_counted || fail_corrupt(request, cls, cache);
}

static bool check_prebuilt_version(rm_request *request) {
    uint64_t address = rm_symbol(request, "objc_opt_preopt_caches_version");
    uint32_t version = 0;
    if (address && !rm_read_u32(request, address, "the version of prebuilt caches", &version))
        return false;
    return version == RM_PREBUILT_VERSION ||
           rm_fail(request, RM_UNSUPPORTED, 0,
                   "the shared cache has prebuilt this method cache, in a form that is not known");
}

// On devices the shared cache has perfect hash tables, of offsets from its first selector and from
// the class.
static bool read_prebuilt(rm_request *request, const rm_class *cls, const rm_method_cache *cache,
                          rm_cache_entries *entries) {
    static const char what[] = "the prebuilt method cache";
    uint64_t base = 0;
    uint16_t hash;
    if (!check_prebuilt_version(request) || !rm_find_selector_base(request, &base) ||
        !rm_read(request, cache->buckets + (uint64_t)RM_PREBUILT_HASH, sizeof hash, what, &hash))
        return false;
    size_t capacity = ((size_t)hash >> RM_PREBUILT_SHIFT_BITS) + 1;
    uint64_t *words = rm_alloc(request->arena, capacity, sizeof *words);
    if (!rm_read(request, cache->buckets, capacity * sizeof *words, what, words))
        return false;
    for (size_t i = 0; i < capacity; i++) {
        uint64_t selector = words[i] >> RM_PREBUILT_IMP_BITS;
        if (selector == RM_PREBUILT_NO_SELECTOR)
            continue;
        uint64_t distance = rm_field(words[i], 0, RM_PREBUILT_IMP_BITS);
        uint64_t imp = cls->address - 4 * (uint64_t)rm_sign_extend(distance, RM_PREBUILT_IMP_BITS);
        RM_PUSH(request->arena, *entries, (rm_cache_entry){base + selector, imp, i});
    }
    return (base && entries->count == cache->occupied) || fail_corrupt(request, cls, cache);
}

bool rm_read_cache_entries(rm_request *request, const rm_class *cls, rm_cache_entries *entries) {
    *entries = (rm_cache_entries){0};
    if (!cls->is_realized)
        return true;
    rm_class_state state;
    if (!rm_read_class_state(request, cls, &state))
        return false;
    const rm_method_cache *cache = &state.cache;
    if (!cache->is_known)
        return rm_fail(request, RM_UNSUPPORTED, 0,
                       "no symbol of libobjc tells the form of the method cache");
    if (cache->is_prebuilt)
        return read_prebuilt(request, cls, cache, entries);
    // A prebuilt table has no capacity until its class is initialized, and is not used before that.
    bool is_empty = !cache->capacity || !cache->occupied;
    return is_empty || read_buckets(request, cls, cache, entries);
}

void rm_fetch_cached_selectors(rm_request *request, const rm_cache_entries *entries) {
    rm_batch batch = {0};
    for (size_t i = 0; i < entries->count; i++)
        rm_want_name(request, &batch, entries->items[i].selector);
    rm_fetch(request, &batch);
}

bool rm_find_cached_imp(rm_request *request, const rm_cache_entries *entries,
                        const rm_selector *selector, uint64_t *imp) {
    if (!selector->address)
        rm_fetch_cached_selectors(request, entries);
    *imp = 0;
    for (size_t i = 0; i < entries->count && !*imp; i++) {
        const rm_cache_entry *entry = &entries->items[i];
        bool is_same = entry->selector == selector->address;
        if (!selector->address &&
            !rm_compare_selector(request, entry->selector, selector->name, &is_same))
            return false;
        if (is_same)
            *imp = entry->imp;
    }
    return true;
}

bool rm_is_forwarding_imp(rm_request *request, uint64_t imp) {
    return imp && (imp == rm_symbol(request, "_objc_msgForward") ||
                   imp == rm_symbol(request, "_objc_msgForward_impcache") ||
                   imp == rm_symbol(request, "_objc_msgForward_stret"));
}
