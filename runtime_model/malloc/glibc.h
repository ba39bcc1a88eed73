// glibc's malloc, from 2.34 to 2.41, for the files of its back end. Its variables are not exported,
// so each is found by what it holds, and a stripped libc does as well as any.
//
// An arena has one or more heaps. A heap is a row of chunks, each of which starts with its size.
// The last chunk of an arena's newest heap, the top, is what has not been handed out. A free chunk
// is marked in the header after it, unless it waits in a fast bin or a thread's cache: only those
// lists tell. A large block is a mapped chunk, with a mapping of its own and on no list.
#pragma once

#include "runtime_model/malloc/allocator.h"

#define RM_GLIBC_NAME "glibc"

// glibc's malloc.c and arena.c. A chunk is the size of a free one before it, its own size with
// three flags, then the caller's bytes, which run on over the next chunk's first word.
enum {
    RM_GLIBC_ALIGNMENT = 16,
    RM_GLIBC_HEADER_SIZE = 16,
    RM_GLIBC_SMALLEST_CHUNK = 32,

    RM_GLIBC_PREVIOUS_IN_USE = 1,
    RM_GLIBC_IS_MAPPED = 2,
    RM_GLIBC_NOT_MAIN_ARENA = 4,
    RM_GLIBC_FLAGS = 7,

    RM_GLIBC_FAST_BINS = 10,
    RM_GLIBC_CACHE_BINS = 64,
    RM_GLIBC_BINS = 127,
    RM_GLIBC_ARENA_SIZE = 2200,
    // Of each heap of an arena other than the main one. It is also the most that one can hold.
    RM_GLIBC_HEAP_ALIGNMENT = 64 << 20,
};

typedef struct rm_chunk_header {
    uint64_t previous_size, size_and_flags;
} rm_chunk_header;

static inline uint64_t rm_chunk_size(rm_chunk_header header) {
    return header.size_and_flags & ~(uint64_t)RM_GLIBC_FLAGS;
}

// What malloc_usable_size gives for a chunk in a heap.
static inline uint64_t rm_usable_size(uint64_t chunk_size) {
    return chunk_size - 8;
}

// Of the chunks in a fast bin, or in a bin of a thread's cache.
static inline uint64_t rm_size_of_bin(size_t index) {
    return RM_GLIBC_SMALLEST_CHUNK + RM_GLIBC_ALIGNMENT * index;
}

// Safe-linking: a link of those bins is XORed with the page number of the block that holds it.
static inline uint64_t rm_reveal_link(uint64_t block, uint64_t word) {
    return word ^ block / RM_PAGE;
}

static inline uint64_t rm_hash_link(uint64_t from, uint64_t to) {
    uint64_t hash = rm_hash_word(from);
    return (hash ^ hash >> 29) * to;
}

// The bins are doubly linked rings of the chunks that are marked as free. Summed over the heads and
// the chunks of sound rings, this is 0: each link is added from one end and taken off at the other.
static inline uint64_t rm_link_balance(uint64_t chunk, uint64_t forward, uint64_t back) {
    return rm_hash_link(chunk, forward) - rm_hash_link(back, chunk);
}

// Where libc is. This lasts as long as its image.
typedef struct rm_glibc_image {
    size_t index;
    rm_range data;
    uint64_t main_arena;
    uint64_t first_chunk; // of the main heap, which never moves; 0 until that has been listed
} rm_glibc_image;

typedef struct rm_glibc_arena {
    uint64_t address, next;
    uint64_t fast_bins[RM_GLIBC_FAST_BINS];
    uint64_t attached_threads;
    const char *problem; // why its chunks cannot be trusted, or null
    // rm_link_balance over its bins and the heaps that have been walked.
    uint64_t link_balance;
    size_t heaps_to_walk;
} rm_glibc_arena;

typedef struct rm_glibc_heap {
    rm_range range;
    rm_glibc_arena *arena;
    uint64_t first_chunk;
    uint64_t last_chunk; // the top, or the empty header that closes an older heap
    bool has_top, is_main, is_walked;
    RM_ARRAY(uint64_t) known_chunks; // a few, in order, from which a later search can start
} rm_glibc_heap;

// A chunk that looks in use, and is not the program's.
typedef struct rm_held_chunk {
    uint64_t address;
    rm_block_state state; // free, or overhead for a thread's cache itself
} rm_held_chunk;

typedef RM_ARRAY(rm_held_chunk) rm_held_chunks;
typedef RM_ARRAY(uint64_t) rm_glibc_addresses;

// A chunk, read as one of a fast bin or a thread's cache.
typedef struct rm_chunk_link {
    uint64_t chunk, size, next;
} rm_chunk_link;

typedef RM_ARRAY(rm_chunk_link) rm_chunk_links;

typedef struct rm_mapped_chunk {
    rm_range mapping, block;
} rm_mapped_chunk;

typedef struct rm_glibc_arenas {
    RM_ARRAY(rm_glibc_arena *) arenas;
    RM_ARRAY(rm_glibc_heap *) heaps; // in order of address
    const char *problem;             // why some heaps may be missing, or null
} rm_glibc_arenas;

typedef struct rm_mapped_chunks {
    RM_ARRAY(rm_mapped_chunk) chunks;
    const char *problem; // why some are missing, or null
} rm_mapped_chunks;

// A zone's detail: what has been read at this stop. Each part is null until it is needed.
typedef struct rm_glibc {
    const rm_glibc_image *image;
    rm_glibc_arenas *main_arena, *all_arenas;
    const rm_held_chunks *held;
    const rm_mapped_chunks *mapped;
    bool is_known_outside_malloc;
} rm_glibc;

// Null when the process has no glibc, or has not used its malloc; `*problem` is set when that
// cannot be told.
const rm_glibc_image *rm_find_glibc(rm_request *request, const char **problem);

// The rest allocate in the snapshot's arena, and fail where a read does.

// The first reads the main arena alone.
const rm_glibc_arenas *rm_read_main_arena(rm_request *request, rm_glibc *glibc);
const rm_glibc_arenas *rm_read_all_arenas(rm_request *request, rm_glibc *glibc);
// Only the main heap's first and last chunk, in one short read. False unless an earlier stop has
// told where the heap starts, and its arena is unlocked.
bool rm_glance_at_main_heap(rm_request *request, const rm_glibc *glibc, rm_glibc_heap *heap);
// Null when the address is in none.
rm_glibc_heap *rm_glibc_heap_at(const rm_glibc_arenas *arenas, uint64_t address);

// In order of address.
const rm_held_chunks *rm_read_held_chunks(rm_request *request, rm_glibc *glibc);
// Fetches all that could be in a fast bin, in order of address, into the request's arena.
void rm_index_links(rm_request *request, const rm_glibc_arenas *arenas, rm_chunk_links *links);
// Null when the chunk is not among them.
const rm_chunk_link *rm_find_link(const rm_chunk_links *links, uint64_t chunk);
// From `links` if it is there, or else from the target.
bool rm_read_link(rm_request *request, const rm_chunk_links *links, uint64_t chunk,
                  rm_chunk_link *link);
// Where each thread's control block ends, which is at the top of its stack.
bool rm_list_stack_ends(rm_request *request, rm_glibc *glibc, rm_glibc_addresses *ends);

// These two are each_block and block_at, for one heap.
bool rm_walk_glibc_heap(rm_request *request, rm_glibc_heap *heap, const rm_held_chunks *held,
                        rm_stream *stream, rm_block_visitor visitor);
bool rm_search_glibc_heap(rm_request *request, rm_glibc_heap *heap, const rm_held_chunks *held,
                          uint64_t address, rm_malloc_block *block);
// Whether the chunk, which holds a valid isa, is in use as far as the headers next to it show.
bool rm_agrees_with_neighbours(rm_request *request, const rm_glibc_heap *heap, uint64_t chunk,
                               rm_chunk_header header);

// These two do without the arena, so a chunk in a cache or a fast bin counts as in use. The walk
// goes on to the top or to any damage, and returns where it ended. Without `may_read`, only the
// bytes that the stream holds are looked at.
bool rm_starts_glibc_chunks(const rm_stream *stream, rm_range range, bool may_read);
uint64_t rm_walk_glibc_chunks(rm_stream *stream, rm_range range, rm_block_visitor visitor);

// Never fails: it finds what it can.
const rm_mapped_chunks *rm_find_mapped_chunks(rm_request *request, rm_glibc *glibc);
// Whether this header, at `chunk`, is that of a mapped chunk.
bool rm_decode_mapped_chunk(uint64_t chunk, rm_chunk_header header, rm_mapped_chunk *mapped);

// As rm_read. A heap is mapped, so a failure is never a fact about the program, even in a core.
static inline bool rm_read_in_heap(rm_request *request, uint64_t address, size_t size,
                                   const char *what, void *buffer) {
    if (rm_read(request, address, size, what, buffer))
        return true;
    rm_record_status(request, RM_READ_REFUSED, address);
    return false;
}

static inline rm_arena *rm_snapshot_arena(rm_request *request) {
    return &request->process->snapshot.arena;
}

// As rm_keep_error.
static inline const char *rm_keep_for_snapshot(rm_request *request) {
    return rm_format(rm_snapshot_arena(request), "%s", request->error.message);
}
