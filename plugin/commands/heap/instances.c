// The list of one class's instances.
#include "plugin/commands/heap/heap.h"

#include "plugin/answer.h"
#include "plugin/views/amount.h"
#include "plugin/views/holding.h"
#include "plugin/views/limit.h"
#include "plugin/views/object.h"

static rm_retain_count count_of(const rm_instance *instance) {
    return (rm_retain_count){.home = instance->home,
                             .certainty = instance->certainty,
                             .total = instance->retain_count,
                             .is_pinned = instance->is_pinned};
}

static void json_instance(invocation *call, const rm_instance *instance, bool with_retained) {
    output *out = &call->out;
    rm_retain_count count = count_of(instance);
    json_open_object(out, NULL);
    json_address(out, "object", instance->address);
    json_string(out, "class", instance->type->cls->name);
    json_retain_count(out, &count);
    json_count(out, "bytes", instance->bytes);
    if (with_retained)
        json_count(out, "retained_bytes", instance->retained);
    if (instance->type->closure.function)
        json_string(out, "function", instance->type->closure.function);
    json_source(out, rm_source_of_type(instance->type));
    json_close_object(out);
    flush_long_json(call);
}

static void print_json(invocation *call, const rm_usage_question *question,
                       const rm_instances *found, uint64_t limit) {
    output *out = &call->out;
    const rm_census_row *total = &found->usage.objects;
    json_class(out, "class", question->selection.classes.items[0]);
    json_open_array(out, "instances");
    for (size_t i = 0; i < found->live.count; i++)
        json_instance(call, &found->live.items[i], question->dominators);
    json_close_array(out);
    json_count(out, "count", total->count);
    json_count(out, "bytes", total->bytes);
    if (question->dominators)
        json_count(out, "retained_bytes", found->retained);
    json_count(out, "possible_count", total->possible);
    json_open_array(out, "possible");
    for (size_t i = 0; i < found->possible.count; i++)
        json_address(out, NULL, found->possible.items[i].address);
    json_close_array(out);
    note_cut_list(call, "instances", limit, total->count);
    note_cut_list(call, "possible", limit, total->possible);
    json_buffers(call, question, &found->usage, limit);
}

static void print_list(invocation *call, const rm_instance_list *list, bool is_live,
                       bool with_retained) {
    table rows = {.out = &call->out, .styles = {STYLE_ADDRESS}};
    for (size_t i = 0; i < list->count; i++) {
        const rm_instance *instance = &list->items[i];
        rm_retain_count count = count_of(instance);
        TABLE_ROW(&rows, FORMAT(call, RM_ADDRESS, instance->address),
                  rm_name_type(call->arena, instance->type),
                  is_live ? FORMAT(call, "retain count %s", describe_count(call, &count))
                          : "possible",
                  with_retained ? FORMAT(call, "keeps %s", describe_bytes(call, instance->retained))
                                : NULL);
    }
    table_print(&rows);
}

static void print_buffers(invocation *call, const rm_usage *usage, bool is_since, uint64_t limit) {
    uint64_t total = 0;
    for (size_t i = 0; i < usage->rows.count; i++) {
        const rm_census_row *row = &usage->rows.items[i].counts;
        if (!usage->rows.items[i].is_of_buffers)
            continue;
        if (total < limit)
            text_paragraph(
                &call->out, 0,
                FORMAT(call, "%s of %s, %s",
                       describe_amount(call, row->count, is_since ? "new buffer" : "buffer"),
                       row->name, describe_bytes(call, row->bytes)));
        total++;
    }
    print_cut_list(call, 0, "owner", limit, total);
}

static void print_text(invocation *call, const rm_usage_question *question,
                       const rm_instances *found, uint64_t limit) {
    const rm_selection *selection = &question->selection;
    const rm_census_row *total = &found->usage.objects;
    print_list(call, &found->live, true, question->dominators);
    print_cut_list(call, 0, "instance", limit, total->count);
    const char *line = FORMAT(
        call, "%s of %s%s, %s",
        describe_amount(call, total->count, question->since ? "new instance" : "instance"),
        selection->classes.items[0]->name, selection->with_subclasses ? " and its subclasses" : "",
        describe_bytes(call, total->bytes));
    if (question->dominators)
        line = FORMAT(call, "%s, keeping %s", line, describe_bytes(call, found->retained));
    if (total->possible)
        line = FORMAT(call, "%s; %s more possible, but not proven:", line,
                      describe_number(call, total->possible));
    text_paragraph(&call->out, 0, line);
    print_list(call, &found->possible, false, false);
    print_cut_list(call, 0, "possible instance", limit, total->possible);
    print_buffers(call, &found->usage, question->since, limit);
}

void print_instances(invocation *call, const rm_usage_question *question, const rm_instances *found,
                     uint64_t limit) {
    if (found->in_subclasses && !question->since)
        note(call, "--subclasses adds %s", describe_amount(call, found->in_subclasses, "instance"));
    if (call->json)
        print_json(call, question, found, limit);
    else
        print_text(call, question, found, limit);
}
