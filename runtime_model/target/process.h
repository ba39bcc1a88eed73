// What is kept about one process from one request to the next, sorted by how long it stays true.
// The model cannot see the program change, so its owner must report each change with rm_forget.
#pragma once

#include "runtime_model/base/base.h"

// A table, with the arena that owns it and its values.
typedef struct rm_cache {
    rm_arena arena;
    rm_map entries;

    // Counted in a cache of pages, which has a limit.
    size_t bytes, fetches, backward_fetches;
    uint64_t last_fetch;
} rm_cache;

// What holds at one stop.
typedef struct rm_snapshot {
    uint64_t serial;  // differs for each snapshot, so that others can tie their results to one
    rm_cache pages;   // writable memory
    rm_cache classes; // each class that has been read or checked at this stop

    rm_arena arena; // for the rest, and for what allocators' back ends keep
    const struct rm_mappings *mappings;
    const struct rm_zones *zones;
} rm_snapshot;

// Class names, for objc/classes/lookup.c.
typedef struct rm_class_names {
    rm_cache compiled, made_at_run_time;
    // Set once all classes have been listed. Until then `compiled` has the names looked for.
    const struct rm_class_list *listing;
    // The runtime's count of changes to its classes when `made_at_run_time` was filled; else 0.
    uint64_t generation;
    bool is_incomplete; // filling it went wrong, so the next search starts again
} rm_class_names;

// What a round trip costs, which decides how much is worth reading ahead: over a cable as much as
// 100 KB, and on the same machine a few KB. The process's owner fills this in as it reads.
typedef struct rm_latency {
    bool is_low;
    unsigned timed_reads;
} rm_latency;

// All zeros is a process of which nothing is known yet.
typedef struct rm_process {
    // Until an image is loaded.
    rm_arena segment_arena;
    struct rm_segment_table *segments;
    rm_cache symbols;
    // These four are in the arena of `symbols`.
    struct rm_abi *abi;
    struct rm_glibc_image *glibc;
    const struct rm_size_classes *size_classes;
    const struct rm_libdispatch *libdispatch;
    rm_class_names class_names;

    // Until an image is unloaded.
    rm_cache code_indexes; // by image header, for code/
    rm_latency latency;

    // Until an image is unloaded, or the debugger writes to memory.
    rm_cache constant_pages; // of read-only segments
    rm_cache classes;        // those that are realized and lie in an image, with their ivars
    rm_cache method_lists;   // the selectors of those that lie in an image, for objc/interface/
    rm_cache selectors;      // those that have been looked for and found, by the hash of the name
    rm_cache swift_types;    // with `swift_store`, their tables
    struct rm_swift_store *swift_store;
    bool is_stale; // some of this has proved wrong, so it is dropped before the next request

    rm_snapshot snapshot;
    // For a long walk, which clears it after each step. One walk uses it at a time.
    rm_arena scratch;
} rm_process;

typedef enum rm_change {
    RM_PROGRAM_RAN = 1 << 0,
    RM_MEMORY_WRITTEN = 1 << 1,
    RM_IMAGES_LOADED = 1 << 2,
    // An image was unloaded, or this is another process. It frees all that the process holds.
    RM_EVERYTHING_CHANGED = RM_PROGRAM_RAN | RM_MEMORY_WRITTEN | RM_IMAGES_LOADED,
} rm_change;

// Drops what `changes`, a set of rm_change, may have made untrue. Call it between requests only.
void rm_forget(rm_process *process, unsigned changes);

void rm_forget_class_names(rm_class_names *names);
void rm_clear_cache(rm_cache *cache);

static inline void *rm_cache_get(const rm_cache *cache, uint64_t key) {
    return rm_map_get(&cache->entries, key);
}

static inline void rm_cache_put(rm_cache *cache, uint64_t key, const void *value) {
    rm_map_put(&cache->arena, &cache->entries, key, value);
}
