// Forged processes, which generate.py writes out as C.
#pragma once

#include "runtime_model/target/target.h"

typedef struct world_mapping {
    rm_range range;
    uint8_t *bytes;
} world_mapping;

// A section or a symbol. A null name ends a list.
typedef struct world_span {
    const char *name;
    rm_range range;
    bool is_writable;
} world_span;

typedef struct world_image {
    rm_image image;
    const world_span *sections, *symbols;
} world_image;

enum { WORLD_THREADS = 2, WORLD_FRAMES = 6, WORLD_FRAME_SIZE = 64, WORLD_TEXT_SIZE = 4096 };

typedef struct world {
    const char *triple;
    const world_mapping *mappings; // by address
    size_t mapping_count;
    const world_image *images;
    size_t image_count;
    uint64_t stack_pointers[WORLD_THREADS];
    uint64_t text;       // WORLD_TEXT_SIZE spare bytes that every relative pointer can reach
    uint64_t self;       // an object with an ivar of each kind
    uint64_t array;      // one of Foundation's
    uint64_t after_swap; // the instruction after the runtime's compare-and-swap

    // An object whose one ivar has `text` for its type, and where the sizes of the two are kept.
    struct {
        uint64_t object, instance_size, ivar_alignment_and_size;
    } typed;
} world;

// Commands to run in a world, with ";" between them.
typedef struct scene {
    const world *world;
    const char *commands;
} scene;

extern const world worlds[];
extern const size_t world_count;
extern const scene memory_scenes[], trace_scenes[];
extern const size_t memory_scene_count, trace_scene_count;
