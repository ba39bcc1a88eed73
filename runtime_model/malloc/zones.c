// The process's zones, whichever library made them.
#include "runtime_model/malloc/allocator.h"

const rm_zones *rm_find_zones(rm_request *request) {
    rm_snapshot *snapshot = &request->process->snapshot;
    if (snapshot->zones)
        return snapshot->zones;
    size_t failures = request->reads.failures;
    rm_arena *arena = rm_switch_arena(request, &snapshot->arena);
    rm_zones *zones = rm_alloc(request->arena, 1, sizeof *zones);
    rm_probe_libmalloc(request, zones);
    // A library that replaces malloc leaves glibc's unused.
    if (!zones->zones.count && !zones->problem)
        rm_probe_glibc(request, zones);
    rm_switch_arena(request, arena);
    // A read that failed may succeed for the next request.
    if (request->reads.failures == failures && !rm_must_stop(request))
        snapshot->zones = zones;
    return zones;
}

bool rm_block_at(rm_request *request, uint64_t address, rm_malloc_block *block) {
    const rm_zones *zones = rm_find_zones(request);
    address = rm_strip_memory_tag(request, address);
    bool is_certain = true;
    rm_error reason = {0};
    if (zones->problem) {
        is_certain = rm_fail(request, RM_INVALID, address, "%s", zones->problem);
        reason = request->error;
    }
    for (size_t i = 0; i < zones->zones.count; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        rm_malloc_block found = {0};
        bool has_answered = zone->allocator
                                ? zone->allocator->block_at(request, zone, address, &found)
                                : rm_fail(request, RM_UNSUPPORTED, address, "%s", zone->problem);
        if (has_answered && found.state != RM_NOT_IN_ZONE) {
            *block = found;
            return true;
        }
        if (!has_answered) {
            is_certain = false;
            reason = request->error;
        }
    }
    if (is_certain)
        *block = (rm_malloc_block){.state = RM_NOT_IN_ZONE};
    else
        request->error = reason;
    return is_certain;
}

bool rm_block_at_quickly(rm_request *request, uint64_t address, rm_malloc_block *block) {
    const rm_zones *zones = rm_find_zones(request);
    address = rm_strip_memory_tag(request, address);
    for (size_t i = 0; i < zones->zones.count; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        if (zone->allocator && !zone->allocator->has_slow_block_at &&
            zone->allocator->block_at(request, zone, address, block) &&
            block->state != RM_NOT_IN_ZONE)
            return true;
    }
    return false;
}

bool rm_block_of_object(rm_request *request, uint64_t address, rm_malloc_block *block) {
    const rm_zones *zones = rm_find_zones(request);
    address = rm_strip_memory_tag(request, address);
    for (size_t i = 0; i < zones->zones.count; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        if (zone->allocator && zone->allocator->confirm_object &&
            zone->allocator->confirm_object(request, zone, address, block))
            return true;
    }
    return rm_block_at(request, address, block);
}
