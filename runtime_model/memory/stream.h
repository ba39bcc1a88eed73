// A walk up through much memory, which looks at each byte once and so goes past the page cache.
#pragma once

#include "runtime_model/memory/memory.h"

// The most that rm_stream_at can be asked for.
enum { RM_STREAM_REACH = 64 << 10 };

typedef struct rm_stream {
    rm_request *request;
    uint8_t *bytes; // aligned for any type
    rm_range held;
    // Reading ahead stops here. Whoever knows how far the bytes matter sets it, as often as needed.
    uint64_t limit;
    uint64_t bytes_read;
} rm_stream;

// The buffer is allocated in the request's arena.
rm_stream rm_open_stream(rm_request *request);
void rm_close_stream(rm_stream *stream);

const uint8_t *rm_refill_stream(rm_stream *stream, uint64_t address, size_t size);

// The `size` bytes at `address`, or null when they cannot all be read. They last until the next
// call; `held` says how many more came with them. `address` is a multiple of 8.
static inline const uint8_t *rm_stream_at(rm_stream *stream, uint64_t address, size_t size) {
    uint64_t offset = address - stream->held.start;
    if (offset <= stream->held.size && size <= stream->held.size - offset)
        return stream->bytes + offset;
    return rm_refill_stream(stream, address, size);
}
