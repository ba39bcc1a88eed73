#include "runtime_model/objc/abi/dense_map.h"

#include "runtime_model/memory/memory.h"

uint32_t rm_pointer_hash(uint64_t address) {
    uint64_t key = (address ^ address >> 4) * 0x8a970be7488fda55;
    return (uint32_t)(key ^ __builtin_bswap64(key));
}

// The first is the pointer as it is.
static uint64_t key_at(uint64_t object, uint64_t index) {
    return object ^ (index << RM_MEMORY_TAG_SHIFT);
}

static void fetch_keys(rm_request *request, rm_key_search search, uint64_t object, size_t first,
                       size_t end) {
    rm_batch batch = {0};
    for (size_t i = first; i < end; i++)
        search.want(request, search.context, key_at(object, i), &batch);
    rm_fetch(request, &batch);
}

bool rm_search_every_tag(rm_request *request, rm_key_search search, uint64_t object,
                         uint64_t *address) {
    bool may_have_tag = rm_memory_tag_bits(request) && rm_is_address_with_any_tag(request, object);
    size_t count = may_have_tag ? RM_MEMORY_TAG_COUNT : 1;
    *address = 0;
    for (size_t i = 0; i < count && !*address; i++) {
        // The first key is usually the right one, so it is fetched alone, and the rest together.
        fetch_keys(request, search, object, i, i == 1 ? count : i + 1);
        if (!search.probe(request, search.context, key_at(object, i), address))
            return false;
    }
    return true;
}

bool rm_fail_corrupt_table(rm_request *request, uint64_t address) {
    return rm_fail(request, RM_INVALID, address,
                   "the table at " RM_ADDRESS " is corrupt or being resized", address);
}

bool rm_parse_dense_map(rm_request *request, const uint8_t *bytes, uint64_t address,
                        rm_dense_map *map) {
    *map = (rm_dense_map){.buckets = rm_strip(request, rm_u64(bytes)),
                          .entries = rm_u32(bytes + RM_DENSE_MAP_ENTRIES),
                          .bucket_count = rm_u32(bytes + RM_DENSE_MAP_BUCKET_COUNT)};
    bool is_zero_or_power_of_two = (map->bucket_count & (map->bucket_count - 1)) == 0;
    if (!is_zero_or_power_of_two || map->entries > map->bucket_count)
        return rm_fail_corrupt_table(request, address);
    return true;
}

typedef struct lookup {
    const rm_dense_map *map;
    size_t bucket_size;
    uint8_t *bucket; // the last that was read
} lookup;

static uint64_t bucket_at(const lookup *l, uint32_t index) {
    return l->map->buckets + (index & (l->map->bucket_count - 1)) * l->bucket_size;
}

static void want_buckets(rm_request *request, void *context, uint64_t key, rm_batch *batch) {
    enum { NEAR_BUCKETS = 11 }; // the first five probes are 0, 1, 3, 6 and 10 buckets on
    const lookup *l = context;
    uint32_t home = rm_pointer_hash(key) & (l->map->bucket_count - 1);
    size_t count = rm_min(NEAR_BUCKETS, l->map->bucket_count - home);
    rm_want(request, batch, bucket_at(l, home), count * l->bucket_size);
}

// Quadratic probing, which ends at the key or at an empty bucket.
static bool probe_for(rm_request *request, void *context, uint64_t key, uint64_t *bucket_address) {
    const lookup *l = context;
    const rm_dense_map *map = l->map;
    uint32_t index = rm_pointer_hash(key);
    for (uint32_t probe = 1; probe <= RM_MAX_PROBES && probe <= map->bucket_count; probe++) {
        uint64_t address = bucket_at(l, index);
        if (!rm_read(request, address, l->bucket_size, "a table bucket", l->bucket))
            return false;
        uint64_t stored = rm_disguise(rm_u64(l->bucket));
        if (stored == key)
            *bucket_address = address;
        if (*bucket_address || stored == RM_EMPTY_KEY)
            return true;
        index += probe;
    }
    return rm_fail(request, RM_INVALID, map->buckets,
                   "the table at " RM_ADDRESS " has no empty bucket", map->buckets);
}

bool rm_dense_map_find(rm_request *request, const rm_dense_map *map, uint64_t object,
                       size_t bucket_size, uint8_t *bucket, uint64_t *bucket_address) {
    *bucket_address = 0;
    if (map->entries == 0)
        return true;
    lookup l = {.map = map, .bucket_size = bucket_size};
    l.bucket = bucket;
    rm_key_search search = {&l, want_buckets, probe_for};
    return rm_search_every_tag(request, search, object, bucket_address);
}
