// churn SCENE SEED: allocates and frees, and logs every call, those of libc itself included.
#include "tests/glibc/churn.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its own functions
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
// NOLINTEND(bugprone-reserved-identifier)

enum { SLOTS = 4096 };
// A request of this size may get a mapping of its own.
#define MAPPED ((size_t)128 << 10)

static churn_log events;
static _Atomic(void *) slots[SLOTS]; // shared, so that threads free each other's blocks
static size_t slot_count = SLOTS, steps = 20000;
static unsigned first_seed;
static uint64_t filler = CHURN_FILLER;
static atomic_int threads_done;

static void *record(void *block, bool is_free) {
    if (block)
        events.events[events.count++] =
            (churn_event){(uintptr_t)block, is_free ? 0 : malloc_usable_size(block)};
    return block;
}

void *malloc(size_t size) {
    return record(__libc_malloc(size), false);
}

void *calloc(size_t count, size_t size) {
    return record(__libc_calloc(count, size), false);
}

void *realloc(void *block, size_t size) {
    return record(__libc_realloc(record(block, true), size), false);
}

void *memalign(size_t alignment, size_t size) {
    return record(__libc_memalign(alignment, size), false);
}

void free(void *block) {
    __libc_free(record(block, true));
}

static size_t below(unsigned *seed, size_t limit) {
    return (size_t)rand_r(seed) % limit;
}

static size_t any_size(unsigned *seed) {
    size_t kind = below(seed, 1000);
    return 1 + below(seed, kind < 700 ? 120 : kind < 930 ? 1100 : kind < 997 ? 9000 : 3 * MAPPED);
}

// The first word stands for an isa.
static void *fill(uint64_t *block) {
    for (size_t i = 0; i < malloc_usable_size(block) / 8 && i < 64; i++)
        block[i] = i ? filler : CHURN_FIRST_WORD;
    return block;
}

static void churn(unsigned seed) {
    for (size_t i = 0; i < steps; i++) {
        _Atomic(void *) *slot = &slots[below(&seed, slot_count)];
        void *block = atomic_exchange(slot, NULL);
        size_t kind = below(&seed, 20), size = any_size(&seed);
        if (kind == 0) {
            block = fill(realloc(block, size));
        } else {
            free(block);
            block = kind == 1   ? memalign((size_t)32 << below(&seed, 12), size)
                    : kind == 2 ? calloc(1, size)
                                : malloc(size);
            fill(block);
        }
        free(atomic_exchange(slot, block));
    }
    // Frees with no request after them stay in the caches and the fast bins.
    for (size_t i = 0; i < slot_count / 8; i++)
        free(atomic_exchange(&slots[below(&seed, slot_count)], NULL));
}

static void *wait_for_ever(void *unused) {
    (void)unused;
    threads_done++;
    for (;;)
        pause();
}

static void *churn_and_end(void *seed) {
    churn(first_seed + (unsigned)(uintptr_t)seed);
    return NULL;
}

static void *churn_and_wait(void *seed) {
    churn_and_end(seed);
    return wait_for_ever(NULL);
}

// More than one heap of 64 MB can hold.
static void *outgrow_a_heap(void *seed) {
    for (size_t i = 0; i < 1400; i++)
        fill(malloc(100000 + i));
    return churn_and_wait(seed);
}

static pthread_t start_thread(void *(*function)(void *), uintptr_t seed) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, (void *)seed); // NOLINT(performance-no-int-to-ptr)
    return thread;
}

static void wait_for_threads(int count) {
    while (threads_done < count)
        usleep(1000);
}

static void map_for_itself(size_t size) {
    if (mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        abort();
}

static void make_mapped_chunks(void) {
    fill(malloc(4 * MAPPED));
    for (size_t alignment = 32; alignment <= 2 << 20; alignment *= 4)
        fill(memalign(alignment, 2 * MAPPED));
    fill(realloc(memalign(1 << 16, 2 * MAPPED), 5 * MAPPED));
    // The kernel joins each of these to the chunks on both sides.
    map_for_itself(3 << 12);
    malloc(12 << 20);
    map_for_itself(1 << 30);
    calloc(2, MAPPED);
    start_thread(wait_for_ever, 0);
    wait_for_threads(1);
}

static void fill_a_fast_bin(void) {
    enum { COUNT = 200000 };
    static void *blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = fill(malloc(100));
    for (size_t i = 0; i < COUNT; i++) {
        void **block = &blocks[below(&first_seed, COUNT)];
        free(*block);
        *block = NULL;
    }
}

static void say_ready(void) {
    const churn_log *address = &events;
    if (write(STDOUT_FILENO, &address, sizeof(void *)) != sizeof(void *))
        abort();
}

int main(int argc, char **argv) {
    const char *scene = argv[argc - 2];
    first_seed = 100 * (unsigned)strtoul(argv[argc - 1], NULL, 10);
    mallopt(M_MMAP_THRESHOLD, MAPPED);
    free(malloc(1));
    // Every word then looks like the header of a small chunk.
    if (strcmp(scene, "threads, misleading") == 0)
        filler = 0x21;
    if (strncmp(scene, "threads", 7) == 0) {
        pthread_t ending = start_thread(churn_and_end, 1);
        start_thread(outgrow_a_heap, 2);
        start_thread(churn_and_wait, 3);
        start_thread(wait_for_ever, 0);
        churn(first_seed);
        pthread_join(ending, NULL);
        wait_for_threads(3);
    } else if (strcmp(scene, "mapped") == 0) {
        make_mapped_chunks();
    } else if (strcmp(scene, "fast bin") == 0) {
        fill_a_fast_bin();
    } else if (strcmp(scene, "sbrk") == 0) {
        sbrk(4096);
        churn(first_seed);
    } else {
        slot_count = 256;
        steps = 400;
        churn(first_seed);
        start_thread(churn_and_wait, 1);
        wait_for_threads(1);
        fill(malloc(4 * MAPPED));
    }
    say_ready();
    if (strcmp(scene, "stepped") == 0) {
        raise(SIGSTOP);
        churn(first_seed + 2);
    }
    wait_for_ever(NULL);
}
