#include "runtime_model/objc/abi/dense_map.h"

#include "runtime_model/memory/memory.h"

uint32_t rm_pointer_hash(uint64_t address) {
    uint64_t key = (address ^ address >> 4) * 0x8a970be7488fda55;
    return (uint32_t)(key ^ __builtin_bswap64(key));
}

size_t rm_key_forms(const rm_request *request, uint64_t pointer,
                    uint64_t keys[RM_MEMORY_TAG_COUNT]) {
    bool is_address = rm_strip_memory_tag(request, pointer) >> RM_MEMORY_TAG_SHIFT == 0;
    size_t count = rm_memory_tag_bits(request) && is_address ? RM_MEMORY_TAG_COUNT : 1;
    for (uint64_t tag = 0; tag < count; tag++)
        keys[tag] = pointer ^ tag << RM_MEMORY_TAG_SHIFT;
    return count;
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
    if ((map->bucket_count & (map->bucket_count - 1)) || map->entries > map->bucket_count)
        return rm_fail_corrupt_table(request, address);
    return true;
}

static uint64_t bucket_at(const rm_dense_map *map, uint32_t index, size_t bucket_size) {
    return map->buckets + (index & (map->bucket_count - 1)) * bucket_size;
}

// Adds the buckets that the first few probes for the key go through.
static void want_buckets(rm_request *request, rm_batch *batch, const rm_dense_map *map,
                         uint64_t key, size_t bucket_size) {
    enum { NEAR_BUCKETS = 11 };
    uint32_t home = rm_pointer_hash(key) & (map->bucket_count - 1);
    size_t count = rm_min(NEAR_BUCKETS, map->bucket_count - home);
    rm_want(request, batch, bucket_at(map, home, bucket_size), count * bucket_size);
}

static bool probe_for(rm_request *request, const rm_dense_map *map, uint64_t key,
                      size_t bucket_size, uint8_t *bucket, uint64_t *bucket_address) {
    uint32_t index = rm_pointer_hash(key);
    for (uint32_t probe = 1; probe <= RM_MAX_PROBES && probe <= map->bucket_count; probe++) {
        uint64_t address = bucket_at(map, index, bucket_size);
        if (!rm_read(request, address, bucket_size, "a table bucket", bucket))
            return false;
        if (rm_u64(bucket) == rm_disguise(key))
            *bucket_address = address;
        if (*bucket_address || rm_u64(bucket) == rm_disguise(RM_EMPTY_KEY))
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
    uint64_t keys[RM_MEMORY_TAG_COUNT];
    size_t count = rm_key_forms(request, object, keys);
    for (size_t i = 0; i < count && !*bucket_address; i++) {
        rm_batch batch = {0};
        for (size_t wanted = i; wanted < rm_end_of_key_batch(i, count); wanted++)
            want_buckets(request, &batch, map, keys[wanted], bucket_size);
        rm_fetch(request, &batch);
        if (!probe_for(request, map, keys[i], bucket_size, bucket, bucket_address))
            return false;
    }
    return true;
}
