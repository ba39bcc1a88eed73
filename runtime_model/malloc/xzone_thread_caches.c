// The free lists that threads keep for themselves.
#include "runtime_model/malloc/xzone_records.h"

// Each thread has at most one.
#define RM_MAX_XZONE_THREAD_CACHES 16384

typedef struct claim {
    rm_xzone_free_list list; // first, so that a claim can stand for its list
    uint64_t rank;
} claim;

// An exiting thread gives its chunks back without clearing its entries. So a running thread's claim
// beats it, and so does that of a thread that exited later.
static void add_claims(rm_request *request, const rm_xzone_main *main, const uint8_t *cache,
                       rm_map *claims) {
    uint64_t teardown = rm_u64(cache + RM_XZ_CACHE_TEARDOWN);
    uint64_t rank = teardown ? teardown : UINT64_MAX;
    for (size_t i = 1; i < main->cached_xzone_count; i++) {
        const uint8_t *entry = cache + RM_XZ_CACHE_ENTRIES + i * RM_XZ_ENTRY_SIZE;
        rm_xzone_free_list list = {rm_u16(entry + RM_XZ_ENTRY_HEAD),
                                   rm_u16(entry + RM_XZ_ENTRY_FREE_COUNT)};
        if (list.head > RM_XZ_END_OF_LIST)
            continue;
        uint64_t chunk = rm_u64(entry + RM_XZ_ENTRY_CHUNK);
        claim *best = rm_map_get(claims, chunk);
        if (!best) {
            best = rm_alloc(request->arena, 1, sizeof *best);
            rm_map_put(request->arena, claims, chunk, best);
        }
        if (rank > best->rank)
            *best = (claim){list, rank};
    }
}

bool rm_read_xzone_thread_caches(rm_request *request, const rm_xzone_main *main, rm_map *lists) {
    uint8_t cache[RM_XZ_CACHE_ENTRIES + UINT8_MAX * RM_XZ_ENTRY_SIZE];
    size_t size = RM_XZ_CACHE_ENTRIES + (size_t)main->cached_xzone_count * RM_XZ_ENTRY_SIZE;
    rm_map found = {0};
    size_t count = 0;
    for (uint64_t address = main->first_thread_cache; address;) {
        if (!rm_read(request, address, size, "a thread's cache of free blocks", cache))
            return false;
        if (rm_u64(cache + RM_XZ_CACHE_MAIN) != main->address ||
            ++count > RM_MAX_XZONE_THREAD_CACHES)
            return rm_fail(request, RM_INVALID, address,
                           "xzone's list of thread caches is damaged at " RM_ADDRESS, address);
        add_claims(request, main, cache, &found);
        address = rm_u64(cache + RM_XZ_CACHE_NEXT);
    }
    *lists = found;
    return true;
}
