#include "runtime_model/base/names.h"

uint32_t rm_number_name(rm_arena *arena, rm_names *names, const char *name) {
    uint64_t key = rm_hash_name(name);
    uint32_t *number;
    // Strings with the same hash take the keys that follow it.
    for (; (number = rm_map_get(&names->numbers, key)); key++)
        if (strcmp(names->list.items[*number], name) == 0)
            return *number;
    number = rm_alloc(arena, 1, sizeof *number);
    *number = (uint32_t)names->list.count;
    RM_PUSH(arena, names->list, name);
    rm_map_put(arena, &names->numbers, key, number);
    return *number;
}
