#include "runtime_model/heap/census.h"

#include <stdlib.h>

typedef struct rm_marked_class {
    const char *name;
    uint64_t address;
    uint64_t identity;
    uint64_t count;
} rm_marked_class;

// What stays the same for an object's whole life.
static uint64_t identity_of(const rm_heap_type *type) {
    return type->decoder->is_closure      ? type->closure.code
           : rm_observed_class(type->cls) ? type->cls->superclass_address
                                          : type->cls->address;
}

rm_mark rm_mark_heap(rm_arena *arena, const rm_heap *heap) {
    rm_mark mark = {.kinds = rm_alloc(arena, heap->types.count, sizeof(rm_marked_class)),
                    .kind_count = heap->types.count};
    size_t total = 0;
    for (size_t i = 0; i < heap->types.count; i++) {
        const rm_heap_type *type = &heap->types.items[i];
        mark.kinds[i] =
            (rm_marked_class){rm_copy_string(arena, type->cls->name, strlen(type->cls->name)),
                              type->cls->address, identity_of(type), type->live};
        total += type->live;
    }
    mark.addresses = rm_alloc(arena, total, sizeof(uint64_t));
    mark.classes = rm_alloc(arena, total, sizeof(uint32_t));
    rm_object_walk walk = {.heap = heap};
    for (const rm_node *node; mark.count < total && (node = rm_next_object(&walk)); mark.count++) {
        mark.addresses[mark.count] = rm_node_address(node);
        mark.classes[mark.count] = node->type;
    }
    return mark;
}

static bool was_marked(rm_object_walk *walk, const rm_node *node) {
    const rm_mark *mark = walk->since;
    while (walk->marked < mark->count && mark->addresses[walk->marked] < rm_node_address(node))
        walk->marked++;
    if (walk->marked == mark->count || mark->addresses[walk->marked] != rm_node_address(node))
        return false;
    uint32_t kind = mark->classes[walk->marked];
    if (mark->kinds[kind].identity != identity_of(rm_type_of(walk->heap, node)))
        return false;
    if (walk->survivors)
        walk->survivors[kind]++;
    return true;
}

const rm_node *rm_next_object(rm_object_walk *walk) {
    while (walk->node < walk->heap->nodes.count) {
        const rm_node *node = &walk->heap->nodes.items[walk->node++];
        if (rm_kind_of(node) == RM_NODE_OBJECT && !(walk->since && was_marked(walk, node)))
            return node;
    }
    return NULL;
}

static int by_class(const void *left, const void *right) {
    const rm_census_row *a = left, *b = right;
    return RM_ORDER(a->class_address, b->class_address);
}

static int by_bytes(const void *left, const void *right) {
    const rm_census_row *a = left, *b = right;
    return a->bytes != b->bytes   ? RM_ORDER(b->bytes, a->bytes)
           : a->count != b->count ? RM_ORDER(b->count, a->count)
                                  : strcmp(a->name, b->name);
}

static void add_to(rm_census_row *sum, const rm_census_row *row) {
    sum->count += row->count;
    sum->bytes += row->bytes;
    sum->possible += row->possible;
    sum->gone += row->gone;
    sum->instance_size = sum->instance_size ? sum->instance_size : row->instance_size;
}

// Makes one row of those of each class.
static void merge(rm_census *census) {
    rm_census_row *rows = census->rows.items;
    if (!rows)
        return;
    qsort(rows, census->rows.count, sizeof *rows, by_class);
    size_t kept = 0;
    for (size_t i = 0; i < census->rows.count; i++) {
        add_to(&census->total, &rows[i]);
        if (kept && rows[kept - 1].class_address == rows[i].class_address)
            add_to(&rows[kept - 1], &rows[i]);
        else if (rows[i].count || rows[i].possible || rows[i].gone)
            rows[kept++] = rows[i];
    }
    census->rows.count = kept;
    qsort(rows, kept, sizeof *rows, by_bytes);
}

rm_census rm_take_census(rm_arena *arena, const rm_heap *heap, const rm_mark *since) {
    rm_census census = {0};
    uint64_t *appeared = rm_alloc(arena, heap->types.count, sizeof *appeared);
    if (since) {
        rm_object_walk walk = {heap, since, 0, 0, rm_alloc(arena, since->kind_count, 8)};
        for (const rm_node *node; (node = rm_next_object(&walk));)
            appeared[node->type]++;
        for (size_t i = 0; i < since->kind_count; i++)
            RM_PUSH(arena, census.rows,
                    (rm_census_row){.name = since->kinds[i].name,
                                    .class_address = since->kinds[i].address,
                                    .gone = since->kinds[i].count - walk.survivors[i]});
    }
    for (size_t i = 0; i < heap->types.count; i++) {
        const rm_heap_type *type = &heap->types.items[i];
        uint64_t count = since ? appeared[i] : type->live;
        RM_PUSH(arena, census.rows,
                (rm_census_row){type->cls->name, type->cls->address,
                                type->decoder->is_closure ? 0 : type->size, count,
                                count * type->malloc_size, since ? 0 : type->possible, 0});
    }
    merge(&census);
    return census;
}
