#include "support.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The start of crashreporter_annotations_t, where objc4 leaves its reason for aborting.
__attribute__((used, section("crash_info"))) static volatile struct {
    uint64_t version;
    const char *message;
} annotations = {.version = 5};

void fatal(const char *format, ...) {
    static char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "objc[%d]: %s\n", getpid(), message);
    annotations.message = message;
    abort();
}

static void *require(void *memory) {
    if (!memory)
        fatal("out of memory");
    return memory;
}

void *allocate_zeroed(size_t count, size_t size) {
    return require(calloc(count, size));
}

void *reallocate(void *memory, size_t size) {
    return require(realloc(memory, size));
}

char *copy_string(const char *string) {
    return require(strdup(string));
}

bool option_is_set(const char *name) {
    const char *value = getenv(name);
    return value && strcmp(value, "YES") == 0;
}

void lock(lock_word *word) {
    static _Thread_local lock_word thread_id;
    if (!thread_id)
        thread_id = (lock_word)gettid();
    lock_word unowned = 0;
    while (!__atomic_compare_exchange_n(word, &unowned, thread_id, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
        unowned = 0;
        sched_yield();
    }
}

void unlock(lock_word *word) {
    __atomic_store_n(word, 0, __ATOMIC_RELEASE);
}
