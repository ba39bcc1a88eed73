#include "runtime_model/malloc/glibc_threads.h"

#include "runtime_model/target/images.h"

size_t rm_find_libc(rm_request *request) {
    rm_image image;
    for (size_t i = 0; !request->target->is_darwin && rm_image_at(request, i, &image); i++) {
        bool is_named_libc = strncmp(image.name, "libc.", 5) == 0 || //
                             strncmp(image.name, "libc-", 5) == 0;
        if (is_named_libc && rm_image_symbol(request, i, "gnu_get_libc_version"))
            return i;
    }
    return RM_NO_IMAGE;
}

static bool read_constant(rm_request *request, size_t libc, const char *name, size_t index,
                          uint64_t *value) {
    uint64_t address = rm_image_symbol(request, libc, name);
    uint32_t word;
    if (!address)
        return rm_fail(request, RM_UNSUPPORTED, 0,
                       "this glibc does not say where its threads are, as 2.34 and later do");
    if (!rm_read_u32(request, address + 4 * index, name, &word))
        return false;
    *value = word;
    return true;
}

// A field is described by its width, its count and its offset.
static bool read_offset(rm_request *request, size_t libc, const char *name, uint64_t *offset) {
    return read_constant(request, libc, name, 2, offset);
}

bool rm_open_glibc_threads(rm_request *request, size_t libc, rm_glibc_threads *threads) {
    *threads = (rm_glibc_threads){0};
    uint64_t pointer = rm_image_symbol(request, libc, "__nptl_rtld_global");
    uint64_t loader, *heads = threads->heads;
    if (!read_offset(request, libc, "_thread_db_rtld_global__dl_stack_user", &heads[0]) ||
        !read_offset(request, libc, "_thread_db_rtld_global__dl_stack_used", &heads[1]) ||
        !read_offset(request, libc, "_thread_db_pthread_list", &threads->link_offset) ||
        !read_offset(request, libc, "_thread_db_pthread_tid", &threads->id_offset) ||
        !read_constant(request, libc, "_thread_db_sizeof_pthread", 0, &threads->size) ||
        !rm_read_word(request, pointer, "the address of the loader's variables", &loader))
        return false;
    heads[0] += loader;
    heads[1] += loader;
    return true;
}

bool rm_next_glibc_thread(rm_request *request, rm_glibc_threads *threads, uint64_t *thread) {
    *thread = 0;
    for (; threads->list < RM_COUNT_OF(threads->heads); threads->list++, threads->link = 0) {
        uint64_t head = threads->heads[threads->list];
        uint64_t link = threads->link ? threads->link : head;
        if (!rm_read_word(request, link, "glibc's list of threads", &threads->link))
            return false;
        if (threads->link == head)
            continue;
        if (threads->link <= threads->link_offset || ++threads->count > RM_MAX_LISTED_THREADS)
            return rm_fail(request, RM_INVALID, link, "glibc's list of threads is damaged");
        *thread = threads->link - threads->link_offset;
        break;
    }
    return true;
}
