#include "runtime_model/target/mappings.h"

#include "runtime_model/target/images.h"
#include "runtime_model/target/threads.h"

#include <stdlib.h>

typedef struct lister {
    rm_request *request;
    rm_mappings *mappings;
    rm_region last; // the debugger's last answer, which may span several gaps
    size_t queries;
    bool has_ended;
} lister;

static uint64_t end_of(rm_range range) {
    if (range.start >= RM_ADDRESS_LIMIT)
        return RM_ADDRESS_LIMIT;
    return range.start + rm_min(range.size, RM_ADDRESS_LIMIT - range.start);
}

static bool ask_debugger(lister *list, uint64_t address) {
    rm_request *request = list->request;
    if (++list->queries > RM_MAX_REGIONS)
        return rm_fail(request, RM_OVER_LIMIT, address,
                       "the process has more than %d memory regions", RM_MAX_REGIONS);
    list->has_ended = !rm_region_at(request, address, &list->last) || !list->last.range.size;
    // LLDB 14 may drop the high bits of an arm64 address, and answer about another place.
    if (!list->has_ended && end_of(list->last.range) <= address) {
        rm_fail(request, RM_INVALID, address,
                "the debugger cannot list memory from " RM_ADDRESS " on", address);
        return rm_suggest(request, RM_WIDEN_ADDRESSES);
    }
    return true;
}

static bool list_gap(lister *list, uint64_t address, uint64_t gap_end) {
    rm_mappings *mappings = list->mappings;
    for (; address < gap_end; address = end_of(list->last.range)) {
        if (address >= end_of(list->last.range) && !ask_debugger(list, address))
            return false;
        if (list->has_ended)
            return true;
        rm_region region = list->last;
        uint64_t start = rm_max(region.range.start, address);
        uint64_t end = rm_min(end_of(region.range), gap_end);
        if (!region.is_readable || start >= end)
            continue;
        region.range = (rm_range){start, end - start};
        RM_PUSH(&list->request->process->snapshot.arena, mappings->regions, region);
        mappings->is_listed = true;
        mappings->knows_writable |= region.is_writable;
    }
    return true;
}

const rm_mappings *rm_list_mappings(rm_request *request) {
    rm_snapshot *snapshot = &request->process->snapshot;
    if (snapshot->mappings)
        return snapshot->mappings;
    lister list = {.request = request,
                   .mappings = rm_alloc(&snapshot->arena, 1, sizeof(rm_mappings))};
    rm_range gap;
    for (size_t next = 0; !list.has_ended && rm_next_gap(request, &next, &gap);)
        if (!list_gap(&list, gap.start, end_of(gap)))
            return NULL;
    // A list also ends when the request is cancelled or the target is gone.
    if (list.has_ended && rm_worst_status(request) >= RM_READ_CANCELLED) {
        rm_fail(request, RM_UNREADABLE, 0, "stopped while listing the memory regions");
        return NULL;
    }
    snapshot->mappings = list.mappings;
    return list.mappings;
}

static int against_region(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    rm_range range = ((const rm_region *)item)->range;
    return rm_range_has(range, address) ? 0 : RM_ORDER(address, range.start);
}

const rm_region *rm_mapping_at(const rm_mappings *mappings, uint64_t address) {
    if (!mappings->regions.count)
        return NULL;
    return bsearch(&address, mappings->regions.items, mappings->regions.count, sizeof(rm_region),
                   against_region);
}
