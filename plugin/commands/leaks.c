#include "plugin/commands/leaks/leaks.h"

#include "plugin/arguments.h"
#include "plugin/heap/kept.h"
#include "plugin/reading.h"
#include "plugin/views/limit.h"

#include <fnmatch.h>

enum { DEFAULT_GROUPS = 20 };

// What --ignore calls the blocks that are not objects.
static const char PLAIN_BLOCKS[] = "malloc";

static bool matches_class(const char *glob, const rm_class *cls) {
    return fnmatch(glob, cls->name, 0) == 0 ||
           (cls->runtime_name && fnmatch(glob, cls->runtime_name, 0) == 0);
}

static rm_leak_filter read_globs(invocation *call, const rm_heap *heap) {
    bool *ignores_type = rm_alloc(call->arena, heap->types.count, sizeof(bool));
    rm_leak_filter filter = {.ignores_type = ignores_type};
    for (size_t i = 0; i < call->options.count; i++) {
        const char *glob = call->options.items[i].value;
        if (strcmp(call->options.items[i].name, "--ignore") != 0)
            continue;
        bool has_matched = fnmatch(glob, PLAIN_BLOCKS, 0) == 0;
        filter.ignores_plain_blocks |= has_matched;
        for (size_t type = 0; type < heap->types.count; type++)
            if (matches_class(glob, heap->types.items[type].cls)) {
                ignores_type[type] = true;
                has_matched = true;
            }
        if (!has_matched)
            note(call, "--ignore %s matches the class of no object", glob);
    }
    return filter;
}

static void mark_gaps(invocation *call, const rm_graph *graph, const rm_leaks *leaks) {
    if (graph->association_problem)
        mark_limited(call, "leaks through associated objects may be missed");
    unsigned verdicts = leaks->perhaps.plain.verdicts;
    for (size_t i = 0; i < leaks->perhaps.classes.count; i++)
        verdicts |= leaks->perhaps.classes.items[i]->verdicts;
    if (verdicts >> RM_PERHAPS_UNREAD & 1 && rm_saw_everything(graph->heap) && !graph->was_stopped)
        note(call, "something points into memory that the scan skipped; --scan all reads it");
}

// A scan that was cut short proves nothing, so it must not pass for a clean one.
static void apply_gate(invocation *call, const rm_leaks *leaks) {
    if (leaks->count)
        fail_after_answer(call, describe_leaks(call, leaks));
    else if (call->is_partial || have_reads_failed(call))
        fail_after_answer(call, "the scan was cut short, so there may be leaks");
}

static bool run(invocation *call) {
    uint64_t limit;
    if (!check_scan_options(call) || !expect_at_most(call, 0) ||
        !read_list_limit(call, DEFAULT_GROUPS, &limit))
        return false;
    const rm_mark *since = NULL;
    if (has_option(call, "--since")) {
        since = kept_mark(call);
        if (!since)
            return false;
    }
    const rm_graph *graph = open_graph(call);
    if (!graph)
        return false;
    rm_leak_filter filter = read_globs(call, graph->heap);
    filter.since = since;
    rm_leaks leaks = rm_find_leaks(call->arena, graph, filter);

    mark_gaps(call, graph, &leaks);
    if (has_option(call, "--fail"))
        apply_gate(call, &leaks);
    if (!call->json) {
        print_leaks_text(call, &leaks, limit);
        return true;
    }
    print_leaks_json(call, &leaks, limit);
    report_scan(call);
    return true;
}

const command leaks_command = {
    .name = "leaks",
    .summary = "List all that is leaked, by cause, with the bytes that each leak keeps.",
    .syntax = "isa leaks [--since] [--ignore GLOB]... [--fail] [--limit N]",
    .details = "A block is leaked when nothing that could hold it leads to it from a global, a "
               "stack, a register or a pool. Retain counts prove a cycle leaked even when a stale "
               "pointer reaches it. Doubtful blocks are listed apart, with the reason.",
    .example = "isa leaks --fail --output leaks.txt",
    .options =
        (const option[]){
            {"--since", NULL, "Only blocks made since `isa heap --mark`."},
            {"--ignore", "GLOB", "Leave out these classes, and all that they hold."},
            {"--fail", NULL, "Fail if anything is leaked, or the scan was cut short."},
            {"--limit", "N", "Show at most N groups (20); 0 shows all."},
            SCAN_OPTIONS,
            {0},
        },
    .run = run,
};
