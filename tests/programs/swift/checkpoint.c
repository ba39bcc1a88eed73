// The C side of checkpoint.swift. It uses no heap, so that it leaves nothing there.
#include "../notes.h"

#include <stdlib.h>
#include <string.h>

size_t swift_retainCount(void *object);
size_t swift_unownedRetainCount(void *object);
size_t swift_weakRetainCount(void *object);

enum { MOST_WATCHED = 1024, LONGEST_LABEL = 64 };

// Addresses are inverted, so that the table holds nothing.
static struct {
    char label[LONGEST_LABEL];
    uintptr_t inverted;
} watched[MOST_WATCHED];
static size_t watched_count;

__attribute__((constructor)) static void prepare_output(void) {
    keep_stdout_out_of_the_heap();
}

void checkpoint_note_number(const char *label, const char *key, long long value) {
    note_number(label, key, value);
}

void checkpoint_note_text(const char *label, const char *key, const char *text) {
    note_text(label, key, text);
}

void checkpoint_note_pointer(const char *label, const char *key, const void *pointer) {
    note_pointer(label, key, pointer);
}

void checkpoint_watch(const char *label, const void *object) {
    size_t i = 0;
    while (i < watched_count && strcmp(watched[i].label, label) != 0)
        i++;
    if (i == MOST_WATCHED)
        abort();
    watched_count += i == watched_count;
    snprintf(watched[i].label, LONGEST_LABEL, "%s", label);
    watched[i].inverted = ~(uintptr_t)object;
}

__attribute__((noinline)) static void note_counts(void) {
    for (size_t i = 0; i < watched_count; i++) {
        void *object = (void *)~watched[i].inverted; // NOLINT(performance-no-int-to-ptr)
        if (!object)
            continue;
        note_number(watched[i].label, "retain_count", (long long)swift_retainCount(object));
        note_number(watched[i].label, "unowned", (long long)swift_unownedRetainCount(object));
        note_number(watched[i].label, "weak", (long long)swift_weakRetainCount(object));
    }
}

// Frames that have returned leave pointers below the stack pointer.
__attribute__((noinline)) static void scrub_stack(void) {
    volatile char below[16384];
    for (size_t i = 0; i < sizeof below; i++)
        below[i] = 0;
}

void checkpoint_announce(const char *name) {
    note_counts();
    printf("{\"checkpoint\": \"%s\"}\n", name);
    fflush(stdout);
    scrub_stack();
}

__attribute__((noinline)) void checkpoint_reached(void) {
    __asm__ volatile("" : : : "memory");
}
