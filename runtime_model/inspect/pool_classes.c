#include "runtime_model/inspect/pool_classes.h"

#include "runtime_model/inspect/identify.h"

#include <stdlib.h>

// So many cache lines fit in one batch.
enum { ENTRIES_AT_ONCE = 16000 };

typedef struct known_class {
    const char *name;
    uint32_t number;
} known_class;

typedef struct counter {
    rm_request *request;
    rm_pool *pools;
    rm_map classes;   // by address
    rm_map positions; // of a class in a pool's list, by the numbers of both
    known_class no_object;
    size_t bad_isas;
} counter;

const char *rm_name_pool_entry(rm_request *request, uint64_t object) {
    rm_object found;
    if (object % 8 || !rm_identify_quickly(request, object, &found) || !found.cls)
        return NULL;
    return found.as_class ? rm_format(request->arena, "class %s", found.as_class->name)
                          : found.cls->name;
}

// 0 unless the object starts with what may be an isa.
static uint64_t class_address_of(rm_request *request, uint64_t object) {
    uint64_t word;
    if (object % 8 || !rm_read_word(request, object, "an isa", &word) ||
        !rm_has_isa_form(request->abi, word))
        return 0;
    return word & request->abi->class_mask;
}

static const known_class *class_of(counter *c, uint64_t object) {
    rm_arena *arena = c->request->arena;
    uint64_t address = class_address_of(c->request, object);
    known_class *known = address ? rm_map_get(&c->classes, address) : &c->no_object;
    if (known)
        return known;
    const char *name = NULL;
    if (c->bad_isas <= RM_MAX_BAD_POOL_ISAS)
        name = rm_name_pool_entry(c->request, object);
    if (!name) {
        c->bad_isas++;
        return &c->no_object;
    }
    known = rm_alloc(arena, 1, sizeof *known);
    *known = (known_class){name, (uint32_t)c->classes.count + 1};
    rm_map_put(arena, &c->classes, address, known);
    return known;
}

static void fetch_objects(counter *c, const rm_pending_entry *entries, size_t count) {
    enum { CLASSES_AT_ONCE = 1024 };
    rm_request *request = c->request;
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++)
        rm_want(request, &batch, entries[i].object, 8);
    rm_fetch(request, &batch);
    rm_map seen = {0};
    uint64_t classes[CLASSES_AT_ONCE], word;
    for (size_t i = 0; i < count && seen.count < CLASSES_AT_ONCE; i++) {
        if (!rm_read_cached(request, entries[i].object, 8, &word) ||
            !rm_has_isa_form(request->abi, word))
            continue;
        uint64_t address = word & request->abi->class_mask;
        if (rm_map_get(&c->classes, address) || rm_map_get(&seen, address))
            continue;
        classes[seen.count] = address;
        rm_map_put(request->arena, &seen, address, c);
    }
    if (c->bad_isas <= RM_MAX_BAD_POOL_ISAS)
        rm_prefetch_classes(request, classes, seen.count);
}

static rm_pool_class *row_for(counter *c, const rm_pending_entry *entry) {
    rm_arena *arena = c->request->arena;
    const known_class *cls = class_of(c, entry->object);
    rm_pool *pool = &c->pools[entry->pool];
    uint64_t key = (uint64_t)entry->pool << 32 | cls->number;
    size_t *position = rm_map_get(&c->positions, key);
    if (!position) {
        position = rm_alloc(arena, 1, sizeof *position);
        *position = pool->classes.count;
        rm_map_put(arena, &c->positions, key, position);
        RM_PUSH(arena, pool->classes, (rm_pool_class){cls->name, .example = entry->object});
    }
    return &pool->classes.items[*position];
}

static int by_object(const void *left, const void *right) {
    const rm_pending_entry *a = left, *b = right;
    return a->object != b->object ? RM_ORDER(a->object, b->object) : RM_ORDER(a->pool, b->pool);
}

static int by_releases(const void *left, const void *right) {
    const rm_pool_class *a = left, *b = right;
    if (a->releases != b->releases)
        return RM_ORDER(b->releases, a->releases);
    return strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

bool rm_count_pool_classes(rm_request *request, rm_pending_entry *entries, size_t count,
                           rm_pool *pools, size_t pool_count) {
    counter c = {.request = request, .pools = pools};
    // In order of address, neighbours share a read.
    if (count)
        qsort(entries, count, sizeof *entries, by_object);
    for (size_t i = 0; i < count; i++) {
        if (i % ENTRIES_AT_ONCE == 0) {
            if (!rm_report_progress(request, "reading autoreleased objects", i, count))
                break;
            fetch_objects(&c, entries + i, rm_min(count - i, ENTRIES_AT_ONCE));
        }
        rm_pool_class *row = row_for(&c, &entries[i]);
        row->releases += entries[i].releases;
        row->objects += i == 0 || by_object(&entries[i - 1], &entries[i]) != 0;
    }
    for (size_t i = 0; i < pool_count; i++)
        if (pools[i].classes.count)
            qsort(pools[i].classes.items, pools[i].classes.count, sizeof(rm_pool_class),
                  by_releases);
    return c.bad_isas <= RM_MAX_BAD_POOL_ISAS;
}
