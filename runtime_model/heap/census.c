#include "runtime_model/heap/census.h"

#include <stdlib.h>

typedef struct rm_marked_class {
    const char *name;
    uint64_t address, row_key;
    uint64_t identity;
    uint64_t count;
} rm_marked_class;

typedef struct rm_marked_block {
    uint64_t address;
    uint32_t class_index; // the mark's class_count for a plain block
    uint32_t words;
} rm_marked_block;

// What stays the same for an object's whole life.
static uint64_t identity_of(const rm_heap_type *type) {
    return type->decoder->is_closure      ? type->closure.code
           : rm_observed_class(type->cls) ? type->cls->superclass_address
                                          : type->cls->address;
}

rm_mark rm_mark_heap(rm_arena *arena, const rm_heap *heap) {
    rm_mark mark = {.blocks = rm_alloc(arena, heap->nodes.count, sizeof(rm_marked_block)),
                    .classes = rm_alloc(arena, heap->types.count, sizeof(rm_marked_class)),
                    .class_count = heap->types.count};
    for (size_t i = 0; i < heap->types.count; i++) {
        const rm_heap_type *type = &heap->types.items[i];
        const char *name = rm_copy_string(arena, type->cls->name, strlen(type->cls->name));
        mark.classes[i] = (rm_marked_class){name, type->cls->address, rm_row_key(type->cls),
                                            identity_of(type), type->live};
    }
    rm_object_walk walk = {.heap = heap};
    for (const rm_node *node; (node = rm_next_block(&walk));) {
        uint32_t class_index = rm_has_type(node) ? node->type : (uint32_t)mark.class_count;
        mark.blocks[mark.count++] =
            (rm_marked_block){rm_node_address(node), class_index, node->words};
        mark.plain_count += !rm_has_type(node);
    }
    return mark;
}

static bool is_same_block(const rm_object_walk *walk, const rm_marked_block *marked,
                          const rm_node *node) {
    const rm_mark *mark = walk->since;
    if (marked->address != rm_node_address(node))
        return false;
    if (marked->class_index == mark->class_count)
        return !rm_has_type(node) && marked->words == node->words;
    return rm_has_type(node) &&
           mark->classes[marked->class_index].identity == identity_of(rm_type_of(walk->heap, node));
}

static bool was_marked(rm_object_walk *walk, const rm_node *node) {
    const rm_mark *mark = walk->since;
    while (walk->marked < mark->count && mark->blocks[walk->marked].address < rm_node_address(node))
        walk->marked++;
    if (walk->marked == mark->count || !is_same_block(walk, &mark->blocks[walk->marked], node))
        return false;
    if (walk->survivors)
        walk->survivors[mark->blocks[walk->marked].class_index]++;
    return true;
}

const rm_node *rm_next_block(rm_object_walk *walk) {
    while (walk->node < walk->heap->nodes.count) {
        const rm_node *node = &walk->heap->nodes.items[walk->node++];
        bool is_counted = rm_is_live_object(node) || rm_is_plain_block(node);
        if (is_counted && !(walk->since && was_marked(walk, node)))
            return node;
    }
    return NULL;
}

const rm_node *rm_next_object(rm_object_walk *walk) {
    const rm_node *node = rm_next_block(walk);
    while (node && !rm_has_type(node))
        node = rm_next_block(walk);
    return node;
}

static int by_class(const void *left, const void *right) {
    const rm_census_row *a = left, *b = right;
    return a->key != b->key ? RM_ORDER(a->key, b->key)
                            : RM_ORDER(a->class_address, b->class_address);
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
    qsort(rows, census->rows.count, sizeof *rows, by_class);
    size_t kept = 0;
    for (size_t i = 0; i < census->rows.count; i++) {
        add_to(&census->total, &rows[i]);
        if (kept && rows[kept - 1].key == rows[i].key)
            add_to(&rows[kept - 1], &rows[i]);
        else if (rows[i].count || rows[i].possible || rows[i].gone)
            rows[kept++] = rows[i];
    }
    census->rows.count = kept;
    qsort(rows, kept, sizeof *rows, by_bytes);
}

static void count_changes(rm_arena *arena, rm_census *census, const rm_heap *heap,
                          const rm_mark *mark) {
    rm_object_walk walk = {.heap = heap, .since = mark};
    walk.survivors = rm_alloc(arena, mark->class_count + 1, sizeof(uint64_t));
    for (const rm_node *node; (node = rm_next_block(&walk));) {
        rm_census_row *row = rm_has_type(node) ? &census->rows.items[node->type] : &census->plain;
        row->count++;
        row->bytes += rm_node_bytes(heap, node);
    }
    for (size_t i = 0; i < mark->class_count; i++)
        RM_PUSH(arena, census->rows,
                (rm_census_row){.name = mark->classes[i].name,
                                .class_address = mark->classes[i].address,
                                .key = mark->classes[i].row_key,
                                .gone = mark->classes[i].count - walk.survivors[i]});
    census->plain.gone = mark->plain_count - walk.survivors[mark->class_count];
}

static void count_all(rm_census *census, const rm_heap *heap) {
    for (size_t i = 0; i < heap->types.count; i++) {
        census->rows.items[i].count = heap->types.items[i].live;
        census->rows.items[i].bytes = heap->types.items[i].live_bytes;
        census->rows.items[i].possible = heap->types.items[i].possible;
    }
    census->plain.count = heap->plain_blocks;
    census->plain.bytes = heap->plain_bytes;
}

rm_census rm_take_census(rm_arena *arena, const rm_heap *heap, const rm_mark *since) {
    size_t count = heap->types.count;
    rm_census census = {.rows = {rm_alloc(arena, count, sizeof(rm_census_row)), count, count}};
    for (size_t i = 0; i < count; i++) {
        const rm_heap_type *type = &heap->types.items[i];
        bool has_one_size =
            !type->decoder->is_closure && type->cls->swift_kind == RM_SWIFT_INSTANCE;
        census.rows.items[i] = (rm_census_row){.name = type->cls->name,
                                               .class_address = type->cls->address,
                                               .key = rm_row_key(type->cls),
                                               .instance_size = has_one_size ? type->size : 0};
    }
    if (since)
        count_changes(arena, &census, heap, since);
    else
        count_all(&census, heap);
    merge(&census);
    return census;
}
