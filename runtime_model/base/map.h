// The model's hash table: from a 64-bit key, usually an address, to a pointer that is not null.
// It uses open addressing, because the heap scan looks up every word that could be an isa.
#pragma once

#include "runtime_model/base/arena.h"
#include "runtime_model/base/hash.h"

typedef struct rm_map_entry {
    uint64_t key;
    void *value; // null in a free entry
} rm_map_entry;

// All zeros is an empty map.
typedef struct rm_map {
    rm_map_entry *entries;
    size_t count;
    unsigned bits; // the capacity is 2 to this power
} rm_map;

static inline size_t rm_map_capacity(const rm_map *map) {
    return map->entries ? (size_t)1 << map->bits : 0;
}

static inline size_t rm_map_home(const rm_map *map, uint64_t key) {
    return rm_hash_word(key) >> (64 - map->bits);
}

// The entry with this key, or the free one where it would go. `entries` must not be null.
static inline rm_map_entry *rm_map_probe(const rm_map *map, uint64_t key) {
    size_t mask = ((size_t)1 << map->bits) - 1;
    size_t index = rm_map_home(map, key);
    while (map->entries[index].value && map->entries[index].key != key)
        index = (index + 1) & mask;
    return &map->entries[index];
}

// Null when the key is absent.
static inline void *rm_map_get(const rm_map *map, uint64_t key) {
    return map->entries ? rm_map_probe(map, key)->value : NULL;
}

// Adds the key, or replaces its value. Pass the same arena every time: it owns the map.
void rm_map_put(rm_arena *arena, rm_map *map, uint64_t key, const void *value);
// Makes room for `count` keys in all.
void rm_map_reserve(rm_arena *arena, rm_map *map, size_t count);
