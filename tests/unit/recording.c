// Loading a recording, and serving it as a target.
#include "tests/unit/recording.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct recorded_symbol {
    const char *name;
    uint64_t address;
} recorded_symbol;

static const rm_range *map_at(const recording *recorded, uint64_t address) {
    for (size_t i = 0; i < recorded->maps.count; i++)
        if (rm_range_has(recorded->maps.items[i], address))
            return &recorded->maps.items[i];
    return NULL;
}

static size_t read_memory(void *context, uint64_t address, void *buffer, size_t size) {
    recording *recorded = context;
    const rm_range *map = map_at(recorded, address);
    if (rm_range_has(recorded->failing_reads, recorded->reads++) || !map)
        return 0;
    size = rm_min(size, rm_range_end(*map) - address);
    memset(buffer, 0, size);
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t at = address + done;
        const uint8_t *page = rm_map_get(&recorded->pages, at / RM_PAGE);
        part = rm_min(size - done, RM_PAGE - at % RM_PAGE);
        if (page)
            memcpy((uint8_t *)buffer + done, page + at % RM_PAGE, part);
    }
    return size;
}

static bool find_region(void *context, uint64_t address, rm_region *region) {
    const rm_range *map = map_at(context, address);
    rm_range hole = {rm_round_down(address, RM_PAGE), RM_PAGE};
    *region = map ? (rm_region){*map, true, true} : (rm_region){.range = hole};
    return true;
}

static uint64_t find_symbol(void *context, size_t image_index, const char *name) {
    const recording *recorded = context;
    for (size_t i = 0; i < recorded->symbols.count; i++)
        if (strcmp(recorded->symbols.items[i].name, name) == 0)
            return recorded->symbols.items[i].address;
    return 0;
}

static bool only_libmalloc(void *context, size_t index, rm_image *image) {
    *image = (rm_image){"/usr/lib/system", "libsystem_malloc.dylib", RM_PAGE};
    return index == 0;
}

static bool always_answers(void *context) {
    return true;
}

static bool without_segments(void *context, size_t image_index, size_t index, rm_region *segment) {
    return false;
}

static uint64_t take_number(char **text) {
    return strtoull(*text, text, 16);
}

uint64_t *recorded_word_at(rm_arena *arena, recording *recorded, uint64_t address) {
    uint64_t *page = rm_map_get(&recorded->pages, address / RM_PAGE);
    if (!page) {
        page = rm_alloc(arena, RM_PAGE, 1);
        rm_map_put(arena, &recorded->pages, address / RM_PAGE, page);
    }
    return &page[address % RM_PAGE / sizeof *page];
}

static void parse_words(rm_arena *arena, char *text, recording *recorded) {
    for (uint64_t address = take_number(&text); *text == ' '; address += sizeof(uint64_t)) {
        uint64_t *word = recorded_word_at(arena, recorded, address);
        *word = take_number(&text);
        RM_PUSH(arena, recorded->words, (recorded_word){address, word});
    }
}

static bool parse_numbers(rm_arena *arena, const char *key, char *text, recording *recorded) {
    uint64_t first = take_number(&text);
    uint64_t second = take_number(&text);
    uint64_t count = take_number(&text);
    if (strcmp(key, "map") == 0)
        RM_PUSH(arena, recorded->maps, (rm_range){first, second});
    else if (strcmp(key, "free") == 0)
        RM_PUSH(arena, recorded->freed, first);
    else if (strcmp(key, "good") == 0)
        RM_PUSH(arena, recorded->good_sizes, (recorded_size){first, second});
    else if (strcmp(key, "used") != 0)
        return false;
    for (uint64_t i = 0; i < count; i++)
        RM_PUSH(arena, recorded->used, (rm_range){first + i * second, second});
    return true;
}

static bool parse_line(rm_arena *arena, char *line, recording *recorded) {
    char *text = strchr(line, ' ');
    if (line[0] == '#')
        return true;
    if (!text)
        return false;
    *text++ = '\0';
    if (strcmp(line, "cpu") == 0) {
        recorded->target.cpu = strcmp(text, "arm64\n") == 0 ? RM_CPU_ARM64 : RM_CPU_X86_64;
    } else if (strcmp(line, "symbol") == 0) {
        size_t length = strcspn(text, " ");
        const char *name = rm_copy_string(arena, text, length);
        text += length;
        RM_PUSH(arena, recorded->symbols, (recorded_symbol){name, take_number(&text)});
    } else if (strcmp(line, "words") == 0) {
        parse_words(arena, text, recorded);
    } else {
        return parse_numbers(arena, line, text, recorded);
    }
    return true;
}

recording *load_recording(rm_arena *arena, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    recording *recorded = rm_alloc(arena, 1, sizeof *recorded);
    recorded->target = (rm_target){.context = recorded,
                                   .pointer_size = sizeof(uint64_t),
                                   .is_darwin = true,
                                   .read = read_memory,
                                   .is_answering = always_answers,
                                   .region = find_region,
                                   .image = only_libmalloc,
                                   .symbol = find_symbol,
                                   .segment = without_segments};
    char line[1024];
    bool is_valid = true;
    while (is_valid && fgets(line, sizeof line, file))
        is_valid = parse_line(arena, line, recorded);
    return fclose(file) == 0 && is_valid ? recorded : NULL;
}

rm_request *look_at_recording(rm_arena *arena, recording *recorded) {
    static rm_process process;
    static rm_request request;
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    recorded->reads = 0;
    rm_begin_request(&recorded->target, &process, arena, (rm_monitor){0}, &request);
    return &request;
}
