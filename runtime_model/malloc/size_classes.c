#include "runtime_model/malloc/malloc.h"

// libmalloc's thresholds.h
enum {
    TINY_LIMIT = RM_TINY_MOST_QUANTA * RM_TINY_QUANTUM,
    SMALL_LIMIT = 32 * 1024,
    SMALL_LIMIT_ON_DEVICES = 15 * 1024,
};

uint64_t rm_malloc_size(const rm_request *request, bool is_device, uint64_t size) {
    if (size <= TINY_LIMIT)
        return rm_round_up(rm_max(size, 1), RM_TINY_QUANTUM);
    if (size <= (is_device ? SMALL_LIMIT_ON_DEVICES : SMALL_LIMIT))
        return rm_round_up(size, RM_SMALL_QUANTUM);
    uint64_t page_size = request->target->cpu == RM_CPU_ARM64 ? 16384 : 4096;
    return rm_round_up(size, page_size);
}
