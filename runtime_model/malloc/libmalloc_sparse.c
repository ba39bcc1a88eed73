#include "runtime_model/malloc/libmalloc.h"

bool rm_read_sparse(rm_request *request, rm_range range, const char *what, uint8_t *buffer,
                    size_t *before_hole) {
    *before_hole = range.size;
    if (!request->target->is_core)
        return rm_read(request, range.start, range.size, what, buffer);
    for (size_t done = 0; done < range.size;) {
        done += rm_read_some(request, range.start + done, range.size - done, buffer + done);
        size_t hole = rm_min(RM_PAGE - (range.start + done) % RM_PAGE, range.size - done);
        if (hole)
            *before_hole = rm_min(*before_hole, done);
        memset(buffer + done, 0, hole);
        done += hole;
    }
    return !rm_must_stop(request) || rm_fail_read(request, range.start, what);
}
