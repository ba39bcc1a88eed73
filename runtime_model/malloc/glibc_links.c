// A fast bin can hold millions of chunks in any order, and following it would cost a round trip for
// each. One pass over the heaps fetches every word that could be one of its links.
#include "runtime_model/malloc/glibc.h"
#include "runtime_model/target/mappings.h"

#include <stdlib.h>

typedef struct indexer {
    rm_stream stream;
    rm_chunk_links *links;
} indexer;

static bool add_links(void *context, rm_block_run run) {
    indexer *index = context;
    for (uint64_t i = 0; run.stride <= rm_size_of_bin(RM_GLIBC_FAST_BINS - 1) && i < run.count;
         i++) {
        uint64_t block = run.address + i * run.stride;
        const uint8_t *bytes = rm_stream_at(&index->stream, block, 8);
        if (!bytes)
            return false;
        uint64_t next = rm_reveal_link(block, rm_u64(bytes));
        if (next % RM_GLIBC_ALIGNMENT == 0 && next < RM_ADDRESS_LIMIT)
            RM_PUSH(index->stream.request->arena, *index->links,
                    (rm_chunk_link){block - RM_GLIBC_HEADER_SIZE, run.stride, next});
    }
    return true;
}

void rm_index_links(rm_request *request, const rm_glibc_arenas *arenas, rm_chunk_links *links) {
    indexer index = {rm_open_stream(request), links};
    rm_held_chunk none;
    for (size_t i = 0; i < arenas->heaps.count; i++)
        // A heap that fails here is read chunk by chunk instead.
        if (!arenas->heaps.items[i]->arena->problem)
            rm_walk_glibc_heap(request, arenas->heaps.items[i], &(rm_held_chunks){.items = &none},
                               &index.stream, (rm_block_visitor){&index, add_links});
    rm_close_stream(&index.stream);
}

static int against_link(const void *key, const void *item) {
    return RM_ORDER(*(const uint64_t *)key, ((const rm_chunk_link *)item)->chunk);
}

const rm_chunk_link *rm_find_link(const rm_chunk_links *links, uint64_t chunk) {
    if (!links->count)
        return NULL;
    return bsearch(&chunk, links->items, links->count, sizeof(rm_chunk_link), against_link);
}

bool rm_read_link(rm_request *request, const rm_chunk_links *links, uint64_t chunk,
                  rm_chunk_link *link) {
    const rm_chunk_link *indexed = rm_find_link(links, chunk);
    if (indexed) {
        *link = *indexed;
        return true;
    }
    struct {
        rm_chunk_header header;
        uint64_t link;
    } start;
    if (!rm_read_in_heap(request, chunk, sizeof start, "a free chunk", &start))
        return false;
    *link = (rm_chunk_link){chunk, rm_chunk_size(start.header),
                            rm_reveal_link(chunk + RM_GLIBC_HEADER_SIZE, start.link)};
    return true;
}
