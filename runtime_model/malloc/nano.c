// libmalloc's nano v2 allocator, for requests of up to 256 bytes.
//
// A region is 8 arenas, and an arena 4,096 "nano blocks" of 16 KB. Each nano block is cut into
// slots of one size, and a slot is what malloc returns. One nano block of each arena, the
// metablock, has a word of metadata for each of the others. That word changes atomically, so a
// stopped thread leaves nothing half done.
//
// Most of a region has never been touched, and reading it would add to the program's footprint. So
// only the stretches that have slots in use are listed as regions with anything to read.
#include "runtime_model/malloc/layouts.h"
#include "runtime_model/malloc/libmalloc.h"

// 128 GB of small blocks.
#define RM_MAX_NANO_REGIONS 256

typedef struct nano_zone {
    uint64_t aslr_cookie; // xor-ed into a nano block's index, to shuffle the arena
    uint64_t first_region, next_arena;
    rm_range records; // the zone's own fields
    bool is_growing;
} nano_zone;

typedef struct nano_block {
    uint64_t address;
    uint32_t slot_size, slot_count;
    uint32_t next_slot;
    uint32_t in_use; // slots
} nano_block;

// Which slots of a nano block are in use: those below `handed_out` that are not on its free list.
typedef struct slot_states {
    uint32_t handed_out;
    bool is_free[RM_NANO_SLOTS_PER_BLOCK];
} slot_states;

static const char allocator_name[] = "nano";

// An arena's units go to the size classes in order, this many to each (nanov2_malloc.c).
static const uint8_t units_of_class[] = {2, 10, 11, 10, 5, 3, 3, 4, 3, 2, 2, 2, 2, 2, 1, 2};

static uint64_t block_index(uint64_t address) {
    return address % RM_NANO_ARENA_SIZE / RM_NANO_BLOCK_SIZE;
}

static uint64_t metablock_of(const nano_zone *nano, uint64_t address) {
    return rm_round_down(address, RM_NANO_ARENA_SIZE) + nano->aslr_cookie * RM_NANO_BLOCK_SIZE;
}

// The halves of the index are swapped, which keeps neighbours' words in different cache lines.
static uint64_t metadata_offset(uint64_t address) {
    uint64_t index = block_index(address);
    return (index % 64 * 64 + index / 64) * sizeof(uint32_t);
}

static uint32_t slot_size_at(const nano_zone *nano, uint64_t address) {
    uint64_t unit = (block_index(address) ^ nano->aslr_cookie) / RM_NANO_BLOCKS_PER_UNIT;
    uint32_t size_class = 0;
    while (unit >= units_of_class[size_class])
        unit -= units_of_class[size_class++];
    return (size_class + 1) * RM_MALLOC_ALIGNMENT;
}

static bool fail_block(rm_request *request, uint64_t address, const char *part) {
    return rm_fail(request, RM_INVALID, address,
                   "the %s of the nano block at " RM_ADDRESS " is damaged", part, address);
}

static uint32_t next_slot_of(const nano_zone *nano, uint64_t address, uint32_t metadata) {
    // The metablock's own word has another use.
    if (address == metablock_of(nano, address))
        return RM_NANO_NEVER_USED;
    return (uint32_t)rm_field(metadata, 0, RM_NANO_NEXT_SLOT_BITS);
}

static bool is_active(uint32_t next_slot) {
    return next_slot != RM_NANO_NEVER_USED && next_slot != RM_NANO_GUARD &&
           next_slot <= RM_NANO_FULL;
}

static bool decode_block(rm_request *request, const nano_zone *nano, uint64_t address,
                         uint32_t metadata, nano_block *block) {
    uint32_t size = slot_size_at(nano, address);
    *block = (nano_block){.address = address,
                          .slot_size = size,
                          .slot_count = RM_NANO_BLOCK_SIZE / size,
                          .next_slot = next_slot_of(nano, address, metadata)};
    if (!is_active(block->next_slot))
        return true;
    uint64_t free_count = rm_field(metadata, RM_NANO_NEXT_SLOT_BITS, RM_NANO_FREE_COUNT_BITS) + 1;
    if (block->next_slot == RM_NANO_FULL)
        free_count = 0;
    if (free_count > block->slot_count)
        return fail_block(request, address, "count of free slots");
    block->in_use = block->slot_count - (uint32_t)free_count;
    return true;
}

static bool has_free_list(const nano_block *block) {
    return is_active(block->next_slot) && block->next_slot < RM_NANO_GUARD;
}

// How much of a nano block matters. Without a free list, the slots in use come first.
static uint64_t bytes_to_read(const nano_block *block) {
    return has_free_list(block) ? RM_NANO_BLOCK_SIZE : (uint64_t)block->in_use * block->slot_size;
}

// `bytes` are the nano block's. A free slot's first word is not checked: a
// use after free overwrites it, and that is when the user most needs to be told of the free.
static bool follow_free_list(rm_request *request, const nano_block *block, const uint8_t *bytes,
                             slot_states *slots) {
    uint32_t highest = 0;
    for (uint32_t next = block->next_slot; next != RM_NANO_END_OF_LIST;) {
        uint32_t slot = next - 1;
        if (slot >= block->slot_count || slots->is_free[slot])
            return fail_block(request, block->address, "free list");
        slots->is_free[slot] = true;
        slots->handed_out++;
        highest = (uint32_t)rm_max(highest, slot);
        next = rm_u16(bytes + (size_t)slot * block->slot_size + RM_NANO_SLOT_NEXT);
    }
    if (highest >= slots->handed_out || slots->handed_out > block->slot_count)
        return fail_block(request, block->address, "free list");
    return true;
}

// `stream` may be null. A list that leads into a page that a core lacks breaks off, which shows.
static bool read_slot_states(rm_request *request, const nano_block *block, rm_stream *stream,
                             slot_states *slots) {
    *slots = (slot_states){.handed_out = block->in_use};
    if (!has_free_list(block))
        return true;
    if (stream && !request->target->is_core) {
        const uint8_t *bytes = rm_stream_at(stream, block->address, RM_NANO_BLOCK_SIZE);
        return bytes ? follow_free_list(request, block, bytes, slots)
                     : rm_fail_read(request, block->address, "a nano block");
    }
    uint8_t bytes[RM_NANO_BLOCK_SIZE];
    rm_range range = {block->address, sizeof bytes};
    size_t before_hole;
    return rm_read_sparse(request, range, "a nano block", bytes, &before_hole) &&
           follow_free_list(request, block, bytes, slots);
}

// Steps along the chain of regions, which has gaps where something else was mapped. 0 ends it.
static bool next_region(rm_request *request, const nano_zone *nano, uint64_t *region) {
    if (nano->next_arena - *region <= RM_NANO_REGION_SIZE) {
        *region = 0;
        return true;
    }
    uint64_t metablock = metablock_of(nano, *region);
    uint32_t link;
    if (!rm_read_u32(request, metablock + metadata_offset(metablock), "a nano region", &link))
        return false;
    uint64_t next = *region + rm_field(link, 0, 16) * RM_NANO_REGION_SIZE;
    if (next == *region || next >= nano->next_arena)
        return rm_fail(request, RM_INVALID, *region,
                       "the nano region at " RM_ADDRESS " does not lead to the newest", *region);
    *region = next;
    return true;
}

static bool check_not_growing(rm_request *request, const rm_zone *zone) {
    const nano_zone *nano = zone->detail;
    if (nano->is_growing)
        return rm_fail(request, RM_INVALID, zone->address,
                       "a thread is adding an arena to the nano zone");
    return true;
}

// `metablock` is the region's detail: a copy of its arena's, or null where no slot is in use.
static void add_range(rm_request *request, const rm_zone *zone, rm_range range,
                      const uint8_t *metablock, rm_zone_regions *regions) {
    // One damaged nano block leaves its whole region to be guessed, so regions are kept short.
    bool starts_unit = block_index(range.start) % RM_NANO_BLOCKS_PER_UNIT == 0;
    if (regions->count && !(metablock && starts_unit)) {
        rm_zone_region *last = &regions->items[regions->count - 1];
        if (last->zone == zone && last->detail == metablock &&
            rm_range_end(last->range) == range.start) {
            last->range.size += range.size;
            return;
        }
    }
    RM_PUSH(request->arena, *regions, (rm_zone_region){range, zone, allocator_name, metablock});
}

static bool list_arena(rm_request *request, const rm_zone *zone, uint64_t arena,
                       rm_zone_regions *regions) {
    const nano_zone *nano = zone->detail;
    uint8_t *metablock = rm_alloc(request->arena, RM_NANO_BLOCK_SIZE, 1);
    rm_range range = {metablock_of(nano, arena), RM_NANO_BLOCK_SIZE};
    size_t before_hole;
    if (!rm_read_sparse(request, range, "a nano metablock", metablock, &before_hole))
        return false;
    for (uint64_t at = arena; at < arena + RM_NANO_ARENA_SIZE; at += RM_NANO_BLOCK_SIZE) {
        uint64_t offset = metadata_offset(at);
        uint32_t metadata = rm_u32(metablock + offset);
        // A core may lack the metadata only of nano blocks that it lacks too.
        if (offset >= before_hole && !metadata && at != range.start &&
            rm_is_readable(request, at) && !rm_is_readable(request, range.start + offset))
            return rm_fail_read(request, range.start + offset, "a nano metablock");
        bool has_slots = is_active(next_slot_of(nano, at, metadata));
        add_range(request, zone, (rm_range){at, RM_NANO_BLOCK_SIZE}, has_slots ? metablock : NULL,
                  regions);
    }
    return true;
}

static bool list_regions(rm_request *request, const rm_zone *zone, rm_zone_regions *regions) {
    const nano_zone *nano = zone->detail;
    add_range(request, zone, nano->records, NULL, regions);
    for (uint64_t region = nano->first_region; region;) {
        uint64_t end = region + RM_NANO_REGION_SIZE;
        uint64_t arena = region;
        for (; arena < end && arena < nano->next_arena; arena += RM_NANO_ARENA_SIZE)
            if (!list_arena(request, zone, arena, regions))
                return false;
        if (arena < end)
            add_range(request, zone, (rm_range){arena, end - arena}, NULL, regions);
        if (!next_region(request, nano, &region))
            return false;
    }
    return check_not_growing(request, zone);
}

static bool visit_slots(const nano_block *block, const slot_states *slots,
                        rm_block_visitor visitor) {
    uint64_t size = block->slot_size;
    for (uint32_t first = 0, end; first < slots->handed_out; first = end + 1) {
        end = first;
        while (end < slots->handed_out && !slots->is_free[end])
            end++;
        rm_block_run run = {block->address + first * size, size, size, end - first};
        if (run.count && !visitor.visit(visitor.context, run))
            return false;
    }
    return true;
}

static bool each_block(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor) {
    const uint8_t *metablock = region->detail;
    if (!metablock)
        return true;
    nano_block blocks[RM_NANO_BLOCKS_PER_UNIT];
    size_t count = region->range.size / RM_NANO_BLOCK_SIZE;
    uint64_t limit = region->range.start;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = region->range.start + i * RM_NANO_BLOCK_SIZE;
        uint32_t metadata = rm_u32(metablock + metadata_offset(address));
        if (!decode_block(request, region->zone->detail, address, metadata, &blocks[i]))
            return false;
        limit = address + bytes_to_read(&blocks[i]);
    }
    for (const nano_block *block = blocks; block < blocks + count; block++) {
        stream->limit = limit;
        slot_states slots;
        if (!read_slot_states(request, block, stream, &slots))
            return false;
        if (!visit_slots(block, &slots, visitor))
            break;
    }
    return true;
}

static bool find_slot_state(rm_request *request, const nano_block *block, uint32_t slot,
                            rm_block_state *state) {
    slot_states slots;
    if (!read_slot_states(request, block, NULL, &slots))
        return false;
    // Freeing the last slot in use drops the free list, so a later slot may have been freed too.
    *state = slot < slots.handed_out && !slots.is_free[slot] ? RM_BLOCK_IN_USE : RM_BLOCK_FREE;
    return true;
}

static bool block_in_arena(rm_request *request, const nano_zone *nano, uint64_t address,
                           rm_malloc_block *found) {
    uint64_t start = rm_round_down(address, RM_NANO_BLOCK_SIZE);
    uint32_t metadata;
    nano_block block;
    if (!rm_read_u32(request, metablock_of(nano, start) + metadata_offset(start),
                     "a nano metablock", &metadata) ||
        !decode_block(request, nano, start, metadata, &block))
        return false;
    uint32_t slot = (uint32_t)(address - start) / block.slot_size;
    bool is_emptied = block.next_slot > RM_NANO_FULL;
    if (slot >= block.slot_count || !(is_emptied || is_active(block.next_slot))) {
        *found = (rm_malloc_block){RM_ZONE_OVERHEAD, {start, RM_NANO_BLOCK_SIZE}, allocator_name};
        return true;
    }
    rm_block_state state = RM_BLOCK_FREE;
    if (!is_emptied && !find_slot_state(request, &block, slot, &state))
        return false;
    rm_range range = {start + (uint64_t)slot * block.slot_size, block.slot_size};
    *found = (rm_malloc_block){state, range, allocator_name};
    return true;
}

static bool block_at(rm_request *request, const rm_zone *zone, uint64_t address,
                     rm_malloc_block *block) {
    const nano_zone *nano = zone->detail;
    if (rm_range_has(nano->records, address)) {
        *block = (rm_malloc_block){RM_ZONE_OVERHEAD, nano->records, allocator_name};
        return true;
    }
    uint64_t wanted = rm_round_down(address, RM_NANO_REGION_SIZE);
    uint64_t region = wanted < nano->next_arena ? nano->first_region : 0;
    while (region && region < wanted)
        if (!next_region(request, nano, &region))
            return false;
    bool is_in_region = region && region == wanted;
    if (is_in_region && address < nano->next_arena)
        return block_in_arena(request, nano, address, block);
    if (address >= nano->next_arena && !check_not_growing(request, zone))
        return false;
    rm_range unused = {nano->next_arena, wanted + RM_NANO_REGION_SIZE - nano->next_arena};
    *block = is_in_region ? (rm_malloc_block){RM_ZONE_OVERHEAD, unused, allocator_name}
                          : (rm_malloc_block){.state = RM_NOT_IN_ZONE};
    return true;
}

static uint64_t good_size(const rm_zone *zone, uint64_t size) {
    (void)zone;
    return size <= RM_NANO_LARGEST ? rm_round_up(rm_max(size, 1), RM_MALLOC_ALIGNMENT) : 0;
}

static const rm_allocator nano_allocator = {.list_regions = list_regions,
                                            .each_block = each_block,
                                            .block_at = block_at,
                                            .good_size = good_size};

static bool decode_zone(const uint8_t *fields, nano_zone *nano) {
    *nano = (nano_zone){.aslr_cookie = rm_u64(fields + RM_NANO_ASLR_COOKIE),
                        .first_region = rm_u64(fields + RM_NANO_FIRST_REGION),
                        .next_arena = rm_u64(fields + RM_NANO_NEXT_ARENA),
                        .is_growing = rm_u32(fields + RM_NANO_REGIONS_LOCK) != 0};
    uint64_t current_region = rm_u64(fields + RM_OLD_NANO_CURRENT_REGION);
    if (rm_u64(fields + RM_OLD_NANO_REGION_LIMIT) == current_region + RM_NANO_REGION_SIZE)
        nano->next_arena = rm_u64(fields + RM_OLD_NANO_NEXT_ARENA);

    uint64_t slot_cookie = rm_u64(fields + RM_NANO_SLOT_COOKIE);
    bool has_cookies =
        nano->aslr_cookie < RM_NANO_BLOCKS_PER_ARENA &&
        rm_u64(fields + RM_NANO_ASLR_COOKIE_ALIGNED) == nano->aslr_cookie * RM_NANO_BLOCK_SIZE &&
        slot_cookie && !(slot_cookie & ~RM_NANO_SLOT_COOKIE_MASK);
    bool is_aligned =
        nano->first_region % RM_NANO_REGION_SIZE == 0 && nano->next_arena % RM_NANO_ARENA_SIZE == 0;
    uint64_t regions = (nano->next_arena - nano->first_region) / RM_NANO_REGION_SIZE;
    return has_cookies && is_aligned && nano->first_region &&
           nano->first_region < nano->next_arena && rm_is_user_address(nano->next_arena) &&
           regions < RM_MAX_NANO_REGIONS;
}

bool rm_open_nano(rm_request *request, uint64_t padding, rm_zone *zone) {
    enum { SHIFT = RM_OLD_NANO_COOKIES - RM_NANO_COOKIES };
    uint64_t start = zone->address + padding;
    uint8_t fields[SHIFT + RM_NANO_FIELDS_SIZE];
    nano_zone nano;
    if (!rm_read(request, start + RM_NANO_COOKIES, sizeof fields, "a malloc zone", fields) ||
        !(decode_zone(fields, &nano) || decode_zone(fields + SHIFT, &nano)))
        return false;
    nano.records = (rm_range){start, rm_round_up(RM_NANO_COOKIES, RM_PAGE)};
    zone->detail = memcpy(rm_alloc(request->arena, 1, sizeof nano), &nano, sizeof nano);
    zone->allocator = &nano_allocator;
    return true;
}
