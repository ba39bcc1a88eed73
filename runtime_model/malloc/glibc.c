// The back end for glibc's malloc: walking its heaps from chunk to chunk.
#include "runtime_model/malloc/glibc.h"

#include "runtime_model/target/images.h"
#include "runtime_model/target/threads.h"

// How far a heap is walked to find the block at one address.
#define RM_MAX_GLIBC_SEARCH_BYTES 1073741824

enum {
    // A header, and a free chunk's two links.
    CHUNK_START_SIZE = 32,
    // The walk steps over the body of a chunk this large.
    LARGE_CHUNK = 32 << 10,
    // How far apart the chunks are that a search remembers.
    KNOWN_CHUNK_SPACING = 32 << 10,
    // malloc's own calls, with those inlined, go no deeper.
    DEEPEST_MALLOC_FRAME = 6,
};

static const char name[] = "glibc";

typedef struct walker {
    rm_request *request;
    const rm_glibc_heap *heap;
    rm_stream *stream;
    uint64_t chunk; // the one that the next step goes over
    rm_chunk_header header;
    uint64_t link_balance;
    const rm_held_chunk *next_held, *end_of_held;
    uint64_t dense_since; // where the last large chunk ended
    uint64_t end;         // of what is of interest
} walker;

static uint64_t usable_size(uint64_t chunk_size) {
    return chunk_size - 8;
}

static rm_range block_of_chunk(uint64_t chunk, uint64_t size) {
    return (rm_range){chunk + RM_GLIBC_HEADER_SIZE, usable_size(size)};
}

static bool fail_chunk(const walker *walk, const char *why) {
    return rm_fail(walk->request, RM_INVALID, walk->chunk,
                   "glibc's heap is damaged or being changed: the chunk at " RM_ADDRESS " %s",
                   walk->chunk, why);
}

// Reading ahead starts small after a large chunk, since more of them are likely.
static void set_limit(walker *walk, uint64_t address) {
    uint64_t reach = rm_max(4 * (address - walk->dense_since), RM_PAGE);
    walk->stream->limit = rm_min(address + reach, walk->end + CHUNK_START_SIZE);
}

// The header that closes a heap has nothing after it.
static size_t start_size(const rm_glibc_heap *heap, uint64_t chunk) {
    return chunk + CHUNK_START_SIZE <= heap->last_chunk || heap->has_top ? CHUNK_START_SIZE
                                                                         : RM_GLIBC_HEADER_SIZE;
}

static const rm_held_chunk *first_held_from(const rm_held_chunks *held, uint64_t chunk) {
    size_t low = 0, high = held->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (held->items[middle].address < chunk)
            low = middle + 1;
        else
            high = middle;
    }
    return held->items + low;
}

static bool begin_walk(walker *walk, const rm_held_chunks *held) {
    walk->next_held = first_held_from(held, walk->chunk);
    walk->end_of_held = first_held_from(held, rm_range_end(walk->heap->range));
    walk->dense_since = walk->chunk - RM_PAGE;
    set_limit(walk, walk->chunk);
    const uint8_t *bytes = rm_stream_at(walk->stream, walk->chunk, sizeof walk->header);
    if (!bytes)
        return rm_fail_read(walk->request, walk->chunk, "glibc's heap");
    memcpy(&walk->header, bytes, sizeof walk->header);
    return true;
}

// An older heap ends with a chunk that is too small to be used, and is never freed.
static bool is_fence(const rm_glibc_heap *heap, uint64_t chunk, uint64_t size) {
    return !heap->has_top && chunk + size == heap->last_chunk && size <= RM_GLIBC_SMALLEST_CHUNK;
}

static bool has_sound_size(const rm_glibc_heap *heap, uint64_t chunk, rm_chunk_header header) {
    uint64_t size = rm_chunk_size(header);
    return !(header.size_and_flags & RM_GLIBC_IS_MAPPED) && size % RM_GLIBC_ALIGNMENT == 0 &&
           size <= heap->last_chunk - chunk &&
           (size >= RM_GLIBC_SMALLEST_CHUNK || is_fence(heap, chunk, size));
}

static bool has_arena_flag(const rm_glibc_heap *heap, rm_chunk_header header) {
    return !(header.size_and_flags & RM_GLIBC_NOT_MAIN_ARENA) == heap->is_main;
}

// Leaves the start of the chunk in the stream, and a small chunk whole. Returns that start.
static const uint8_t *fetch_chunk(walker *walk, uint64_t size, rm_chunk_header *next) {
    uint64_t next_chunk = walk->chunk + size;
    size_t next_size = start_size(walk->heap, next_chunk);
    const uint8_t *bytes;
    if (size < LARGE_CHUNK) {
        set_limit(walk, walk->chunk);
        bytes = rm_stream_at(walk->stream, walk->chunk, size + next_size);
        if (bytes)
            memcpy(next, bytes + size, sizeof *next);
    } else {
        if (!rm_read(walk->request, next_chunk, sizeof *next, "glibc's heap", next))
            return NULL;
        walk->stream->limit = walk->chunk;
        bytes = rm_stream_at(walk->stream, walk->chunk, CHUNK_START_SIZE);
        walk->stream->limit = next_chunk + 8; // for whoever wants the body
        walk->dense_since = next_chunk;
    }
    if (!bytes)
        rm_fail_read(walk->request, walk->chunk, "glibc's heap");
    return bytes;
}

// Checks one chunk, gives its state, and moves on to the next.
static bool step(walker *walk, rm_block_state *state) {
    const rm_glibc_heap *heap = walk->heap;
    uint64_t size = rm_chunk_size(walk->header);
    if (!has_sound_size(heap, walk->chunk, walk->header))
        return fail_chunk(walk, "has no valid size");
    rm_chunk_header next;
    const uint8_t *bytes = fetch_chunk(walk, size, &next);
    if (!bytes)
        return false;
    if (is_fence(heap, walk->chunk, size)) {
        *state = RM_ZONE_OVERHEAD;
    } else if (next.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE) {
        if (!has_arena_flag(heap, walk->header))
            return fail_chunk(walk, "is marked as another arena's");
        bool is_held = walk->next_held < walk->end_of_held && //
                       walk->next_held->address == walk->chunk;
        *state = is_held ? walk->next_held++->state : RM_BLOCK_IN_USE;
    } else {
        if (next.previous_size != size)
            return fail_chunk(walk, "is free, but does not end with its size");
        if (!(walk->header.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE))
            return fail_chunk(walk, "is free, but not merged with the free one before it");
        walk->link_balance += rm_link_balance(walk->chunk, rm_u64(bytes + 16), rm_u64(bytes + 24));
        *state = RM_BLOCK_FREE;
    }
    if (walk->next_held < walk->end_of_held && walk->next_held->address < walk->chunk + size)
        return fail_chunk(walk, "overlaps one in a cache or a fast bin");
    walk->chunk += size;
    walk->header = next;
    return true;
}

// The usual case of `step`, many times over: how many chunks from here are in use, have the same
// header and are in the stream. Since the size repeats, no load waits for the one before.
static uint64_t skip_alike(walker *walk, uint64_t size) {
    const rm_stream *stream = walk->stream;
    uint64_t end =
        rm_min(rm_range_end(stream->held) - RM_GLIBC_HEADER_SIZE, walk->heap->last_chunk);
    if (walk->next_held < walk->end_of_held)
        end = rm_min(end, walk->next_held->address);
    uint64_t word = walk->header.size_and_flags, count = 0;
    if (size >= LARGE_CHUNK || rm_chunk_size(walk->header) != size ||
        !has_sound_size(walk->heap, walk->chunk, walk->header) ||
        !has_arena_flag(walk->heap, walk->header))
        return 0;
    while (walk->chunk + size < end &&
           rm_u64(stream->bytes + (walk->chunk + size - stream->held.start) + 8) == word) {
        walk->chunk += size;
        count++;
    }
    return count;
}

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

static const rm_held_chunks *prepare_heap(rm_request *request, rm_glibc *glibc,
                                          const rm_glibc_heap *heap) {
    if (heap->arena->problem) {
        rm_fail(request, RM_INVALID, heap->range.start, "%s", heap->arena->problem);
        return NULL;
    }
    return check_outside_malloc(request, glibc) ? rm_read_held_chunks(request, glibc) : NULL;
}

static bool check_end(const walker *walk, rm_glibc_heap *heap) {
    if (!(walk->header.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE) ||
        (!heap->has_top && rm_chunk_size(walk->header)) || walk->next_held < walk->end_of_held)
        return fail_chunk(walk, "is no valid end of its heap");
    rm_glibc_arena *arena = heap->arena;
    if (!heap->is_walked) {
        heap->is_walked = true;
        arena->link_balance += walk->link_balance;
        arena->heaps_to_walk--;
    }
    return arena->heaps_to_walk || !arena->link_balance ||
           rm_fail(walk->request, RM_INVALID, arena->address,
                   "glibc's heap is damaged or being changed: the bins of the arena at " RM_ADDRESS
                   " do not link its free chunks",
                   arena->address);
}

static bool walk_heap(rm_request *request, rm_glibc *glibc, rm_glibc_heap *heap, rm_stream *stream,
                      rm_block_visitor visitor) {
    const rm_held_chunks *held = prepare_heap(request, glibc, heap);
    walker walk = {request, heap, stream, .chunk = heap->first_chunk, .end = heap->last_chunk};
    if (!held || !begin_walk(&walk, held))
        return false;
    if (!(walk.header.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE))
        return fail_chunk(&walk, "is the first, but follows a free one");
    while (walk.chunk < heap->last_chunk) {
        uint64_t size = rm_chunk_size(walk.header);
        rm_block_run run = {walk.chunk + RM_GLIBC_HEADER_SIZE, usable_size(size), size, 1};
        rm_block_state state;
        if (!step(&walk, &state))
            return false;
        if (state != RM_BLOCK_IN_USE)
            continue;
        run.count += skip_alike(&walk, size);
        if (!visitor.visit(visitor.context, run))
            return true;
    }
    return check_end(&walk, heap);
}

static bool each_block(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor) {
    rm_glibc *glibc = region->zone->detail;
    if (!region->detail)
        return true;
    rm_glibc_heap *heap = rm_glibc_heap_at(glibc->all_arenas, region->range.start);
    if (heap)
        return walk_heap(request, glibc, heap, stream, visitor);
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

static uint64_t nearest_known_chunk(const rm_glibc_heap *heap, uint64_t address) {
    size_t count = heap->known_chunks.count;
    while (count && heap->known_chunks.items[count - 1] + RM_GLIBC_HEADER_SIZE > address)
        count--;
    return count ? heap->known_chunks.items[count - 1] : heap->first_chunk;
}

static void remember_chunk(rm_request *request, rm_glibc_heap *heap, uint64_t chunk) {
    size_t count = heap->known_chunks.count;
    if (!count || chunk >= heap->known_chunks.items[count - 1] + KNOWN_CHUNK_SPACING)
        RM_PUSH(rm_snapshot_arena(request), heap->known_chunks, chunk);
}

static rm_malloc_block block_around(uint64_t address, uint64_t chunk, uint64_t size,
                                    rm_block_state state) {
    rm_range range = block_of_chunk(chunk, size);
    if (!rm_range_has(range, address))
        return (rm_malloc_block){RM_ZONE_OVERHEAD, {rm_range_end(range), 8}, name};
    return (rm_malloc_block){state, range, name};
}

static bool walk_to(walker *walk, rm_glibc_heap *heap, uint64_t address, rm_malloc_block *block) {
    for (;;) {
        uint64_t chunk = walk->chunk;
        rm_block_state state;
        remember_chunk(walk->request, heap, chunk);
        if (!step(walk, &state))
            return false;
        if (address < walk->chunk + RM_GLIBC_HEADER_SIZE) {
            *block = block_around(address, chunk, walk->chunk - chunk, state);
            return true;
        }
    }
}

// Any bytes can look like a header, so only a walk from the start of the heap is certain.
static bool search_heap(rm_request *request, rm_glibc *glibc, rm_glibc_heap *heap, uint64_t address,
                        rm_malloc_block *block) {
    const rm_held_chunks *held = prepare_heap(request, glibc, heap);
    if (!held)
        return false;
    uint64_t first = heap->first_chunk + RM_GLIBC_HEADER_SIZE;
    uint64_t last = heap->last_chunk + RM_GLIBC_HEADER_SIZE;
    if (address < first || address >= last) {
        rm_range records = {heap->range.start, first - heap->range.start};
        rm_range top = {last, rm_range_end(heap->range) - last};
        *block = address < first ? (rm_malloc_block){RM_ZONE_OVERHEAD, records, name}
                                 : (rm_malloc_block){RM_BLOCK_FREE, top, name};
        return true;
    }
    uint64_t start = nearest_known_chunk(heap, address);
    if (address - start > RM_MAX_GLIBC_SEARCH_BYTES)
        return rm_fail(request, RM_OVER_LIMIT, address,
                       RM_ADDRESS " is more than %d bytes into glibc's heap", address,
                       RM_MAX_GLIBC_SEARCH_BYTES);
    rm_stream stream = rm_open_stream(request);
    walker walk = {request, heap, &stream, .chunk = start, .end = address};
    bool is_found = begin_walk(&walk, held) && walk_to(&walk, heap, address, block);
    rm_close_stream(&stream);
    return is_found;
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
    if (heap)
        return search_heap(request, glibc, heap, address, block);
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

static bool read_header(rm_request *request, uint64_t chunk, rm_chunk_header *header) {
    return rm_read(request, chunk, sizeof *header, "the header of a chunk", header);
}

// Freeing writes a link over the isa, except where the chunk is merged into the top or into a free
// one before it. Its old header then remains, but disagrees with a neighbour's.
static bool agrees_with_neighbours(rm_request *request, const rm_glibc_heap *heap, uint64_t chunk,
                                   rm_chunk_header header) {
    if (chunk < heap->first_chunk || chunk >= heap->last_chunk ||
        !has_sound_size(heap, chunk, header) || !has_arena_flag(heap, header))
        return false;
    uint64_t next_chunk = chunk + rm_chunk_size(header);
    rm_chunk_header next, previous;
    if (!read_header(request, next_chunk, &next) ||
        !(next.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE) ||
        (next_chunk != heap->last_chunk && !has_sound_size(heap, next_chunk, next)))
        return false;
    return header.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE ||
           (header.previous_size >= RM_GLIBC_SMALLEST_CHUNK &&
            header.previous_size <= chunk - heap->first_chunk &&
            read_header(request, chunk - header.previous_size, &previous) &&
            rm_chunk_size(previous) == header.previous_size);
}

static bool confirm_object(rm_request *request, const rm_zone *zone, uint64_t address,
                           rm_malloc_block *block) {
    uint64_t chunk = address - RM_GLIBC_HEADER_SIZE;
    rm_region segment;
    if (address % RM_GLIBC_ALIGNMENT || rm_segment_at(request, address, &segment))
        return false;
    const rm_glibc_arenas *arenas = arenas_for(request, zone->detail, address);
    rm_chunk_header header;
    if (!arenas || !read_header(request, chunk, &header))
        return false;
    const rm_glibc_heap *heap = rm_glibc_heap_at(arenas, address);
    rm_mapped_chunk mapped;
    if (!heap && rm_decode_mapped_chunk(chunk, header, &mapped))
        *block = (rm_malloc_block){RM_BLOCK_IN_USE, mapped.block, name};
    else if (heap && !heap->arena->problem && agrees_with_neighbours(request, heap, chunk, header))
        *block = block_around(address, chunk, rm_chunk_size(header), RM_BLOCK_IN_USE);
    else
        return false;
    return true;
}

// For a block in a heap. Which requests get a mapping instead changes as the program runs.
static uint64_t good_size(const rm_zone *zone, uint64_t size) {
    (void)zone;
    return usable_size(rm_max(rm_round_up(size + 8, RM_GLIBC_ALIGNMENT), RM_GLIBC_SMALLEST_CHUNK));
}

static const rm_allocator back_end = {.list_regions = list_regions,
                                      .each_block = each_block,
                                      .block_at = block_at,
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
