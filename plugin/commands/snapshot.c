#include "plugin/commands/snapshot/snapshot.h"

#include "plugin/answer.h"
#include "plugin/heap/kept.h"
#include "plugin/views/amount.h"

static bool has_extension(const char *path) {
    const char *last_dot = strrchr(path, '.');
    return last_dot && strcmp(last_dot, ".heapsnapshot") == 0;
}

static void print_summary(invocation *call, const rm_usage *usage, const output_file *file) {
    uint64_t bytes = usage->objects.bytes + usage->buffers.bytes;
    if (!call->json) {
        text_paragraph(
            &call->out, 0,
            FORMAT(call, "%s and %s, %s; load the file in the Memory panel of Chrome's DevTools",
                   describe_amount(call, usage->objects.count, "object"),
                   describe_amount(call, usage->buffers.count, "buffer"),
                   describe_bytes(call, bytes)));
        return;
    }
    json_string(&call->out, "file", file->real_path);
    json_count(&call->out, "count", usage->objects.count);
    json_count(&call->out, "bytes", usage->objects.bytes);
    json_count(&call->out, "buffer_count", usage->buffers.count);
    json_count(&call->out, "buffer_bytes", usage->buffers.bytes);
    report_scan(call);
}

static bool run(invocation *call) {
    if (!check_scan_options(call))
        return false;
    if (call->operands.count != 1 || !call->operands.items[0][0])
        return fail(call,
                    "name one file, in quotes if it has spaces: isa snapshot FILE.heapsnapshot");
    output_file *file = open_file(call, call->operands.items[0], &snapshot_kind);
    const rm_graph *graph = file ? open_graph(call) : NULL;
    if (!graph || !write_snapshot(call, graph, file))
        return false;
    if (!has_extension(file->path))
        note(call, "DevTools loads only a file whose name ends in .heapsnapshot");
    rm_usage usage = rm_find_usage(call->arena, &(rm_usage_question){.heap = graph->heap});
    print_summary(call, &usage, file);
    return true;
}

const command snapshot_command = {
    .name = "snapshot",
    .summary = "Write the heap's graph to a file for Chrome's DevTools.",
    .syntax = "isa snapshot FILE.heapsnapshot",
    .details = "The Memory panel of DevTools then shows every object and buffer, with its retained "
               "size and its owners, and compares two snapshots of one process.",
    .example = "isa snapshot before.heapsnapshot",
    .options = (const option[]){SCAN_OPTIONS, {0}},
    .takes_file = true,
    .run = run,
};
