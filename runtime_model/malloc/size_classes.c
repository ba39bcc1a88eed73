#include "runtime_model/malloc/malloc.h"

#include "runtime_model/malloc/allocator.h"

// libmalloc's thresholds.h
enum {
    TINY_LIMIT = RM_TINY_MOST_QUANTA * RM_TINY_QUANTUM,
    SMALL_LIMIT = 32 * 1024,
    SMALL_LIMIT_ON_DEVICES = 15 * 1024,
};

// Few instances are larger.
enum { LARGEST_KEPT = 16 << 10 };

uint64_t rm_malloc_size(const rm_request *request, bool is_device, uint64_t size) {
    if (size <= TINY_LIMIT)
        return rm_round_up(rm_max(size, 1), RM_TINY_QUANTUM);
    if (size <= (is_device ? SMALL_LIMIT_ON_DEVICES : SMALL_LIMIT))
        return rm_round_up(size, RM_SMALL_QUANTUM);
    uint64_t page_size = request->target->cpu == RM_CPU_ARM64 ? 16384 : 4096;
    return rm_round_up(size, page_size);
}

typedef struct rm_size_classes {
    RM_ARRAY(rm_predicted_size) classes; // from the smallest
} rm_size_classes;

// The size is 0 where no zone tells.
static rm_predicted_size ask_zones(const rm_zones *zones, uint64_t size) {
    // A zone that is not recognised may serve the request, so those after it say nothing.
    for (size_t i = 0; i < zones->zones.count && zones->zones.items[i].allocator; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        uint64_t good_size = zone->allocator->good_size(zone, size);
        if (good_size)
            return (rm_predicted_size){good_size, zone->name};
    }
    return (rm_predicted_size){0};
}

// Finding the zones costs round trips at each stop, but their size classes never change.
static void keep_size_classes(rm_request *request, const rm_zones *zones) {
    rm_arena *arena = &request->process->symbols.arena;
    rm_size_classes *kept = rm_alloc(arena, 1, sizeof *kept);
    const char *zone = NULL;
    for (rm_predicted_size next = ask_zones(zones, 1); next.size && next.size <= LARGEST_KEPT;
         next = ask_zones(zones, next.size + 1)) {
        if (!zone || strcmp(zone, next.zone) != 0)
            zone = rm_copy_string(arena, next.zone, strlen(next.zone));
        RM_PUSH(arena, kept->classes, (rm_predicted_size){next.size, zone});
    }
    request->process->size_classes = kept;
}

rm_predicted_size rm_predict_malloc_size(rm_request *request, bool is_device, uint64_t size) {
    const rm_size_classes *kept = request->process->size_classes;
    for (size_t i = 0; kept && i < kept->classes.count; i++)
        if (size <= kept->classes.items[i].size)
            return kept->classes.items[i];
    const rm_zones *zones = rm_find_zones(request);
    rm_predicted_size predicted = ask_zones(zones, size);
    if (!predicted.size)
        return (rm_predicted_size){rm_malloc_size(request, is_device, size), NULL};
    if (!kept && zones == request->process->snapshot.zones)
        keep_size_classes(request, zones);
    return predicted;
}
