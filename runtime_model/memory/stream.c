#include "runtime_model/memory/stream.h"

rm_stream rm_open_stream(rm_request *request) {
    return (rm_stream){.request = request,
                       .bytes = rm_alloc(request->arena, RM_STREAM_REACH + RM_LARGEST_FETCH, 1)};
}

void rm_close_stream(rm_stream *stream) {
    rm_release(stream->request->arena, stream->bytes);
    stream->bytes = NULL;
}

const uint8_t *rm_refill_stream(rm_stream *stream, uint64_t address, size_t size) {
    if (size > RM_STREAM_REACH || address > UINT64_MAX - RM_STREAM_REACH - RM_LARGEST_FETCH)
        return NULL;
    size_t kept = 0;
    if (rm_range_has(stream->held, address)) {
        kept = rm_range_end(stream->held) - address;
        memmove(stream->bytes, stream->bytes + (address - stream->held.start), kept);
    }
    uint64_t start = address + kept;
    // Ending on a page keeps a hole from spoiling the read of the page before it.
    uint64_t end = rm_min(stream->limit, rm_round_down(start + RM_LARGEST_FETCH, RM_PAGE));
    end = rm_max(end, address + size);
    size_t got = rm_read_once(stream->request, start, end - start, stream->bytes + kept);
    stream->bytes_read += got;
    stream->held = (rm_range){address, kept + got};
    return stream->held.size >= size ? stream->bytes : NULL;
}
