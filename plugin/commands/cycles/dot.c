// One cycle of each shape, as a Graphviz graph. Cycles that share objects are drawn joined.
#include "plugin/commands/cycles/cycles.h"

#include "plugin/views/amount.h"
#include "plugin/views/holding.h"

// Every release has opened its graphs with these bytes. Change them, and older graphs need --force.
static const char opening[] =
    "digraph cycles {\n"
    "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n"
    "  edge [fontname=Helvetica, fontsize=10];\n";

const file_kind cycles_dot_kind = {.name = "a graph from `isa cycles --dot`", .opening = opening};

typedef struct drawing {
    invocation *call;
    const rm_graph *graph;
    output dot;
    rm_map nodes, edges; // those drawn
} drawing;

// Text that stays text inside a quoted label, where Graphviz reads escapes and entities.
static const char *label(invocation *call, const char *string) {
    output shown = {.arena = call->arena}, quoted = {.arena = call->arena};
    text(&shown, "%.*s", MAX_DOT_LABEL, string);
    for (size_t i = 0; i < shown.bytes.count; i++) {
        const char *c = &shown.bytes.items[i];
        if (*c == '"' || *c == '\\')
            output_append_string(&quoted, "\\");
        output_append(&quoted, c, 1);
        if (*c == '&')
            output_append_string(&quoted, "amp;");
    }
    return output_string(&quoted);
}

static const char *node_name(invocation *call, const rm_holding *holding) {
    if (holding->function)
        return FORMAT(call, "block in %s", holding->function);
    if (holding->class_name)
        return holding->class_name;
    return holding->kind == RM_HELD_BY_BLOCK ? "__block variable" : "buffer";
}

static bool is_new(drawing *d, rm_map *drawn, uint64_t key) {
    if (rm_map_get(drawn, key))
        return false;
    rm_map_put(d->call->arena, drawn, key, d);
    return true;
}

static void draw_node(drawing *d, uint32_t node, const rm_holding *holding, const rm_shape *shape,
                      bool is_certain, bool is_first) {
    invocation *call = d->call;
    if (!is_new(d, &d->nodes, node))
        return;
    const char *name = node_name(call, holding);
    text_line(&d->dot, "  n%" PRIu32 " [label=\"%s\\n" RM_ADDRESS "%s%s\", fillcolor=\"%s\"];",
              node, label(call, name), holding->holder, is_first ? "\\n" : "",
              is_first ? describe_shape(call, shape, is_certain) : "",
              shape->leak == RM_LEAKED && is_certain ? "#fbd5d0" : "#eeeeee");
}

static void draw_cycle(drawing *d, const rm_cycles *cycles, const rm_shape *shape,
                       bool is_certain) {
    invocation *call = d->call;
    rm_cycle cycle = cycles->cycles.items[shape->example];
    for (size_t i = 0, next; i < cycle.length; i = next) {
        rm_link link = rm_cycle_link(d->graph, cycles, cycle, i);
        rm_holding holding = rm_describe_link(call->arena, d->graph, link);
        draw_node(d, link.from, &holding, shape, is_certain, i == 0);
        next = next_shown(cycle, i);
        if (next > i + 1)
            text_line(&d->dot, "  n%" PRIu32 " -> n%" PRIu32 " [label=\" %s\", style=dotted];",
                      link.from, rm_cycle_link(d->graph, cycles, cycle, next).from,
                      describe_amount(call, next - i, "step"));
        else if (is_new(d, &d->edges, cycles->steps.items[cycle.first_step + i]))
            text_line(&d->dot, "  n%" PRIu32 " -> n%u [label=\" %s \"%s];", link.from,
                      (unsigned)link.edge.to, label(call, holding.name ? holding.name : ""),
                      holding.strength == RM_STRONG ? "" : ", style=dashed");
    }
}

// The graph is looked at without the answer, so it carries the caveats as its title.
static void draw_caveats(drawing *d) {
    invocation *call = d->call;
    if (call->caveats.count == 0)
        return;
    text(&d->dot, "  label=\"");
    for (size_t i = 0; i < call->caveats.count; i++)
        text(&d->dot, "%s\\l", label(call, call->caveats.items[i].line));
    text_line(&d->dot, "\"; labelloc=t; fontname=Helvetica;");
}

static void draw_list(drawing *d, const rm_cycles *cycles, bool is_certain, uint64_t limit) {
    for (size_t i = 0; i < cycles->shapes.count && i < limit; i++)
        draw_cycle(d, cycles, cycles->shapes.items[i], is_certain);
    if (cycles->shapes.count > limit)
        note(d->call, "the graph has %" PRIu64 " of %zu shapes of %scycle; --limit 0 draws all",
             limit, cycles->shapes.count, is_certain ? "" : "possible ");
}

void write_cycles_dot(invocation *call, const cycle_report *report, output_file *file) {
    drawing d = {.call = call, .graph = report->graph, .dot = {.arena = call->arena}};
    output_append_string(&d.dot, opening);
    draw_caveats(&d);
    draw_list(&d, report->certain, true, report->limit);
    draw_list(&d, report->possible, false, report->limit);
    text_line(&d.dot, "}");
    file_write(file, d.dot.bytes.items, d.dot.bytes.count);
}
