#include "runtime_model/graph/advice.h"

#include "runtime_model/graph/closures.h"
#include "runtime_model/graph/count_evidence.h"
#include "runtime_model/graph/fields.h"
#include "runtime_model/graph/held.h"

#include <stdlib.h>

// What takes from the likelihood of a fix in a block that holds another.
enum { WRAPS_ANOTHER_BLOCK = -35 };

// One field of the tangle.
typedef struct candidate {
    rm_proposal proposal;
    bool has_fix;
    bool is_chosen;      // as the first fix of some cycle
    size_t cycles;       // how many of the tangle's pass through the field
    size_t last_counted; // the number of the last of those
    size_t order;        // in which the fields were met
} candidate;

// Where a cycle passes through a field.
typedef struct passage {
    candidate *candidate;
    uint32_t member;
} passage;

typedef struct ranked_cycle {
    rm_cycle cycle;
    RM_ARRAY(passage) passages; // those with a fix, the likeliest first
} ranked_cycle;

typedef struct adviser {
    rm_arena *arena;
    const rm_graph *graph;
    const rm_cycles *cycles;
    rm_map candidates; // by field
    rm_map wrappers;   // the code of each block that holds another block of the tangle
} adviser;

static candidate *candidate_at(adviser *a, rm_cycle cycle, size_t member) {
    rm_link link = rm_cycle_link(a->graph, a->cycles, cycle, member);
    uint64_t field = rm_field_of(a->graph, link);
    candidate *c = rm_map_get(&a->candidates, field);
    if (c)
        return c;
    c = rm_alloc(a->arena, 1, sizeof *c);
    c->order = a->candidates.count;
    size_t before = (member + cycle.length - 1) % cycle.length, after = (member + 1) % cycle.length;
    size_t earlier = (before + cycle.length - 1) % cycle.length;
    rm_cycle_links links = {rm_cycle_link(a->graph, a->cycles, cycle, earlier),
                            rm_cycle_link(a->graph, a->cycles, cycle, before), link,
                            rm_cycle_link(a->graph, a->cycles, cycle, after)};
    // A timer lets go when it is invalidated, however strongly it held on.
    bool may_advise = a->cycles->is_certain || rm_breaks_cycle(rm_teardown_of(a->graph, link));
    c->has_fix = may_advise && rm_propose_fix(a->arena, a->graph, links, &c->proposal);
    rm_map_put(a->arena, &a->candidates, field, c);

    const rm_heap_type *from = rm_type_at(a->graph, link.from);
    const rm_heap_type *to = rm_type_at(a->graph, link.edge.to);
    if (from && to && from->decoder->is_closure && to->decoder->is_closure)
        rm_map_put(a->arena, &a->wrappers, from->closure.code, c);
    return c;
}

// `number` counts the tangle's cycles from 1.
static ranked_cycle find_passages(adviser *a, rm_cycle cycle, size_t number) {
    ranked_cycle ranked = {.cycle = cycle};
    for (uint32_t member = 0; member < cycle.length; member++) {
        candidate *c = candidate_at(a, cycle, member);
        if (!c->has_fix || c->last_counted == number)
            continue;
        c->last_counted = number;
        c->cycles++;
        RM_PUSH(a->arena, ranked.passages, (passage){c, member});
    }
    return ranked;
}

// A block that wraps another is a library's plumbing, and the one inside it the caller's own code.
static void demote_wrappers(adviser *a) {
    for (size_t i = 0; i < rm_map_capacity(&a->candidates); i++) {
        candidate *c = a->candidates.entries[i].value;
        if (c && c->proposal.code && rm_map_get(&a->wrappers, c->proposal.code))
            c->proposal.likelihood += WRAPS_ANOTHER_BLOCK;
    }
}

static int by_likelihood(const void *left, const void *right) {
    const candidate *a = ((const passage *)left)->candidate;
    const candidate *b = ((const passage *)right)->candidate;
    if (a->proposal.likelihood != b->proposal.likelihood)
        return RM_ORDER(b->proposal.likelihood, a->proposal.likelihood);
    if (a->cycles != b->cycles)
        return RM_ORDER(b->cycles, a->cycles);
    return RM_ORDER(a->order, b->order);
}

static int by_first_fix(const void *left, const void *right) {
    const ranked_cycle *a = left, *b = right;
    int order = a->passages.count && b->passages.count
                    ? by_likelihood(a->passages.items, b->passages.items)
                    : RM_ORDER(b->passages.count, a->passages.count);
    if (!order)
        order = RM_ORDER(a->cycle.length, b->cycle.length);
    return order ? order : RM_ORDER(a->cycle.first_step, b->cycle.first_step);
}

// A Swift box or task is part of the value that holds it, so no cycle is told from there.
static bool is_part_of_holder(const rm_graph *graph, uint32_t node) {
    const rm_heap_type *type = rm_type_at(graph, node);
    return rm_is_box(graph, node) || (type && type->cls->swift_kind == RM_SWIFT_TASK);
}

// The member after the link that the first fix removes.
static size_t first_member(const adviser *a, const ranked_cycle *ranked) {
    if (a->cycles->through != RM_NO_NODE || !ranked->passages.count)
        return 0;
    passage best = ranked->passages.items[0];
    size_t first = best.member + best.candidate->proposal.reach + 1;
    size_t length = ranked->cycle.length, last = first + length - 1;
    // What follows a timer or a source is its handler, which says less than what that holds.
    bool needs_instance = best.candidate->proposal.fix.kind == RM_TEAR_DOWN;
    for (; first < last; first++) {
        uint32_t node = rm_cycle_link(a->graph, a->cycles, ranked->cycle, first % length).from;
        if (needs_instance ? rm_is_instance(a->graph, node) : !is_part_of_holder(a->graph, node))
            break;
    }
    return first;
}

static void describe_steps(const adviser *a, const ranked_cycle *ranked,
                           rm_explained_cycle *explained) {
    rm_cycle cycle = ranked->cycle;
    size_t first = first_member(a, ranked);
    bool is_long = cycle.length > RM_STEPS_EXPLAINED + 1;
    for (size_t i = 0; i < cycle.length; i++) {
        size_t member = (first + i) % cycle.length;
        rm_step step = {.link = rm_cycle_link(a->graph, a->cycles, cycle, member),
                        .edge = a->cycles->steps.items[cycle.first_step + member]};
        step.holding = rm_describe_link(a->arena, a->graph, step.link);
        if (is_long && i + 1 == RM_STEPS_EXPLAINED / 2)
            step.skipped = cycle.length - RM_STEPS_EXPLAINED;
        RM_PUSH(a->arena, explained->steps, step);
        i += step.skipped;
    }
}

static rm_explained_cycle explain_cycle(const adviser *a, const ranked_cycle *ranked) {
    rm_explained_cycle explained = {.fix_count = rm_min(ranked->passages.count, RM_FIXES_OFFERED)};
    const uint32_t *steps = a->cycles->steps.items + ranked->cycle.first_step;
    explained.is_certain = a->cycles->is_certain;
    explained.is_suggested_by_counts =
        rm_counts_point_to_cycle(a->graph, steps, ranked->cycle.length);
    describe_steps(a, ranked, &explained);
    for (size_t i = 0; i < explained.fix_count; i++)
        explained.fixes[i] = ranked->passages.items[i].candidate->proposal.fix;
    if (explained.fix_count) {
        candidate *first = ranked->passages.items[0].candidate;
        explained.repeats_fix = first->is_chosen;
        first->is_chosen = true;
    }
    return explained;
}

rm_explanation rm_explain_tangle(rm_arena *arena, const rm_graph *graph, const rm_cycles *cycles,
                                 const rm_tangle *tangle) {
    adviser a = {.arena = arena, .graph = graph, .cycles = cycles};
    size_t count = tangle->cycle_count;
    ranked_cycle *ranked = rm_alloc(arena, count, sizeof *ranked);
    for (size_t i = 0; i < count; i++)
        ranked[i] = find_passages(&a, cycles->cycles.items[tangle->first_cycle + i], i + 1);
    demote_wrappers(&a);
    for (size_t i = 0; i < count; i++)
        if (ranked[i].passages.count)
            qsort(ranked[i].passages.items, ranked[i].passages.count, sizeof(passage),
                  by_likelihood);
    qsort(ranked, count, sizeof *ranked, by_first_fix);

    rm_explanation explanation = {0};
    for (size_t i = 0; i < count; i++)
        RM_PUSH(arena, explanation, explain_cycle(&a, &ranked[i]));
    return explanation;
}
