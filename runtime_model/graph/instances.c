#include "runtime_model/graph/instances.h"

#include "runtime_model/graph/groups.h"

#include <stdlib.h>

static rm_instance instance_at(const rm_usage_question *question, const rm_node *node) {
    const rm_heap *heap = question->heap;
    uint32_t number = (uint32_t)(node - heap->nodes.items);
    return (rm_instance){
        .address = rm_node_address(node),
        .type = rm_type_of(heap, node),
        .bytes = rm_node_bytes(heap, node),
        .retained = question->dominators ? rm_bytes_kept_by(question->dominators, number) : 0,
        .node = number};
}

static int by_retained(const void *left, const void *right) {
    const rm_instance *a = left, *b = right;
    if (a->retained != b->retained)
        return RM_ORDER(b->retained, a->retained);
    return RM_ORDER(a->address, b->address);
}

static uint64_t retained_by_all(rm_arena *arena, const rm_usage_question *question,
                                const rm_instance_list *list) {
    uint32_t *group_of = rm_new_grouping(arena, question->graph);
    for (size_t i = 0; i < list->count; i++)
        group_of[list->items[i].node] = 0;
    uint64_t retained =
        rm_retained_by_groups(arena, question->graph, question->dominators, group_of, 1)[0];
    rm_release(arena, group_of);
    return retained;
}

static void read_counts(const rm_heap *heap, rm_instance_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        rm_instance *instance = &list->items[i];
        rm_retain_count count = rm_node_retains(heap, &heap->nodes.items[instance->node]);
        instance->is_pinned = count.is_pinned;
        instance->certainty = count.certainty;
        instance->home = count.home;
        instance->retain_count = count.total;
    }
}

static void list_live(rm_arena *arena, const rm_usage_question *question, const bool *is_selected,
                      uint64_t limit, rm_instances *found) {
    rm_instance_list *list = &found->live;
    bool needs_all = question->dominators != NULL;
    rm_object_walk walk = {.heap = question->heap, .since = question->since};
    for (const rm_node *node; (needs_all || list->count < limit) && (node = rm_next_object(&walk));)
        if (is_selected[node->type])
            RM_PUSH(arena, *list, instance_at(question, node));
    if (needs_all && list->count) {
        found->retained = retained_by_all(arena, question, list);
        qsort(list->items, list->count, sizeof(rm_instance), by_retained);
        list->count = rm_min(list->count, limit);
    }
    read_counts(question->heap, list);
}

static void list_possible(rm_arena *arena, const rm_usage_question *question,
                          const bool *is_selected, uint64_t limit, rm_instances *found) {
    const rm_heap *heap = question->heap;
    uint64_t wanted = rm_min(found->usage.objects.possible, limit);
    for (size_t i = 0; i < heap->nodes.count && found->possible.count < wanted; i++) {
        const rm_node *node = &heap->nodes.items[i];
        if (rm_kind_of(node) == RM_NODE_POSSIBLE && is_selected[node->type])
            RM_PUSH(arena, found->possible, instance_at(question, node));
    }
}

rm_instances rm_find_instances(rm_arena *arena, const rm_usage_question *question, uint64_t limit) {
    const rm_heap *heap = question->heap;
    rm_instances found = {.usage = rm_find_usage(arena, question)};
    const bool *is_selected = rm_select_types(arena, heap, &question->selection);
    list_live(arena, question, is_selected, limit, &found);
    list_possible(arena, question, is_selected, limit, &found);

    rm_selection wider = question->selection;
    wider.with_subclasses = true;
    const bool *is_related = rm_select_types(arena, heap, &wider);
    for (size_t i = 0; i < heap->types.count; i++)
        if (is_related[i] && !is_selected[i])
            found.in_subclasses += heap->types.items[i].live;
    return found;
}
