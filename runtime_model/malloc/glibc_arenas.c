// Finding glibc's arenas and their heaps.
#include "runtime_model/malloc/glibc.h"
#include "runtime_model/malloc/glibc_threads.h"
#include "runtime_model/target/images.h"
#include "runtime_model/target/mappings.h"

#include <stdlib.h>

// More heaps, or arenas, are taken for damage.
#define RM_MAX_GLIBC_HEAPS 65536

// struct malloc_state
typedef struct arena_record {
    uint32_t lock, flags;
    uint64_t has_fast_chunks;
    uint64_t fast_bins[RM_GLIBC_FAST_BINS];
    uint64_t top, last_remainder;
    uint64_t bins[RM_GLIBC_BINS][2];
    uint32_t bin_map[4];
    uint64_t next, next_free, attached_threads, system_bytes, most_system_bytes;
} arena_record;
_Static_assert(sizeof(arena_record) == RM_GLIBC_ARENA_SIZE, "glibc.h has its size");

// The start of struct heap_info, which heads each heap of an arena other than the main one.
typedef struct heap_record {
    uint64_t arena, previous, size, writable_size;
} heap_record;

enum {
    IS_NOT_CONTIGUOUS = 2, // in an arena's flags
    LARGEST_HEAP_RECORD = 64,
    LARGEST_DATA_SECTION = 1 << 20,
};

// A bin's head is addressed as if it were a chunk, so an empty one points just before itself.
static uint64_t bin_address(uint64_t arena, size_t index) {
    return arena + offsetof(arena_record, bins) + 16 * index - RM_GLIBC_HEADER_SIZE;
}

static bool find_libc(rm_request *request, rm_glibc_image *libc) {
    libc->index = rm_find_libc(request);
    return libc->index != RM_NO_IMAGE &&
           rm_image_section(request, libc->index, ".data", &libc->data) &&
           libc->data.size <= LARGEST_DATA_SECTION;
}

// No size belongs in an arena's last bin, so it is the last empty one in libc's data.
static uint64_t find_main_arena(rm_range data, const uint8_t *bytes) {
    for (size_t offset = rm_round_down(data.size, 8); offset >= 16; offset -= 8) {
        const uint8_t *links = bytes + offset - 16;
        uint64_t bin = data.start + offset - 16 - RM_GLIBC_HEADER_SIZE;
        if (rm_u64(links) == bin && rm_u64(links + 8) == bin)
            return bin - bin_address(0, RM_GLIBC_BINS - 1);
    }
    return 0;
}

const rm_glibc_image *rm_find_glibc(rm_request *request, const char **problem) {
    rm_process *process = request->process;
    rm_glibc_image libc = {0};
    if (process->glibc || !find_libc(request, &libc))
        return process->glibc;
    uint8_t *bytes = rm_alloc(request->arena, libc.data.size, 1);
    if (rm_read(request, libc.data.start, libc.data.size, "libc's variables", bytes))
        libc.main_arena = find_main_arena(libc.data, bytes);
    else
        *problem = rm_keep_error(request);
    rm_release(request->arena, bytes);
    if (!libc.main_arena)
        return NULL;
    rm_glibc_image *kept = rm_alloc(&process->symbols.arena, 1, sizeof *kept);
    *kept = libc;
    process->glibc = kept;
    return kept;
}

static bool fail_arena(rm_request *request, uint64_t arena, const char *why) {
    return rm_fail(request, RM_INVALID, arena, "glibc's arena at " RM_ADDRESS " %s", arena, why);
}

static void add_heap(rm_request *request, rm_glibc_arenas *list, rm_glibc_heap heap) {
    rm_glibc_heap *kept = rm_alloc(rm_snapshot_arena(request), 1, sizeof *kept);
    *kept = heap;
    RM_PUSH(rm_snapshot_arena(request), list->heaps, kept);
    heap.arena->heaps_to_walk++;
}

// The main heap ends with the top, and is as large as all that the arena has had from the system.
static bool list_main_heap(rm_request *request, const arena_record *record, rm_glibc_arena *arena,
                           rm_glibc_arenas *list) {
    if (record->system_bytes == 0)
        return true;
    if (record->flags & IS_NOT_CONTIGUOUS)
        return fail_arena(request, arena->address, "has heaps that no record lists: brk failed");
    rm_chunk_header top;
    if (!rm_read(request, record->top, sizeof top, "the top of glibc's heap", &top))
        return false;
    uint64_t end = record->top + rm_chunk_size(top);
    if (record->top % RM_GLIBC_ALIGNMENT || end % RM_PAGE || end <= record->top ||
        end > RM_ADDRESS_LIMIT || record->system_bytes >= end ||
        record->system_bytes < rm_chunk_size(top))
        return fail_arena(request, arena->address, "has a top that does not end its heap");
    rm_range range = {end - record->system_bytes, record->system_bytes};
    uint64_t first_chunk = rm_round_up(range.start, RM_GLIBC_ALIGNMENT);
    // Under the lock, the top and the arena's size may not agree yet.
    if (!record->lock)
        request->process->glibc->first_chunk = first_chunk;
    add_heap(request, list,
             (rm_glibc_heap){.range = range,
                             .arena = arena,
                             .first_chunk = first_chunk,
                             .last_chunk = record->top,
                             .has_top = true,
                             .is_main = true});
    return true;
}

// The other arenas' heaps are linked from the newest to the first, which holds the arena itself.
static bool list_heaps(rm_request *request, const arena_record *record, rm_glibc_arena *arena,
                       rm_glibc_arenas *list) {
    uint64_t oldest = rm_round_down(arena->address, RM_GLIBC_HEAP_ALIGNMENT);
    uint64_t record_size = arena->address - oldest;
    uint64_t newest = rm_round_down(record->top, RM_GLIBC_HEAP_ALIGNMENT);
    uint64_t total = 0;
    heap_record heap;
    for (uint64_t start = newest; start; start = heap.previous) {
        if (!rm_read(request, start, sizeof heap, "a heap of glibc's", &heap))
            return false;
        if (start % RM_GLIBC_HEAP_ALIGNMENT || start >= RM_ADDRESS_LIMIT ||
            heap.arena != arena->address || heap.size == 0 || heap.size % RM_PAGE ||
            heap.size > heap.writable_size || heap.writable_size > RM_GLIBC_HEAP_ALIGNMENT ||
            (start == oldest) != (heap.previous == 0) || record_size > LARGEST_HEAP_RECORD ||
            list->heaps.count >= RM_MAX_GLIBC_HEAPS)
            return fail_arena(request, arena->address, "has a damaged list of heaps");
        uint64_t records_end = start + record_size + (start == oldest ? sizeof *record : 0);
        rm_glibc_heap found = {.range = {start, heap.writable_size},
                               .arena = arena,
                               .first_chunk = rm_round_up(records_end, RM_GLIBC_ALIGNMENT),
                               .last_chunk = start + heap.size - RM_GLIBC_HEADER_SIZE,
                               .has_top = start == newest};
        if (found.has_top) {
            rm_chunk_header top;
            if (!rm_read(request, record->top, sizeof top, "the top of glibc's heap", &top))
                return false;
            if (record->top < found.first_chunk || record->top > found.last_chunk ||
                rm_chunk_size(top) != start + heap.size - record->top)
                return fail_arena(request, arena->address, "has a top that does not end its heap");
            found.last_chunk = record->top;
        }
        add_heap(request, list, found);
        total += heap.size;
    }
    return (total && total == record->system_bytes) ||
           fail_arena(request, arena->address, "has heaps that do not add up to its size");
}

// Damage to one arena is noted, and leaves the others usable.
static bool add_arena(rm_request *request, uint64_t address, bool is_main, rm_glibc_arenas *list) {
    arena_record record;
    if (!rm_read(request, address, sizeof record, "an arena of glibc's", &record))
        return false;
    rm_glibc_arena *arena = rm_alloc(rm_snapshot_arena(request), 1, sizeof *arena);
    arena->address = address;
    arena->next = record.next;
    arena->attached_threads = record.attached_threads;
    memcpy(arena->fast_bins, record.fast_bins, sizeof arena->fast_bins);
    for (size_t i = 0; i < RM_GLIBC_BINS; i++)
        arena->link_balance +=
            rm_link_balance(bin_address(address, i), record.bins[i][0], record.bins[i][1]);
    RM_PUSH(rm_snapshot_arena(request), list->arenas, arena);

    bool is_listed = (is_main ? list_main_heap : list_heaps)(request, &record, arena, list);
    if (record.lock)
        fail_arena(request, address, "is being changed by a thread that is stopped in malloc");
    if (record.lock || !is_listed)
        arena->problem = rm_keep_for_snapshot(request);
    if (!is_listed)
        list->problem = arena->problem;
    return true;
}

const rm_glibc_arenas *rm_read_main_arena(rm_request *request, rm_glibc *glibc) {
    if (glibc->main_arena)
        return glibc->main_arena;
    size_t failures = request->reads.failures;
    rm_glibc_arenas *list = rm_alloc(rm_snapshot_arena(request), 1, sizeof *list);
    if (!add_arena(request, glibc->image->main_arena, true, list) ||
        request->reads.failures != failures)
        return NULL;
    glibc->main_arena = list;
    return list;
}

bool rm_glance_at_main_heap(rm_request *request, const rm_glibc *glibc, rm_glibc_heap *heap) {
    const rm_glibc_image *libc = glibc->image;
    arena_record record;
    size_t size = offsetof(arena_record, last_remainder);
    if (!libc->first_chunk ||
        !rm_read(request, libc->main_arena, size, "an arena of glibc's", &record))
        return false;
    *heap = (rm_glibc_heap){.first_chunk = libc->first_chunk,
                            .last_chunk = record.top,
                            .has_top = true,
                            .is_main = true};
    return !record.lock && !(record.flags & IS_NOT_CONTIGUOUS) &&
           record.top % RM_GLIBC_ALIGNMENT == 0 && record.top < RM_ADDRESS_LIMIT;
}

static int by_start(const void *left, const void *right) {
    const rm_glibc_heap *const *a = left, *const *b = right;
    return RM_ORDER((*a)->range.start, (*b)->range.start);
}

static bool sort_heaps(rm_request *request, rm_glibc_arenas *list) {
    rm_glibc_heap **heaps = list->heaps.items;
    if (list->heaps.count)
        qsort(heaps, list->heaps.count, sizeof(rm_glibc_heap *), by_start);
    for (size_t i = 1; i < list->heaps.count; i++)
        if (rm_range_end(heaps[i - 1]->range) > heaps[i]->range.start)
            return fail_arena(request, heaps[i]->arena->address, "has heaps that overlap");
    return true;
}

const rm_glibc_arenas *rm_read_all_arenas(rm_request *request, rm_glibc *glibc) {
    if (glibc->all_arenas)
        return glibc->all_arenas;
    const rm_glibc_arenas *first = rm_read_main_arena(request, glibc);
    if (!first)
        return NULL;
    size_t failures = request->reads.failures;
    rm_arena *kept = rm_snapshot_arena(request);
    rm_glibc_arenas *list = rm_alloc(kept, 1, sizeof *list);
    list->problem = first->problem;
    RM_PUSH(kept, list->arenas, first->arenas.items[0]);
    if (first->heaps.count)
        RM_PUSH(kept, list->heaps, first->heaps.items[0]);

    rm_map seen = {0};
    for (rm_glibc_arena *last = first->arenas.items[0]; last->next != glibc->image->main_arena;
         last = list->arenas.items[list->arenas.count - 1]) {
        bool is_sound = last->next % RM_GLIBC_HEAP_ALIGNMENT <= LARGEST_HEAP_RECORD &&
                        !rm_map_get(&seen, last->next) && seen.count < RM_MAX_GLIBC_HEAPS;
        if (!is_sound)
            fail_arena(request, last->address, "does not lead to another");
        if (!is_sound || !add_arena(request, last->next, false, list)) {
            list->problem = rm_keep_for_snapshot(request);
            break;
        }
        rm_map_put(request->arena, &seen, last->next, last);
    }
    if (request->reads.failures != failures || !sort_heaps(request, list))
        return NULL;
    glibc->all_arenas = list;
    return list;
}

static int against_heap(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    rm_range range = (*(const rm_glibc_heap *const *)item)->range;
    return rm_range_has(range, address) ? 0 : RM_ORDER(address, range.start);
}

rm_glibc_heap *rm_glibc_heap_at(const rm_glibc_arenas *arenas, uint64_t address) {
    if (!arenas->heaps.count)
        return NULL;
    rm_glibc_heap **found = bsearch(&address, arenas->heaps.items, arenas->heaps.count,
                                    sizeof(rm_glibc_heap *), against_heap);
    return found ? *found : NULL;
}
