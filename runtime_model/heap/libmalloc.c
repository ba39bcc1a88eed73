// The tiny and small regions of Apple's allocator. A region counts as one only if its records add
// up to the bytes that it says are in use, so a release with another layout is passed over.
#include "runtime_model/heap/plain.h"
#include "runtime_model/inspect/freed.h"

enum { MOST_RECORD_BYTES = RM_REGION_RECORDS + 2 * RM_SMALL_QUANTA };

typedef struct region {
    bool is_tiny;
    uint64_t first_block, quantum, quanta;
    uint8_t records[MOST_RECORD_BYTES];
} region;

// The window has the records: it was filled from the region's start.
static bool load(rm_scanner *scanner, uint64_t address, uint64_t size, region *r) {
    r->is_tiny = size == RM_TINY_REGION_SIZE;
    r->quantum = r->is_tiny ? RM_TINY_QUANTUM : RM_SMALL_QUANTUM;
    r->quanta = r->is_tiny ? RM_TINY_QUANTA : RM_SMALL_QUANTA;
    r->first_block = address + size - r->quanta * r->quantum;
    if (address % size || size > scanner->area_end - address ||
        rm_look_at(scanner, address, sizeof r->records) < sizeof r->records)
        return false;
    memcpy(r->records, rm_words_at(scanner, address), sizeof r->records);
    return true;
}

static bool tiny_bit(const region *r, uint64_t quantum, size_t half) {
    return rm_u32(r->records + RM_REGION_RECORDS + quantum / 32 * 8 + 4 * half) >> quantum % 32 & 1;
}

// The quanta of the block in use that starts at `quantum`, or 0.
static uint64_t length_in_use(const region *r, uint64_t quantum) {
    if (!r->is_tiny) {
        uint16_t record = rm_u16(r->records + RM_REGION_RECORDS + 2 * quantum);
        return record & RM_SMALL_IS_FREE || record > r->quanta - quantum ? 0 : record;
    }
    if (!tiny_bit(r, quantum, 0) || !tiny_bit(r, quantum, 1))
        return 0;
    for (uint64_t length = 1; length <= RM_TINY_MOST_QUANTA; length++)
        if (quantum + length == r->quanta || tiny_bit(r, quantum + length, 0))
            return length;
    return 0;
}

static void record(rm_scanner *scanner, uint64_t address, uint64_t size) {
    rm_run run = rm_begin_run(scanner);
    if (address >= scanner->window_start && address + size <= run.end &&
        rm_record_plain(scanner, &run, address, size, size, 1))
        rm_end_run(scanner, &run);
    else
        rm_record_block(scanner, address, size);
}

// Returns the bytes in use. With a scanner, records each block.
static uint64_t walk(const region *r, rm_scanner *scanner) {
    uint64_t used = 0;
    for (uint64_t quantum = 0, length; quantum < r->quanta; quantum += length ? length : 1) {
        length = length_in_use(r, quantum);
        used += length * r->quantum;
        if (length && scanner && !scanner->has_stopped)
            record(scanner, r->first_block + quantum * r->quantum, length * r->quantum);
    }
    return used;
}

uint64_t rm_find_malloc_region(rm_scanner *scanner, uint64_t address) {
    const uint64_t sizes[] = {RM_TINY_REGION_SIZE, RM_SMALL_REGION_SIZE};
    region r;
    for (size_t i = 0; i < RM_COUNT_OF(sizes); i++) {
        uint32_t used =
            load(scanner, address, sizes[i], &r) ? rm_u32(r.records + RM_REGION_BYTES_USED) : 0;
        if (used && used < sizes[i] && used == walk(&r, NULL))
            return sizes[i];
    }
    return 0;
}

uint64_t rm_walk_malloc_region(rm_scanner *scanner, uint64_t address, uint64_t size) {
    region r;
    if (load(scanner, address, size, &r))
        walk(&r, scanner);
    return address + size;
}

// A tiny link is shifted right by 4 under a checksum.
static bool is_tiny_link(const rm_scanner *scanner, uint64_t word) {
    return word << 4 == 0 || rm_filter_passes(&scanner->heap_areas, word << 4);
}

bool rm_looks_freed_by_libmalloc(const rm_scanner *scanner, uint64_t address,
                                 const uint64_t words[2]) {
    if (words[0] == RM_SCRIBBLE_FREED)
        return true;
    // The nano zone stores a random cookie XOR the address, then the number of the next free slot.
    if (rm_is_in_nano_zone(scanner->request->abi->is_device, address) && words[1] &&
        words[1] < (uint64_t)2 * RM_NANO_SLOTS_PER_BLOCK)
        return true;
    return is_tiny_link(scanner, words[0]) && is_tiny_link(scanner, words[1]) &&
           (words[0] | words[1]) << 4;
}
