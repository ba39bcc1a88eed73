// The free chunks that still look in use: those in arenas' fast bins and in threads' caches.
#include "runtime_model/malloc/glibc.h"
#include "runtime_model/malloc/glibc_threads.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

enum { FEWEST_STEPS_BEFORE_INDEX = 100 };

// struct tcache_perthread_struct, in its chunk.
typedef struct cache_record {
    rm_chunk_header header;
    uint16_t counts[RM_GLIBC_CACHE_BINS];
    uint64_t entries[RM_GLIBC_CACHE_BINS];
} cache_record;

enum {
    // Bounds on libc's thread-local variables: their distance from the thread pointer, and size.
    FARTHEST_VARIABLE = 16 << 20,
    LARGEST_VARIABLES = 1024,
    // Compilers may reach the few variables of one source file from a single offset.
    VARIABLES_PAST_OFFSET = 24,
    LARGEST_OFFSET_TABLE = 64 << 10,
};

// A singly linked list of chunks of one size.
typedef struct free_list {
    uint64_t chunk; // the next to visit
    uint64_t chunk_size;
    const rm_glibc_arena *arena; // of a fast bin; a thread's cache takes chunks of any
    uint64_t length, expected_length;
    uint64_t earlier_chunk; // meeting it again shows a loop
} free_list;

typedef struct collector {
    rm_request *request;
    const rm_glibc_arenas *arenas;
    RM_ARRAY(free_list) lists;
    rm_held_chunks *held;
    uint64_t cache_count;
    rm_chunk_links links;
    uint64_t steps_before_index; // in fast bins
} collector;

bool rm_list_stack_ends(rm_request *request, rm_glibc *glibc, rm_glibc_addresses *ends) {
    rm_glibc_threads threads;
    if (!rm_open_glibc_threads(request, glibc->image->index, &threads))
        return false;
    for (uint64_t thread; rm_next_glibc_thread(request, &threads, &thread);) {
        if (!thread)
            return true;
        RM_PUSH(request->arena, *ends, thread + threads.size);
    }
    return false;
}

static uint64_t offset_of_dynamic_section(rm_request *request, const rm_glibc *glibc) {
    rm_image image = {0};
    rm_range section = {0};
    rm_image_at(request, glibc->image->index, &image);
    rm_image_section(request, glibc->image->index, ".dynamic", &section);
    return section.start - image.header;
}

// Where libc's thread-local variables lie, from the start of struct pthread. Its global offset
// table has their distances from the thread pointer, as the only small numbers among addresses.
static bool find_variables(rm_request *request, const rm_glibc *glibc,
                           const rm_glibc_threads *threads, rm_range *variables) {
    // On arm64 they lie above the thread pointer, which is where struct pthread ends.
    bool is_above = request->target->cpu == RM_CPU_ARM64;
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    uint64_t dynamic = offset_of_dynamic_section(request, glibc);
    rm_range table = {0};
    rm_image_section(request, glibc->image->index, ".got", &table);
    table.size = rm_min(table.size, LARGEST_OFFSET_TABLE);
    rm_prefetch(request, table.start, table.size);
    for (uint64_t at = table.start; at < rm_range_end(table); at += 8) {
        uint64_t word;
        if (!rm_read_word(request, at, "libc's global offset table", &word))
            return false;
        uint64_t distance = is_above ? word : -word;
        if (distance == 0 || distance > FARTHEST_VARIABLE)
            continue;
        // On arm64 the table has the offset of libc's dynamic section, and a program that is not
        // position-independent has low addresses too.
        rm_region segment;
        if (is_above && (word == dynamic || rm_segment_at(request, word, &segment)))
            continue;
        lowest = (int64_t)word < lowest ? (int64_t)word : lowest;
        highest = (int64_t)word > highest ? (int64_t)word : highest;
    }
    if (highest < lowest || highest - lowest > LARGEST_VARIABLES - VARIABLES_PAST_OFFSET)
        return rm_fail(request, RM_UNSUPPORTED, table.start,
                       "cannot tell where glibc keeps its thread-local variables");
    variables->start = rm_round_down((uint64_t)lowest, 8) + (is_above ? threads->size : 0);
    variables->size = rm_round_down((uint64_t)(highest - lowest), 8) + VARIABLES_PAST_OFFSET;
    return true;
}

static void hold(collector *found, uint64_t chunk, rm_block_state state) {
    RM_PUSH(rm_snapshot_arena(found->request), *found->held, (rm_held_chunk){chunk, state});
}

// A cache is the one block of its size that libc's thread-local variables point to.
static bool add_if_cache(collector *found, uint64_t block, bool *is_cache) {
    rm_request *request = found->request;
    uint64_t chunk = block - RM_GLIBC_HEADER_SIZE;
    const rm_glibc_heap *heap = rm_glibc_heap_at(found->arenas, chunk);
    cache_record cache;
    *is_cache = false;
    if (!heap || chunk % RM_GLIBC_ALIGNMENT || chunk < heap->first_chunk ||
        chunk + sizeof cache > heap->last_chunk)
        return true;
    if (!rm_read_in_heap(request, chunk, sizeof cache, "a thread's cache of free chunks", &cache))
        return false;
    // malloc hands out a chunk whole when what it could split off is too small.
    *is_cache = rm_chunk_size(cache.header) - sizeof cache < RM_GLIBC_SMALLEST_CHUNK;
    if (!*is_cache)
        return true;
    found->cache_count++;
    hold(found, chunk, RM_ZONE_OVERHEAD);
    for (size_t i = 0; i < RM_GLIBC_CACHE_BINS; i++)
        if (cache.entries[i] || cache.counts[i])
            RM_PUSH(
                request->arena, found->lists,
                (free_list){.chunk = cache.entries[i] ? cache.entries[i] - RM_GLIBC_HEADER_SIZE : 0,
                            .chunk_size = rm_size_of_bin(i),
                            .expected_length = cache.counts[i]});
    return true;
}

static bool add_cache_of_thread(collector *found, const rm_glibc_threads *threads, uint64_t thread,
                                rm_range variables) {
    rm_request *request = found->request;
    rm_batch batch = {0};
    rm_want(request, &batch, thread + threads->link_offset, 8);
    rm_want(request, &batch, thread + variables.start, variables.size);
    rm_fetch(request, &batch);
    uint64_t words[LARGEST_VARIABLES / 8];
    if (!rm_read(request, thread + variables.start, variables.size, "a thread's variables", words))
        return false;
    bool is_cache = false;
    for (size_t i = 0; i < variables.size / 8 && !is_cache; i++)
        if (!add_if_cache(found, words[i], &is_cache))
            return false;
    return true;
}

static bool add_thread_caches(collector *found, const rm_glibc *glibc) {
    rm_request *request = found->request;
    rm_glibc_threads threads;
    rm_range variables;
    if (!rm_open_glibc_threads(request, glibc->image->index, &threads) ||
        !find_variables(request, glibc, &threads, &variables))
        return false;
    // Only a thread that is attached to an arena has a cache, which spares reading the others.
    uint64_t attached = 0;
    for (size_t i = 0; i < found->arenas->arenas.count; i++)
        attached += found->arenas->arenas.items[i]->attached_threads;
    while (found->cache_count < attached || found->arenas->problem) {
        uint64_t thread;
        if (!rm_next_glibc_thread(request, &threads, &thread))
            return false;
        if (!thread)
            break;
        if (!add_cache_of_thread(found, &threads, thread, variables))
            return false;
    }
    // A cache in a heap that is not listed would be missed, and it may hold chunks of any heap.
    if (found->arenas->problem && found->cache_count < attached)
        return rm_fail(request, RM_INVALID, 0, "%s", found->arenas->problem);
    return found->cache_count ||
           rm_fail(request, RM_UNSUPPORTED, 0, "cannot find glibc's thread caches");
}

static void add_fast_bins(collector *found, const rm_glibc_arena *arena) {
    for (size_t i = 0; i < RM_GLIBC_FAST_BINS && !arena->problem; i++)
        if (arena->fast_bins[i])
            RM_PUSH(found->request->arena, found->lists,
                    (free_list){.chunk = arena->fast_bins[i],
                                .chunk_size = rm_size_of_bin(i),
                                .arena = arena});
}

static bool fail_list(rm_request *request, const free_list *list) {
    return rm_fail(request, RM_INVALID, list->chunk,
                   "%s of glibc's, for chunks of %" PRIu64 " bytes, is damaged",
                   list->arena ? "a fast bin" : "a thread cache", list->chunk_size);
}

static bool take_one(collector *found, free_list *list) {
    rm_request *request = found->request;
    const rm_glibc_heap *heap = rm_glibc_heap_at(found->arenas, list->chunk);
    bool is_in_place =
        heap ? !list->arena || list->arena == heap->arena : !list->arena && found->arenas->problem;
    if (!is_in_place || list->chunk % RM_GLIBC_ALIGNMENT || list->chunk == list->earlier_chunk)
        return fail_list(request, list);
    if (list->arena && --found->steps_before_index == 0)
        rm_index_links(request, found->arenas, &found->links);
    rm_chunk_link link;
    if (!rm_read_link(request, &found->links, list->chunk, &link))
        return false;
    if (link.size != list->chunk_size)
        return fail_list(request, list);
    hold(found, list->chunk, RM_BLOCK_FREE);
    list->length++;
    if ((list->length & (list->length - 1)) == 0)
        list->earlier_chunk = list->chunk;
    // A cache links blocks, not chunks.
    list->chunk = link.next && !list->arena ? link.next - RM_GLIBC_HEADER_SIZE : link.next;
    return true;
}

// A thread may be stopped between changing its list and its count.
static bool has_expected_length(const free_list *list) {
    return list->arena ||
           (list->length + 1 >= list->expected_length && list->length <= list->expected_length + 1);
}

// All lists go forward together, so that each step is one batch.
static bool follow_lists(collector *found) {
    rm_request *request = found->request;
    while (found->lists.count) {
        rm_batch batch = {0};
        // A few long lists do better with the reader's own reading ahead.
        bool is_batched = found->lists.count > RM_GLIBC_FAST_BINS && !found->links.count;
        for (size_t i = 0; is_batched && i < found->lists.count; i++)
            if (rm_glibc_heap_at(found->arenas, found->lists.items[i].chunk))
                rm_want(request, &batch, found->lists.items[i].chunk, RM_GLIBC_SMALLEST_CHUNK);
        rm_fetch(request, &batch);
        size_t kept = 0;
        for (size_t i = 0; i < found->lists.count; i++) {
            free_list *list = &found->lists.items[i];
            if (list->chunk && !take_one(found, list))
                return false;
            if (list->chunk)
                found->lists.items[kept++] = *list;
            else if (!has_expected_length(list))
                return fail_list(request, list);
        }
        found->lists.count = kept;
    }
    return true;
}

static int by_address(const void *left, const void *right) {
    const rm_held_chunk *a = left, *b = right;
    return RM_ORDER(a->address, b->address);
}

const rm_held_chunks *rm_read_held_chunks(rm_request *request, rm_glibc *glibc) {
    if (glibc->held)
        return glibc->held;
    collector found = {.request = request, .arenas = rm_read_all_arenas(request, glibc)};
    if (!found.arenas)
        return NULL;
    rm_held_chunks *held = rm_alloc(rm_snapshot_arena(request), 1, sizeof *held);
    found.held = held;
    for (size_t i = 0; i < found.arenas->arenas.count; i++)
        add_fast_bins(&found, found.arenas->arenas.items[i]);
    // The index is made once following the lists may have cost as much as it does.
    found.steps_before_index = FEWEST_STEPS_BEFORE_INDEX;
    for (size_t i = 0; i < found.arenas->heaps.count; i++)
        found.steps_before_index +=
            found.arenas->heaps.items[i]->range.size / (RM_LARGEST_FETCH / 2);
    bool is_whole = add_thread_caches(&found, glibc) && follow_lists(&found);
    rm_release(request->arena, found.links.items);
    if (!is_whole)
        return NULL;
    qsort(held->items, held->count, sizeof *held->items, by_address);
    for (size_t i = 1; i < held->count; i++) {
        uint64_t block = held->items[i].address + RM_GLIBC_HEADER_SIZE;
        if (held->items[i].address == held->items[i - 1].address) {
            rm_fail(request, RM_INVALID, block,
                    "the block at " RM_ADDRESS " is on two of glibc's free lists", block);
            return NULL;
        }
    }
    glibc->held = held;
    return held;
}
