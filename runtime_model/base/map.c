#include "runtime_model/base/map.h"

enum { MIN_BITS = 4 };

// A map is never more than half full, so that probes stay short and always end.
void rm_map_reserve(rm_arena *arena, rm_map *map, size_t count) {
    size_t capacity = rm_map_capacity(map);
    if (count <= capacity / 2)
        return;
    rm_map larger = {.count = map->count, .bits = MIN_BITS};
    while (((size_t)1 << larger.bits) / 2 < count)
        larger.bits++;
    larger.entries = rm_alloc(arena, (size_t)1 << larger.bits, sizeof(rm_map_entry));
    for (size_t i = 0; i < capacity; i++)
        if (map->entries[i].value)
            *rm_map_probe(&larger, map->entries[i].key) = map->entries[i];
    rm_release(arena, map->entries);
    *map = larger;
}

void rm_map_put(rm_arena *arena, rm_map *map, uint64_t key, const void *value) {
    rm_map_reserve(arena, map, map->count + 1);
    rm_map_entry *entry = rm_map_probe(map, key);
    if (!entry->value)
        map->count++;
    *entry = (rm_map_entry){key, (void *)value};
}
