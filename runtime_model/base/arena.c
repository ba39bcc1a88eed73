#include "runtime_model/base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The header before each allocation. An arena is a doubly linked list of them.
typedef struct rm_allocation {
    _Alignas(max_align_t) struct rm_allocation *older;
    struct rm_allocation *newer;
} rm_allocation;

static size_t total_size(rm_arena *arena, size_t count, size_t size) {
    if (size != 0 && count > (PTRDIFF_MAX - sizeof(rm_allocation)) / size)
        longjmp(*arena->on_exhaustion, 1);
    return sizeof(rm_allocation) + count * size;
}

// Points both neighbours at an allocation that is new or has moved.
static void *link_in(rm_arena *arena, rm_allocation *allocation) {
    if (allocation->older)
        allocation->older->newer = allocation;
    if (allocation->newer)
        allocation->newer->older = allocation;
    else
        arena->newest = allocation;
    return allocation + 1;
}

void rm_release_after(rm_arena *arena, const rm_allocation *mark) {
    while (arena->newest != mark) {
        rm_allocation *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    if (arena->newest)
        arena->newest->newer = NULL;
}

void rm_arena_clear(rm_arena *arena) {
    rm_release_after(arena, NULL);
}

void *rm_alloc(rm_arena *arena, size_t count, size_t size) {
    rm_allocation *allocation = calloc(1, total_size(arena, count, size));
    if (!allocation)
        longjmp(*arena->on_exhaustion, 1);
    allocation->older = arena->newest;
    return link_in(arena, allocation);
}

void *rm_resize(rm_arena *arena, void *memory, size_t count, size_t size) {
    if (!memory)
        return rm_alloc(arena, count, size);
    rm_allocation *moved = realloc((rm_allocation *)memory - 1, total_size(arena, count, size));
    if (!moved)
        longjmp(*arena->on_exhaustion, 1);
    return link_in(arena, moved);
}

void rm_release(rm_arena *arena, void *memory) {
    if (!memory)
        return;
    rm_allocation *allocation = (rm_allocation *)memory - 1;
    if (allocation->older)
        allocation->older->newer = allocation->newer;
    if (allocation->newer)
        allocation->newer->older = allocation->older;
    else
        arena->newest = allocation->older;
    free(allocation);
}

void *rm_grow(rm_arena *arena, void *items, size_t *capacity, size_t size) {
    size_t larger = *capacity + *capacity / 2 + 8;
    items = rm_resize(arena, items, larger, size);
    *capacity = larger;
    return items;
}

char *rm_copy_string(rm_arena *arena, const char *text, size_t length) {
    char *copy = rm_alloc(arena, length + 1, 1);
    memcpy(copy, text, length);
    return copy;
}

char *rm_release_since(rm_arena *arena, const rm_allocation *mark, const char *text) {
    char *copy = rm_copy_string(arena, text, strlen(text));
    for (rm_allocation *next = arena->newest->older; next != mark;) {
        rm_allocation *released = next;
        next = next->older;
        rm_release(arena, released + 1);
    }
    return copy;
}

char *rm_vformat(rm_arena *arena, const char *format, va_list arguments) {
    // Most texts are short, and need to be formatted only once.
    char buffer[256];
    va_list again;
    va_copy(again, arguments);
    int written = vsnprintf(buffer, sizeof buffer, format, again);
    va_end(again);
    size_t length = written < 0 ? 0 : (size_t)written;
    if (length < sizeof buffer)
        return rm_copy_string(arena, buffer, length);
    char *text = rm_alloc(arena, length + 1, 1);
    vsnprintf(text, length + 1, format, arguments);
    return text;
}

char *rm_format(rm_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = rm_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}
