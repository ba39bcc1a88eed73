// The table of classes and buffers.
#include "plugin/commands/heap/heap.h"

#include "plugin/views/amount.h"
#include "plugin/views/limit.h"

enum { BAR_WIDTH = 20, NARROWEST_WITH_BARS = 72 };
enum { COUNT, BYTES, RETAINED, OTHERS, BAR, NAME };

static const char *bar(uint64_t part, uint64_t whole) {
    static const char full[BAR_WIDTH + 1] = "####################";
    if (part == 0)
        return "";
    uint64_t length = (BAR_WIDTH * part + whole - 1) / whole;
    return full + BAR_WIDTH - length;
}

static const char *name_row(invocation *call, const rm_usage_row *row) {
    if (!row->is_of_buffers)
        return row->counts.name;
    return row->counts.name ? FORMAT(call, "buffers of %s", row->counts.name) : "other buffers";
}

static table_row heading(const rm_usage_question *question, const rm_usage *usage) {
    table_row row = {.cells = {[COUNT] = "count", [BYTES] = "bytes", [NAME] = "class"},
                     .style = STYLE_QUIET};
    if (question->dominators)
        row.cells[RETAINED] = "retained";
    if (usage->objects.possible)
        row.cells[OTHERS] = "possible";
    if (question->since) {
        row.cells[COUNT] = "new";
        row.cells[OTHERS] = "gone";
    }
    return row;
}

static table_row describe_row(invocation *call, const rm_usage_question *question,
                              const rm_usage_row *row, const rm_usage_row *largest) {
    table_row cells = {.cells = {[COUNT] = describe_number(call, row->counts.count),
                                 [BYTES] = describe_bytes(call, row->counts.bytes),
                                 [NAME] = name_row(call, row)}};
    if (question->dominators)
        cells.cells[RETAINED] = describe_bytes(call, row->retained);
    uint64_t others = question->since ? row->counts.gone : row->counts.possible;
    if (others)
        cells.cells[OTHERS] = describe_number(call, others);
    if (text_fits(&call->out, NARROWEST_WITH_BARS))
        cells.cells[BAR] = question->dominators ? bar(row->retained, largest->retained)
                                                : bar(row->counts.bytes, largest->counts.bytes);
    return cells;
}

static void print_totals(invocation *call, bool is_since, const rm_usage *usage) {
    const rm_census_row *objects = &usage->objects, *buffers = &usage->buffers;
    const char *line = FORMAT(
        call, "%s of %s, %s",
        describe_amount(call, objects->count, is_since ? "new object" : "object"),
        describe_amount(call, usage->classes, "class"), describe_bytes(call, objects->bytes));
    if (is_since)
        line =
            FORMAT(call, "%s; %s gone since the mark", line, describe_number(call, objects->gone));
    else if (objects->possible)
        line = FORMAT(call, "%s; %s more possible, but not proven", line,
                      describe_number(call, objects->possible));
    text_paragraph(&call->out, 0, line);
    if (!buffers->count && !buffers->gone)
        return;
    line = FORMAT(call, "%s, %s",
                  describe_amount(call, buffers->count, is_since ? "new buffer" : "buffer"),
                  describe_bytes(call, buffers->bytes));
    if (buffers->gone)
        line = FORMAT(call, "%s; %s gone", line, describe_number(call, buffers->gone));
    text_paragraph(&call->out, 0, line);
}

static void print_text(invocation *call, const rm_usage_question *question, const rm_usage *usage,
                       uint64_t limit) {
    table rows = {
        .out = &call->out,
        .ends_with_type = true,
        .styles = {[BAR] = STYLE_QUIET, [NAME] = STYLE_NAME},
        .aligns_right = {[COUNT] = true, [BYTES] = true, [RETAINED] = true, [OTHERS] = true}};
    if (usage->rows.count)
        table_add(&rows, heading(question, usage));
    for (size_t i = 0; i < usage->rows.count && i < limit; i++)
        table_add(&rows, describe_row(call, question, &usage->rows.items[i], usage->rows.items));
    table_print(&rows);
    print_cut_list(call, 0, "row", limit, usage->rows.count);
    print_totals(call, question->since, usage);
}

// JSON has a list for each of the counts in a row.
typedef enum list_kind { LIVE, POSSIBLE, GONE, BUFFERS } list_kind;

static uint64_t count_in_list(const rm_usage_row *row, list_kind list) {
    if (row->is_of_buffers != (list == BUFFERS))
        return 0;
    if (list == POSSIBLE)
        return row->counts.possible;
    return list == GONE ? row->counts.gone : row->counts.count;
}

static void json_row(output *out, const rm_usage_row *row, list_kind list, bool with_retained) {
    const rm_census_row *counts = &row->counts;
    bool has_sizes = list == LIVE || list == BUFFERS;
    json_open_object(out, NULL);
    json_string(out, list == BUFFERS ? "owner" : "name", counts->name);
    if (list != BUFFERS)
        json_address(out, "address", counts->class_address);
    json_count(out, "count", count_in_list(row, list));
    if (has_sizes)
        json_count(out, "bytes", counts->bytes);
    if (list == LIVE)
        json_count_if(out, "instance_size", counts->instance_size, counts->instance_size);
    if (has_sizes && with_retained)
        json_count(out, "retained_bytes", row->retained);
    json_close_object(out);
}

static void json_list(invocation *call, const rm_usage_question *question, const rm_usage *usage,
                      list_kind list, uint64_t limit) {
    static const char *const keys[] = {"classes", "possible", "gone", "buffers"};
    uint64_t total = 0;
    json_open_array(&call->out, keys[list]);
    for (size_t i = 0; i < usage->rows.count; i++) {
        const rm_usage_row *row = &usage->rows.items[i];
        if (!count_in_list(row, list))
            continue;
        if (total < limit)
            json_row(&call->out, row, list, question->dominators);
        total++;
    }
    json_close_array(&call->out);
    note_cut_list(call, keys[list], limit, total);
}

void json_buffers(invocation *call, const rm_usage_question *question, const rm_usage *usage,
                  uint64_t limit) {
    json_count(&call->out, "buffer_count", usage->buffers.count);
    json_count(&call->out, "buffer_bytes", usage->buffers.bytes);
    json_list(call, question, usage, BUFFERS, limit);
}

void print_usage(invocation *call, const rm_usage_question *question, const rm_usage *usage,
                 uint64_t limit) {
    if (!call->json) {
        print_text(call, question, usage, limit);
        return;
    }
    json_count(&call->out, "count", usage->objects.count);
    json_count(&call->out, "bytes", usage->objects.bytes);
    json_list(call, question, usage, LIVE, limit);
    json_list(call, question, usage, question->since ? GONE : POSSIBLE, limit);
    json_buffers(call, question, usage, limit);
}
