// The early allocator: one arena of blocks of any size, laid end to end and described by a bitmap.
#include "runtime_model/malloc/xzone_records.h"

enum {
    BITS_PER_WORD = 64,
    PAIR_SIZE = 16,
    FIRST_GRANULE = RM_XZ_EARLY_BLOCKS / RM_XZ_GRANULE,
    GRANULES = (RM_XZ_EARLY_SIZE - RM_XZ_EARLY_BLOCKS) / RM_XZ_GRANULE,
};

// Blocks are named by the index of their first granule.
typedef struct early_arena {
    uint64_t address;
    uint8_t header[RM_XZ_EARLY_BITMAP];
    uint64_t bump; // where the last block ends
    uint8_t *bitmap;
} early_arena;

static const uint8_t *pair_of(const early_arena *arena, uint64_t index) {
    return arena->bitmap + index / BITS_PER_WORD * PAIR_SIZE;
}

static bool is_start(const early_arena *arena, uint64_t index) {
    return rm_u64(pair_of(arena, index)) >> index % BITS_PER_WORD & 1;
}

// True to its name only for a block's first and last granules.
static bool is_in_use(const early_arena *arena, uint64_t index) {
    return rm_u64(pair_of(arena, index) + sizeof(uint64_t)) >> index % BITS_PER_WORD & 1;
}

static uint64_t end_of(const early_arena *arena, uint64_t block) {
    uint64_t end = block + 1;
    while (end < arena->bump && !is_start(arena, end))
        end++;
    return end;
}

static rm_range range_of(const early_arena *arena, uint64_t block, uint64_t end) {
    uint64_t start = arena->address + RM_XZ_EARLY_BLOCKS + block * RM_XZ_GRANULE;
    return (rm_range){start, (end - block) * RM_XZ_GRANULE};
}

static bool matches_totals(const early_arena *arena) {
    uint64_t used = 0, count = 0;
    for (uint64_t block = 0, end; block < arena->bump; block = end) {
        end = end_of(arena, block);
        if (is_in_use(arena, block) != is_in_use(arena, end - 1))
            return false;
        if (is_in_use(arena, block)) {
            used += end - block;
            count++;
        }
    }
    return is_start(arena, 0) && is_start(arena, arena->bump) &&
           used == rm_u32(arena->header + RM_XZ_EARLY_USED) &&
           count == rm_u64(arena->header + RM_XZ_EARLY_BLOCK_COUNT);
}

// Links count from the arena's start, so they show that the blocks begin where they are expected.
static bool matches_free_lists(const early_arena *arena) {
    for (uint64_t i = 0; i < RM_XZ_EARLY_FREE_LIST_COUNT; i++) {
        uint64_t list = RM_XZ_EARLY_FREE_LISTS + i * RM_XZ_GRANULE;
        uint64_t last = rm_u64(arena->header + list + sizeof(uint64_t));
        if (last == list / RM_XZ_GRANULE)
            continue;
        uint64_t block = last - FIRST_GRANULE;
        if (block >= arena->bump || !is_start(arena, block) || is_in_use(arena, block))
            return false;
    }
    return true;
}

static bool fail_arena(rm_request *request, uint64_t address, const char *reason) {
    return rm_fail(request, RM_INVALID, address, "xzone's early allocator at " RM_ADDRESS " %s",
                   address, reason);
}

// The caller releases the bitmap, even after a failure.
static bool read_arena(rm_request *request, early_arena *arena) {
    const char *what = "xzone's early allocator", *damaged = "is damaged or has an unknown layout";
    uint64_t address = arena->address;
    if (!rm_read(request, address, sizeof arena->header, what, arena->header))
        return false;
    arena->bump = rm_u64(arena->header + RM_XZ_EARLY_BUMP);
    uint64_t highest_bump = rm_u64(arena->header + RM_XZ_EARLY_HIGHEST_BUMP);
    if (rm_u64(arena->header + RM_XZ_EARLY_SENTINEL) != UINT64_C(1) << 63)
        return fail_arena(request, address, damaged);
    if (rm_u32(arena->header + RM_XZ_EARLY_LOCK) != 0)
        return fail_arena(request, address, "is being changed");
    if (arena->bump > highest_bump || highest_bump >= GRANULES)
        return fail_arena(request, address, damaged);

    size_t size = (arena->bump / BITS_PER_WORD + 1) * PAIR_SIZE;
    arena->bitmap = rm_alloc(request->arena, size, 1);
    if (!rm_read(request, address + RM_XZ_EARLY_BITMAP, size, what, arena->bitmap))
        return false;
    if (!matches_totals(arena) || !matches_free_lists(arena))
        return fail_arena(request, address, damaged);
    return true;
}

static void visit_blocks(const early_arena *arena, rm_stream *stream, rm_block_visitor visitor) {
    for (uint64_t block = 0, end; block < arena->bump; block = end) {
        end = end_of(arena, block);
        if (!is_in_use(arena, block))
            continue;
        rm_range range = range_of(arena, block, end);
        stream->limit = rm_range_end(range_of(arena, 0, arena->bump));
        if (!visitor.visit(visitor.context, (rm_block_run){range.start, range.size, range.size, 1}))
            return;
    }
}

bool rm_each_early_block(rm_request *request, uint64_t address, rm_stream *stream,
                         rm_block_visitor visitor) {
    early_arena arena = {.address = address};
    bool is_read = read_arena(request, &arena);
    if (is_read)
        visit_blocks(&arena, stream, visitor);
    rm_release(request->arena, arena.bitmap);
    return is_read;
}

static void find_block(const early_arena *arena, uint64_t address, rm_malloc_block *found) {
    uint64_t highest_bump = rm_u64(arena->header + RM_XZ_EARLY_HIGHEST_BUMP);
    rm_range records = {arena->address, RM_XZ_EARLY_BLOCKS};
    uint64_t block = (address - rm_range_end(records)) / RM_XZ_GRANULE;
    if (rm_range_has(records, address)) {
        found->state = RM_ZONE_OVERHEAD;
        found->range = records;
    } else if (block >= highest_bump) {
        found->state = RM_ZONE_OVERHEAD;
        found->range = range_of(arena, highest_bump, GRANULES);
    } else if (block >= arena->bump) {
        found->state = RM_BLOCK_FREE;
        found->range = range_of(arena, arena->bump, highest_bump);
    } else {
        while (!is_start(arena, block))
            block--;
        found->state = is_in_use(arena, block) ? RM_BLOCK_IN_USE : RM_BLOCK_FREE;
        found->range = range_of(arena, block, end_of(arena, block));
    }
}

bool rm_early_block_at(rm_request *request, uint64_t arena_address, uint64_t address,
                       rm_malloc_block *block) {
    early_arena arena = {.address = arena_address};
    bool is_read = read_arena(request, &arena);
    if (is_read)
        find_block(&arena, address, block);
    rm_release(request->arena, arena.bitmap);
    return is_read;
}
