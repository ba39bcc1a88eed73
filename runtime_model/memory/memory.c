// Reading on demand, and finding out why a read failed.
#include "runtime_model/memory/cache.h"
#include "runtime_model/target/images.h"
#include "runtime_model/target/threads.h"

// A longer read goes straight to the caller's buffer.
enum { LARGEST_CACHED_READ = 64 << 10 };
// Over a slow link, how much is fetched on each side of read-only bytes, which are kept for good.
enum { CONSTANT_MARGIN = 8 << 10 };

typedef struct read_result {
    size_t size;
    rm_read_status status; // why it is less than was asked for
} read_result;

static bool fetch_covering(rm_request *request, rm_source source, rm_range range, uint64_t address,
                           rm_region segment) {
    return rm_fetch_extent(request, source, range, segment) > address - range.start;
}

static rm_read_status record_hole(rm_request *request, rm_range hole, rm_read_status status) {
    // A dead process may seem to have nothing mapped.
    if (rm_must_stop(request) || !rm_check_target(request))
        return request->reads.worst;
    request->reads.hole = hole;
    request->reads.hole_status = status;
    return status;
}

// A first attempt gave nothing at `address`. Fetches it after all, or finds out why that fails.
static rm_read_status fetch_again(rm_request *request, uint64_t address) {
    rm_region segment = rm_segment_pages(request, address);
    bool is_core = request->target->is_core;
    // A core's regions say what the process had, not what was saved.
    rm_region region;
    bool has_region = !is_core && rm_region_at(request, address, &region);
    if (has_region && !region.is_readable)
        return record_hole(request, region.range, RM_READ_UNMAPPED);

    // Some debug servers give nothing of a read that they cannot finish, and a core's memory can
    // start anywhere.
    uint64_t start = rm_round_down(address, 8);
    rm_range rest_of_line = {start, RM_CACHE_LINE - start % RM_CACHE_LINE};
    if (fetch_covering(request, RM_FROM_PROCESS, rest_of_line, address, segment))
        return RM_READ_WHOLE;

    // Only a read-only segment is the same in the file: the loader fixes up pointers in the others.
    bool is_in_image = segment.is_readable;
    rm_range rest_of_page = {address, RM_PAGE - address % RM_PAGE};
    if (is_core && is_in_image && !segment.is_writable &&
        fetch_covering(request, RM_FROM_FILE, rest_of_page, address, segment))
        return RM_READ_WHOLE;

    if (is_core)
        return record_hole(request, rest_of_line,
                           is_in_image ? RM_READ_NOT_SAVED : RM_READ_UNMAPPED);
    // The kernel has read-only mappings that no debugger can read, such as Linux's [vvar].
    bool should_be_readable = has_region && (region.is_writable || is_in_image);
    return record_hole(request, rest_of_page,
                       should_be_readable ? RM_READ_REFUSED : RM_READ_UNMAPPED);
}

// RM_READ_WHOLE unless a read at `address` is known to fail.
static rm_read_status known_failure(rm_request *request, uint64_t address) {
    if (rm_must_stop(request))
        return request->reads.worst;
    return rm_range_has(request->reads.hole, address) ? request->reads.hole_status : RM_READ_WHOLE;
}

static rm_range range_to_fetch(rm_request *request, rm_range wanted, rm_region segment) {
    if (segment.is_readable && !segment.is_writable && !rm_has_quick_reads(request))
        return rm_add_margin(wanted, CONSTANT_MARGIN, segment);
    rm_range ahead = rm_read_ahead(request, wanted.start);
    uint64_t start = ahead.start, end = rm_range_end(ahead);
    if (segment.is_readable) {
        start = rm_max(start, segment.range.start);
        end = rm_min(end, rm_range_end(segment.range));
    }
    end = rm_max(end, rm_range_end(wanted));
    return rm_add_margin((rm_range){start, end - start}, 0, segment);
}

// Makes sure that `address` is cached, and perhaps the `size` bytes from there.
static rm_read_status fetch_on_demand(rm_request *request, uint64_t address, size_t size) {
    rm_read_status status = known_failure(request, address);
    if (status != RM_READ_WHOLE)
        return status;
    rm_region segment = rm_segment_for_fetch(request, address);
    rm_range range = range_to_fetch(request, (rm_range){address, size}, segment);
    if (fetch_covering(request, RM_FROM_PROCESS, range, address, segment))
        return RM_READ_WHOLE;
    // Reading ahead may have started before a core's memory does, which says nothing of `address`.
    rm_range lines = rm_add_margin((rm_range){address, size}, 0, segment);
    if (request->target->is_core && range.start < lines.start &&
        fetch_covering(request, RM_FROM_PROCESS, lines, address, segment))
        return RM_READ_WHOLE;
    return fetch_again(request, address);
}

static size_t copy_cached(rm_request *request, uint64_t address, size_t size, uint8_t *buffer) {
    const rm_extent *extent = rm_cached_extent(request, address);
    if (!extent)
        return 0;
    size = rm_min(size, rm_range_end(extent->range) - address);
    memcpy(buffer, extent->bytes + (address - extent->range.start), size);
    return size;
}

static read_result read_uncached(rm_request *request, uint64_t address, size_t size,
                                 uint8_t *buffer) {
    read_result result = {0, known_failure(request, address)};
    if (result.status != RM_READ_WHOLE)
        return result;
    const rm_extent *extent = rm_cached_extent(request, address);
    if (extent && size <= rm_range_end(extent->range) - address)
        return (read_result){copy_cached(request, address, size, buffer), RM_READ_WHOLE};
    result.size = request->target->read(request->target->context, address, buffer, size);
    if (result.size)
        return result;
    result.status = fetch_again(request, address);
    if (result.status == RM_READ_WHOLE)
        result.size = copy_cached(request, address, size, buffer);
    return result;
}

static read_result read_through_cache(rm_request *request, uint64_t address, size_t size,
                                      uint8_t *buffer) {
    read_result result = {copy_cached(request, address, size, buffer), RM_READ_WHOLE};
    if (result.size)
        return result;
    if (size > LARGEST_CACHED_READ)
        return read_uncached(request, address, size, buffer);
    result.status = fetch_on_demand(request, address, size);
    if (result.status == RM_READ_WHOLE)
        result.size = copy_cached(request, address, size, buffer);
    return result;
}

static read_result read_range(rm_request *request, uint64_t address, size_t size, uint8_t *buffer,
                              bool uses_cache) {
    address = rm_strip_memory_tag(request, address);
    if (size && (address == 0 || address > UINT64_MAX - size - RM_LARGEST_FETCH))
        return (read_result){0, RM_READ_UNMAPPED};
    read_result total = {0, RM_READ_WHOLE};
    size_t most = RM_LARGEST_FETCH;
    while (total.size < size && total.status == RM_READ_WHOLE) {
        uint64_t at = address + total.size;
        size_t left = size - total.size;
        size_t wanted = left > most ? most - at % RM_PAGE : left;
        read_result part = uses_cache || wanted < 8
                               ? read_through_cache(request, at, wanted, buffer + total.size)
                               : read_uncached(request, at, wanted, buffer + total.size);
        total = (read_result){total.size + part.size, part.status};
        // The end of readable memory is near, and a long read may give nothing at all.
        if (part.size <= RM_CACHE_LINE && wanted > RM_PAGE)
            most = rm_max(most / 2, RM_PAGE);
        else
            most = rm_min(most * 2, RM_LARGEST_FETCH);
    }
    return total;
}

bool rm_fail_read(rm_request *request, uint64_t address, const char *what) {
    if (request->reads.worst == RM_READ_CANCELLED)
        return rm_fail(request, RM_UNREADABLE, address, "stopped before reading %s", what);
    return rm_fail(request, RM_UNREADABLE, address, "cannot read %s at " RM_ADDRESS, what, address);
}

bool rm_read(rm_request *request, uint64_t address, size_t size, const char *what, void *buffer) {
    read_result result = read_range(request, address, size, buffer, true);
    if (result.size == size)
        return true;
    rm_record_status(request, result.status, address + result.size);
    return rm_fail_read(request, address, what);
}

bool rm_read_word(rm_request *request, uint64_t address, const char *what, uint64_t *word) {
    return rm_read(request, address, sizeof *word, what, word);
}

bool rm_read_u32(rm_request *request, uint64_t address, const char *what, uint32_t *value) {
    return rm_read(request, address, sizeof *value, what, value);
}

// A caller that takes what there is does not need the part that a core leaves out.
static size_t take_part(rm_request *request, uint64_t address, read_result result) {
    if (result.status != RM_READ_NOT_SAVED)
        rm_record_status(request, result.status, address + result.size);
    return result.size;
}

size_t rm_read_some(rm_request *request, uint64_t address, size_t size, void *buffer) {
    read_result result = read_range(request, address, size, buffer, true);
    if (result.size)
        return take_part(request, address, result);
    rm_record_status(request, result.status, address);
    return 0;
}

size_t rm_read_once(rm_request *request, uint64_t address, size_t size, void *buffer) {
    return take_part(request, address, read_range(request, address, size, buffer, false));
}

bool rm_is_readable(rm_request *request, uint64_t address) {
    uint8_t byte;
    return take_part(request, address, read_range(request, address, 1, &byte, true)) == 1;
}

bool rm_read_cached(rm_request *request, uint64_t address, size_t size, void *buffer) {
    return copy_cached(request, rm_strip_memory_tag(request, address), size, buffer) == size;
}
