#include "tests/fuzz/patch.h"

#include "runtime_model/base/map.h"

#include <stdlib.h>
#include <string.h>

// The model reads a string up to the end of a line of the debugger's cache.
enum { LARGEST_RECORD = 128, CACHE_LINE = 512 };

static jmp_buf never_set;
static rm_arena lasting = {.on_exhaustion = &never_set};
static rm_map words_of_scene;
static live_words recorded;

// Of a bulk read, only the words in use and their neighbours count.
static void record_read(bridge *lldb, rm_range range) {
    const uint8_t *bytes = byte_at(lldb->world, range.start);
    if (range.size <= CACHE_LINE && (range.start + range.size) % CACHE_LINE == 0)
        range.size = strnlen((const char *)bytes, range.size - 1) + 1;
    uint64_t previous = 0, word = 0;
    for (uint64_t at = 0; at < range.size; at += 8, previous = word) {
        if (range.size - at >= 8)
            memcpy(&word, bytes + at, 8);
        if (range.size <= LARGEST_RECORD || word || previous)
            RM_PUSH(&lasting, recorded, range.start + at);
    }
}

static int ascending(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

const live_words *live_words_of(const scene *scene) {
    live_words *live = rm_map_get(&words_of_scene, (uintptr_t)scene);
    if (live)
        return live;
    bridge lldb;
    recorded.count = 0;
    RM_PUSH(&lasting, recorded, scene->world->text);
    start_debugging(&lldb, scene->world, 0);
    lldb.on_read = record_read;
    run_commands(&lldb, scene->commands);
    stop_debugging(&lldb);

    live = rm_alloc(&lasting, 1, sizeof *live);
    qsort(recorded.items, recorded.count, sizeof(uint64_t), ascending);
    for (size_t i = 0; i < recorded.count; i++)
        if (i == 0 || recorded.items[i] != recorded.items[i - 1])
            RM_PUSH(&lasting, *live, recorded.items[i]);
    rm_map_put(&lasting, &words_of_scene, (uintptr_t)scene, live);
    return live;
}

typedef enum operation {
    SET,
    FLIP_BIT,
    ADD,
    SET_NEAR_POWER_OF_TWO,
    COPY_WORD,
    POINT_AT_WORD,
    POINT_AT_TEXT,
    OFFSET_TO_WORD,
    OFFSET_TO_TEXT,
    FILL,
    UNMAP,
    HIDE_SYMBOL,
    RENAME_SYMBOL,
    DIE,
    INTERRUPT,
    OPERATION_COUNT
} operation;

// The start of the symbol that covers an address, or else of the one that it points to.
static uint64_t symbol_near(bridge *lldb, uint64_t address) {
    rm_place place;
    if (!locate(lldb, address, &place) || !place.symbol)
        address = load(lldb, address, 5);
    return locate(lldb, address, &place) ? address - place.offset : 0;
}

void apply_patch(bridge *lldb, const live_words *live, input *in) {
    operation chosen = (operation)(take(in, 1) % OPERATION_COUNT);
    uint64_t form = take(in, 1), word = live->items[take(in, 2) % live->count], value = take(in, 8);
    size_t size = (size_t)8 >> form % 4;
    uint64_t field = word + form / 4 * size % 8, half = word + (form & 4);
    uint64_t other = live->items[(uint16_t)value % live->count];
    uint64_t small = (uint64_t)(int8_t)(value >> 16), text = lldb->world->text + (uint8_t)value;

    switch (chosen) {
    case SET:
        store(lldb, field, size, value);
        break;
    case FLIP_BIT:
        store(lldb, word, 8, load(lldb, word, 8) ^ UINT64_C(1) << form % 64);
        break;
    case ADD:
        store(lldb, field, size, load(lldb, field, size) + (uint64_t)(int8_t)value);
        break;
    case SET_NEAR_POWER_OF_TWO:
        store(lldb, field, size, (UINT64_C(1) << value % (8 * size)) + small);
        break;
    case COPY_WORD:
        store(lldb, word, 8, load(lldb, other, 8));
        break;
    case POINT_AT_WORD:
    case POINT_AT_TEXT:
        store(lldb, word, 8, chosen == POINT_AT_WORD ? other + small : text);
        break;
    case OFFSET_TO_WORD:
    case OFFSET_TO_TEXT:
        store(lldb, half, 4, (chosen == OFFSET_TO_WORD ? other + small : text) - half);
        break;
    case FILL:
        for (uint64_t i = 0; i < form; i++)
            store(lldb, word + 8 * i, 8, value);
        break;
    case UNMAP:
        lldb->hole = (rm_range){field, (uint16_t)value + 1u};
        break;
    case HIDE_SYMBOL:
        lldb->hidden_symbol = symbol_near(lldb, word);
        break;
    case RENAME_SYMBOL:
        lldb->renamed_symbol = symbol_near(lldb, word);
        break;
    case DIE:
        lldb->dies_after = (unsigned)(value % 512);
        break;
    default:
        lldb->interrupt_after = form % 32;
    }
}
