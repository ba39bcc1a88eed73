#include "runtime_model/heap/large.h"

#include <stdint.h>
#include <sys/mman.h>

enum { PAGE = 4096, LARGE_PAGE = 2 << 20 };

static void *with_large_pages(char *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    uintptr_t offset = (uintptr_t)memory % PAGE;
    if (size >= LARGE_PAGE)
        madvise(memory - offset, offset + size, MADV_HUGEPAGE);
#else
    (void)size;
#endif
    return memory;
}

void *rm_reserve_large(rm_arena *arena, size_t count, size_t size) {
    return with_large_pages(rm_resize(arena, rm_alloc(arena, 0, 0), count, size), count * size);
}

void *rm_alloc_large(rm_arena *arena, size_t count, size_t size) {
    return with_large_pages(rm_alloc(arena, count, size), count * size);
}
