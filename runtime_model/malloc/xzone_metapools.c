// The memory in which xzone keeps its own records. They point to blocks, and must not pass for the
// program's pointers.
#include "runtime_model/malloc/xzone_records.h"

// Slabs or free records in one list. A slab has room for 32 segments, or for 18 threads.
#define RM_MAX_XZONE_LIST_LENGTH 262144

typedef RM_ARRAY(uint64_t) addresses;

static bool fail_pool(rm_request *request, uint64_t address) {
    return rm_fail(request, RM_INVALID, address,
                   "xzone's pool of records at " RM_ADDRESS " is damaged", address);
}

static uint64_t pool_address(const rm_xzone_main *main, unsigned id) {
    return main->metapools + (uint64_t)id * RM_XZ_METAPOOL_SIZE;
}

static bool read_pool(rm_request *request, const rm_xzone_main *main, unsigned id, uint8_t *pool) {
    uint64_t address = pool_address(main, id);
    if (!rm_read(request, address, RM_XZ_METAPOOL_SIZE, "a pool of xzone's records", pool))
        return false;
    uint32_t slab_size = rm_u32(pool + RM_XZ_METAPOOL_SLAB_SIZE);
    if (pool[RM_XZ_METAPOOL_ID] != id || slab_size == 0 || slab_size > RM_XZ_LARGEST_SLAB)
        return fail_pool(request, address);
    return true;
}

// The addresses of the slabs, or of the free records, that a list names.
static bool read_list(rm_request *request, uint64_t first, addresses *bases) {
    rm_map seen = {0};
    for (uint64_t address = first; address;) {
        uint8_t node[RM_XZ_NODE_SIZE];
        if (!rm_read(request, address, sizeof node, "a pool of xzone's records", node))
            return false;
        uint64_t base = rm_u64(node + RM_XZ_NODE_BASE);
        if (base == 0 || base % RM_PAGE != 0 || base > UINT64_MAX - RM_XZ_LARGEST_SLAB ||
            rm_map_get(&seen, base) || seen.count == RM_MAX_XZONE_LIST_LENGTH)
            return fail_pool(request, address);
        rm_map_put(request->arena, &seen, base, bases);
        RM_PUSH(request->arena, *bases, base);
        address = rm_u64(node + RM_XZ_NODE_NEXT);
    }
    return true;
}

// The ring names freed memory that the kernel may take back, and a global points to it.
static bool list_reclaim_ring(rm_request *request, const rm_xzone_main *main, rm_zone_region model,
                              rm_zone_regions *regions) {
    uint8_t buffer[RM_XZ_RECLAIM_SIZE];
    if (!rm_read(request, main->reclaim_buffer, sizeof buffer, "xzone's reclaim buffer", buffer))
        return false;
    uint64_t length = rm_u32(buffer + RM_XZ_RECLAIM_LENGTH);
    model.range.start = rm_u64(buffer + RM_XZ_RECLAIM_RING);
    model.range.size = rm_round_up(length * RM_XZ_RECLAIM_ENTRY_SIZE, RM_PAGE);
    if (model.range.start % RM_PAGE != 0 || length > RM_XZ_LONGEST_RECLAIM_RING ||
        rm_range_end(model.range) <= model.range.start)
        return fail_pool(request, main->reclaim_buffer);
    RM_PUSH(request->arena, *regions, model);
    return true;
}

bool rm_list_xzone_records(rm_request *request, const rm_xzone_main *main, rm_zone_region model,
                           rm_zone_regions *regions) {
    for (unsigned id = 0; id < RM_XZ_METAPOOLS; id++) {
        uint8_t pool[RM_XZ_METAPOOL_SIZE];
        addresses slabs = {0};
        if (!read_pool(request, main, id, pool) ||
            !read_list(request, rm_u64(pool + RM_XZ_METAPOOL_SLABS), &slabs))
            return false;
        for (size_t i = 0; i < slabs.count; i++) {
            model.range = (rm_range){slabs.items[i], rm_u32(pool + RM_XZ_METAPOOL_SLAB_SIZE)};
            RM_PUSH(request->arena, *regions, model);
        }
    }
    return !main->reclaim_buffer || list_reclaim_ring(request, main, model, regions);
}

bool rm_count_xzone_segments(rm_request *request, const rm_xzone_main *main, uint64_t *count) {
    uint8_t pool[RM_XZ_METAPOOL_SIZE], cached[sizeof(uint16_t)];
    addresses slabs = {0}, free_records = {0};
    if (!read_pool(request, main, RM_XZ_SEGMENT_METAPOOL, pool) ||
        !read_list(request, rm_u64(pool + RM_XZ_METAPOOL_SLABS), &slabs) ||
        !read_list(request, rm_u64(pool + RM_XZ_METAPOOL_FREE_RECORDS), &free_records) ||
        !rm_read(request, main->segment_groups.start + RM_XZ_CACHED_HUGE_COUNT, sizeof cached,
                 "xzone's cache of huge segments", cached))
        return false;
    uint64_t full_slabs = slabs.count ? slabs.count - 1 : 0;
    uint64_t bytes = full_slabs * rm_u32(pool + RM_XZ_METAPOOL_SLAB_SIZE) +
                     rm_u32(pool + RM_XZ_METAPOOL_USED_OF_LAST_SLAB);
    *count = (bytes >> RM_XZ_ENTRY_SHIFT) - free_records.count - rm_u16(cached);
    return true;
}
