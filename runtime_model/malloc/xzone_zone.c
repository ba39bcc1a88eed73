// A zone's own record, and its size classes.
#include "runtime_model/malloc/xzone_records.h"

// Size classes go up by a granule at first, and then four to each doubling.
enum { EVEN_CLASSES = 8, CLASSES_PER_DOUBLING = 4 };

static uint32_t size_of_class(unsigned size_class) {
    if (size_class < EVEN_CLASSES)
        return (size_class + 1) * RM_XZ_GRANULE;
    unsigned later = size_class - EVEN_CLASSES;
    uint32_t base = (uint32_t)EVEN_CLASSES * RM_XZ_GRANULE << later / CLASSES_PER_DOUBLING;
    return base + base / CLASSES_PER_DOUBLING * (later % CLASSES_PER_DOUBLING + 1);
}

uint64_t rm_xzone_good_size(uint64_t size) {
    if (size > RM_XZ_LARGEST_SMALL)
        return rm_max(rm_round_up(size, RM_XZ_SLICE), size);
    unsigned size_class = 0;
    while (size_of_class(size_class) < size)
        size_class++;
    return size_of_class(size_class);
}

// Each size class has this many xzones, to keep types apart. It differs between platforms.
static unsigned bucket_count(unsigned xzone_count) {
    return xzone_count / RM_XZ_SIZE_CLASSES;
}

uint32_t rm_xzone_block_size(const rm_xzone_main *main, unsigned xzone_index) {
    if (xzone_index == 0 || xzone_index >= main->xzone_count)
        return 0;
    return size_of_class((xzone_index - 1) / bucket_count(main->xzone_count));
}

rm_xzone_kind rm_xzone_chunk_kind(const rm_xzone_main *main, uint32_t block_size) {
    if (block_size <= RM_XZ_LARGEST_TINY)
        return RM_XZ_TINY;
    return main->has_small_freelist ? RM_XZ_SMALL_FREELIST : RM_XZ_SMALL;
}

uint32_t rm_xzone_chunk_size(rm_xzone_kind kind) {
    if (kind == RM_XZ_TINY)
        return RM_XZ_SLICE;
    return kind == RM_XZ_SMALL ? RM_XZ_SMALL_CHUNK : RM_XZ_SMALL_FREELIST_CHUNK;
}

static bool fail_layout(rm_request *request, uint64_t address) {
    return rm_fail(request, RM_UNSUPPORTED, address,
                   "the xzone zone at " RM_ADDRESS " has an unknown layout", address);
}

// An array that follows a zone's record: the field that points to it, and its size.
typedef struct tail_array {
    unsigned field;
    uint64_t size;
} tail_array;

// Whether the arrays lie end to end from `*next`, which moves past them. This fails if a field has
// moved, or if any kind of record has changed its size.
static bool arrays_follow(const uint8_t *record, const tail_array *arrays, size_t count,
                          uint64_t *next) {
    for (size_t i = 0; i < count; i++) {
        if (rm_u64(record + arrays[i].field) != *next)
            return false;
        *next += arrays[i].size;
    }
    return true;
}

static bool zone_arrays_follow(const uint8_t *record, uint64_t *next) {
    uint64_t xzones = record[RM_XZ_ZONE_XZONE_COUNT];
    uint64_t slots = xzones * record[RM_XZ_ZONE_SLOT_COUNT];
    const tail_array arrays[] = {
        {RM_XZ_ZONE_XZONES, xzones * RM_XZ_XZONE_SIZE},
        {RM_XZ_ZONE_SLOTS, slots * RM_XZ_SLOT_SIZE},
        {RM_XZ_ZONE_PARTIAL_LISTS, slots * RM_XZ_PARTIAL_LIST_SIZE},
    };
    return arrays_follow(record, arrays, RM_COUNT_OF(arrays), next);
}

static bool main_arrays_follow(const uint8_t *record, uint64_t *next) {
    uint64_t xzones = record[RM_XZ_ZONE_XZONE_COUNT];
    uint64_t range_groups = record[RM_XZ_MAIN_RANGE_GROUP_COUNT];
    uint64_t segment_groups = record[RM_XZ_MAIN_SEGMENT_GROUP_COUNT];
    const tail_array arrays[] = {
        {RM_XZ_MAIN_BIN_SIZES, RM_XZ_SIZE_CLASSES * sizeof(uint64_t)},
        {RM_XZ_MAIN_BIN_BUCKET_COUNTS, RM_XZ_SIZE_CLASSES},
        {RM_XZ_MAIN_BIN_OFFSETS, RM_XZ_SIZE_CLASSES},
        {RM_XZ_MAIN_ISOLATION_ZONES, xzones * RM_XZ_ISOLATION_ZONE_SIZE},
        {RM_XZ_MAIN_RANGE_GROUPS, range_groups * RM_XZ_RANGE_GROUP_SIZE},
        {RM_XZ_MAIN_SEGMENT_GROUPS, segment_groups * RM_XZ_SEGMENT_GROUP_SIZE},
        {RM_XZ_MAIN_METAPOOLS, (uint64_t)RM_XZ_METAPOOLS * RM_XZ_METAPOOL_SIZE},
        {RM_XZ_MAIN_SEGMENT_TABLE, RM_XZ_TABLE_SIZE},
    };
    if (!arrays_follow(record, arrays, RM_COUNT_OF(arrays), next))
        return false;
    uint64_t extended_count = rm_u64(record + RM_XZ_MAIN_EXTENDED_COUNT);
    if (extended_count == 0)
        return rm_u64(record + RM_XZ_MAIN_EXTENDED_TABLE) == 0;
    tail_array extended = {RM_XZ_MAIN_EXTENDED_TABLE, RM_XZ_EXTENDED_ENTRIES * sizeof(uint32_t)};
    return extended_count == RM_XZ_EXTENDED_ENTRIES && arrays_follow(record, &extended, 1, next);
}

static bool has_known_counts(const uint8_t *record) {
    unsigned buckets = bucket_count(record[RM_XZ_ZONE_XZONE_COUNT]);
    return buckets > 0 && record[RM_XZ_ZONE_XZONE_COUNT] == 1 + buckets * RM_XZ_SIZE_CLASSES &&
           record[RM_XZ_ZONE_CACHED_XZONE_COUNT] == 1 + buckets * RM_XZ_CACHED_SIZE_CLASSES &&
           record[RM_XZ_MAIN_BIN_COUNT] == RM_XZ_SIZE_CLASSES &&
           record[RM_XZ_MAIN_METAPOOL_COUNT] == RM_XZ_METAPOOLS;
}

static bool read_main(rm_request *request, uint64_t address, rm_xzone_main *main) {
    uint8_t record[RM_XZ_MAIN_SIZE];
    if (!rm_read(request, address, sizeof record, "the main xzone zone", record))
        return false;
    uint64_t end = address + sizeof record;
    uint64_t early_arena = rm_u64(record + RM_XZ_MAIN_EARLY_ARENA);
    if (!has_known_counts(record) || !zone_arrays_follow(record, &end) ||
        !main_arrays_follow(record, &end) ||
        rm_u64(record + RM_XZ_ZONE_TOTAL_SIZE) != end - address ||
        rm_u64(record + RM_XZ_MAIN_TOTAL_SIZE) != end - address ||
        rm_u16(record + RM_XZ_ZONE_INDEX) != RM_XZ_MAIN_ZONE || early_arena % RM_PAGE != 0 ||
        early_arena > UINT64_MAX - RM_XZ_EARLY_SIZE)
        return fail_layout(request, address);
    uint64_t segment_groups = rm_u64(record + RM_XZ_MAIN_SEGMENT_GROUPS);
    uint64_t metapools = rm_u64(record + RM_XZ_MAIN_METAPOOLS);
    *main = (rm_xzone_main){
        .address = address,
        .early_arena = early_arena,
        .segment_groups = {segment_groups, metapools - segment_groups},
        .metapools = metapools,
        .segment_table = rm_u64(record + RM_XZ_MAIN_SEGMENT_TABLE),
        .extended_table = rm_u64(record + RM_XZ_MAIN_EXTENDED_TABLE),
        .first_thread_cache = rm_u64(record + RM_XZ_MAIN_THREAD_CACHES),
        .reclaim_buffer = rm_u64(record + RM_XZ_MAIN_RECLAIM_BUFFER),
        .highest_zone_index = rm_u16(record + RM_XZ_MAIN_HIGHEST_ZONE_INDEX),
        .xzone_count = record[RM_XZ_ZONE_XZONE_COUNT],
        .cached_xzone_count = record[RM_XZ_ZONE_CACHED_XZONE_COUNT],
        .has_small_freelist = record[RM_XZ_ZONE_HAS_SMALL_FREELIST],
    };
    return true;
}

// Everything else computes sizes and capacities from an xzone's index, so they must be as expected.
static bool check_xzones(rm_request *request, const rm_xzone_zone *zone, uint64_t xzones) {
    const rm_xzone_main *main = &zone->main;
    for (unsigned i = 1; i < main->xzone_count; i++) {
        uint8_t xzone[RM_XZ_XZONE_SIZE];
        if (!rm_read(request, xzones + i * sizeof xzone, sizeof xzone, "a size class", xzone))
            return false;
        uint32_t size = rm_xzone_block_size(main, i);
        uint32_t capacity = rm_xzone_chunk_size(rm_xzone_chunk_kind(main, size)) / size;
        if (rm_u64(xzone + RM_XZ_XZONE_BLOCK_SIZE) != size ||
            rm_u32(xzone + RM_XZ_XZONE_CAPACITY) != capacity || xzone[RM_XZ_XZONE_INDEX] != i ||
            rm_u16(xzone + RM_XZ_XZONE_ZONE_INDEX) != zone->index ||
            (rm_u16(xzone + RM_XZ_XZONE_EARLY_BUDGET) && !main->early_arena))
            return fail_layout(request, zone->record.start);
    }
    return true;
}

bool rm_read_xzone_zone(rm_request *request, uint64_t address, rm_xzone_zone *zone) {
    uint8_t record[RM_XZ_ZONE_SIZE];
    if (!rm_read(request, address, sizeof record, "an xzone zone", record))
        return false;
    uint64_t main = rm_u64(record + RM_XZ_ZONE_MAIN);
    uint64_t xzones = address + (main ? RM_XZ_ZONE_SIZE : RM_XZ_MAIN_SIZE);
    uint64_t end = xzones;
    if (!zone_arrays_follow(record, &end))
        return fail_layout(request, address);

    rm_prefetch(request, address, rm_u64(record + RM_XZ_ZONE_SLOTS) - address);
    *zone = (rm_xzone_zone){
        .record = {address, rm_u64(record + RM_XZ_ZONE_TOTAL_SIZE)},
        .index = rm_u16(record + RM_XZ_ZONE_INDEX),
        .cookie = rm_u64(record + RM_XZ_ZONE_COOKIE),
    };
    if (!read_main(request, main ? main : address, &zone->main))
        return false;
    if (main && (zone->index <= RM_XZ_MAIN_ZONE || rm_range_end(zone->record) != end))
        return fail_layout(request, address);
    if (!zone->cookie || zone->index > zone->main.highest_zone_index ||
        record[RM_XZ_ZONE_XZONE_COUNT] != zone->main.xzone_count)
        return fail_layout(request, address);
    return check_xzones(request, zone, xzones);
}
