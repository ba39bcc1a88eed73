// A magazine zone: its racks' regions, and its large blocks.
#include "runtime_model/malloc/magazine.h"

// Entries in a rack's table of regions, or in the table of large blocks, which is a quarter full.
#define RM_MAX_MALLOC_TABLE_ENTRIES (1 << 20)

enum { TINY, SMALL, MEDIUM, RACK_COUNT = RM_RACK_KINDS };
enum { OLD_CACHE_LINE = 64, CACHE_LINE = 128 };

const rm_rack_kind rm_rack_kinds[RACK_COUNT] = {
    {"tiny", RM_TINY_REGION_SIZE, RM_TINY_QUANTUM, RM_TINY_QUANTA, RM_TINY_LARGEST},
    {"small", RM_SMALL_REGION_SIZE, RM_SMALL_QUANTUM, RM_SMALL_QUANTA, RM_SMALL_LARGEST},
    {"medium", RM_MEDIUM_REGION_SIZE, RM_MEDIUM_QUANTUM, RM_MEDIUM_QUANTA, RM_MEDIUM_LARGEST},
};

typedef struct magazine_zone {
    rm_range records; // the zone's own fields
    rm_rack racks[RACK_COUNT];
    uint8_t large[RM_LARGE_RECORDS_SIZE];
    uint64_t page_size;
    bool is_mac; // for certain: an arm64 zone with no medium rack may be a Mac's or a device's
} magazine_zone;

// A region's detail is its rack, or one of these.
static const rm_block_state large_in_use = RM_BLOCK_IN_USE;
static const rm_block_state large_cached = RM_BLOCK_FREE;
static const rm_block_state overhead = RM_ZONE_OVERHEAD;

static const char large_name[] = "large";

// Null for a region that is in no rack.
static rm_rack *rack_of(const rm_zone_region *region) {
    magazine_zone *szone = region->zone->detail;
    for (size_t i = 0; i < RACK_COUNT; i++)
        if (region->detail == &szone->racks[i])
            return &szone->racks[i];
    return NULL;
}

static void add_region(rm_request *request, rm_zone_region region, rm_zone_regions *regions) {
    if (region.range.size)
        RM_PUSH(request->arena, *regions, region);
}

static bool is_mappable(rm_range range) {
    return range.start % RM_PAGE == 0 && rm_is_user_address(range.start) &&
           rm_is_user_address(range.size);
}

static bool fail_table(rm_request *request, const char *allocator, rm_range table) {
    return rm_fail(request, RM_INVALID, table.start,
                   "the table of %s malloc regions at " RM_ADDRESS " is damaged", allocator,
                   table.start);
}

// The caller releases the bytes. The page cache keeps them for the next block_at.
static uint8_t *read_table(rm_request *request, rm_range table, size_t entry_size) {
    if (table.size / entry_size > RM_MAX_MALLOC_TABLE_ENTRIES) {
        rm_set_error(request, RM_OVER_LIMIT, table.start,
                     "the table of malloc regions at " RM_ADDRESS " has more than %d entries",
                     table.start, RM_MAX_MALLOC_TABLE_ENTRIES);
        return NULL;
    }
    uint8_t *bytes = rm_alloc(request->arena, table.size, 1);
    rm_prefetch(request, table.start, table.size);
    // Entries that a hole hides are noticed when the rest are counted.
    size_t before_hole;
    if (rm_read_sparse(request, table, "a table of malloc regions", bytes, &before_hole))
        return bytes;
    rm_release(request->arena, bytes);
    return NULL;
}

// The table is safe to read while it changes, since malloc_size reads it without the lock.
static bool list_rack(rm_request *request, const rm_zone *zone, const rm_rack *rack,
                      rm_zone_regions *regions) {
    const magazine_zone *szone = zone->detail;
    const rm_rack_kind *kind = rack->kind;
    uint8_t *table = read_table(request, rack->table, sizeof(uint64_t));
    if (!table)
        return false;
    size_t before = regions->count;
    bool is_valid = true;
    for (size_t offset = 0; offset < rack->table.size; offset += sizeof(uint64_t)) {
        rm_range range = {rm_u64(table + offset), kind->region_size};
        // All ones marks the entry of a region that has been unmapped.
        if (range.start == 0 || range.start == UINT64_MAX)
            continue;
        is_valid &= is_mappable(range) && (range.start & (range.size - 1)) == 0;
        add_region(request, (rm_zone_region){range, zone, kind->name, rack}, regions);
    }
    rm_release(request->arena, table);
    if (!is_valid || (!rack->is_locked && regions->count - before != rack->region_count)) {
        regions->count = before;
        return fail_table(request, kind->name, rack->table);
    }
    rm_range magazines = {rack->depot, (uint64_t)rack->magazine_count * RM_MAGAZINE_SIZE};
    magazines.size = rm_round_up(magazines.size, RM_PAGE);
    add_region(request, (rm_zone_region){magazines, zone, kind->name, &overhead}, regions);
    // The first table is among the zone's own fields.
    if (!rm_range_has(szone->records, rack->table.start))
        add_region(request, (rm_zone_region){rack->table, zone, kind->name, &overhead}, regions);
    return true;
}

static bool add_large_entry(rm_request *request, const rm_zone *zone, const uint8_t *entry,
                            const rm_block_state *state, rm_zone_regions *regions) {
    rm_range range = {rm_u64(entry + RM_LARGE_ENTRY_ADDRESS),
                      rm_u64(entry + RM_LARGE_ENTRY_LENGTH)};
    if (!range.start)
        return true;
    add_region(request, (rm_zone_region){range, zone, large_name, state}, regions);
    return is_mappable(range) && range.size % RM_PAGE == 0;
}

// Freed blocks that are kept mapped for reuse, in a ring. On a device the kernel may take one back
// without telling malloc, so there the ring proves nothing.
static bool list_large_cache(rm_request *request, const rm_zone *zone, rm_zone_regions *regions) {
    const magazine_zone *szone = zone->detail;
    uint32_t depth = rm_u32(szone->large + RM_LARGE_CACHE_DEPTH);
    if (!szone->is_mac || depth == 0)
        return true;
    uint32_t oldest = rm_u32(szone->large + RM_LARGE_CACHE_OLDEST);
    uint32_t newest = rm_u32(szone->large + RM_LARGE_CACHE_NEWEST);
    if (depth > RM_LARGE_CACHE_DEEPEST || oldest >= depth || newest >= depth)
        return false;
    for (size_t i = oldest;; i = (i + 1) % depth) {
        const uint8_t *entry = szone->large + RM_LARGE_CACHE + i * RM_LARGE_ENTRY_SIZE;
        if (!add_large_entry(request, zone, entry, &large_cached, regions))
            return false;
        if (i == newest)
            return true;
    }
}

static bool list_large(rm_request *request, const rm_zone *zone, rm_zone_regions *regions) {
    const magazine_zone *szone = zone->detail;
    if (rm_u32(szone->large + RM_LARGE_LOCK))
        return rm_fail(request, RM_INVALID, zone->address,
                       "the large blocks of %s are locked by a thread inside malloc or free",
                       zone->name);
    rm_range range = {rm_u64(szone->large + RM_LARGE_TABLE),
                      (uint64_t)rm_u32(szone->large + RM_LARGE_CAPACITY) * RM_LARGE_ENTRY_SIZE};
    uint8_t *table = read_table(request, range, RM_LARGE_ENTRY_SIZE);
    if (!table)
        return false;
    size_t before = regions->count;
    bool is_valid = is_mappable(range);
    for (size_t offset = 0; is_valid && offset < range.size; offset += RM_LARGE_ENTRY_SIZE)
        is_valid = add_large_entry(request, zone, table + offset, &large_in_use, regions);
    rm_release(request->arena, table);
    if (!is_valid || regions->count - before != rm_u32(szone->large + RM_LARGE_IN_USE) ||
        !list_large_cache(request, zone, regions)) {
        regions->count = before;
        return fail_table(request, large_name, range);
    }
    range.size = rm_round_up(range.size, RM_PAGE);
    add_region(request, (rm_zone_region){range, zone, large_name, &overhead}, regions);
    return true;
}

// Lists every part that it can, so that one locked or damaged table spoils no other.
static bool list_regions(rm_request *request, const rm_zone *zone, rm_zone_regions *regions) {
    const magazine_zone *szone = zone->detail;
    add_region(request, (rm_zone_region){szone->records, zone, large_name, &overhead}, regions);
    bool is_whole = true;
    for (size_t i = 0; i < RACK_COUNT; i++)
        if (szone->racks[i].magazine_count && !list_rack(request, zone, &szone->racks[i], regions))
            is_whole = false;
    return list_large(request, zone, regions) && is_whole;
}

static bool each_block(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor) {
    rm_range range = region->range;
    rm_rack *rack = rack_of(region);
    if (rack)
        return rm_each_block_in_rack(request, rack, range.start, stream, visitor);
    if (region->detail == &large_in_use) {
        stream->limit = rm_range_end(range);
        visitor.visit(visitor.context, (rm_block_run){range.start, range.size, range.size, 1});
    }
    return true;
}

static bool block_at(rm_request *request, const rm_zone *zone, uint64_t address,
                     rm_malloc_block *block) {
    rm_zone_regions regions = {0};
    bool is_whole = list_regions(request, zone, &regions);
    rm_zone_region region = {0};
    for (size_t i = 0; i < regions.count && !region.zone; i++)
        if (rm_range_has(regions.items[i].range, address))
            region = regions.items[i];
    rm_release(request->arena, regions.items);
    if (!region.zone) {
        *block = (rm_malloc_block){.state = RM_NOT_IN_ZONE};
        return is_whole;
    }
    rm_rack *rack = rack_of(&region);
    if (rack)
        return rm_block_in_rack(request, rack, region.range.start, address, block);
    const rm_block_state *state = region.detail;
    *block = (rm_malloc_block){*state, region.range, region.allocator};
    return true;
}

static uint64_t good_size(const rm_zone *zone, uint64_t size) {
    const magazine_zone *szone = zone->detail;
    if (size <= RM_TINY_LARGEST)
        return rm_round_up(rm_max(size, 1), RM_TINY_QUANTUM);
    if (size <= RM_SMALL_LARGEST_ON_DEVICES)
        return rm_round_up(size, RM_SMALL_QUANTUM);
    // Nothing in the zone tells a device, where these sizes are large, from a Mac.
    if (size <= RM_SMALL_LARGEST)
        return szone->is_mac ? rm_round_up(size, RM_SMALL_QUANTUM) : 0;
    if (size <= RM_MEDIUM_LARGEST && szone->racks[MEDIUM].magazine_count)
        return rm_round_up(size, RM_MEDIUM_QUANTUM);
    return rm_round_up(size, szone->page_size);
}

static const rm_allocator magazine_allocator = {.list_regions = list_regions,
                                                .each_block = each_block,
                                                .block_at = block_at,
                                                .good_size = good_size};

// A rack is recognised by its type, and by its two generations, which point to each other.
static bool decode_rack(const uint8_t *bytes, uint64_t address, size_t index, rm_rack *rack) {
    uint64_t first = address + RM_RACK_GENERATIONS;
    uint64_t second = first + RM_GENERATION_SIZE;
    uint64_t current = rm_u64(bytes + RM_RACK_GENERATION);
    uint32_t count = rm_u32(bytes + RM_RACK_MAGAZINE_COUNT);
    uint64_t depot = rm_u64(bytes + RM_RACK_MAGAZINES) - RM_MAGAZINE_SIZE;
    if (rm_u32(bytes + RM_RACK_TYPE) != index + 1 || (current != first && current != second) ||
        rm_u64(bytes + RM_RACK_GENERATIONS + RM_GENERATION_NEXT) != second ||
        count > RM_RACK_MOST_MAGAZINES || (count && !is_mappable((rm_range){depot, 0})))
        return false;
    const uint8_t *generation = bytes + (current - address);
    uint64_t capacity = rm_min(rm_u64(generation + RM_GENERATION_CAPACITY), UINT32_MAX);
    uint64_t added = rm_u64(bytes + RM_RACK_REGIONS_ADDED);
    *rack = (rm_rack){
        .kind = &rm_rack_kinds[index],
        .table = {rm_u64(generation + RM_GENERATION_TABLE), capacity * sizeof(uint64_t)},
        .region_count = added - rm_u64(bytes + RM_RACK_REGIONS_REMOVED),
        .is_locked = rm_u32(bytes + RM_RACK_LOCK) != 0,
        .depot = depot,
        // The purgeable zone has only large blocks, and no magazines.
        .magazine_count = count ? count + 1 : 0,
    };
    return true;
}

static bool decode_zone(const uint8_t *bytes, size_t cache_line, magazine_zone *szone) {
    size_t offset = cache_line;
    for (size_t i = 0; i < RACK_COUNT; i++) {
        bool is_absent = i == MEDIUM && rm_u32(bytes + offset + RM_RACK_TYPE) == 0;
        if (!is_absent &&
            !decode_rack(bytes + offset, szone->records.start + offset, i, &szone->racks[i]))
            return false;
        offset += rm_round_up(RM_RACK_SIZE, cache_line);
    }
    memcpy(szone->large, bytes + offset, sizeof szone->large);
    return true;
}

// Under Rosetta, large blocks are rounded to the kernel's larger page. The table of large blocks
// shows it: its capacity is one less than what a page holds, times a power of two.
static bool has_large_pages(const rm_request *request, const magazine_zone *szone) {
    uint64_t capacity = rm_u32(szone->large + RM_LARGE_CAPACITY);
    return request->target->cpu == RM_CPU_ARM64 ||
           (capacity + 1) % (RM_LARGE_PAGE / RM_LARGE_ENTRY_SIZE) == 0;
}

bool rm_open_magazine(rm_request *request, uint64_t padding, rm_zone *zone) {
    uint8_t bytes[RM_PAGE];
    magazine_zone szone = {.records = {zone->address + padding, sizeof bytes}};
    if (!rm_read(request, szone.records.start, sizeof bytes, "a malloc zone", bytes) ||
        !(decode_zone(bytes, CACHE_LINE, &szone) || decode_zone(bytes, OLD_CACHE_LINE, &szone)))
        return false;
    szone.is_mac = request->target->cpu == RM_CPU_X86_64 || szone.racks[MEDIUM].magazine_count;
    szone.page_size = has_large_pages(request, &szone) ? RM_LARGE_PAGE : RM_SMALL_PAGE;
    zone->detail = memcpy(rm_alloc(request->arena, 1, sizeof szone), &szone, sizeof szone);
    zone->allocator = &magazine_allocator;
    return true;
}
