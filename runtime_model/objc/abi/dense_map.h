// objc4's DenseMap, in which it keeps retain counts, associations and swizzled methods.
#pragma once

#include "runtime_model/objc/abi/abi.h"

// A table that is never more than three quarters full has no probe sequence nearly this long.
#define RM_MAX_PROBES 4096

// From objc4's llvm-DenseMap.h: offsets in bytes.
enum {
    RM_DENSE_MAP_ENTRIES = 8,
    RM_DENSE_MAP_BUCKET_COUNT = 16,
    RM_DENSE_MAP_SIZE = 24,
};

// As stored, for a plain pointer key. A disguised key has their negatives, 1 and 2.
#define RM_EMPTY_KEY UINT64_MAX
#define RM_TOMBSTONE_KEY (UINT64_MAX - 1)

typedef struct rm_dense_map {
    uint64_t buckets;
    uint32_t entries, bucket_count;
} rm_dense_map;

// The hash of every table keyed by a pointer, the weak table too.
uint32_t rm_pointer_hash(uint64_t address);

// Tables store pointers negated, to hide them from leak checkers. This is its own inverse.
static inline uint64_t rm_disguise(uint64_t address) {
    return 0 - address;
}

// The runtime keys its tables on the pointer that malloc returned, with its memory tag, and the
// pointer at hand may have another. So each tag is tried, with these two functions of the table.
typedef struct rm_key_search {
    void *context;
    // Adds the part of the table where the key is likely to be.
    void (*want)(rm_request *request, void *context, uint64_t key, rm_batch *batch);
    // Sets `address` if the table has the key.
    bool (*probe)(rm_request *request, void *context, uint64_t key, uint64_t *address);
} rm_key_search;

// Sets `address` to that of the object's entry, or to 0 when it has none.
bool rm_search_every_tag(rm_request *request, rm_key_search search, uint64_t object,
                         uint64_t *address);

bool rm_fail_corrupt_table(rm_request *request, uint64_t address);

// Checks the RM_DENSE_MAP_SIZE bytes of a map that were read from `address`.
bool rm_parse_dense_map(rm_request *request, const uint8_t *bytes, uint64_t address,
                        rm_dense_map *map);

// Probes a map keyed by disguised objects, under any memory tag. Fills `bucket`, of
// `bucket_size` bytes, and sets `bucket_address`, which is 0 when the object has no entry.
bool rm_dense_map_find(rm_request *request, const rm_dense_map *map, uint64_t object,
                       size_t bucket_size, uint8_t *bucket, uint64_t *bucket_address);
