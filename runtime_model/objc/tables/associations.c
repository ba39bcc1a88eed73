#include "runtime_model/objc/tables/associations.h"

#include "runtime_model/objc/abi/dense_map.h"
#include "runtime_model/objc/abi/locks.h"
#include "runtime_model/objc/tables/layouts.h"

#include <stdlib.h>

// The maps of this many objects are fetched together.
enum { HOLDERS_IN_A_BATCH = 4096 };

// One object's map from key to value.
typedef struct holder_map {
    uint64_t holder;
    rm_dense_map map;
} holder_map;

typedef RM_ARRAY(holder_map) holder_maps;

bool rm_find_association_map(rm_request *request, uint64_t *address) {
    *address = rm_symbol(request, RM_ASSOCIATIONS_SYMBOL);
    if (*address)
        return true;
    if (request->abi->is_before_781)
        return rm_fail(request, RM_UNSUPPORTED, 0,
                       "runtimes before objc4-779.1 keep associations in another form");
    return rm_fail(request, RM_ABSENT, 0,
                   "libobjc's local symbol AssociationsManager::_mapStorage is missing");
}

static bool read_map_of_holders(rm_request *request, rm_dense_map *map) {
    uint64_t address;
    uint8_t bytes[RM_DENSE_MAP_SIZE];
    *map = (rm_dense_map){0};
    if (!request->abi->has_objc)
        return true;
    return rm_find_association_map(request, &address) && rm_check_associations_unlocked(request) &&
           rm_read(request, address, sizeof bytes, "the association table", bytes) &&
           rm_parse_dense_map(request, bytes, address, map);
}

// A tagged pointer may have any bits where an address has its memory tag.
static uint64_t strip_tag_of_object(const rm_request *request, uint64_t pointer) {
    if (!rm_is_address_with_any_tag(request, pointer))
        return pointer;
    return rm_strip_memory_tag(request, pointer);
}

static bool parse_holder(rm_request *request, const uint8_t *bucket, uint64_t address,
                         holder_map *holder) {
    holder->holder = strip_tag_of_object(request, rm_disguise(rm_u64(bucket)));
    return rm_parse_dense_map(request, bucket + RM_HOLDER_BUCKET_MAP,
                              address + RM_HOLDER_BUCKET_MAP, &holder->map);
}

static bool is_in_use(uint64_t key) {
    return key != RM_EMPTY_KEY && key != RM_TOMBSTONE_KEY;
}

static bool check_bucket_count(rm_request *request, uint64_t count) {
    return count <= RM_MAX_ASSOCIATION_BUCKETS ||
           rm_fail(request, RM_OVER_LIMIT, 0, "the association tables claim more than %d buckets",
                   RM_MAX_ASSOCIATION_BUCKETS);
}

static uint64_t end_of(const holder_map *holder) {
    return holder->map.buckets + (uint64_t)holder->map.bucket_count * RM_ASSOCIATION_SIZE;
}

static bool append_values(rm_request *request, const holder_map *holder, rm_associations *list) {
    size_t full_count = list->count + holder->map.entries;
    uint64_t end = end_of(holder);
    for (uint64_t at = holder->map.buckets; at < end; at += RM_ASSOCIATION_SIZE) {
        uint8_t bucket[RM_ASSOCIATION_SIZE];
        if (!rm_read(request, at, sizeof bucket, "a table bucket", bucket))
            return false;
        if (!is_in_use(rm_u64(bucket)))
            continue;
        uint64_t policy = rm_u64(bucket + RM_ASSOCIATION_POLICY);
        uint64_t value = rm_u64(bucket + RM_ASSOCIATION_VALUE);
        // A sound table has no nil value, since storing nil removes the key.
        if (!value || list->count == full_count)
            return rm_fail_corrupt_table(request, holder->map.buckets);
        RM_PUSH(request->arena, *list,
                (rm_association){.holder = holder->holder,
                                 .key = rm_u64(bucket),
                                 .policy = policy,
                                 .value = strip_tag_of_object(request, value),
                                 .value_slot = at + RM_ASSOCIATION_VALUE,
                                 .retains = policy & RM_POLICY_RETAINS});
    }
    return list->count == full_count || rm_fail_corrupt_table(request, holder->map.buckets);
}

static int by_holder_and_key(const void *left, const void *right) {
    const rm_association *a = left, *b = right;
    return a->holder != b->holder ? RM_ORDER(a->holder, b->holder) : RM_ORDER(a->key, b->key);
}

static void prefetch_maps(rm_request *request, const holder_map *holders, size_t count) {
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++)
        rm_want(request, &batch, holders[i].map.buckets,
                end_of(&holders[i]) - holders[i].map.buckets);
    rm_fetch(request, &batch);
}

// `holders` is sorted by the address of the buckets, so that neighbours come in one read.
static bool read_values(rm_request *request, const holder_map *holders, size_t count,
                        rm_associations *list) {
    uint64_t bucket_count = 0;
    for (size_t i = 0; i < count; i++)
        bucket_count += holders[i].map.bucket_count;
    bool is_whole = check_bucket_count(request, bucket_count);
    for (size_t i = 0; i < count && is_whole; i++) {
        if (i % HOLDERS_IN_A_BATCH == 0)
            prefetch_maps(request, holders + i, rm_min(count - i, HOLDERS_IN_A_BATCH));
        is_whole = append_values(request, &holders[i], list);
    }
    if (!is_whole)
        list->count = 0;
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, by_holder_and_key);
    return is_whole;
}

bool rm_read_associations(rm_request *request, uint64_t object, const rm_isa *isa,
                          rm_associations *list) {
    *list = (rm_associations){0};
    if (isa->has_fields && !rm_isa_value(isa, RM_HAS_ASSOC))
        return true;
    rm_dense_map map;
    uint8_t bucket[RM_HOLDER_BUCKET_SIZE];
    uint64_t address;
    if (!read_map_of_holders(request, &map) ||
        !rm_dense_map_find(request, &map, object, sizeof bucket, bucket, &address))
        return false;
    if (!address)
        return true;
    holder_map holder;
    return parse_holder(request, bucket, address, &holder) &&
           read_values(request, &holder, 1, list);
}

static bool collect_holders(rm_request *request, const rm_dense_map *map, holder_maps *holders) {
    uint64_t end = map->buckets + (uint64_t)map->bucket_count * RM_HOLDER_BUCKET_SIZE;
    rm_prefetch(request, map->buckets, end - map->buckets);
    for (uint64_t at = map->buckets; at < end; at += RM_HOLDER_BUCKET_SIZE) {
        uint8_t bucket[RM_HOLDER_BUCKET_SIZE];
        if (!rm_read(request, at, sizeof bucket, "a table bucket", bucket))
            return false;
        if (!is_in_use(rm_disguise(rm_u64(bucket))))
            continue;
        if (holders->count == map->entries)
            return rm_fail_corrupt_table(request, map->buckets);
        holder_map holder;
        if (!parse_holder(request, bucket, at, &holder))
            return false;
        RM_PUSH(request->arena, *holders, holder);
    }
    return holders->count == map->entries || rm_fail_corrupt_table(request, map->buckets);
}

static int by_buckets(const void *left, const void *right) {
    const holder_map *a = left, *b = right;
    return RM_ORDER(a->map.buckets, b->map.buckets);
}

bool rm_read_all_associations(rm_request *request, rm_associations *list) {
    *list = (rm_associations){0};
    rm_dense_map map;
    if (!read_map_of_holders(request, &map) || !check_bucket_count(request, map.bucket_count))
        return false;
    holder_maps holders = {0};
    bool is_whole = collect_holders(request, &map, &holders);
    if (is_whole && holders.count) {
        qsort(holders.items, holders.count, sizeof *holders.items, by_buckets);
        is_whole = read_values(request, holders.items, holders.count, list);
    }
    rm_release(request->arena, holders.items);
    return is_whole;
}

const char *rm_policy_name(uint64_t policy) {
    switch (policy & ~(uint64_t)RM_POLICY_SYSTEM) {
    case 0:
        return "assign";
    case RM_POLICY_RETAINS:
        return "retain, nonatomic";
    case RM_POLICY_RETAINS | RM_POLICY_COPIES:
        return "copy, nonatomic";
    case RM_POLICY_RETAINS | RM_POLICY_ATOMIC:
        return "retain, atomic";
    case RM_POLICY_RETAINS | RM_POLICY_COPIES | RM_POLICY_ATOMIC:
        return "copy, atomic";
    default:
        return NULL;
    }
}
