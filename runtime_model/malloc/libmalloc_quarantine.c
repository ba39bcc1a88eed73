// The sanitizer zone's quarantine: a list of blocks that the program has freed, and that the zones
// below still take to be in use. Each of those zones is wrapped in a back end that corrects this.
#include "runtime_model/malloc/layouts.h"
#include "runtime_model/malloc/libmalloc.h"

// The quarantine holds 256 MB by default, and a block has at least 16 bytes.
#define RM_MAX_QUARANTINED_BLOCKS (1 << 24)

typedef struct quarantine {
    uint64_t padding; // its address
    rm_map blocks;
    bool is_read;
} quarantine;

typedef struct wrapped_zone {
    rm_zone inner;
    quarantine *held;
} wrapped_zone;

typedef struct filter {
    const quarantine *held;
    rm_block_visitor visitor;
} filter;

// The fields follow a small or a large page of padding, which is all zeros.
static bool read_fields(rm_request *request, uint64_t padding, uint8_t *fields) {
    static const char what[] = "the sanitizer's quarantine";
    if (!rm_read(request, padding + RM_SMALL_PAGE, RM_QUARANTINE_SIZE, what, fields))
        return false;
    return rm_u64(fields + RM_QUARANTINE_HEAD) ||
           rm_read(request, padding + RM_LARGE_PAGE, RM_QUARANTINE_SIZE, what, fields);
}

static bool read_quarantine(rm_request *request, quarantine *held) {
    if (held->is_read)
        return true;
    uint8_t fields[RM_QUARANTINE_SIZE];
    if (!read_fields(request, held->padding, fields))
        return false;
    if (rm_u32(fields + RM_QUARANTINE_LOCK))
        return rm_fail(request, RM_INVALID, held->padding,
                       "the sanitizer's quarantine is locked by a thread inside free");
    uint64_t count = rm_u64(fields + RM_QUARANTINE_COUNT);
    uint64_t block = rm_u64(fields + RM_QUARANTINE_HEAD);
    uint64_t bytes = 0;
    rm_arena *arena = &request->process->snapshot.arena;
    rm_map blocks = {0};
    while (block && blocks.count < rm_min(count, RM_MAX_QUARANTINED_BLOCKS) &&
           !rm_map_get(&blocks, block)) {
        uint64_t link;
        if (!rm_read_word(request, block, "a quarantined block", &link))
            break;
        rm_map_put(arena, &blocks, block, held);
        bytes += link >> RM_QUARANTINE_LINK_BITS;
        block = rm_field(link, 0, RM_QUARANTINE_LINK_BITS);
    }
    if (blocks.count != count || bytes != rm_u64(fields + RM_QUARANTINE_BYTES)) {
        rm_release(arena, blocks.entries);
        return rm_fail(request, RM_INVALID, held->padding,
                       "cannot follow the sanitizer's list of freed blocks");
    }
    held->blocks = blocks;
    held->is_read = true;
    return true;
}

static bool list_regions(rm_request *request, const rm_zone *zone, rm_zone_regions *regions) {
    const rm_zone *inner = &((const wrapped_zone *)zone->detail)->inner;
    size_t before = regions->count;
    bool is_whole = inner->allocator->list_regions(request, inner, regions);
    for (size_t i = before; i < regions->count; i++)
        regions->items[i].zone = zone;
    return is_whole;
}

static bool visit_unless_held(void *context, rm_block_run run) {
    const filter *outer = context;
    for (uint64_t i = 0; i < run.count; i++) {
        rm_block_run one = {run.address + i * run.stride, run.size, run.stride, 1};
        if (!rm_map_get(&outer->held->blocks, one.address) &&
            !outer->visitor.visit(outer->visitor.context, one))
            return false;
    }
    return true;
}

static bool each_block(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor) {
    const wrapped_zone *wrapped = region->zone->detail;
    rm_zone_region inner = *region;
    inner.zone = &wrapped->inner;
    filter outer = {wrapped->held, visitor};
    return read_quarantine(request, wrapped->held) &&
           inner.zone->allocator->each_block(request, &inner, stream,
                                             (rm_block_visitor){&outer, visit_unless_held});
}

static bool block_at(rm_request *request, const rm_zone *zone, uint64_t address,
                     rm_malloc_block *block) {
    const wrapped_zone *wrapped = zone->detail;
    if (!wrapped->inner.allocator->block_at(request, &wrapped->inner, address, block))
        return false;
    if (block->state != RM_BLOCK_IN_USE)
        return true;
    if (!read_quarantine(request, wrapped->held))
        return false;
    if (rm_map_get(&wrapped->held->blocks, block->range.start))
        block->state = RM_BLOCK_FREE;
    return true;
}

static uint64_t good_size(const rm_zone *zone, uint64_t size) {
    const rm_zone *inner = &((const wrapped_zone *)zone->detail)->inner;
    return inner->allocator->good_size(inner, size);
}

static const rm_allocator wrapper = {.list_regions = list_regions,
                                     .each_block = each_block,
                                     .block_at = block_at,
                                     .good_size = good_size};

void rm_apply_quarantine(rm_request *request, uint64_t padding, rm_zones *zones) {
    quarantine *held = rm_alloc(request->arena, 1, sizeof *held);
    held->padding = padding;
    for (size_t i = 0; i < zones->zones.count; i++) {
        rm_zone *zone = &zones->zones.items[i];
        if (!zone->allocator)
            continue;
        wrapped_zone *wrapped = rm_alloc(request->arena, 1, sizeof *wrapped);
        *wrapped = (wrapped_zone){*zone, held};
        zone->allocator = &wrapper;
        zone->detail = wrapped;
    }
}
