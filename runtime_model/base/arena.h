// Memory that is freed all at once. Allocation never returns null: when memory runs out it jumps
// to `on_exhaustion`, whose owner frees the arena, so no caller needs an out-of-memory path.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#define RM_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define RM_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct rm_arena {
    struct rm_allocation *newest;
    jmp_buf *on_exhaustion;
} rm_arena;

// Frees every allocation. The arena stays usable.
void rm_arena_clear(rm_arena *arena);

// Zeroed room for `count` items.
void *rm_alloc(rm_arena *arena, size_t count, size_t size);
// As realloc: `memory` may be null, and new room is not zeroed.
void *rm_resize(rm_arena *arena, void *memory, size_t count, size_t size);
// Frees one allocation early.
void rm_release(rm_arena *arena, void *memory);

// Frees all that was allocated after `mark`, which was the arena's `newest` and has not been
// resized or released since.
void rm_release_after(rm_arena *arena, const struct rm_allocation *mark);
// The same, and returns a copy of `text`, which may have been part of it.
char *rm_release_since(rm_arena *arena, const struct rm_allocation *mark, const char *text);

// These add the final NUL.
char *rm_copy_string(rm_arena *arena, const char *text, size_t length);
char *rm_format(rm_arena *arena, const char *format, ...) RM_PRINTF(2);
char *rm_vformat(rm_arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

// A growing array; all zeros is an empty one.
#define RM_ARRAY(type)                                                                             \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

// Appends one item, given as an expression or a compound literal. `array` is evaluated repeatedly.
#define RM_PUSH(arena, array, ...)                                                                 \
    do {                                                                                           \
        __typeof__(*(array).items) rm_item_ = (__VA_ARGS__);                                       \
        if ((array).count == (array).capacity)                                                     \
            (array).items =                                                                        \
                rm_grow(arena, (array).items, &(array).capacity, sizeof(__typeof__(rm_item_)));    \
        (array).items[(array).count++] = rm_item_;                                                 \
    } while (0)

// For RM_PUSH.
void *rm_grow(rm_arena *arena, void *items, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));
