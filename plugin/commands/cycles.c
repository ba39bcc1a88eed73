#include "plugin/commands/cycles/cycles.h"

#include "plugin/answer.h"
#include "plugin/arguments.h"
#include "plugin/heap/kept.h"
#include "plugin/naming/naming.h"
#include "plugin/views/amount.h"
#include "plugin/views/cycle.h"
#include "plugin/views/limit.h"

enum { DEFAULT_SHAPES = 20 };

static void mark_gaps(invocation *call, const cycle_report *report) {
    if (report->certain.found->unlisted && !report->object)
        mark_partial(call, FORMAT(call,
                                  "some objects are too tangled to list a cycle for every field: "
                                  "%s among them are in fields that are not listed",
                                  describe_amount(call, report->certain.found->unlisted,
                                                  "strong reference")));
    else if (report->certain.found->unlisted)
        mark_partial(call, "the objects around it are too tangled to look for every cycle");
    if (report->possible.found->unlisted)
        mark_partial(call, "there are more possible cycles than could be listed");
    if (report->graph->association_problem)
        mark_limited(call, "cycles through associated objects may be missed");
    if (report->graph->unread_collections)
        mark_limited(call, "cycles through some collections may be missed");
}

// With no cycle to show, says where one could still be.
static void note_unfollowed(invocation *call, const cycle_report *report) {
    if (report->certain.found->cycles.count)
        return;
    if (report->graph->unknown_references)
        note(call,
             "not followed: %s of unknown strength that may hold an object (in ivars without ARC, "
             "plain pointers or buffers)",
             describe_amount(call, report->graph->unknown_references, "reference"));
    else if (!call->is_partial)
        note(call, "no reference of unknown strength could close a cycle; pointers that are "
                   "disguised, misaligned or outside the scan cannot be followed");
}

static void note_holding_cycle(invocation *call, const rm_graph *graph, uint32_t node) {
    rm_leak_finder finder = {.arena = call->arena, .graph = graph};
    rm_leak_holder holder = rm_find_leak_holder(&finder, node, 0);
    if (holder.cycle)
        note(call, "it is %s, held by the cycle %s; `isa owners` shows the path",
             describe_leak(rm_leak_of(holder.verdict)), describe_cycle(call, holder.cycle));
}

// Fills `certain` and `possible` with the cycles through one object.
static bool find_cycles_through(invocation *call, const cycle_report *report, rm_cycles *certain,
                                rm_cycles *possible) {
    uint32_t node;
    if (rm_count_retains(call->request, report->object).home == RM_COUNTED_NOWHERE)
        return true;
    if (!find_node(call, report->object, &node))
        return false;
    *certain = rm_find_cycles(call->arena, report->graph, true, node);
    *possible = rm_find_cycles(call->arena, report->graph, false, node);
    if (!certain->tangles.count)
        note_holding_cycle(call, report->graph, node);
    return true;
}

// Explains one tangle of each of the first `limit` shapes.
static cycle_list explain(invocation *call, const rm_graph *graph, const rm_cycles *found,
                          uint64_t limit) {
    cycle_list list = {.found = found};
    for (size_t i = 0; i < found->shapes.count && i < limit; i++) {
        const rm_tangle *example = &found->tangles.items[found->shapes.items[i]->example];
        RM_PUSH(call->arena, list.examples, rm_explain_tangle(call->arena, graph, found, example));
    }
    return list;
}

static bool run(invocation *call) {
    cycle_report report = {0};
    output_file *dot;
    if (!check_scan_options(call) || !read_list_limit(call, DEFAULT_SHAPES, &report.limit) ||
        !open_file_option(call, "--dot", &cycles_dot_kind, &dot))
        return false;
    // The limit is for text and the graph. JSON lists every cycle.
    if (!has_option(call, "--limit"))
        report.limit = DEFAULT_SHAPES;
    rm_object object;
    if (call->operands.count) {
        if (!resolve_object(call, joined_operands(call, 0), &object))
            return false;
        report.object = &object;
    }
    report.graph = open_graph(call);
    if (!report.graph)
        return false;
    rm_cycles certain = {0}, possible = {0};
    if (report.object && !find_cycles_through(call, &report, &certain, &possible))
        return false;
    report.certain = explain(call, report.graph, report.object ? &certain : kept_cycles(call, true),
                             call->json ? NO_LIMIT : report.limit);
    report.possible = explain(call, report.graph,
                              report.object ? &possible : kept_cycles(call, false), report.limit);

    mark_gaps(call, &report);
    note_unfollowed(call, &report);
    if (dot)
        write_cycles_dot(call, &report, dot);
    if (!call->json) {
        print_cycles_text(call, &report);
        return true;
    }
    print_cycles_json(call, &report);
    json_string(&call->out, "dot", dot ? dot->path : NULL);
    report_scan(call);
    return true;
}

const command cycles_command = {
    .name = "cycles",
    .summary = "Find retain cycles, and say what to change to break them.",
    .syntax = "isa cycles [<object>] [--dot FILE] [--limit N]",
    .details =
        "Follows only strong references: ivars, blocks, associations and Foundation's "
        "collections. Objects that all keep each other alive are one tangle, shown with a cycle "
        "for each of its fields. It is leaked when no global, stack or pool keeps it alive. Loops "
        "that need a reference of unknown strength are listed apart, as possible.",
    .example = "isa cycles --dot cycles.dot",
    .options =
        (const option[]){
            {"--dot", "FILE", "Also write the cycles as a Graphviz graph."},
            {"--limit", "N", "Show at most N shapes of cycle (20); 0 shows all."},
            SCAN_OPTIONS,
            {0},
        },
    .run = run,
};
