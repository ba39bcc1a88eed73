// C strings, whose length is known only once they are read.
#include "runtime_model/memory/cache.h"
#include "runtime_model/target/images.h"

// Most names are shorter than this.
enum { USUAL_NAME = 64 };

static void fetch_from_file(rm_request *request, uint64_t address) {
    rm_region segment;
    if (rm_cached_extent(request, address) || !rm_segment_at(request, address, &segment) ||
        segment.is_writable)
        return;
    uint64_t end = rm_min(rm_round_up(address + USUAL_NAME, RM_PAGE), rm_range_end(segment.range));
    rm_fetch_extent(request, RM_FROM_FILE, (rm_range){address, end - address}, segment);
}

void rm_want_name(rm_request *request, rm_batch *batch, uint64_t address) {
    if (request->takes_names_from_files && !request->target->is_core)
        fetch_from_file(request, address);
    // Not past the page: the string may be the last thing that is mapped.
    rm_want(request, batch, address, rm_min(USUAL_NAME, RM_PAGE - address % RM_PAGE));
}

bool rm_read_text(rm_request *request, uint64_t address, size_t limit, const char *what,
                  rm_text *text) {
    char *bytes = NULL;
    size_t length = 0, capacity = 0;
    const char *end = NULL;
    while (!end && length <= limit) {
        // Stopping at the end of a line saves a round trip for the next.
        char line[RM_CACHE_LINE];
        size_t wanted = RM_CACHE_LINE - (address + length) % RM_CACHE_LINE;
        if (length == 0)
            wanted = rm_min(wanted, USUAL_NAME);
        size_t got = rm_read_some(request, address + length, wanted, line);
        if (got == 0)
            break;
        end = memchr(line, '\0', got);
        size_t used = end ? (size_t)(end - line) : got;
        if (length + used >= capacity) {
            capacity = length + used + 1 + (end ? 0 : length);
            bytes = rm_resize(request->arena, bytes, capacity, 1);
        }
        memcpy(bytes + length, line, used);
        length += used;
    }
    if (!bytes)
        return rm_fail_read(request, address, what);
    *text = (rm_text){bytes, rm_min(length, limit), !end || length > limit};
    bytes[text->length] = '\0';
    return true;
}

const char *rm_read_name(rm_request *request, uint64_t address, const char *what) {
    rm_text text = {0};
    if (!rm_read_text(request, address, RM_MAX_NAME_LENGTH, what, &text))
        return NULL;
    if (!text.is_cut)
        return text.bytes;
    if (text.length == RM_MAX_NAME_LENGTH)
        rm_fail(request, RM_OVER_LIMIT, address, "%s at " RM_ADDRESS " is longer than %d bytes",
                what, address, RM_MAX_NAME_LENGTH);
    else
        rm_fail(request, RM_UNREADABLE, address, "%s at " RM_ADDRESS " runs off readable memory",
                what, address);
    rm_release(request->arena, (char *)text.bytes);
    return NULL;
}
