// glibc's lists of threads, by the constants that it exports for debuggers.
#pragma once

#include "runtime_model/memory/memory.h"

// More are taken for damage.
#define RM_MAX_LISTED_THREADS 65536

typedef struct rm_glibc_threads {
    uint64_t heads[2];               // the main thread's list, then the one for those made later
    uint64_t link_offset, id_offset; // in struct pthread
    uint64_t size;                   // of struct pthread

    // How far the walk has come.
    size_t list, count;
    uint64_t link; // 0 at the start of a list
} rm_glibc_threads;

// The index of glibc's image, or RM_NO_IMAGE.
size_t rm_find_libc(rm_request *request);

bool rm_open_glibc_threads(rm_request *request, size_t libc, rm_glibc_threads *threads);
// Gives the address of the next struct pthread, or 0 past the last.
bool rm_next_glibc_thread(rm_request *request, rm_glibc_threads *threads, uint64_t *thread);
