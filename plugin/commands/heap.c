#include "plugin/commands/heap/heap.h"

#include "plugin/arguments.h"
#include "plugin/heap/kept.h"
#include "plugin/naming/selection.h"
#include "plugin/prefix.h"
#include "plugin/views/amount.h"
#include "plugin/views/limit.h"

enum { TEXT_LIMIT = 40 };

static bool mark(invocation *call, const rm_heap *heap) {
    if (heap->was_stopped)
        return fail(call, "the scan was stopped, and a partial mark would make old objects look "
                          "new; the mark is unchanged");
    set_mark(call);
    uint64_t count = rm_find_usage(call->arena, &(rm_usage_question){.heap = heap}).objects.count;
    if (call->json)
        json_count(&call->out, "marked", count);
    else
        text_line(&call->out, "marked %s; `isa heap --since` will show what appears from now on",
                  describe_amount(call, count, "object"));
    return true;
}

// "Swift task" and the like, and dispatch's objects where they are C structs. Only a scan finds
// these.
static bool names_scanned_kind(invocation *call) {
    const char *name = call->operands.count ? joined_operands(call, 0) : "";
    bool is_dispatch = starts_with(name, "OS_dispatch_") && !strpbrk(name, "*?[") &&
                       !has_option(call, "--subclasses");
    return starts_with(name, "Swift ") || is_dispatch;
}

static bool read_question(invocation *call, rm_usage_question *question) {
    if (has_option(call, "--since")) {
        question->since = kept_mark(call);
        if (!question->since)
            return false;
    }
    if (names_scanned_kind(call))
        return true;
    if (call->operands.count)
        return select_classes_or_glob(call, joined_operands(call, 0), &question->selection);
    return !has_option(call, "--subclasses") ||
           fail(call, "--subclasses needs a class: isa heap <class> --subclasses");
}

// Only retained bytes are worth a graph.
static bool open_for(invocation *call, rm_usage_question *question) {
    if (!has_option(call, "--retained")) {
        question->heap = open_heap(call);
        return question->heap;
    }
    question->graph = open_graph(call);
    if (!question->graph)
        return false;
    question->heap = question->graph->heap;
    question->dominators = kept_dominators(call);
    return true;
}

static void answer(invocation *call, const rm_usage_question *question, uint64_t limit) {
    if (question->selection.classes.count) {
        rm_instances found = rm_find_instances(call->arena, question, limit);
        print_instances(call, question, &found, limit);
        return;
    }
    rm_usage usage = rm_find_usage(call->arena, question);
    print_usage(call, question, &usage, limit);
    const char *glob = question->selection.glob;
    if (glob && !usage.rows.count && !names_scanned_kind(call))
        note(call, "a glob must match a class's whole name; `isa classes` lists those that do");
}

static bool run(invocation *call) {
    uint64_t limit;
    rm_usage_question question = {0};
    if (!check_scan_options(call) || !read_list_limit(call, TEXT_LIMIT, &limit) ||
        !read_question(call, &question) || !open_for(call, &question))
        return false;
    if (names_scanned_kind(call))
        question.selection = rm_select_name(call->arena, question.heap, joined_operands(call, 0));
    bool marks = has_option(call, "--mark");
    bool only_marks = marks && !call->operands.count && !question.since && !question.dominators;
    if (!only_marks)
        answer(call, &question, limit);
    if (marks && !mark(call, question.heap))
        return false;
    if (question.since)
        note(call, "an object that took the address of a freed one of its class counts as neither "
                   "new nor gone");
    report_scan(call);
    return true;
}

const command heap_command = {
    .name = "heap",
    .summary = "Count the live objects and buffers, or list the instances of one class.",
    .syntax =
        "isa heap [<class or glob>] [--retained] [--subclasses] [--limit N] [--mark] [--since]",
    .details =
        "Reads the heap once; the commands about the heap reuse that scan until the process runs "
        "or its memory is written. What cannot be proven to be an object is counted apart, "
        "as possible.",
    .example = "isa heap Upload --since",
    .options =
        (const option[]){
            {"--retained", NULL, "Add what each row keeps alive, and sort by it."},
            {"--subclasses", NULL, "Also list instances of the class's subclasses."},
            {"--limit", "N", "List at most N rows (40, in JSON all); 0 lists all."},
            {"--mark", NULL, "Remember which objects are alive now."},
            {"--since", NULL, "Show only what has appeared since the mark."},
            SCAN_OPTIONS,
            {0},
        },
    .run = run,
};
