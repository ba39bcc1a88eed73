#include "runtime_model/malloc/malloc.h"

#include "runtime_model/malloc/allocator.h"

// libmalloc's thresholds.h
enum {
    TINY_LIMIT = RM_TINY_MOST_QUANTA * RM_TINY_QUANTUM,
    SMALL_LIMIT = 32 * 1024,
    SMALL_LIMIT_ON_DEVICES = 15 * 1024,
};

uint64_t rm_malloc_size(const rm_request *request, bool is_device, uint64_t size) {
    if (size <= TINY_LIMIT)
        return rm_round_up(rm_max(size, 1), RM_TINY_QUANTUM);
    if (size <= (is_device ? SMALL_LIMIT_ON_DEVICES : SMALL_LIMIT))
        return rm_round_up(size, RM_SMALL_QUANTUM);
    uint64_t page_size = request->target->cpu == RM_CPU_ARM64 ? 16384 : 4096;
    return rm_round_up(size, page_size);
}

rm_predicted_size rm_predict_malloc_size(rm_request *request, bool is_device, uint64_t size) {
    const rm_zones *zones = rm_find_zones(request);
    // A zone that is not recognised may serve the request, so those after it say nothing.
    for (size_t i = 0; i < zones->zones.count && zones->zones.items[i].allocator; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        uint64_t good_size = zone->allocator->good_size(zone, size);
        if (good_size)
            return (rm_predicted_size){good_size, zone->name};
    }
    return (rm_predicted_size){rm_malloc_size(request, is_device, size), NULL};
}
