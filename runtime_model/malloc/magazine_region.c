// The blocks of one tiny, small or medium region.
#include "runtime_model/malloc/magazine.h"

enum {
    BITMAP_WORDS = (RM_TINY_QUANTA + 63) / 64,
    LARGEST_RECORDS = RM_REGION_RECORDS + RM_SMALL_QUANTA * sizeof(uint16_t),
    // More free space than this ends a stretch that is worth reading in one go.
    WIDEST_GAP = 32 << 10,
};

// A region of any kind, with a bit for each quantum.
typedef struct region_map {
    uint64_t base; // the address of quantum 0
    uint64_t quantum;
    uint32_t first, end; // the quanta that have ever been handed out
    uint64_t starts[BITMAP_WORDS];
    uint64_t in_use[BITMAP_WORDS]; // set only at a start
} region_map;

static uint64_t bit_of(uint32_t index) {
    return UINT64_C(1) << index % 64;
}

static bool has_bit(const uint64_t *bitmap, uint32_t index) {
    return bitmap[index / 64] & bit_of(index);
}

// The first set bit from `index` on, or `end`.
static uint32_t next_bit(const uint64_t *bitmap, uint32_t index, uint32_t end) {
    while (index < end) {
        uint64_t bits = bitmap[index / 64] >> index % 64;
        if (bits)
            return (uint32_t)rm_min(index + (uint32_t)__builtin_ctzll(bits), end);
        index += 64 - index % 64;
    }
    return end;
}

static rm_range block_from(const region_map *map, uint32_t start) {
    uint32_t end = next_bit(map->starts, start + 1, map->end);
    return (rm_range){map->base + start * map->quantum, (end - start) * map->quantum};
}

static uint32_t next_in_use(const region_map *map, uint32_t index) {
    return next_bit(map->in_use, index, map->end);
}

static bool is_tiny(const rm_rack *rack) {
    return rack->kind->quantum == RM_TINY_QUANTUM;
}

static uint64_t blocks_size(const rm_rack *rack) {
    return (uint64_t)rack->kind->quanta * rack->kind->quantum;
}

static bool read_magazines(rm_request *request, rm_rack *rack) {
    if (rack->magazines)
        return true;
    rm_prefetch(request, rack->depot, (size_t)rack->magazine_count * RM_MAGAZINE_SIZE);
    rm_magazine magazines[RM_RACK_MOST_MAGAZINES + 1];
    bool has_records_last = false;
    for (size_t i = 0; i < rack->magazine_count; i++) {
        uint8_t bytes[RM_MAGAZINE_SIZE];
        rm_range range = {rack->depot + i * sizeof bytes, sizeof bytes};
        size_t size;
        if (!rm_read_sparse(request, range, "a magazine", bytes, &size))
            return false;
        if (size <= RM_MAGAZINE_LAST_FREE)
            return rm_fail_read(request, range.start, "a magazine");
        magazines[i] = (rm_magazine){.is_locked = rm_u32(bytes + RM_MAGAZINE_LOCK) != 0,
                                     .is_cut_short = size <= RM_MAGAZINE_FIRST_TRAILER,
                                     .last_free = rm_u64(bytes + RM_MAGAZINE_LAST_FREE),
                                     .last_region = rm_u64(bytes + RM_MAGAZINE_LAST_REGION),
                                     .unused_at_start = rm_u64(bytes + RM_MAGAZINE_UNUSED_AT_START),
                                     .unused_at_end = rm_u64(bytes + RM_MAGAZINE_UNUSED_AT_END)};
        uint64_t trailer = rm_u64(bytes + RM_MAGAZINE_FIRST_TRAILER);
        has_records_last |= trailer % rack->kind->region_size == blocks_size(rack);
    }
    size_t size = rack->magazine_count * sizeof *magazines;
    rack->magazines = memcpy(rm_alloc(&request->process->snapshot.arena, size, 1), magazines, size);
    rack->has_records_last = has_records_last;
    return true;
}

static rm_range records_of(const rm_rack *rack, uint64_t region) {
    // Two bits for each tiny quantum.
    uint64_t size =
        is_tiny(rack) ? BITMAP_WORDS * sizeof(uint64_t) * 2 : rack->kind->quanta * sizeof(uint16_t);
    uint64_t start = rack->has_records_last ? region + blocks_size(rack) : region;
    return (rm_range){start, RM_REGION_RECORDS + size};
}

static bool decode_bitmaps(const uint8_t *pairs, region_map *map) {
    for (size_t i = 0; i < BITMAP_WORDS; i++) {
        const uint8_t *low = pairs + i * 16;
        const uint8_t *high = low + 8;
        map->starts[i] = rm_u32(low) | (uint64_t)rm_u32(high) << 32;
        map->in_use[i] = map->starts[i] & (rm_u32(low + 4) | (uint64_t)rm_u32(high + 4) << 32);
    }
    // The bits past the last quantum are all set.
    return has_bit(map->starts, map->first) && has_bit(map->starts, RM_TINY_QUANTA);
}

static bool decode_lengths(const uint8_t *lengths, region_map *map) {
    for (uint32_t index = map->first; index < map->end;) {
        uint32_t entry = rm_u16(lengths + index * sizeof(uint16_t));
        uint32_t length = entry % RM_SMALL_IS_FREE;
        map->starts[index / 64] |= bit_of(index);
        if (length == 0 || length > map->end - index)
            return false;
        if (!(entry & RM_SMALL_IS_FREE))
            map->in_use[index / 64] |= bit_of(index);
        index += length;
    }
    return true;
}

// The unused ends of a region that is still being filled are marked as if in use.
static bool find_used_part(const rm_rack *rack, const rm_magazine *owner, uint64_t region,
                           region_map *map) {
    bool is_filling = owner->last_region == region;
    uint64_t before = is_filling ? owner->unused_at_start / map->quantum : 0;
    uint64_t after = is_filling ? owner->unused_at_end / map->quantum : 0;
    if (before + after >= rack->kind->quanta)
        return false;
    map->first = (uint32_t)before;
    map->end = rack->kind->quanta - (uint32_t)after;
    return true;
}

// The count can be too high: when realloc grows a block into a magazine's last freed one, libmalloc
// counts those bytes a second time.
static bool agrees_with_count(const rm_rack *rack, const region_map *map, uint32_t bytes_used,
                              bool must_equal) {
    uint64_t sum = 0;
    for (uint32_t i = next_in_use(map, map->first); i < map->end; i = next_in_use(map, i + 1)) {
        uint64_t size = block_from(map, i).size;
        if (size > rack->kind->largest)
            return false;
        sum += size;
    }
    return must_equal ? sum == bytes_used : sum <= bytes_used && bytes_used % map->quantum == 0;
}

// Any magazine may hold a block of the region, since regions move between them.
static void drop_cached_blocks(const rm_rack *rack, region_map *map) {
    for (size_t i = 0; i < rack->magazine_count; i++) {
        uint64_t index = (rack->magazines[i].last_free - map->base) / map->quantum;
        if (index < map->end)
            map->in_use[index / 64] &= ~bit_of((uint32_t)index);
    }
}

static bool fail_region(rm_request *request, const rm_rack *rack, uint64_t region,
                        const char *reason) {
    return rm_fail(request, RM_INVALID, region, "the %s region at " RM_ADDRESS " %s",
                   rack->kind->name, region, reason);
}

static bool decode_quanta(const rm_rack *rack, const uint8_t *records, region_map *map) {
    const uint8_t *quanta = records + RM_REGION_RECORDS;
    return is_tiny(rack) ? decode_bitmaps(quanta, map) : decode_lengths(quanta, map);
}

static void place_map(const rm_rack *rack, uint64_t region, region_map *map) {
    uint64_t records_size = rack->kind->region_size - blocks_size(rack);
    map->base = rack->has_records_last ? region : region + records_size;
    map->quantum = rack->kind->quantum;
}

static bool decode_region(rm_request *request, const rm_rack *rack, uint64_t region,
                          const uint8_t *records, size_t before_hole, region_map *map) {
    bool is_old = rack->has_records_last;
    // The depot's index is -1.
    uint32_t index = rm_u32(records + (is_old ? RM_OLD_REGION_MAGAZINE : RM_REGION_MAGAZINE)) + 1;
    if (index >= rack->magazine_count)
        return fail_region(request, rack, region, "belongs to no magazine");
    const rm_magazine *owner = &rack->magazines[index];
    if (owner->is_locked)
        return fail_region(request, rack, region, "is locked by a thread inside malloc or free");
    if (owner->is_cut_short)
        return fail_region(request, rack, region, "has a magazine that the core leaves out");
    // That thread has let go of the lock, and has marked the free pages as in use meanwhile.
    if ((int32_t)rm_u32(records + (is_old ? RM_OLD_REGION_PINS : RM_REGION_PINS)) > 0)
        return fail_region(request, rack, region, "has a thread returning its free pages");

    place_map(rack, region, map);
    if (!find_used_part(rack, owner, region, map) || !decode_quanta(rack, records, map))
        return fail_region(request, rack, region, "has damaged records");
    // A missing length has been noticed, but missing bits look like free space.
    bool lacks_bits =
        is_tiny(rack) && before_hole < RM_REGION_RECORDS + rm_round_up(map->end, 32) / 4;
    uint32_t counted = rm_u32(records + (is_old ? RM_OLD_REGION_BYTES_USED : RM_REGION_BYTES_USED));
    if (!agrees_with_count(rack, map, counted, lacks_bits))
        return fail_region(request, rack, region, "has blocks that disagree with its count");
    drop_cached_blocks(rack, map);
    return true;
}

// `stream` may be null. `map` starts as all zeros.
static bool read_region(rm_request *request, rm_rack *rack, uint64_t region, rm_stream *stream,
                        region_map *map) {
    if (!read_magazines(request, rack))
        return false;
    rm_range range = records_of(rack, region);
    if (stream && !request->target->is_core) {
        stream->limit = rm_range_end(range);
        const uint8_t *records = rm_stream_at(stream, range.start, range.size);
        return records ? decode_region(request, rack, region, records, range.size, map)
                       : rm_fail_read(request, range.start, "a malloc region's records");
    }
    uint8_t records[LARGEST_RECORDS];
    size_t before_hole;
    return rm_read_sparse(request, range, "a malloc region's records", records, &before_hole) &&
           decode_region(request, rack, region, records, before_hole, map);
}

// Where the stretch of blocks in use that starts at a quantum ends.
static uint64_t end_of_stretch(const region_map *map, uint32_t start) {
    uint64_t end = rm_range_end(block_from(map, start));
    for (uint32_t i = next_in_use(map, start + 1); i < map->end; i = next_in_use(map, i + 1)) {
        rm_range block = block_from(map, i);
        if (block.start - end > WIDEST_GAP || block.size > RM_SMALL_LARGEST)
            break;
        end = rm_range_end(block);
    }
    return end;
}

static void visit_blocks(const region_map *map, rm_stream *stream, rm_block_visitor visitor) {
    uint64_t limit = 0;
    for (uint32_t i = next_in_use(map, map->first); i < map->end;) {
        rm_range block = block_from(map, i);
        if (block.start >= limit)
            limit = end_of_stretch(map, i);
        rm_block_run run = {block.start, block.size, block.size, 0};
        while (i < map->end && block.start == run.address + run.count * run.stride &&
               block.size == run.size && block.start < limit) {
            run.count++;
            i = next_in_use(map, i + 1);
            block = block_from(map, i);
        }
        stream->limit = limit;
        if (!visitor.visit(visitor.context, run))
            break;
    }
}

bool rm_each_block_in_rack(rm_request *request, rm_rack *rack, uint64_t region, rm_stream *stream,
                           rm_block_visitor visitor) {
    region_map map = {0};
    if (!read_region(request, rack, region, stream, &map))
        return false;
    visit_blocks(&map, stream, visitor);
    return true;
}

bool rm_block_in_rack(rm_request *request, rm_rack *rack, uint64_t region, uint64_t address,
                      rm_malloc_block *block) {
    region_map map = {0};
    if (!read_region(request, rack, region, NULL, &map))
        return false;
    uint64_t index = (address - map.base) / map.quantum;
    if (index < map.first || index >= map.end) {
        rm_range quantum = {rm_round_down(address, map.quantum), map.quantum};
        *block = (rm_malloc_block){RM_ZONE_OVERHEAD, quantum, rack->kind->name};
        return true;
    }
    uint32_t start = (uint32_t)index;
    while (!has_bit(map.starts, start))
        start--;
    rm_block_state state = has_bit(map.in_use, start) ? RM_BLOCK_IN_USE : RM_BLOCK_FREE;
    *block = (rm_malloc_block){state, block_from(&map, start), rack->kind->name};
    return true;
}

static void drop_last_block(region_map *map) {
    for (size_t i = BITMAP_WORDS; i-- > 0;) {
        uint64_t bits = map->in_use[i];
        // The bits past the last quantum are no blocks.
        if (i >= map->end / 64)
            bits &= i == map->end / 64 ? bit_of(map->end) - 1 : 0;
        if (bits) {
            map->in_use[i] &= ~bit_of(63 - (uint32_t)__builtin_clzll(bits));
            return;
        }
    }
}

// The only proof that this is a region is that its blocks add up to its count exactly.
static bool read_without_rack(const rm_rack_kind *kind, uint64_t region, rm_stream *stream,
                              region_map *map) {
    const rm_rack rack = {.kind = kind};
    const uint8_t *records = rm_stream_at(stream, region, RM_REGION_RECORDS);
    uint32_t counted = records ? rm_u32(records + RM_REGION_BYTES_USED) : 0;
    if (!counted || counted % kind->quantum || counted > blocks_size(&rack))
        return false;
    records = rm_stream_at(stream, region, records_of(&rack, region).size);
    if (!records)
        return false;
    *map = (region_map){.end = kind->quanta};
    place_map(&rack, region, map);
    // The records of a region that is still being filled end early, so a failure means nothing.
    decode_quanta(&rack, records, map);
    if (!has_bit(map->starts, 0))
        return false;
    if (agrees_with_count(&rack, map, counted, true))
        return true;
    // Such a region also marks its unused end as a block in use.
    drop_last_block(map);
    return agrees_with_count(&rack, map, counted, true);
}

bool rm_is_magazine_region(const rm_rack_kind *kind, uint64_t region, rm_stream *stream) {
    region_map map;
    return read_without_rack(kind, region, stream, &map);
}

bool rm_each_block_without_rack(const rm_rack_kind *kind, uint64_t region, rm_stream *stream,
                                rm_block_visitor visitor) {
    region_map map;
    if (!read_without_rack(kind, region, stream, &map))
        return rm_fail_read(stream->request, region, "a malloc region's records");
    visit_blocks(&map, stream, visitor);
    return true;
}
