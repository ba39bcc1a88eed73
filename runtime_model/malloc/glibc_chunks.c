// Walking one of glibc's heaps from chunk to chunk.
#include "runtime_model/malloc/glibc.h"

// How far a heap is walked to find the block at one address.
#define RM_MAX_GLIBC_SEARCH_BYTES 1073741824

enum {
    // A header, and a free chunk's two links.
    CHUNK_START_SIZE = 32,
    // The walk steps over the body of a chunk this large.
    LARGE_CHUNK = 32 << 10,
    // How far apart the chunks are that a search remembers.
    KNOWN_CHUNK_SPACING = 32 << 10,
    // So many chunks in a row that agree with each other are no accident.
    CONVINCING_ROW = 8,
};

static const char name[] = RM_GLIBC_NAME;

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

static rm_range block_of_chunk(uint64_t chunk, uint64_t size) {
    return (rm_range){chunk + RM_GLIBC_HEADER_SIZE, rm_usable_size(size)};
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
        if (!rm_read_in_heap(walk->request, next_chunk, sizeof *next, "glibc's heap", next))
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

// Steps over one chunk, and those like it. The run is empty unless they are in use.
static bool next_run(walker *walk, rm_block_run *run) {
    uint64_t size = rm_chunk_size(walk->header);
    *run = (rm_block_run){walk->chunk + RM_GLIBC_HEADER_SIZE, rm_usable_size(size), size, 0};
    rm_block_state state;
    if (!step(walk, &state))
        return false;
    if (state == RM_BLOCK_IN_USE)
        run->count = 1 + skip_alike(walk, size);
    return true;
}

bool rm_walk_glibc_heap(rm_request *request, rm_glibc_heap *heap, const rm_held_chunks *held,
                        rm_stream *stream, rm_block_visitor visitor) {
    walker walk = {request, heap, stream, .chunk = heap->first_chunk, .end = heap->last_chunk};
    if (!begin_walk(&walk, held))
        return false;
    if (!(walk.header.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE))
        return fail_chunk(&walk, "is the first, but follows a free one");
    while (walk.chunk < heap->last_chunk) {
        rm_block_run run;
        if (!next_run(&walk, &run))
            return false;
        if (run.count && !visitor.visit(visitor.context, run))
            return true;
    }
    return check_end(&walk, heap);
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
bool rm_search_glibc_heap(rm_request *request, rm_glibc_heap *heap, const rm_held_chunks *held,
                          uint64_t address, rm_malloc_block *block) {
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

static bool read_header(rm_request *request, uint64_t chunk, rm_chunk_header *header) {
    return rm_read_in_heap(request, chunk, sizeof *header, "the header of a chunk", header);
}

// Freeing writes a link over the isa, except where the chunk is merged into the top or into a free
// one before it. Its old header then remains, but disagrees with a neighbour's.
bool rm_agrees_with_neighbours(rm_request *request, const rm_glibc_heap *heap, uint64_t chunk,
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

// All that is known of a heap without its arena: it starts with a chunk in use, and ends in
// `range`.
static rm_glibc_heap heap_without_arena(rm_range range, rm_chunk_header first) {
    return (rm_glibc_heap){.range = range,
                           .first_chunk = range.start,
                           .last_chunk = rm_range_end(range) - CHUNK_START_SIZE,
                           .has_top = true,
                           .is_main = !(first.size_and_flags & RM_GLIBC_NOT_MAIN_ARENA)};
}

static bool holds_header(const rm_stream *stream, uint64_t chunk) {
    return chunk >= stream->held.start &&
           chunk + RM_GLIBC_HEADER_SIZE <= rm_range_end(stream->held);
}

// Leaves the stream where it is. Memory that cannot be read gives no valid header.
static rm_chunk_header peek_header(const rm_stream *stream, uint64_t chunk) {
    rm_chunk_header header = {0};
    if (holds_header(stream, chunk))
        memcpy(&header, stream->bytes + (chunk - stream->held.start), sizeof header);
    else
        rm_read_some(stream->request, chunk, sizeof header, &header);
    return header;
}

// The top follows a chunk in use, ends on a page, and has no chunk after it.
static bool is_top(const rm_glibc_heap *heap, const rm_stream *stream, uint64_t chunk,
                   rm_chunk_header header) {
    uint64_t size = rm_chunk_size(header), next = chunk + size;
    if (next % RM_PAGE || (header.size_and_flags & RM_GLIBC_FLAGS) != RM_GLIBC_PREVIOUS_IN_USE ||
        size < RM_GLIBC_SMALLEST_CHUNK || size > rm_range_end(heap->range) - chunk)
        return false;
    if (next > heap->last_chunk)
        return true;
    rm_chunk_header after = peek_header(stream, next);
    return after.size_and_flags & RM_GLIBC_IS_MAPPED ||
           rm_chunk_size(after) < RM_GLIBC_SMALLEST_CHUNK ||
           rm_chunk_size(after) > rm_range_end(heap->range) - next;
}

bool rm_starts_glibc_chunks(const rm_stream *stream, rm_range range, bool may_read) {
    if (range.size < RM_GLIBC_SMALLEST_CHUNK + CHUNK_START_SIZE)
        return false;
    uint64_t chunk = range.start;
    rm_chunk_header header = peek_header(stream, chunk);
    rm_glibc_heap heap = heap_without_arena(range, header);
    for (int length = 0; length < CONVINCING_ROW; length++) {
        uint64_t size = rm_chunk_size(header);
        if (length && chunk + size == rm_range_end(range))
            return is_top(&heap, stream, chunk, header);
        if (!has_sound_size(&heap, chunk, header) ||
            (!may_read && !holds_header(stream, chunk + size)))
            return false;
        rm_chunk_header next = peek_header(stream, chunk + size);
        bool is_in_use = next.size_and_flags & RM_GLIBC_PREVIOUS_IN_USE;
        if (is_in_use ? !has_arena_flag(&heap, header) : !length || next.previous_size != size)
            return false;
        chunk += size;
        header = next;
    }
    return true;
}

uint64_t rm_walk_glibc_chunks(rm_stream *stream, rm_range range, rm_block_visitor visitor) {
    rm_glibc_heap heap = heap_without_arena(range, peek_header(stream, range.start));
    walker walk = {stream->request, &heap, stream, .chunk = range.start, .end = heap.last_chunk};
    rm_held_chunk none;
    bool goes_on = begin_walk(&walk, &(rm_held_chunks){.items = &none});
    while (goes_on && !is_top(&heap, stream, walk.chunk, walk.header)) {
        rm_block_run run;
        goes_on = next_run(&walk, &run) && (!run.count || visitor.visit(visitor.context, run));
    }
    return walk.chunk + (goes_on ? rm_chunk_size(walk.header) : RM_GLIBC_HEADER_SIZE);
}
