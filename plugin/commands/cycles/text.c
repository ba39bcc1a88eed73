#include "plugin/commands/cycles/cycles.h"

#include "plugin/views/amount.h"
#include "plugin/views/holding.h"
#include "plugin/views/object.h"

enum { MOST_REMEDIES = 4 };

const char *describe_shape(invocation *call, const rm_shape *shape, bool is_certain) {
    static const char *const leaks[] = {[RM_LEAKED] = "leaked",
                                        [RM_MAYBE_LEAKED] = "perhaps leaked",
                                        [RM_NOT_LEAKED] = "still reachable"};
    const char *noun = is_certain ? "cycle" : "possible cycle";
    return FORMAT(call, "%s of %s, %s",
                  shape->count > 1 ? describe_amount(call, shape->count, noun) : noun,
                  describe_amount(call, shape->objects, "object"), leaks[shape->leak]);
}

typedef struct remedies {
    const char *items[MOST_REMEDIES];
    size_t count;
} remedies;

// How to break this one reference to `next`; null when there is no way to suggest.
static const char *describe_fix(invocation *call, const rm_holding *holding, const char *next) {
    switch (holding->kind) {
    case RM_HELD_BY_IVAR:
        // A weak reference to a block would let it be freed before it is called.
        if (next && strcmp(next, "block") == 0)
            return FORMAT(call, "set %s to nil after use", describe_holding(call, holding));
        return FORMAT(call, "make %s weak", describe_holding(call, holding));
    case RM_HELD_BY_BLOCK:
        return next ? FORMAT(call, "capture the %s weakly", next) : NULL;
    case RM_HELD_BY_ASSOCIATION:
        return FORMAT(call, "remove the association %s", holding->name);
    default:
        return NULL;
    }
}

static void suggest(invocation *call, const rm_holding *holding, const char *next, remedies *list) {
    const char *remedy = describe_fix(call, holding, next);
    for (size_t i = 0; remedy && i < list->count; i++)
        if (strcmp(list->items[i], remedy) == 0)
            return;
    if (remedy && list->count < MOST_REMEDIES)
        list->items[list->count++] = remedy;
}

// The name for what a link leads to, unless that is a cell or a buffer.
static const char *target_name(const rm_graph *graph, rm_link link) {
    const rm_node *node = &graph->heap->nodes.items[link.edge.to];
    if (!rm_has_type(node))
        return NULL;
    const rm_heap_type *type = rm_type_of(graph->heap, node);
    return type->decoder->is_closure ? "block" : type->cls->name;
}

static void print_remedies(invocation *call, const remedies *list) {
    for (size_t i = 0; i < list->count; i++) {
        text_styled(&call->out, STYLE_QUIET, i ? "            or " : "  to break it, ");
        text_paragraph(&call->out, call->out.column, list->items[i]);
    }
}

static void print_shape(invocation *call, const rm_graph *graph, const rm_cycles *cycles,
                        const rm_shape *shape, bool is_certain) {
    output *out = &call->out;
    rm_cycle cycle = cycles->cycles.items[shape->example];
    text_styled(out, shape->leak == RM_LEAKED && is_certain ? STYLE_WARNING : STYLE_NAME,
                describe_shape(call, shape, is_certain));
    text_line(out, "%s", shape->count > 1 ? "; one of them:" : "");
    table rows = {.out = out, .indent = 2, .styles = {STYLE_QUIET, STYLE_ADDRESS}};
    remedies list = {0};
    for (size_t i = 0, next; i < cycle.length; i = next) {
        rm_link link = rm_cycle_link(graph, cycles, cycle, i);
        rm_holding holding = rm_describe_link(call->arena, graph, link);
        TABLE_ROW(&rows, i ? "->" : "", describe_holder(call, &holding),
                  describe_holding(call, &holding),
                  holding.strength == RM_STRONG ? "" : "(strength unknown)");
        suggest(call, &holding, target_name(graph, link), &list);
        next = next_shown(cycle, i);
        if (next > i + 1)
            table_add(&rows, (table_row){{"..", describe_amount(call, next - i - 1, "more step")},
                                         STYLE_QUIET,
                                         true});
    }
    const rm_node *first = &graph->heap->nodes.items[rm_cycle_link(graph, cycles, cycle, 0).from];
    TABLE_ROW(&rows, "->", FORMAT(call, RM_ADDRESS, rm_node_address(first)), "again");
    table_print(&rows);
    if (is_certain)
        print_remedies(call, &list);
    text_end_line(out);
}

static void print_list(invocation *call, const cycle_report *report, bool is_certain) {
    const rm_cycles *cycles = is_certain ? report->certain : report->possible;
    for (size_t i = 0; i < cycles->shapes.count && i < report->limit; i++)
        print_shape(call, report->graph, cycles, cycles->shapes.items[i], is_certain);
    if (cycles->shapes.count > report->limit)
        text_line(&call->out, "... and %s of %scycle; --limit 0 shows all",
                  describe_amount(call, cycles->shapes.count - report->limit, "more shape"),
                  is_certain ? "" : "possible ");
}

void print_cycles_text(invocation *call, const cycle_report *report) {
    const rm_cycles *certain = report->certain;
    print_list(call, report, true);
    print_list(call, report, false);
    uint64_t leaked = 0;
    for (size_t i = 0; i < certain->shapes.count; i++)
        if (certain->shapes.items[i]->leak == RM_LEAKED)
            leaked += certain->shapes.items[i]->count;
    // An answer with a caveat can say only what it found, not what there is.
    const char *line = call->caveats.count ? "found no retain cycle" : "no retain cycles";
    if (certain->cycles.count)
        line = describe_amount(call, certain->cycles.count, "retain cycle");
    if (report->object)
        line = FORMAT(call, "%s through " RM_ADDRESS " %s", line, report->object->address,
                      describe_object(call, report->object));
    if (certain->cycles.count)
        line = FORMAT(call, "%s, %s leaked", line, describe_number(call, leaked));
    if (report->possible->cycles.count)
        line = FORMAT(call, "%s; %s possible", line,
                      describe_number(call, report->possible->cycles.count));
    text_paragraph(&call->out, 0, line);
}
