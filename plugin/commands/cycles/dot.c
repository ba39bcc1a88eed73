// One tangle of each shape, as a Graphviz graph. Cycles that share objects are drawn joined.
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
    const char *name = describe_node(call, holding);
    text_line(&d->dot, "  n%" PRIu32 " [label=\"%s\\n" RM_ADDRESS "%s%s\", fillcolor=\"%s\"];",
              node, label(call, name), holding->holder, is_first ? "\\n" : "",
              is_first ? describe_shape(call, shape, is_certain) : "",
              shape->leak == RM_LEAKED && is_certain ? "#fbd5d0" : "#eeeeee");
}

static void draw_cycle(drawing *d, const rm_explained_cycle *cycle, const rm_shape *shape,
                       bool is_certain, bool has_title) {
    invocation *call = d->call;
    for (size_t i = 0; i < cycle->steps.count; i++) {
        const rm_step *step = &cycle->steps.items[i];
        const rm_holding *holding = &step->holding;
        uint32_t from = step->link.from;
        draw_node(d, from, holding, shape, is_certain, has_title && i == 0);
        if (step->skipped)
            text_line(&d->dot, "  n%" PRIu32 " -> n%" PRIu32 " [label=\" %s\", style=dotted];",
                      from, step[1].link.from, describe_amount(call, step->skipped + 1, "step"));
        else if (is_new(d, &d->edges, step->edge))
            text_line(&d->dot, "  n%" PRIu32 " -> n%u [label=\" %s \"%s];", from,
                      (unsigned)step->link.edge.to, label(call, holding->name ? holding->name : ""),
                      holding->strength == RM_STRONG ? "" : ", style=dashed");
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

static void draw_list(drawing *d, const cycle_list *list, uint64_t limit) {
    const rm_cycles *found = list->found;
    for (size_t i = 0; i < list->examples.count && i < limit; i++) {
        const rm_explanation *example = &list->examples.items[i];
        for (size_t j = 0; j < example->count && j < limit; j++)
            draw_cycle(d, &example->items[j], found->shapes.items[i], found->is_certain, j == 0);
        if (example->count > limit)
            note(d->call, "the graph leaves out some cycles of a tangle; --limit 0 draws all");
    }
    if (found->shapes.count > limit)
        note(d->call, "the graph has %" PRIu64 " of %zu shapes of %scycle; --limit 0 draws all",
             limit, found->shapes.count, found->is_certain ? "" : "possible ");
}

void write_cycles_dot(invocation *call, const cycle_report *report, output_file *file) {
    drawing d = {.call = call, .dot = {.arena = call->arena}};
    output_append_string(&d.dot, opening);
    draw_caveats(&d);
    draw_list(&d, &report->certain, report->limit);
    draw_list(&d, &report->possible, report->limit);
    text_line(&d.dot, "}");
    file_write(file, d.dot.bytes.items, d.dot.bytes.count);
}
