#include "runtime_model/graph/cycles.h"

#include "runtime_model/graph/components.h"
#include "runtime_model/graph/fields.h"

#include <stdlib.h>

enum {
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
    size_t listed_in, tried_in;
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
    if (!rm_has_type(node) || link.edge.role != RM_ROLE_WORD)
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
        bool is_ordinary = type && !type->decoder->is_closure && !type->decoder->elements;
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

// Lists the tangle's members breadth first, and counts the references among them.
static void visit_members(finder *f, uint32_t start, uint8_t mark) {
    f->members.count = 0;
    f->references = 0;
    f->marks[start] |= mark;
    RM_PUSH(f->arena, f->members, start);
    for (size_t next = 0; next < f->members.count; next++) {
        uint32_t from = f->members.items[next];
        rm_edge_span span = f->graph->spans[from];
        for (uint32_t e = span.first; e < span.end; e++) {
            rm_edge edge = f->graph->edges.items[e];
            if (!is_on_a_cycle(f, from, edge))
                continue;
            f->references++;
            if (mark == COUNTED)
                f->holders[edge.to]++;
            if (!(f->marks[edge.to] & mark))
                RM_PUSH(f->arena, f->members, (uint32_t)edge.to);
            f->marks[edge.to] |= mark;
        }
    }
}

// Cycles are shortest near the member that most others hold, such as the owner of a list. So the
// members are put in order of distance from it, unless the user asked about one.
static void order_members(finder *f, uint32_t member) {
    visit_members(f, member, COUNTED);
    uint32_t hub = member;
    for (size_t i = 0; i < f->members.count; i++)
        if (f->holders[f->members.items[i]] > f->holders[hub])
            hub = f->members.items[i];
    if (hub != member && f->result.through == RM_NO_NODE)
        visit_members(f, hub, ORDERED);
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
        if (wanted->listed_in == f->stamp || wanted->tried_in == f->stamp)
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

static const rm_shape *count_shape(finder *f, const rm_tangle *tangle) {
    rm_leak leak = rm_leak_of(rm_verdict_at(f->graph, f->members.items[0]));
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
    shape->is_simple &= f->references == f->members.count;
    shape->count++;
    f->result.leaked += leak == RM_LEAKED;
    return shape;
}

static bool starts_a_cycle(const finder *f, uint32_t node) {
    rm_edge_span span = f->graph->spans[node];
    for (uint32_t e = span.first; e < span.end; e++)
        if (is_on_a_cycle(f, node, f->graph->edges.items[e]))
            return true;
    return false;
}

static void add_tangle_of(finder *f, uint32_t member) {
    if (f->marks[member] & COUNTED || !starts_a_cycle(f, member))
        return;
    f->stamp++;
    f->sum_of_fields = 0;
    order_members(f, member);
    rm_tangle tangle = {.first_cycle = (uint32_t)f->result.cycles.count};
    for (size_t i = 0; i < f->members.count; i++) {
        tangle.objects += rm_type_at(f->graph, f->members.items[i]) != NULL;
        cover_fields_of(f, &tangle, f->members.items[i]);
    }
    tangle.cycle_count = (uint32_t)f->result.cycles.count - tangle.first_cycle;
    if (!tangle.cycle_count)
        return;
    tangle.shape = count_shape(f, &tangle);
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

rm_cycles rm_find_tangle(rm_arena *arena, const rm_graph *graph, const uint32_t *components,
                         bool is_certain, uint32_t member) {
    finder f = begin_search(arena, graph, components, is_certain, RM_NO_NODE);
    add_tangle_of(&f, member);
    return end_search(&f);
}
