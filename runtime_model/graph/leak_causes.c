#include "runtime_model/graph/leak_causes.h"

#include "runtime_model/graph/components.h"
#include "runtime_model/graph/count_evidence.h"
#include "runtime_model/graph/fields.h"

// Advice is best when it weighs a leak's whole tangle. A leak with more blocks than this, or after
// this many different ones, gets advice on its shortest cycle alone.
enum { LARGEST_LEAK_STUDIED = 16384, MOST_LEAKS_STUDIED = 1024 };

// A hash of a set, whatever the order of its members and however often each is added.
typedef struct set_hash {
    rm_leak_sorter *sorter;
    size_t number;
    uint64_t sum, last;
} set_hash;

static set_hash begin_set(rm_leak_sorter *sorter) {
    return (set_hash){.sorter = sorter, .number = ++sorter->sums};
}

static void add_member(set_hash *set, uint64_t member) {
    rm_leak_sorter *s = set->sorter;
    if (member == set->last)
        return;
    set->last = member;
    size_t *counted_in = rm_map_get(&s->counted, member);
    if (!counted_in) {
        counted_in = rm_alloc(s->arena, 1, sizeof *counted_in);
        rm_map_put(s->arena, &s->counted, member, counted_in);
    }
    if (*counted_in != set->number)
        set->sum += member;
    *counted_in = set->number;
}

// Adds the group if it is new.
static rm_leak_group *find_group(rm_leak_sorter *s, uint64_t detail, rm_leak_group like) {
    uint64_t evidence = rm_mix(like.cycle.is_certain, like.cycle.is_suggested_by_counts);
    uint64_t key = rm_mix(rm_mix(like.cause, evidence), detail);
    rm_leak_group *group = rm_map_get(&s->groups, key);
    if (!group) {
        group = rm_alloc(s->arena, 1, sizeof *group);
        *group = like;
        rm_map_put(s->arena, &s->groups, key, group);
    }
    return group;
}

// The fields of the leak's cycle and the types of its objects. Leaks with one outline share advice.
// 0 when no object is on the cycle: that is just a data structure.
static uint64_t outline_of(rm_leak_sorter *s, const rm_leak_parts *leak) {
    const rm_graph *graph = s->graph;
    set_hash set = begin_set(s);
    bool has_object = false;
    uint32_t from = leak->nodes[0];
    for (size_t i = 0; i < leak->cycle.count; i++) {
        rm_edge edge = graph->edges.items[leak->cycle.items[i]];
        add_member(&set, rm_field_of(graph, (rm_link){from, edge}));
        has_object |= rm_type_at(graph, from) != NULL;
        from = edge.to;
    }
    if (!has_object)
        return 0;
    for (size_t i = 0; i < rm_min(leak->count, LARGEST_LEAK_STUDIED); i++)
        if (rm_type_at(graph, leak->nodes[i]))
            add_member(&set, rm_mix(UINT64_MAX, rm_node_at(graph, leak->nodes[i])->type));
    bool is_suggested =
        !leak->is_certain && rm_counts_point_to_cycle(graph, leak->cycle.items, leak->cycle.count);
    return rm_mix(rm_mix(set.sum, leak->is_certain), is_suggested) | 1;
}

static rm_explained_cycle explain_shortest_cycle(rm_leak_sorter *s, const rm_leak_parts *leak) {
    rm_cycle cycle = {.length = (uint32_t)leak->cycle.count};
    rm_tangle tangle = {.cycle_count = 1};
    rm_cycles cycles = {.is_certain = leak->is_certain,
                        .through = RM_NO_NODE,
                        .cycles = {&cycle, 1, 1},
                        .steps = {leak->cycle.items, cycle.length, cycle.length}};
    return rm_explain_tangle(s->arena, s->graph, &cycles, &tangle).items[0];
}

static rm_explained_cycle explain(rm_leak_sorter *s, const rm_leak_parts *leak) {
    if (leak->count > LARGEST_LEAK_STUDIED || s->by_outline.count >= MOST_LEAKS_STUDIED)
        return explain_shortest_cycle(s, leak);
    uint32_t **components = &s->components[leak->is_certain];
    if (!*components)
        *components = rm_find_components(s->arena, s->graph, leak->is_certain);
    rm_cycles cycles =
        rm_find_tangle(s->arena, s->graph, *components, leak->is_certain, leak->nodes[0]);
    if (!cycles.tangles.count)
        return explain_shortest_cycle(s, leak);
    return rm_explain_tangle(s->arena, s->graph, &cycles, cycles.tangles.items).items[0];
}

// The first instance says most, and any other object more than a buffer.
static const rm_heap_type *type_of_cycle(const rm_graph *graph, const rm_explained_cycle *cycle) {
    const rm_heap_type *found = NULL;
    for (size_t i = 0; i < cycle->steps.count; i++) {
        uint32_t node = cycle->steps.items[i].link.from;
        if (rm_is_instance(graph, node))
            return rm_type_at(graph, node);
        found = found ? found : rm_type_at(graph, node);
    }
    return found;
}

static rm_leak_group *group_of_cycle(rm_leak_sorter *s, const rm_leak_parts *leak,
                                     uint64_t outline) {
    rm_leak_group *group = rm_map_get(&s->by_outline, outline);
    if (group)
        return group;
    rm_leak_group like = {.cause = RM_CAUSE_CYCLE, .cycle = explain(s, leak)};
    like.type = type_of_cycle(s->graph, &like.cycle);
    set_hash fields = begin_set(s);
    for (size_t i = 0; i < like.cycle.steps.count; i++)
        add_member(&fields, rm_field_of(s->graph, like.cycle.steps.items[i].link));
    // Subclasses share their fields, but not a group.
    uint64_t class_address = like.type ? like.type->cls->address : 0;
    group = find_group(s, rm_mix(fields.sum, class_address), like);
    rm_map_put(s->arena, &s->by_outline, outline, group);
    return group;
}

static rm_leak_group *group_of(rm_leak_sorter *s, const rm_leak_parts *leak) {
    uint64_t outline = outline_of(s, leak);
    if (outline)
        return group_of_cycle(s, leak, outline);
    uint32_t leader = leak->nodes[0];
    if (rm_kind_at(s->graph, leader) == RM_NODE_OBJECT) {
        rm_leak_group like = {.cause = RM_CAUSE_UNBALANCED, .type = rm_type_at(s->graph, leader)};
        return find_group(s, rm_node_at(s->graph, leader)->type, like);
    }
    rm_leak_group like = {.cause = RM_CAUSE_MALLOC, .block_size = rm_bytes_at(s->graph, leader)};
    return find_group(s, like.block_size, like);
}

static uint32_t example_of(const rm_graph *graph, const rm_leak_parts *leak,
                           const rm_heap_type *type) {
    for (size_t i = 0; type && i < leak->count; i++)
        if (rm_type_at(graph, leak->nodes[i]) == type)
            return leak->nodes[i];
    return leak->nodes[0];
}

rm_leak_group *rm_sort_leak(rm_leak_sorter *sorter, const rm_leak_parts *leak) {
    rm_leak_group *group = group_of(sorter, leak);
    if (group->count < RM_LEAK_EXAMPLES) {
        uint32_t example = example_of(sorter->graph, leak, group->type);
        group->examples[group->count] = rm_address_at(sorter->graph, example);
    }
    group->count++;
    return group;
}
