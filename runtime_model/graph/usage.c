#include "runtime_model/graph/usage.h"

#include "runtime_model/graph/groups.h"
#include "runtime_model/heap/buffers.h"

#include <fnmatch.h>
#include <stdlib.h>

static bool matches(const char *glob, const char *name) {
    return name && fnmatch(glob, name, 0) == 0;
}

static bool is_named(const rm_selection *selection, const rm_class *cls) {
    if (selection->glob)
        return matches(selection->glob, cls->name) || matches(selection->glob, cls->runtime_name);
    for (size_t i = 0; i < selection->classes.count; i++)
        if (selection->classes.items[i]->address == cls->address)
            return true;
    return false;
}

static bool selects_all(const rm_selection *selection) {
    return !selection->glob && !selection->classes.count;
}

static bool is_selected(const rm_selection *selection, const rm_class *cls) {
    if (selects_all(selection))
        return true;
    for (; cls; cls = cls->superclass) {
        if (is_named(selection, cls))
            return true;
        if (!selection->with_subclasses && !rm_observed_class(cls))
            break;
    }
    return false;
}

typedef struct tally {
    rm_arena *arena;
    const rm_usage_question *question;
    const rm_heap *heap;
    rm_usage usage;
    bool *is_selected;     // for each type
    size_t *row_of_type;   // for each selected type: its class's row, counted from 1
    uint32_t *row_of_node; // null unless retained bytes are wanted
} tally;

// A class whose instances are all gone has no type in this heap, and may even have been unloaded.
static bool is_row_selected(const tally *t, const rm_census_row *row) {
    const rm_selection *selection = &t->question->selection;
    if (selects_all(selection))
        return true;
    const rm_class *cls = rm_class_at(t->heap->request, row->class_address);
    if (cls)
        return is_selected(selection, cls);
    return selection->glob && matches(selection->glob, row->name);
}

static void add_row(tally *t, rm_usage_row row) {
    rm_census_row *sum = row.is_of_buffers ? &t->usage.buffers : &t->usage.objects;
    sum->count += row.counts.count;
    sum->bytes += row.counts.bytes;
    sum->possible += row.counts.possible;
    sum->gone += row.counts.gone;
    t->usage.classes += !row.is_of_buffers && row.counts.count;
    RM_PUSH(t->arena, t->usage.rows, row);
}

static void add_classes(tally *t) {
    rm_census census = rm_take_census(t->arena, t->heap, t->question->since);
    for (size_t i = 0; i < census.rows.count; i++)
        if (is_row_selected(t, &census.rows.items[i]))
            add_row(t, (rm_usage_row){.counts = census.rows.items[i]});
    if (selects_all(&t->question->selection))
        t->usage.buffers.gone = census.plain.gone;
}

static void find_rows_of_types(tally *t) {
    rm_map rows = {0}; // by key
    for (size_t i = 0; i < t->usage.rows.count; i++)
        rm_map_put(t->arena, &rows, t->usage.rows.items[i].counts.key, &t->usage.rows.items[i]);
    t->row_of_type = rm_alloc(t->arena, t->heap->types.count, sizeof(size_t));
    for (size_t i = 0; i < t->heap->types.count; i++) {
        const rm_usage_row *row = rm_map_get(&rows, rm_row_key(t->heap->types.items[i].cls));
        t->row_of_type[i] = row ? (size_t)(row - t->usage.rows.items) + 1 : 0;
    }
}

static void group_objects(tally *t) {
    rm_object_walk walk = {.heap = t->heap, .since = t->question->since};
    for (const rm_node *node; (node = rm_next_object(&walk));)
        if (t->row_of_type[node->type])
            t->row_of_node[node - t->heap->nodes.items] =
                (uint32_t)(t->row_of_type[node->type] - 1);
}

static bool is_holder_selected(const tally *t, const rm_buffer *buffer) {
    if (selects_all(&t->question->selection))
        return true;
    return buffer->holder != RM_NO_NODE &&
           t->is_selected[t->heap->nodes.items[buffer->holder].type];
}

// Takes the buffers in order. The walk stops just after each block that is new.
static bool is_new(rm_object_walk *walk, const rm_buffer *buffer) {
    if (!walk->since)
        return true;
    while (walk->node <= buffer->node)
        if (!rm_next_block(walk))
            walk->node = SIZE_MAX;
    return walk->node == (size_t)buffer->node + 1;
}

// Storage that has an owner counts as a buffer, unless its own class was asked for. Returns whether
// it does.
static bool move_storage(tally *t, const rm_buffer *buffer) {
    const rm_node *node = &t->heap->nodes.items[buffer->node];
    size_t row = t->row_of_type[node->type];
    if (!buffer->owner || !row)
        return buffer->owner;
    if (!selects_all(&t->question->selection))
        return false;
    rm_census_row *counts = &t->usage.rows.items[row - 1].counts;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only an added row has a number
    counts->count--;
    counts->bytes -= rm_node_bytes(t->heap, node);
    t->usage.objects.count--;
    t->usage.objects.bytes -= rm_node_bytes(t->heap, node);
    t->usage.classes -= !counts->count;
    return true;
}

static void drop_empty_rows(rm_usage *usage) {
    size_t kept = 0;
    for (size_t i = 0; i < usage->rows.count; i++) {
        const rm_census_row *counts = &usage->rows.items[i].counts;
        if (counts->count || counts->possible || counts->gone)
            usage->rows.items[kept++] = usage->rows.items[i];
    }
    usage->rows.count = kept;
}

static void add_buffers(tally *t) {
    rm_buffers found = rm_find_buffers(t->arena, t->heap);
    size_t *row_numbers = rm_alloc(t->arena, found.owners.count, sizeof(size_t)); // from 1
    rm_object_walk walk = {.heap = t->heap, .since = t->question->since};
    for (size_t i = 0; i < found.buffers.count; i++) {
        const rm_buffer *buffer = &found.buffers.items[i];
        if (!is_holder_selected(t, buffer) || !is_new(&walk, buffer))
            continue;
        if (rm_has_type(&t->heap->nodes.items[buffer->node]) && !move_storage(t, buffer))
            continue;
        if (!row_numbers[buffer->owner]) {
            const char *owner = found.owners.items[buffer->owner];
            add_row(t, (rm_usage_row){.counts.name = owner, .is_of_buffers = true});
            row_numbers[buffer->owner] = t->usage.rows.count;
        }
        size_t row = row_numbers[buffer->owner] - 1;
        uint64_t bytes = rm_node_bytes(t->heap, &t->heap->nodes.items[buffer->node]);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only an added row has a number
        t->usage.rows.items[row].counts.count++;
        t->usage.rows.items[row].counts.bytes += bytes;
        t->usage.buffers.count++;
        t->usage.buffers.bytes += bytes;
        if (t->row_of_node)
            t->row_of_node[buffer->node] = (uint32_t)row;
    }
    rm_release(t->arena, found.buffers.items);
}

static void add_retained(tally *t) {
    const rm_usage_question *question = t->question;
    uint64_t *retained = rm_retained_by_groups(t->arena, question->graph, question->dominators,
                                               t->row_of_node, t->usage.rows.count);
    for (size_t i = 0; i < t->usage.rows.count; i++)
        t->usage.rows.items[i].retained = retained[i];
    rm_release(t->arena, t->row_of_node);
}

static int by_weight(const void *left, const void *right) {
    const rm_usage_row *a = left, *b = right;
    if (a->retained != b->retained)
        return RM_ORDER(b->retained, a->retained);
    if (a->counts.bytes != b->counts.bytes)
        return RM_ORDER(b->counts.bytes, a->counts.bytes);
    if (a->counts.count != b->counts.count)
        return RM_ORDER(b->counts.count, a->counts.count);
    return strcmp(a->counts.name ? a->counts.name : "", b->counts.name ? b->counts.name : "");
}

rm_selection rm_select_name(rm_arena *arena, const rm_heap *heap, const char *name) {
    rm_selection selection = {0};
    for (size_t i = 0; i < heap->types.count; i++)
        if (strcmp(heap->types.items[i].cls->name, name) == 0)
            RM_PUSH(arena, selection.classes, heap->types.items[i].cls);
    // As a glob, it selects nothing instead of everything.
    selection.glob = selection.classes.count ? NULL : name;
    return selection;
}

bool *rm_select_types(rm_arena *arena, const rm_heap *heap, const rm_selection *selection) {
    bool *selected = rm_alloc(arena, heap->types.count, sizeof(bool));
    for (size_t i = 0; i < heap->types.count; i++)
        selected[i] = is_selected(selection, heap->types.items[i].cls);
    return selected;
}

rm_usage rm_find_usage(rm_arena *arena, const rm_usage_question *question) {
    tally t = {.arena = arena,
               .question = question,
               .heap = question->heap,
               .is_selected = rm_select_types(arena, question->heap, &question->selection)};
    add_classes(&t);
    find_rows_of_types(&t);
    if (question->dominators) {
        t.row_of_node = rm_new_grouping(arena, question->graph);
        group_objects(&t);
    }
    add_buffers(&t);
    if (question->dominators)
        add_retained(&t);
    drop_empty_rows(&t.usage);
    if (t.usage.rows.count)
        qsort(t.usage.rows.items, t.usage.rows.count, sizeof(rm_usage_row), by_weight);
    return t.usage;
}
