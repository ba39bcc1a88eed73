#include "plugin/commands/pools/pools.h"

#include "plugin/arguments.h"
#include "plugin/heap/kept.h"
#include "plugin/target.h"
#include "plugin/views/amount.h"

static bool report_from_scan(invocation *call, uint32_t thread_number, rm_pool_report *report) {
    const char *why = report->why_no_slots;
    const rm_heap *heap = open_heap(call);
    if (!heap)
        return fail(call, "%s, and a scan for pool pages failed: %s", why, call->error);
    rm_hot_pages pages = rm_find_hot_pages(heap);
    if (!rm_report_pools(call->request, thread_number, &pages, report))
        return fail_with_model(call);
    bool can_park = call->target.cpu == RM_CPU_ARM64;
    mark_limited(call,
                 FORMAT(call, "%s, so pools were found by a scan, which can miss %s", why,
                        can_park ? "an empty pool and a parked return value" : "an empty pool"));
    return true;
}

static void note_problems(invocation *call, const rm_pool_report *report) {
    size_t unknown = 0;
    bool has_non_objects = false;
    for (size_t i = 0; i < report->threads.count; i++) {
        const rm_thread_pools *thread = &report->threads.items[i];
        unknown += thread->problem != NULL;
        for (size_t j = 0; j < thread->pools.count; j++)
            for (size_t k = 0; k < thread->pools.items[j].classes.count; k++)
                has_non_objects |= !thread->pools.items[j].classes.items[k].name;
    }
    if (unknown)
        mark_partial(call, FORMAT(call, "the pools of %s are unknown",
                                  describe_amount(call, unknown, "thread")));
    if (report->has_unchecked_entries)
        mark_partial(call, "so many entries lead to no object that others were not looked up, and "
                           "are counted with them");
    if (has_non_objects)
        note(call, "an entry that leads to no object was probably released too often; `isa dump` "
                   "says what is at its address");
}

static bool run(invocation *call) {
    uint64_t number = 0;
    if (!check_scan_options(call) || !expect_at_most(call, 0) ||
        !number_option(call, "--thread", 1, UINT32_MAX, &number) || !open_runtime(call))
        return false;
    uint32_t thread_number = (uint32_t)number;
    rm_pool_report report;
    if (!rm_report_pools(call->request, thread_number, NULL, &report))
        return fail_with_model(call);
    if (report.why_no_slots && !report_from_scan(call, thread_number, &report))
        return false;
    // Half of a report would show pools as smaller than they are.
    if (call->request->reads.worst == RM_READ_CANCELLED)
        return fail(call, "interrupted by %s", call->monitor.stop_reason);
    if (call->json)
        json_pools(call, &report);
    else
        print_pools(call, &report, thread_number, has_option(call, "--all"));
    note_problems(call, &report);
    return true;
}

const command pools_command = {
    .name = "pools",
    .summary = "Show each thread's autorelease pools, and the releases that wait in them.",
    .syntax = "isa pools [--thread N] [--all]",
    .details = "Pools are listed outermost first, each with the classes of its objects. On arm64 "
               "the return value that the runtime parks in thread-local storage is counted in the "
               "innermost. The heap is scanned only where that storage cannot be found.",
    .example = "isa pools --thread 1",
    .options =
        (const option[]){
            {"--thread", "N", "Show only this thread, by LLDB's number."},
            {"--all", NULL, "List every pool and class; JSON always does."},
            SCAN_OPTIONS,
            {0},
        },
    .run = run,
};
