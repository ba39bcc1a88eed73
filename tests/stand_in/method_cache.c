// Each class's cache of selector-to-IMP look-ups. Readers take no lock, so an outgrown table is
// never freed. It stays on a list of garbage, as in objc4.
#include "classes.h"

#ifdef __x86_64__
struct bucket {
    SEL selector;
    uintptr_t imp_xor_class;
};
enum { FIRST_CAPACITY = 4, PROBE_STEP = 1 };

static uint32_t hash_selector(SEL selector) {
    return (uint32_t)(uintptr_t)selector;
}

// One bucket is the end marker.
static uint32_t usable_buckets(uint32_t capacity) {
    return capacity * 3 / 4 - 1;
}

// The mask is read first and written last, so it never exceeds the table.
static struct bucket *load_table(Class cls, uint32_t *mask) {
    *mask = __atomic_load_n(&cls->cache.mask, __ATOMIC_ACQUIRE);
    return as_pointer(__atomic_load_n(&cls->cache.buckets, __ATOMIC_ACQUIRE));
}

static void store_table(Class cls, struct bucket *buckets, uint32_t mask) {
    buckets[mask] = (struct bucket){as_pointer(1), (uintptr_t)buckets};
    __atomic_store_n(&cls->cache.buckets, (uintptr_t)buckets, __ATOMIC_RELEASE);
    __atomic_store_n(&cls->cache.mask, mask, __ATOMIC_RELEASE);
}
#else
struct bucket {
    uintptr_t imp_xor_class;
    SEL selector;
};
enum { FIRST_CAPACITY = 2, PROBE_STEP = -1, MASK_SHIFT = 48 };

static uint32_t hash_selector(SEL selector) {
    return (uint32_t)((uintptr_t)selector ^ ((uintptr_t)selector >> 7));
}

static uint32_t usable_buckets(uint32_t capacity) {
    return capacity <= 8 ? capacity : capacity * 7 / 8;
}

static struct bucket *load_table(Class cls, uint32_t *mask) {
    uintptr_t word = __atomic_load_n(&cls->cache.buckets, __ATOMIC_ACQUIRE);
    *mask = (uint32_t)(word >> MASK_SHIFT);
    return as_pointer(word & (BIT(MASK_SHIFT) - 1));
}

static void store_table(Class cls, struct bucket *buckets, uint32_t mask) {
    __atomic_store_n(&cls->cache.buckets, (uintptr_t)buckets | (uintptr_t)mask << MASK_SHIFT,
                     __ATOMIC_RELEASE);
}
#endif

enum { LARGEST_CAPACITY = 1 << 16 };

// Compiled classes point here until they cache something.
OBJC_VISIBLE _Alignas(16) struct bucket _objc_empty_cache;

// The bucket that holds the selector, or else a free one. Null when the table is full.
static struct bucket *probe(Class cls, SEL selector) {
    uint32_t mask;
    struct bucket *buckets = load_table(cls, &mask);
    uint32_t index = hash_selector(selector);
    for (uint32_t tried = 0; tried <= mask; tried++, index += (uint32_t)PROBE_STEP) {
        struct bucket *bucket = &buckets[index & mask];
        SEL found = __atomic_load_n(&bucket->selector, __ATOMIC_RELAXED);
        if (!found || found == selector)
            return bucket;
    }
    return NULL;
}

static uint32_t capacity_of(Class cls) {
    uint32_t mask;
    load_table(cls, &mask);
    return mask ? mask + 1 : 0;
}

static void discard_table(Class cls) {
    static __attribute__((used)) struct garbage {
        struct garbage *next;
        struct bucket *buckets;
    } * garbage;
    uint32_t mask;
    struct garbage *added = allocate_zeroed(1, sizeof *added);
    *added = (struct garbage){garbage, load_table(cls, &mask)};
    garbage = added;
}

static void replace_table(Class cls, uint32_t capacity) {
    if (capacity_of(cls))
        discard_table(cls);
    store_table(cls, allocate_zeroed(capacity, sizeof(struct bucket)), capacity - 1);
    cls->cache.occupied = 0;
}

IMP cache_find(Class cls, SEL selector) {
    const struct bucket *bucket = probe(cls, selector);
    if (!bucket || __atomic_load_n(&bucket->selector, __ATOMIC_ACQUIRE) != selector)
        return NULL;
    return (IMP)as_pointer(bucket->imp_xor_class ^ (uintptr_t)cls);
}

void cache_insert(Class cls, SEL selector, IMP imp) {
    if (cache_find(cls, selector))
        return;
    uint32_t capacity = capacity_of(cls);
    if (!capacity)
        replace_table(cls, FIRST_CAPACITY);
    else if (cls->cache.occupied >= usable_buckets(capacity))
        replace_table(cls, capacity < LARGEST_CAPACITY ? 2 * capacity : capacity);

    struct bucket *bucket = probe(cls, selector);
    if (!bucket)
        fatal("the method cache of %s is corrupt", ro_of(cls)->name);
    bucket->imp_xor_class = (uintptr_t)imp ^ (uintptr_t)cls;
    __atomic_store_n(&bucket->selector, selector, __ATOMIC_RELEASE);
    cls->cache.occupied++;
}

struct cache_entry {
    SEL selector;
    IMP imp;
};

OBJC_VISIBLE struct cache_entry *class_copyImpCache(Class cls, int *count) {
    lock_runtime();
    uint32_t mask;
    const struct bucket *buckets = load_table(cls, &mask);
    struct cache_entry *entries = allocate_zeroed(mask + 1, sizeof *entries);
    *count = 0;
    for (uint32_t i = 0; i <= mask; i++) {
        SEL selector = buckets[i].selector;
        if ((uintptr_t)selector > 1)
            entries[(*count)++] = (struct cache_entry){selector, cache_find(cls, selector)};
    }
    unlock_runtime();
    return entries;
}

void cache_reset(Class cls) {
    cls->cache = (struct method_cache){.buckets = (uintptr_t)&_objc_empty_cache};
}

static void flush(Class cls, uintptr_t unused) {
    (void)unused;
    if (cls->cache.occupied)
        replace_table(cls, capacity_of(cls));
}

void flush_caches(Class top) {
    visit_subtree(top, flush, 0);
}
