#define _GNU_SOURCE // strcasestr
#include "runtime_model/graph/advice.h"

#include "runtime_model/graph/fields.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

// How likely each kind of fix is to be the right one, and what adds to that or takes from it.
enum {
    LIKELY_CAPTURE = 60,
    LIKELY_BACK_REFERENCE = 50,
    LIKELY_CLEARING = 30,
    LIKELY_REMOVAL = 20,
    LIKELY_ANY_IVAR = 10,

    CAPTURES_ITS_OWN_CLASS = 5,
    HOLDS_WHAT_OTHERS_SHARE = 5,
    WRAPS_ANOTHER_BLOCK = -35,
    IN_A_DEPENDENCY = -100,
};

// One field of the tangle.
typedef struct candidate {
    rm_fix fix;
    bool has_fix;
    bool is_chosen; // as the first fix of some cycle
    int likelihood;
    uint64_t code;       // of the block that has the capture, or 0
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
    rm_request *request;
    const rm_cycles *cycles;
    rm_map candidates; // by field
    rm_map wrappers;   // the code of each block that holds another block of the tangle
} adviser;

static bool has_any(const char *text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcasestr(text, words[i]))
            return true;
    return false;
}

// Where package managers put other people's source.
static bool is_in_dependency(const adviser *a, rm_source_line source) {
    static const char *const folders[] = {"/Pods/",         "/Carthage/",    "/SourcePackages/",
                                          "/checkouts/",    "/third_party/", "/ThirdParty/",
                                          "/node_modules/", "/vendor/"};
    return source.directory &&
           has_any(rm_format(a->arena, "/%s/", source.directory), folders, RM_COUNT_OF(folders));
}

// A library that comes without line tables is hardly the user's own.
static int likelihood_of_origin(const adviser *a, uint64_t address, rm_source_line source) {
    rm_place place;
    bool is_in_library = rm_locate(a->request, address, &place) && place.image_index > 0;
    bool is_foreign = source.file ? is_in_dependency(a, source) : is_in_library;
    return is_foreign ? IN_A_DEPENDENCY : 0;
}

static bool is_in_system_image(const adviser *a, uint64_t address) {
    rm_place place;
    return rm_locate(a->request, address, &place) && rm_is_system_image(&place.image);
}

static bool names_a_back_reference(const char *name) {
    static const char *const words[] = {"delegate", "datasource", "parent",   "owner",
                                        "target",   "observer",   "listener", "prev"};
    return has_any(name, words, RM_COUNT_OF(words));
}

// Whether `function` is a method, such as "-[Client(Sync) start]", of the class or a superclass.
static bool is_method_of(const adviser *a, const char *function, const rm_class *cls) {
    if (!function || strncmp(function, "-[", 2) != 0)
        return false;
    const char *name = function + 2;
    return rm_inherits_from(cls, rm_copy_string(a->arena, name, strcspn(name, "( ")));
}

static rm_source_line source_of_method(const adviser *a, const rm_class *cls,
                                       const char *selector) {
    rm_place place;
    if (!rm_locate(a->request, cls->address, &place))
        return (rm_source_line){0};
    const char *symbol = rm_format(a->arena, "-[%s %s]", cls->name, selector);
    return rm_source_at(a->request, rm_image_symbol(a->request, place.image_index, symbol));
}

// The compiler gives both accessors that it writes the line of their property. With any other
// getter, only the file of the class is known, and the line is left 0.
static rm_source_line source_of_ivar(const adviser *a, const rm_ivar *ivar) {
    const char *name = ivar->name + (ivar->name[0] == '_');
    char *setter = rm_format(a->arena, "set%s:", name);
    if (setter[3] >= 'a' && setter[3] <= 'z')
        setter[3] += 'A' - 'a';
    rm_source_line of_getter = source_of_method(a, ivar->owner, name);
    if (of_getter.line && of_getter.line == source_of_method(a, ivar->owner, setter).line)
        return of_getter;
    rm_source_line of_class = source_of_method(a, ivar->owner, ".cxx_destruct");
    of_class.line = 0;
    return of_class;
}

static const char *name_of_held(const rm_heap_type *held) {
    if (held->decoder->is_closure)
        return "block";
    const char *observed = rm_observed_class(held->cls);
    return observed ? observed : held->cls->name;
}

// Begins a fix in an ivar. False when the link is none of an ivar that the user can change.
static bool begin_ivar_fix(const adviser *a, rm_link link, candidate *c) {
    const rm_heap_type *type = rm_type_at(a->graph, link.from);
    const rm_ivar *ivar = rm_ivar_of(a->graph, link);
    if (!ivar || type->decoder->is_closure || rm_is_system_class(a->request, ivar->owner))
        return false;
    rm_source_line source = source_of_ivar(a, ivar);
    c->fix = (rm_fix){.class_name = ivar->owner->name,
                      .name = rm_path_in_ivar(a->arena, ivar, UINT64_C(8) * link.edge.label),
                      .source = source.line ? source : (rm_source_line){0},
                      .is_swift = ivar->owner->is_swift};
    c->likelihood = likelihood_of_origin(a, ivar->owner->address, source);
    return true;
}

static bool begin_capture_fix(const adviser *a, const rm_heap_type *block, candidate *c) {
    if (is_in_system_image(a, block->closure.code))
        return false;
    c->code = block->closure.code;
    c->fix = (rm_fix){.function = block->closure.function,
                      .source = rm_source_at(a->request, block->closure.code)};
    c->likelihood = likelihood_of_origin(a, c->code, c->fix.source);
    return true;
}

static bool finish_fix(candidate *c, rm_fix_kind kind, const rm_heap_type *held, int likelihood) {
    c->fix.kind = kind;
    c->fix.held = held ? name_of_held(held) : NULL;
    c->likelihood += likelihood;
    return true;
}

static bool propose_for_capture(const adviser *a, rm_link link, candidate *c) {
    const rm_heap_type *block = rm_type_at(a->graph, link.from);
    const rm_heap_type *held = rm_type_at(a->graph, link.edge.to);
    if (!begin_capture_fix(a, block, c))
        return false;
    if (!held)
        return finish_fix(c, RM_CLEAR_BLOCK_VARIABLE, NULL, LIKELY_CAPTURE);
    if (held->decoder->is_closure || held->decoder->elements)
        return false;
    int bonus = is_method_of(a, block->closure.function, held->cls) ? CAPTURES_ITS_OWN_CLASS : 0;
    return finish_fix(c, RM_CAPTURE_WEAKLY, held, LIKELY_CAPTURE + bonus);
}

// `next` is the link after this one.
static bool propose_for_ivar(const adviser *a, rm_link link, rm_link next, candidate *c) {
    const rm_heap_type *held = rm_type_at(a->graph, link.edge.to);
    if (!held || !begin_ivar_fix(a, link, c))
        return false;
    if (held->decoder->is_closure)
        return finish_fix(c, RM_CLEAR_IVAR, held, LIKELY_CLEARING);
    if (held->decoder->elements)
        return finish_fix(c, RM_REMOVE_ELEMENT, rm_type_at(a->graph, next.edge.to), LIKELY_REMOVAL);
    int likelihood = names_a_back_reference(c->fix.name) ? LIKELY_BACK_REFERENCE : LIKELY_ANY_IVAR;
    // A weak reference is no use to the only owner of an object.
    if (rm_kept_count(&a->graph->heap->nodes.items[link.edge.to]) > 1)
        likelihood += HOLDS_WHAT_OTHERS_SHARE;
    return finish_fix(c, RM_MAKE_WEAK, held, likelihood);
}

static bool propose_for_association(const adviser *a, rm_link link, candidate *c) {
    if (is_in_system_image(a, a->graph->associations.items[link.edge.label].key))
        return false;
    rm_holding holding = rm_describe_link(a->arena, a->graph, link);
    c->fix = (rm_fix){.class_name = holding.class_name, .name = holding.name};
    return finish_fix(c, RM_REMOVE_ASSOCIATION, rm_type_at(a->graph, link.edge.to), LIKELY_REMOVAL);
}

static bool propose(const adviser *a, rm_link link, rm_link next, candidate *c) {
    const rm_heap_type *type = rm_type_at(a->graph, link.from);
    if (!a->cycles->is_certain || !type)
        return false;
    if (link.edge.role == RM_ROLE_ASSOCIATION)
        return propose_for_association(a, link, c);
    if (type->decoder->is_closure)
        return propose_for_capture(a, link, c);
    return propose_for_ivar(a, link, next, c);
}

static candidate *candidate_at(adviser *a, rm_cycle cycle, size_t member) {
    rm_link link = rm_cycle_link(a->graph, a->cycles, cycle, member);
    uint64_t field = rm_field_of(a->graph, link);
    candidate *c = rm_map_get(&a->candidates, field);
    if (c)
        return c;
    c = rm_alloc(a->arena, 1, sizeof *c);
    c->order = a->candidates.count;
    rm_link next = rm_cycle_link(a->graph, a->cycles, cycle, (member + 1) % cycle.length);
    c->has_fix = propose(a, link, next, c);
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
        if (c && c->code && rm_map_get(&a->wrappers, c->code))
            c->likelihood += WRAPS_ANOTHER_BLOCK;
    }
}

static int by_likelihood(const void *left, const void *right) {
    const candidate *a = ((const passage *)left)->candidate;
    const candidate *b = ((const passage *)right)->candidate;
    if (a->likelihood != b->likelihood)
        return RM_ORDER(b->likelihood, a->likelihood);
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

// The member after the link that the first fix removes.
static size_t first_member(const adviser *a, const ranked_cycle *ranked) {
    if (a->cycles->through != RM_NO_NODE || !ranked->passages.count)
        return 0;
    passage best = ranked->passages.items[0];
    rm_fix_kind kind = best.candidate->fix.kind;
    bool is_indirect = kind == RM_REMOVE_ELEMENT || kind == RM_CLEAR_BLOCK_VARIABLE;
    return best.member + (is_indirect ? 2 : 1);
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
    describe_steps(a, ranked, &explained);
    for (size_t i = 0; i < explained.fix_count; i++)
        explained.fixes[i] = ranked->passages.items[i].candidate->fix;
    if (explained.fix_count) {
        candidate *first = ranked->passages.items[0].candidate;
        explained.repeats_fix = first->is_chosen;
        first->is_chosen = true;
    }
    return explained;
}

rm_explanation rm_explain_tangle(rm_arena *arena, const rm_graph *graph, const rm_cycles *cycles,
                                 const rm_tangle *tangle) {
    adviser a = {.arena = arena, .graph = graph, .request = graph->heap->request, .cycles = cycles};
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
