#include "tests/swift_layouts/target.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

// An image, or a segment, section or symbol of one.
typedef struct entry {
    char kind[8];
    size_t image;
    rm_range range;
    const char *name; // of a segment: "r" or "w"
} entry;

typedef struct program {
    int memory;
    RM_ARRAY(entry) entries, symbols;
} program;

// The entry of this kind and image that has the name, or else that is number `index`.
static const entry *find(const program *p, const char *kind, size_t image, const char *name,
                         size_t index) {
    for (size_t i = 0; i < p->entries.count; i++) {
        const entry *e = &p->entries.items[i];
        if (e->image != image || strcmp(e->kind, kind) != 0)
            continue;
        if (name ? strcmp(e->name, name) == 0 : index-- == 0)
            return e;
    }
    return NULL;
}

static size_t read_memory(void *context, uint64_t address, void *buffer, size_t size) {
    const program *p = context;
    ssize_t count = pread(p->memory, buffer, size, (off_t)address);
    return count < 0 ? 0 : (size_t)count;
}

static bool is_answering(void *context) {
    return context;
}

static bool no_region(void *context, uint64_t address, rm_region *region) {
    (void)context, (void)address, (void)region;
    return false;
}

static bool image_at(void *context, size_t index, rm_image *image) {
    const entry *e = find(context, "image", index, NULL, 0);
    if (e)
        *image = (rm_image){.directory = "/", .name = e->name, .header = e->range.start};
    return e;
}

static bool section_of(void *context, size_t image, const char *name, rm_range *range) {
    const entry *e = find(context, "section", image, name, 0);
    if (e)
        *range = e->range;
    return e;
}

static bool segment_of(void *context, size_t image, size_t index, rm_region *segment) {
    const entry *e = find(context, "segment", image, NULL, index);
    if (e)
        *segment = (rm_region){e->range, true, e->name[0] == 'w'};
    return e;
}

static uint64_t symbol_named(void *context, size_t image, const char *name) {
    const program *p = context;
    for (size_t i = 0; i < p->symbols.count; i++)
        if (p->symbols.items[i].image == image && strcmp(p->symbols.items[i].name, name) == 0)
            return p->symbols.items[i].range.start;
    return 0;
}

static void symbol_at(void *context, uint64_t address, rm_place *place) {
    const program *p = context;
    for (size_t i = 0; i < p->symbols.count && !place->symbol; i++)
        if (p->symbols.items[i].range.start == address)
            place->symbol = p->symbols.items[i].name;
}

rm_target read_target(rm_arena *arena) {
    program *p = rm_alloc(arena, 1, sizeof *p);
    char triple[64] = "";
    if (scanf("%63s %d", triple, &p->memory) != 2)
        p->memory = -1;
    entry e;
    char name[4096];
    while (scanf("%7s", e.kind) == 1 && strcmp(e.kind, "end") != 0 &&
           scanf("%zu %" SCNu64 " %" SCNu64 " %4095s", &e.image, &e.range.start, &e.range.size,
                 name) == 4) {
        e.name = rm_copy_string(arena, name, strlen(name));
        if (strcmp(e.kind, "symbol") == 0)
            RM_PUSH(arena, p->symbols, e);
        else
            RM_PUSH(arena, p->entries, e);
    }
    return (rm_target){.context = p,
                       .cpu = strstr(triple, "x86_64") ? RM_CPU_X86_64 : RM_CPU_ARM64,
                       .pointer_size = 8,
                       .is_darwin = strstr(triple, "-apple"),
                       .is_simulator = strstr(triple, "-simulator"),
                       .read = read_memory,
                       .read_file = read_memory,
                       .is_answering = is_answering,
                       .region = no_region,
                       .image = image_at,
                       .symbol = symbol_named,
                       .section = section_of,
                       .segment = segment_of,
                       .symbol_at = symbol_at};
}
