// Probabilistic Guard Malloc, which the system turns on in a sample of processes.
//
// It has a row of slots, each one page with at most one block, and a guard page on either side.
// Only the pages of slots in use can be read. A slot's record changes with one store.
#include "runtime_model/malloc/layouts.h"
#include "runtime_model/malloc/libmalloc.h"

// The default is a few hundred.
#define RM_MAX_PGM_SLOTS (1 << 20)

typedef struct pgm_zone {
    rm_range pages;
    uint64_t page_size;
    uint64_t slots;
    uint32_t slot_count;
} pgm_zone;

static const char allocator_name[] = "pgm";

static bool read_slot(rm_request *request, const pgm_zone *pgm, uint64_t index,
                      rm_malloc_block *block) {
    uint8_t slot[RM_PGM_SLOT_SIZE];
    if (!rm_read(request, pgm->slots + index * sizeof slot, sizeof slot, "a guarded slot", slot))
        return false;
    uint64_t page = pgm->pages.start + (2 * index + 1) * pgm->page_size;
    unsigned state = slot[0] & RM_PGM_SLOT_STATE_MASK;
    if (state == 0) {
        *block = (rm_malloc_block){RM_ZONE_OVERHEAD, {page, pgm->page_size}, allocator_name};
        return true;
    }
    uint64_t offset = rm_u16(slot + RM_PGM_SLOT_OFFSET);
    uint64_t size = rm_u16(slot + RM_PGM_SLOT_LENGTH);
    if (state > RM_PGM_SLOT_FREED || size == 0 || offset + size > pgm->page_size)
        return rm_fail(request, RM_INVALID, page,
                       "the record of the guarded slot at " RM_ADDRESS " is damaged", page);
    // Some releases let a block's end touch the guard page, whatever its alignment.
    if (offset % sizeof(uint64_t))
        return rm_fail(request, RM_UNSUPPORTED, page,
                       "the guarded block at " RM_ADDRESS " is not aligned", page + offset);
    *block = (rm_malloc_block){state == RM_PGM_SLOT_IN_USE ? RM_BLOCK_IN_USE : RM_BLOCK_FREE,
                               {page + offset, size},
                               allocator_name};
    return true;
}

static bool list_regions(rm_request *request, const rm_zone *zone, rm_zone_regions *regions) {
    const pgm_zone *pgm = zone->detail;
    RM_PUSH(request->arena, *regions, (rm_zone_region){pgm->pages, zone, allocator_name, NULL});
    return true;
}

static bool each_block(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor) {
    const pgm_zone *pgm = region->zone->detail;
    rm_prefetch(request, pgm->slots, (size_t)pgm->slot_count * RM_PGM_SLOT_SIZE);
    for (uint32_t i = 0; i < pgm->slot_count; i++) {
        rm_malloc_block block;
        if (!read_slot(request, pgm, i, &block))
            return false;
        if (block.state != RM_BLOCK_IN_USE)
            continue;
        rm_range range = block.range;
        stream->limit = rm_range_end(range);
        if (!visitor.visit(visitor.context, (rm_block_run){range.start, range.size, range.size, 1}))
            break;
    }
    return true;
}

static bool block_at(rm_request *request, const rm_zone *zone, uint64_t address,
                     rm_malloc_block *block) {
    const pgm_zone *pgm = zone->detail;
    if (!rm_range_has(pgm->pages, address)) {
        *block = (rm_malloc_block){.state = RM_NOT_IN_ZONE};
        return true;
    }
    uint64_t page = (address - pgm->pages.start) / pgm->page_size;
    bool is_slot = page % 2 == 1;
    if (is_slot && !read_slot(request, pgm, page / 2, block))
        return false;
    if (!is_slot || !rm_range_has(block->range, address))
        *block = (rm_malloc_block){RM_ZONE_OVERHEAD, pgm->pages, allocator_name};
    return true;
}

// Nearly every request goes on to the wrapped zone.
static uint64_t good_size(const rm_zone *zone, uint64_t size) {
    (void)zone;
    (void)size;
    return 0;
}

static const rm_allocator pgm_allocator = {.list_regions = list_regions,
                                           .each_block = each_block,
                                           .block_at = block_at,
                                           .good_size = good_size};

bool rm_open_pgm(rm_request *request, uint64_t fields, rm_zone *zone) {
    uint8_t bytes[RM_PGM_FIELDS_SIZE];
    if (!rm_read(request, fields, sizeof bytes, "a malloc zone", bytes))
        return false;
    pgm_zone pgm = {.pages = {rm_u64(bytes + RM_PGM_BEGIN), rm_u64(bytes + RM_PGM_SIZE)},
                    .slot_count = rm_u32(bytes + RM_PGM_SLOT_COUNT)};
    uint64_t page_count = 2 * (uint64_t)pgm.slot_count + 1;
    pgm.page_size = pgm.pages.size == page_count * RM_LARGE_PAGE ? RM_LARGE_PAGE : RM_SMALL_PAGE;
    if (pgm.slot_count > RM_MAX_PGM_SLOTS || pgm.pages.size != page_count * pgm.page_size ||
        pgm.pages.start % pgm.page_size || !rm_is_user_address(pgm.pages.start) ||
        rm_range_end(pgm.pages) != rm_u64(bytes + RM_PGM_END))
        return false;
    uint64_t margin = pgm.pages.start - rm_u64(bytes + RM_PGM_RESERVED_BEGIN);
    bool has_margins = rm_u64(bytes + RM_PGM_RESERVED_SIZE) == pgm.pages.size + 2 * margin;
    pgm.slots = rm_u64(bytes + (has_margins ? RM_PGM_SLOTS : RM_OLD_PGM_SLOTS));
    zone->detail = memcpy(rm_alloc(request->arena, 1, sizeof pgm), &pgm, sizeof pgm);
    // The slots' records are blocks of the wrapped zone.
    zone->roots = (rm_range){zone->address, fields + RM_PGM_FIELDS_SIZE - zone->address};
    zone->allocator = &pgm_allocator;
    return true;
}
