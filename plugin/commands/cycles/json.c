#include "plugin/commands/cycles/cycles.h"

#include "plugin/answer.h"
#include "plugin/views/cycle.h"
#include "plugin/views/holding.h"
#include "plugin/views/ivar.h"

typedef struct writer {
    invocation *call;
    const rm_graph *graph;
    rm_map descriptions; // the results of describe_member, by type and ivar
} writer;

// The JSON of a member, apart from its address. It is cached: a million members have only a few
// different ones.
static const output *describe_member(writer *w, rm_link link) {
    rm_arena *arena = w->call->arena;
    uint64_t key = rm_hash_description(w->graph, link);
    output *description = rm_map_get(&w->descriptions, key);
    if (description)
        return description;
    description = rm_alloc(arena, 1, sizeof *description);
    *description = (output){.arena = arena, .needs_comma = true};
    rm_holding holding = rm_describe_field(arena, w->graph, link);
    json_string(description, "class", holding.class_name);
    json_string(description, "via", holding.name);
    json_string(description, "kind", holder_kind_name(holding.kind));
    if (holding.function)
        json_string(description, "function", holding.function);
    json_source(description, holding.source);
    json_strength_source(description, holding.is_strength_from_property);
    if (key)
        rm_map_put(arena, &w->descriptions, key, description);
    return description;
}

// Only objects are listed. A buffer or a __block variable counts as part of the object before it.
static void json_members(writer *w, const rm_cycles *cycles, rm_cycle cycle) {
    output *out = &w->call->out;
    const rm_node *nodes = w->graph->heap->nodes.items;
    json_open_array(out, "members");
    for (size_t i = 0; i < cycle.length; i++) {
        rm_link link = rm_cycle_link(w->graph, cycles, cycle, i);
        if (!rm_has_type(&nodes[link.from]))
            continue;
        rm_link last = rm_has_type(&nodes[link.edge.to])
                           ? link
                           : rm_cycle_link(w->graph, cycles, cycle, (i + 1) % cycle.length);
        const output *description = describe_member(w, link);
        json_open_object(out, NULL);
        json_address(out, "object", rm_node_address(&nodes[link.from]));
        output_append(out, description->bytes.items, description->bytes.count);
        if (link.edge.strength != RM_STRONG || last.edge.strength != RM_STRONG)
            json_string(out, "strength", "unknown");
        json_close_object(out);
    }
    json_close_array(out);
}

static void json_cycles(writer *w, const char *key, const rm_cycles *found) {
    output *out = &w->call->out;
    size_t fetched = 0;
    json_open_array(out, key);
    for (size_t i = 0; i < found->tangles.count; i++) {
        const rm_tangle *tangle = &found->tangles.items[i];
        for (size_t j = 0; j < tangle->cycle_count; j++) {
            if (tangle->first_cycle + j >= fetched)
                fetched = rm_prefetch_members(w->graph, found, fetched);
            rm_cycle cycle = found->cycles.items[tangle->first_cycle + j];
            json_open_object(out, NULL);
            json_members(w, found, cycle);
            if (!found->is_certain)
                json_bool(out, "suggested_by_counts",
                          rm_counts_point_to_cycle(w->graph, found->steps.items + cycle.first_step,
                                                   cycle.length));
            json_leak(out, "leaked", tangle->shape->leak);
            json_count(out, "shape", tangle->shape->number);
            json_count(out, "tangle", i + 1);
            json_close_object(out);
            flush_long_json(w->call);
        }
    }
    json_close_array(out);
}

// The likeliest fix for each cycle, without repeats.
static void json_fixes(invocation *call, const rm_explanation *example) {
    json_open_array(&call->out, "fixes");
    for (size_t i = 0; i < example->count; i++)
        if (example->items[i].fix_count && !example->items[i].repeats_fix)
            json_fix(call, NULL, &example->items[i].fixes[0]);
    json_close_array(&call->out);
}

static void json_shapes(invocation *call, const cycle_list *list) {
    output *out = &call->out;
    json_open_array(out, "shapes");
    for (size_t i = 0; i < list->examples.count; i++) {
        const rm_shape *shape = list->found->shapes.items[i];
        json_open_object(out, NULL);
        json_count(out, "shape", shape->number);
        json_count(out, "count", shape->count);
        json_count(out, "objects", shape->most_objects);
        json_leak(out, "leaked", shape->leak);
        json_fixes(call, &list->examples.items[i]);
        json_close_object(out);
        flush_long_json(call);
    }
    json_close_array(out);
}

void print_cycles_json(invocation *call, const cycle_report *report) {
    output *out = &call->out;
    writer w = {.call = call, .graph = report->graph};
    if (report->object)
        json_address(out, "object", report->object->address);
    json_count(out, "tangles", report->certain.found->tangles.count);
    json_count(out, "leaked_tangles", report->certain.found->leaked);
    json_shapes(call, &report->certain);
    json_cycles(&w, "cycles", report->certain.found);
    json_cycles(&w, "possible", report->possible.found);
    json_count(out, "unlisted_references", report->certain.found->unlisted);
    json_open_object(out, "not_followed");
    json_count(out, "references", report->graph->unknown_references);
    json_count(out, "collections", report->graph->unread_collections);
    json_bool(out, "associations", report->graph->association_problem);
    json_close_object(out);
}
