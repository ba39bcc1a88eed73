// The back end for glibc's malloc.
#include "runtime_model/malloc/glibc.h"

#include "runtime_model/target/images.h"
#include "runtime_model/target/threads.h"

// malloc's own calls, with those inlined, go no deeper.
enum { DEEPEST_MALLOC_FRAME = 6 };

static const char name[] = RM_GLIBC_NAME;

static bool is_malloc_function(const char *function) {
    static const char *const prefixes[] = {"__GI_", "__libc_", "_int_", "_mid_", "__"};
    static const char *const names[] = {"malloc",         "calloc",        "realloc",    "free",
                                        "cfree",          "memalign",      "valloc",     "pvalloc",
                                        "posix_memalign", "aligned_alloc", "malloc_trim"};
    for (size_t i = 0; i < RM_COUNT_OF(prefixes); i++)
        if (strncmp(function, prefixes[i], strlen(prefixes[i])) == 0)
            function += strlen(prefixes[i]);
    for (size_t i = 0; i < RM_COUNT_OF(names); i++)
        if (strcmp(function, names[i]) == 0)
            return true;
    return false;
}

// A program with one thread takes no lock, and the chunks that malloc is moving between its lists
// look in use. So only the stack tells.
static bool check_outside_malloc(rm_request *request, rm_glibc *glibc) {
    size_t selected;
    rm_thread thread;
    if (glibc->is_known_outside_malloc ||
        request->target->thread_count(request->target->context, &selected) != 1 ||
        !rm_thread_at(request, 0, &thread))
        return true;
    rm_stack_frame frame;
    for (uint32_t i = 0; i < DEEPEST_MALLOC_FRAME && rm_frame_at(request, thread.number, i, &frame);
         i++)
        if (frame.function && is_malloc_function(frame.function))
            return rm_fail(request, RM_INVALID, 0,
                           "glibc's heap is being changed by a thread that is stopped in malloc");
    glibc->is_known_outside_malloc = !rm_must_stop(request);
    return true;
}

// What a walk of the heap needs, unless a stopped thread is changing it.
static const rm_held_chunks *prepare_heap(rm_request *request, rm_glibc *glibc,
                                          const rm_glibc_heap *heap) {
    if (heap->arena->problem) {
        rm_fail(request, RM_INVALID, heap->range.start, "%s", heap->arena->problem);
        return NULL;
    }
    return check_outside_malloc(request, glibc) ? rm_read_held_chunks(request, glibc) : NULL;
}

static bool each_block(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor) {
    rm_glibc *glibc = region->zone->detail;
    if (!region->detail)
        return true;
    rm_glibc_heap *heap = rm_glibc_heap_at(glibc->all_arenas, region->range.start);
    if (heap) {
        const rm_held_chunks *held = prepare_heap(request, glibc, heap);
        return held && rm_walk_glibc_heap(request, heap, held, stream, visitor);
    }
    rm_range block = ((const rm_mapped_chunk *)region->detail)->block;
    stream->limit = rm_range_end(block);
    visitor.visit(visitor.context, (rm_block_run){block.start, block.size, block.size, 1});
    return true;
}

static bool list_regions(rm_request *request, const rm_zone *zone, rm_zone_regions *regions) {
    rm_glibc *glibc = zone->detail;
    const rm_glibc_arenas *arenas = rm_read_all_arenas(request, glibc);
    if (!arenas)
        return false;
    // The main arena points at headers, each of which is also the last word of the block before.
    rm_range record = {glibc->image->main_arena, RM_GLIBC_ARENA_SIZE};
    RM_PUSH(request->arena, *regions, (rm_zone_region){record, zone, name, NULL});
    for (size_t i = 0; i < arenas->heaps.count; i++) {
        const rm_glibc_heap *heap = arenas->heaps.items[i];
        RM_PUSH(request->arena, *regions, (rm_zone_region){heap->range, zone, name, heap});
    }
    const rm_mapped_chunks *mapped = rm_find_mapped_chunks(request, glibc);
    for (size_t i = 0; i < mapped->chunks.count; i++) {
        const rm_mapped_chunk *chunk = &mapped->chunks.items[i];
        RM_PUSH(request->arena, *regions, (rm_zone_region){chunk->mapping, zone, name, chunk});
    }
    const char *problem = arenas->problem ? arenas->problem : mapped->problem;
    return !problem || rm_fail(request, RM_INVALID, zone->address, "%s", problem);
}

// Reads the other arenas only for an address outside the main heap.
static const rm_glibc_arenas *arenas_for(rm_request *request, rm_glibc *glibc, uint64_t address) {
    const rm_glibc_arenas *arenas = rm_read_main_arena(request, glibc);
    return !arenas || rm_glibc_heap_at(arenas, address) ? arenas
                                                        : rm_read_all_arenas(request, glibc);
}

static bool block_at(rm_request *request, const rm_zone *zone, uint64_t address,
                     rm_malloc_block *block) {
    rm_glibc *glibc = zone->detail;
    rm_region segment;
    *block = (rm_malloc_block){.state = RM_NOT_IN_ZONE};
    if (rm_segment_at(request, address, &segment))
        return true;
    const rm_glibc_arenas *arenas = arenas_for(request, glibc, address);
    if (!arenas)
        return false;
    rm_glibc_heap *heap = rm_glibc_heap_at(arenas, address);
    if (heap) {
        const rm_held_chunks *held = prepare_heap(request, glibc, heap);
        return held && rm_search_glibc_heap(request, heap, held, address, block);
    }
    if (!rm_is_readable(request, address))
        return true;
    const rm_mapped_chunks *mapped = rm_find_mapped_chunks(request, glibc);
    for (size_t i = 0; i < mapped->chunks.count; i++) {
        rm_mapped_chunk chunk = mapped->chunks.items[i];
        rm_range before = {chunk.mapping.start, chunk.block.start - chunk.mapping.start};
        if (rm_range_has(chunk.mapping, address)) {
            *block = rm_range_has(before, address)
                         ? (rm_malloc_block){RM_ZONE_OVERHEAD, before, name}
                         : (rm_malloc_block){RM_BLOCK_IN_USE, chunk.block, name};
            return true;
        }
    }
    const char *problem = arenas->problem ? arenas->problem : mapped->problem;
    return !problem || rm_fail(request, RM_INVALID, address, "%s", problem);
}

// Most objects are in the main heap, where this spares reading the whole arena and the top.
static bool is_in_use_at_a_glance(rm_request *request, const rm_glibc *glibc, uint64_t chunk,
                                  rm_chunk_header header) {
    rm_glibc_heap heap;
    return !(header.size_and_flags & (RM_GLIBC_IS_MAPPED | RM_GLIBC_NOT_MAIN_ARENA)) &&
           rm_glance_at_main_heap(request, glibc, &heap) &&
           rm_agrees_with_neighbours(request, &heap, chunk, header);
}

// The size of the chunk's block; 0 unless its header and its neighbours' show it in use.
static uint64_t size_in_use(rm_request *request, rm_glibc *glibc, uint64_t chunk,
                            rm_chunk_header header) {
    uint64_t address = chunk + RM_GLIBC_HEADER_SIZE, size = rm_usable_size(rm_chunk_size(header));
    if (is_in_use_at_a_glance(request, glibc, chunk, header))
        return size;
    const rm_glibc_arenas *arenas = arenas_for(request, glibc, address);
    if (!arenas)
        return 0;
    const rm_glibc_heap *heap = rm_glibc_heap_at(arenas, address);
    rm_mapped_chunk mapped;
    if (!heap)
        return rm_decode_mapped_chunk(chunk, header, &mapped) ? mapped.block.size : 0;
    if (heap->arena->problem || !rm_agrees_with_neighbours(request, heap, chunk, header))
        return 0;
    return size;
}

static bool confirm_object(rm_request *request, const rm_zone *zone, uint64_t address,
                           rm_malloc_block *block) {
    uint64_t chunk = address - RM_GLIBC_HEADER_SIZE;
    rm_chunk_header header;
    if (address % RM_GLIBC_ALIGNMENT || rm_is_in_image(request, address) ||
        !rm_read(request, chunk, sizeof header, "the header of a chunk", &header))
        return false;
    uint64_t size = size_in_use(request, zone->detail, chunk, header);
    if (size)
        *block = (rm_malloc_block){RM_BLOCK_IN_USE, {address, size}, name};
    return size != 0;
}

// For a block in a heap. Which requests get a mapping instead changes as the program runs.
static uint64_t good_size(const rm_zone *zone, uint64_t size) {
    (void)zone;
    return rm_usable_size(
        rm_max(rm_round_up(size + 8, RM_GLIBC_ALIGNMENT), RM_GLIBC_SMALLEST_CHUNK));
}

static const rm_allocator back_end = {.list_regions = list_regions,
                                      .each_block = each_block,
                                      .block_at = block_at,
                                      .has_slow_block_at = true,
                                      .confirm_object = confirm_object,
                                      .good_size = good_size};

void rm_probe_glibc(rm_request *request, rm_zones *zones) {
    const rm_glibc_image *image = rm_find_glibc(request, &zones->problem);
    if (!image)
        return;
    rm_glibc *glibc = rm_alloc(request->arena, 1, sizeof *glibc);
    glibc->image = image;
    RM_PUSH(
        request->arena, zones->zones,
        (rm_zone){
            .name = name, .address = image->main_arena, .allocator = &back_end, .detail = glibc});
}
