#include "runtime_model/graph/cycles.h"

#include "runtime_model/graph/components.h"
#include "runtime_model/graph/fields.h"
#include "runtime_model/graph/search.h"

#include <stdlib.h>

enum {
    LOOK_AHEAD = 8,
    CYCLES_IN_A_BATCH = 4096,
    SEARCH_FOR_EACH_EDGE = 4,
    // A tangle's cycles end once they have this many steps, and a few for each of its references.
    STEPS_OF_ANY_TANGLE = 4096,
    STEPS_FOR_EACH_REFERENCE = 4,
};

// A node's marks, one for each search that must not visit it twice.
enum { COUNTED = 1, ORDERED = 2, QUEUED = 4 };

typedef struct trail {
    uint32_t edge, before; // `before` is an index in the queue
} trail;

// Each stamp is the number of the last tangle of which it was true.
typedef struct field {
    uint64_t hash;
    size_t needed_in, listed_in, tried_in;
} field;

typedef struct finder {
    rm_arena *arena;
    const rm_graph *graph;
    const uint32_t *components;
    uint8_t *marks;
    uint32_t *holders; // for each node, the references to it from its own tangle
    RM_ARRAY(trail) queue;
    int64_t budget;
    rm_map fields_by_word, fields_by_hash, shapes;
    rm_cycles result;

    // Of the current tangle.
    size_t stamp;
    RM_ARRAY(uint32_t) members;
    RM_ARRAY(field *) needed; // those that deserve a cycle
    uint64_t references, sum_of_fields;
} finder;

static field *field_with_hash(finder *f, uint64_t hash) {
    field *found = rm_map_get(&f->fields_by_hash, hash);
    if (!found) {
        found = rm_alloc(f->arena, 1, sizeof *found);
        found->hash = hash;
        rm_map_put(f->arena, &f->fields_by_hash, hash, found);
    }
    return found;
}

// Remembered for each word of each type, to spare a search of the ivars for each reference.
static field *field_of(finder *f, rm_link link) {
    const rm_node *node = rm_node_at(f->graph, link.from);
    if (!rm_has_type(node) || !rm_is_field_of_type(f->graph, link))
        return field_with_hash(f, rm_field_of(f->graph, link));
    uint64_t word = (uint64_t)node->type << 32 | link.edge.label;
    field *found = rm_map_get(&f->fields_by_word, word);
    if (!found) {
        found = field_with_hash(f, rm_field_of(f->graph, link));
        rm_map_put(f->arena, &f->fields_by_word, word, found);
    }
    return found;
}

static bool is_on_a_cycle(const finder *f, uint32_t from, rm_edge edge) {
    return rm_is_cycle_edge(f->graph, edge, f->result.is_certain) &&
           f->components[edge.to] == f->components[from];
}

static void reverse(uint32_t *steps, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t first = steps[i];
        steps[i] = steps[count - 1 - i];
        steps[count - 1 - i] = first;
    }
}

// The node asked about; or else the first ordinary object, since a block or a collection says less.
// The cycle's length when it does not pass through the node asked about.
static size_t choose_start(const finder *f, rm_cycle cycle) {
    uint32_t through = f->result.through;
    for (size_t i = 0; i < cycle.length; i++) {
        uint32_t node = rm_cycle_link(f->graph, &f->result, cycle, i).from;
        const rm_heap_type *type = rm_type_at(f->graph, node);
        bool is_ordinary = type && rm_is_ordinary_type(type);
        if (through == RM_NO_NODE ? is_ordinary : node == through)
            return i;
    }
    return through == RM_NO_NODE ? 0 : cycle.length;
}

static void list_fields(finder *f, rm_cycle cycle) {
    for (size_t i = 0; i < cycle.length; i++) {
        field *listed = field_of(f, rm_cycle_link(f->graph, &f->result, cycle, i));
        if (listed->listed_in != f->stamp)
            f->sum_of_fields += listed->hash;
        listed->listed_in = f->stamp;
    }
}

// The queue's last entry closes the cycle that its first began.
static void add_cycle(finder *f) {
    rm_cycles *result = &f->result;
    rm_cycle cycle = {.first_step = (uint32_t)result->steps.count};
    bool has_unknown = false;
    for (uint32_t i = (uint32_t)f->queue.count - 1; i != UINT32_MAX; i = f->queue.items[i].before) {
        RM_PUSH(f->arena, result->steps, f->queue.items[i].edge);
        has_unknown |= f->graph->edges.items[f->queue.items[i].edge].strength != RM_STRONG;
        cycle.length++;
    }
    uint32_t *steps = result->steps.items + cycle.first_step;
    reverse(steps, cycle.length);
    size_t start = choose_start(f, cycle);
    if (start == cycle.length || has_unknown == result->is_certain) {
        result->steps.count = cycle.first_step;
        return;
    }
    // Three reversals rotate the steps in place.
    reverse(steps, start);
    reverse(steps + start, cycle.length - start);
    reverse(steps, cycle.length);
    list_fields(f, cycle);
    RM_PUSH(f->arena, result->cycles, cycle);
}

static void enqueue(finder *f, uint32_t edge, uint32_t before) {
    f->marks[f->graph->edges.items[edge].to] |= QUEUED;
    RM_PUSH(f->arena, f->queue, (trail){edge, before});
}

// Breadth first from the edge's end back to `home`, its start. Returns the edges looked at.
static int64_t add_shortest_cycle(finder *f, uint32_t home, uint32_t first_edge) {
    const rm_edge *edges = f->graph->edges.items;
    int64_t work = 1;
    f->queue.count = 0;
    enqueue(f, first_edge, UINT32_MAX);
    for (uint32_t next = 0; next < f->queue.count && !(f->marks[home] & QUEUED); next++) {
        uint32_t from = edges[f->queue.items[next].edge].to;
        rm_edge_span span = f->graph->spans[from];
        for (uint32_t e = span.first; e < span.end && !(f->marks[home] & QUEUED); e++, work++)
            if (is_on_a_cycle(f, from, edges[e]) && !(f->marks[edges[e].to] & QUEUED))
                enqueue(f, e, next);
    }
    if (f->marks[home] & QUEUED)
        add_cycle(f);
    for (size_t i = 0; i < f->queue.count; i++)
        f->marks[edges[f->queue.items[i].edge].to] &= (uint8_t)~QUEUED;
    return work;
}

// A possible cycle is listed for the unknown reference that it needs, or for the object asked
// about. One among buffers alone is just a data structure.
static bool deserves_cycle(const finder *f, rm_link link) {
    if (!is_on_a_cycle(f, link.from, link.edge))
        return false;
    if (f->result.is_certain || link.from == f->result.through)
        return true;
    return link.edge.strength == RM_STRENGTH_UNKNOWN &&
           (rm_type_at(f->graph, link.from) || rm_type_at(f->graph, link.edge.to));
}

static void add_member(finder *f, uint32_t node, uint8_t mark) {
    if (!(f->marks[node] & mark))
        RM_PUSH(f->arena, f->members, node);
    f->marks[node] |= mark;
}

// Edges lead all over the heap, so this starts the cache misses of members further down the list.
RM_PREFETCHES void look_ahead(const finder *f, size_t next) {
    if (next + (size_t)3 * LOOK_AHEAD >= f->members.count)
        return;
    const rm_graph *graph = f->graph;
    const uint32_t *waiting = f->members.items + next;
    __builtin_prefetch(&graph->spans[waiting[(size_t)3 * LOOK_AHEAD]]);
    __builtin_prefetch(rm_node_at(graph, waiting[(size_t)3 * LOOK_AHEAD]));
    __builtin_prefetch(graph->edges.items + graph->spans[waiting[(size_t)2 * LOOK_AHEAD]].first);
    rm_edge_span span = graph->spans[waiting[LOOK_AHEAD]];
    for (uint32_t e = span.first; e < span.end && e < span.first + LOOK_AHEAD; e++) {
        __builtin_prefetch(&f->components[graph->edges.items[e].to]);
        __builtin_prefetch(&f->holders[graph->edges.items[e].to]);
    }
}

static void count_reference(finder *f, rm_link link) {
    f->references++;
    f->holders[link.edge.to]++;
    if (!deserves_cycle(f, link))
        return;
    field *found = field_of(f, link);
    if (found->needed_in != f->stamp)
        RM_PUSH(f->arena, f->needed, found);
    found->needed_in = f->stamp;
}

// Counts the tangle's objects, references and fields. Returns the member that most others hold.
static uint32_t survey(finder *f, uint32_t start, rm_tangle *tangle) {
    uint32_t hub = start;
    f->members.count = 0;
    f->needed.count = 0;
    f->references = 0;
    add_member(f, start, COUNTED);
    for (size_t next = 0; next < f->members.count; next++) {
        look_ahead(f, next);
        uint32_t from = f->members.items[next];
        tangle->objects += rm_type_at(f->graph, from) != NULL;
        RM_EACH_EDGE (edge, f->graph, from) {
            if (!is_on_a_cycle(f, from, *edge))
                continue;
            count_reference(f, (rm_link){from, *edge});
            add_member(f, edge->to, COUNTED);
            if (f->holders[edge->to] > f->holders[hub])
                hub = edge->to;
        }
    }
    return hub;
}

static bool is_settled(const finder *f, const field *wanted) {
    return wanted->listed_in == f->stamp || wanted->tried_in == f->stamp;
}

static bool has_room(const finder *f, const rm_tangle *tangle) {
    uint64_t steps = f->result.steps.count - f->result.cycles.items[tangle->first_cycle].first_step;
    return f->budget > 0 && steps < STEPS_OF_ANY_TANGLE + STEPS_FOR_EACH_REFERENCE * f->references;
}

static void cover_fields_of(finder *f, const rm_tangle *tangle, uint32_t from) {
    rm_edge_span span = f->graph->spans[from];
    for (uint32_t e = span.first; e < span.end; e++) {
        rm_link link = {from, f->graph->edges.items[e]};
        if (!deserves_cycle(f, link))
            continue;
        field *wanted = field_of(f, link);
        if (is_settled(f, wanted))
            continue;
        bool is_first = f->result.cycles.count == tangle->first_cycle;
        if (!is_first && !has_room(f, tangle)) {
            f->result.unlisted++;
            continue;
        }
        // Another of the object's own references in this field may still close a possible cycle.
        if (from != f->result.through || link.edge.strength != RM_STRONG || f->budget <= 0)
            wanted->tried_in = f->stamp;
        int64_t work = add_shortest_cycle(f, from, e);
        if (!is_first || f->result.cycles.count == tangle->first_cycle)
            f->budget -= work;
    }
}

// Breadth first from `start`, until each field has its cycle.
static void cover_fields(finder *f, const rm_tangle *tangle, uint32_t start) {
    size_t settled = 0;
    f->members.count = 0;
    add_member(f, start, ORDERED);
    for (size_t next = 0; next < f->members.count && settled < f->needed.count; next++) {
        uint32_t from = f->members.items[next];
        cover_fields_of(f, tangle, from);
        while (settled < f->needed.count && is_settled(f, f->needed.items[settled]))
            settled++;
        RM_EACH_EDGE (edge, f->graph, from)
            if (is_on_a_cycle(f, from, *edge))
                add_member(f, edge->to, ORDERED);
    }
}

static const rm_shape *count_shape(finder *f, const rm_tangle *tangle, uint32_t member,
                                   bool is_simple) {
    rm_leak leak = rm_leak_of(rm_verdict_at(f->graph, member));
    uint64_t hash = rm_mix(f->sum_of_fields, leak);
    rm_shape *shape = rm_map_get(&f->shapes, hash);
    if (!shape) {
        shape = rm_alloc(f->arena, 1, sizeof *shape);
        *shape = (rm_shape){.least_objects = UINT32_MAX, .is_simple = true, .leak = leak};
        rm_map_put(f->arena, &f->shapes, hash, shape);
        RM_PUSH(f->arena, f->result.shapes, shape);
    }
    if (tangle->objects < shape->least_objects) {
        shape->least_objects = tangle->objects;
        shape->example = f->result.tangles.count;
    }
    if (tangle->objects > shape->most_objects)
        shape->most_objects = tangle->objects;
    shape->is_simple &= is_simple;
    shape->count++;
    f->result.leaked += leak == RM_LEAKED;
    return shape;
}

// How many of the node's edges stay in its tangle, counted up to 2. `first` gets the first.
static unsigned count_cycle_edges(const finder *f, uint32_t node, uint32_t *first) {
    rm_edge_span span = f->graph->spans[node];
    unsigned count = 0;
    for (uint32_t e = span.first; e < span.end && count < 2; e++)
        if (is_on_a_cycle(f, node, f->graph->edges.items[e]) && count++ == 0)
            *first = e;
    return count;
}

// Most tangles are a ring, where each member holds just the next, and that needs no search.
static bool add_ring(finder *f, uint32_t start, rm_tangle *tangle) {
    const rm_edge *edges = f->graph->edges.items;
    uint32_t node = start;
    f->queue.count = 0;
    do {
        trail step = {.before = (uint32_t)f->queue.count - 1};
        if (count_cycle_edges(f, node, &step.edge) != 1)
            return false;
        RM_PUSH(f->arena, f->queue, step);
        node = edges[step.edge].to;
    } while (node != start);
    for (size_t i = 0; i < f->queue.count; i++) {
        uint32_t member = edges[f->queue.items[i].edge].to;
        f->marks[member] |= COUNTED;
        tangle->objects += rm_type_at(f->graph, member) != NULL;
    }
    add_cycle(f);
    return true;
}

static void add_tangle_of(finder *f, uint32_t member) {
    uint32_t edge;
    if (f->marks[member] & COUNTED || !count_cycle_edges(f, member, &edge))
        return;
    f->stamp++;
    f->sum_of_fields = 0;
    rm_tangle tangle = {.first_cycle = (uint32_t)f->result.cycles.count};
    uint32_t start = member;
    bool is_simple = f->result.is_certain && add_ring(f, member, &tangle);
    if (!is_simple) {
        uint32_t hub = survey(f, member, &tangle);
        is_simple = f->references == f->members.count;
        // Cycles are shortest near the hub, such as the owner of a list whose items point back.
        if (f->result.through == RM_NO_NODE && !is_simple)
            start = hub;
        cover_fields(f, &tangle, start);
    }
    tangle.cycle_count = (uint32_t)f->result.cycles.count - tangle.first_cycle;
    if (!tangle.cycle_count)
        return;
    tangle.shape = count_shape(f, &tangle, start, is_simple);
    RM_PUSH(f->arena, f->result.tangles, tangle);
}

static int by_importance(const void *left, const void *right) {
    const rm_shape *a = *(rm_shape *const *)left, *b = *(rm_shape *const *)right;
    if (a->leak != b->leak)
        return RM_ORDER(a->leak, b->leak);
    if (a->count != b->count)
        return RM_ORDER(b->count, a->count);
    if (a->most_objects != b->most_objects)
        return RM_ORDER(b->most_objects, a->most_objects);
    return RM_ORDER(a->example, b->example);
}

static finder begin_search(rm_arena *arena, const rm_graph *graph, const uint32_t *components,
                           bool is_certain, uint32_t through) {
    size_t nodes = graph->node_count;
    return (finder){
        .arena = arena,
        .graph = graph,
        .components = components,
        .marks = rm_alloc(arena, nodes, sizeof(uint8_t)),
        .holders = rm_alloc(arena, nodes, sizeof(uint32_t)),
        .budget = RM_MAX_CYCLE_SEARCH + SEARCH_FOR_EACH_EDGE * (int64_t)graph->edges.count,
        .result = {.is_certain = is_certain, .through = through},
    };
}

static rm_cycles end_search(finder *f) {
    rm_cycles result = f->result;
    if (result.shapes.count)
        qsort(result.shapes.items, result.shapes.count, sizeof(rm_shape *), by_importance);
    for (size_t i = 0; i < result.shapes.count; i++)
        result.shapes.items[i]->number = (uint32_t)i + 1;
    void *finished[] = {f->marks, f->holders, f->queue.items, f->members.items};
    for (size_t i = 0; i < RM_COUNT_OF(finished); i++)
        rm_release(f->arena, finished[i]);
    return result;
}

rm_cycles rm_find_cycles(rm_arena *arena, const rm_graph *graph, bool is_certain,
                         uint32_t through) {
    if (!is_certain && !graph->unknown_references)
        return (rm_cycles){.through = through};
    uint32_t *components = rm_find_components(arena, graph, is_certain);
    finder f = begin_search(arena, graph, components, is_certain, through);
    if (through != RM_NO_NODE)
        add_tangle_of(&f, through);
    for (uint32_t i = 0; through == RM_NO_NODE && i < graph->node_count; i++)
        add_tangle_of(&f, i);
    rm_release(arena, components);
    return end_search(&f);
}

size_t rm_prefetch_members(const rm_graph *graph, const rm_cycles *cycles, size_t first) {
    rm_request *request = graph->heap->request;
    rm_batch batch = {0};
    size_t end = rm_min(first + CYCLES_IN_A_BATCH, cycles->cycles.count);
    for (size_t i = first; i < end; i++)
        for (size_t member = 0; member < cycles->cycles.items[i].length; member++) {
            rm_link link = rm_cycle_link(graph, cycles, cycles->cycles.items[i], member);
            if (rm_type_at(graph, link.from) && !rm_hash_description(graph, link))
                rm_want(request, &batch, rm_address_at(graph, link.from),
                        rm_min(rm_bytes_at(graph, link.from), RM_PAGE));
        }
    rm_fetch(request, &batch);
    return end;
}

rm_cycles rm_find_tangle(rm_arena *arena, const rm_graph *graph, const uint32_t *components,
                         bool is_certain, uint32_t member) {
    finder f = begin_search(arena, graph, components, is_certain, RM_NO_NODE);
    add_tangle_of(&f, member);
    return end_search(&f);
}
