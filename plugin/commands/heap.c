#include "plugin/answer.h"
#include "plugin/arguments.h"
#include "plugin/heap/kept.h"
#include "plugin/naming/class_name.h"
#include "plugin/views/amount.h"
#include "plugin/views/limit.h"
#include "plugin/views/object.h"

enum { TEXT_LIMIT = 40, BAR_WIDTH = 20, NARROWEST_WITH_BARS = 72 };

static const char *bar(uint64_t part, uint64_t whole) {
    static const char full[BAR_WIDTH + 1] = "####################";
    if (part == 0)
        return "";
    uint64_t length = (BAR_WIDTH * part + whole - 1) / whole;
    return full + BAR_WIDTH - length;
}

static const char *number_or_nothing(invocation *call, uint64_t number) {
    return number ? describe_number(call, number) : "";
}

static void print_census(invocation *call, const rm_census *census, bool is_since, uint64_t limit) {
    const rm_census_row *total = &census->total;
    table rows = {.out = &call->out,
                  .styles = {[3] = STYLE_QUIET, [4] = STYLE_NAME},
                  .aligns_right = {true, true, true}};
    const char *third = is_since ? "gone" : total->possible ? "possible" : "";
    if (census->rows.count)
        table_add(&rows, (table_row){{is_since ? "new" : "count", "bytes", third, "", "class"},
                                     .style = STYLE_QUIET});
    bool has_bars = text_fits(&call->out, NARROWEST_WITH_BARS);
    size_t classes = 0;
    for (size_t i = 0; i < census->rows.count; i++) {
        const rm_census_row *row = &census->rows.items[i];
        if (row->count > 0)
            classes++;
        if (i < limit)
            TABLE_ROW(&rows, describe_number(call, row->count), describe_bytes(call, row->bytes),
                      number_or_nothing(call, is_since ? row->gone : row->possible),
                      has_bars ? bar(row->bytes, census->rows.items[0].bytes) : "", row->name);
    }
    table_print(&rows);
    print_cut_list(call, 0, "class", limit, census->rows.count);
    text(&call->out, "%s of %s, %s",
         describe_amount(call, total->count, is_since ? "new object" : "object"),
         describe_amount(call, classes, "class"), describe_bytes(call, total->bytes));
    if (is_since)
        text(&call->out, "; %s gone since the mark", describe_number(call, total->gone));
    else if (total->possible)
        text(&call->out, "; %s more possible, but not proven",
             describe_number(call, total->possible));
    text_end_line(&call->out);
}

// JSON has a list for each of the counts in a row of the census.
typedef enum census_list { LIST_LIVE, LIST_POSSIBLE, LIST_GONE } census_list;

static void json_census_list(invocation *call, const rm_census *census, census_list list,
                             uint64_t limit) {
    static const char *const keys[] = {"classes", "possible", "gone"};
    output *out = &call->out;
    uint64_t total = 0;
    json_open_array(out, keys[list]);
    for (size_t i = 0; i < census->rows.count; i++) {
        const rm_census_row *row = &census->rows.items[i];
        const uint64_t counts[] = {row->count, row->possible, row->gone};
        if (counts[list] == 0)
            continue;
        total++;
        if (total > limit)
            continue;
        json_open_object(out, NULL);
        json_string(out, "name", row->name);
        json_address(out, "address", row->class_address);
        json_count(out, "count", counts[list]);
        if (list == LIST_LIVE) {
            json_count(out, "bytes", row->bytes);
            json_count_if(out, "instance_size", row->instance_size, row->instance_size);
        }
        json_close_object(out);
    }
    json_close_array(out);
    note_cut_list(call, keys[list], limit, total);
}

static void show_census(invocation *call, const rm_heap *heap, const rm_mark *since,
                        uint64_t limit) {
    rm_census census = rm_take_census(call->arena, heap, since);
    output *out = &call->out;
    if (!call->json) {
        print_census(call, &census, since, limit);
        return;
    }
    json_count(out, "count", census.total.count);
    json_count(out, "bytes", census.total.bytes);
    json_census_list(call, &census, LIST_LIVE, limit);
    json_census_list(call, &census, since ? LIST_GONE : LIST_POSSIBLE, limit);
}

static bool is_wanted(const rm_class *cls, const rm_class_set *wanted, bool with_subclasses) {
    for (; cls; cls = cls->superclass) {
        for (size_t i = 0; i < wanted->count; i++)
            if (wanted->items[i]->address == cls->address)
                return true;
        // An instance of a subclass that KVO made counts as one of the class that is observed.
        if (!with_subclasses && !rm_observed_class(cls))
            break;
    }
    return false;
}

typedef struct listing {
    invocation *call;
    const rm_heap *heap;
    bool *is_listed; // for each type
    uint64_t count, bytes, possible, in_subclasses;
    table rows;
} listing;

static void choose_types(listing *l, const rm_class_set *wanted) {
    l->is_listed = rm_alloc(l->call->arena, l->heap->types.count, sizeof(bool));
    for (size_t i = 0; i < l->heap->types.count; i++) {
        const rm_heap_type *type = &l->heap->types.items[i];
        l->is_listed[i] = is_wanted(type->cls, wanted, has_option(l->call, "--subclasses"));
        if (l->is_listed[i])
            l->possible += type->possible;
        else if (is_wanted(type->cls, wanted, true))
            l->in_subclasses += type->live;
    }
}

static void add_instance(listing *l, const rm_node *node) {
    invocation *call = l->call;
    output *out = &call->out;
    const rm_heap_type *type = rm_type_of(l->heap, node);
    rm_retain_count count = rm_node_retains(l->heap, node);
    const char *origin = type->closure.function;
    if (!call->json) {
        TABLE_ROW(&l->rows, FORMAT(call, RM_ADDRESS, rm_node_address(node)),
                  origin ? FORMAT(call, "block in %s", origin) : type->cls->name,
                  FORMAT(call, "retain count %s", describe_count(call, &count)));
        return;
    }
    json_open_object(out, NULL);
    json_address(out, "object", rm_node_address(node));
    json_string(out, "class", type->cls->name);
    json_retain_count(out, &count);
    if (origin)
        json_string(out, "function", origin);
    json_close_object(out);
    flush_long_json(call);
}

static void list_instances(listing *l, const rm_mark *since, uint64_t limit) {
    rm_object_walk walk = {.heap = l->heap, .since = since};
    for (const rm_node *node; (node = rm_next_object(&walk));) {
        if (!l->is_listed[node->type])
            continue;
        if (l->count < limit)
            add_instance(l, node);
        l->count++;
        l->bytes += rm_node_bytes(l->heap, node);
    }
}

static void list_possible(listing *l, uint64_t limit) {
    invocation *call = l->call;
    for (size_t i = 0, left = l->possible < limit ? l->possible : limit; left > 0; i++) {
        const rm_node *node = &l->heap->nodes.items[i];
        if (rm_kind_of(node) != RM_NODE_POSSIBLE || !l->is_listed[node->type])
            continue;
        left--;
        if (call->json)
            json_address(&call->out, NULL, rm_node_address(node));
        else
            TABLE_ROW(&l->rows, FORMAT(call, RM_ADDRESS, rm_node_address(node)),
                      rm_type_of(l->heap, node)->cls->name, "possible");
    }
}

static void show_instances(invocation *call, const rm_heap *heap, const rm_class_set *wanted,
                           const rm_mark *since, uint64_t limit) {
    output *out = &call->out;
    const rm_class *cls = wanted->items[0];
    listing l = {.call = call, .heap = heap, .rows = {out, .styles = {STYLE_ADDRESS}}};
    choose_types(&l, wanted);
    l.possible = since ? 0 : l.possible;
    if (l.in_subclasses && !since)
        note(call, "--subclasses adds %s", describe_amount(call, l.in_subclasses, "instance"));
    if (wanted->count > 1)
        note(call, "%zu classes have this name, and all are counted", wanted->count);
    if (call->json) {
        json_class(out, "class", cls);
        json_open_array(out, "instances");
        list_instances(&l, since, limit);
        json_close_array(out);
        json_count(out, "count", l.count);
        json_count(out, "bytes", l.bytes);
        json_count(out, "possible_count", l.possible);
        json_open_array(out, "possible");
        list_possible(&l, limit);
        json_close_array(out);
        note_cut_list(call, "instances", limit, l.count);
        note_cut_list(call, "possible", limit, l.possible);
        return;
    }
    list_instances(&l, since, limit);
    table_print(&l.rows);
    print_cut_list(call, 0, "instance", limit, l.count);
    text_wrapped(out, 0,
                 FORMAT(call, "%s of %s%s, %s",
                        describe_amount(call, l.count, since ? "new instance" : "instance"),
                        cls->name, has_option(call, "--subclasses") ? " and its subclasses" : "",
                        describe_bytes(call, l.bytes)));
    if (l.possible)
        text(out, "; %s more possible, but not proven:", describe_number(call, l.possible));
    text_end_line(out);
    list_possible(&l, limit);
    table_print(&l.rows);
    print_cut_list(call, 0, "possible instance", limit, l.possible);
}

static bool mark(invocation *call, const rm_heap *heap) {
    if (heap->was_stopped)
        return fail(call, "the scan was stopped, and a partial mark would make old objects look "
                          "new; the mark is unchanged");
    set_mark(call);
    uint64_t count = rm_take_census(call->arena, heap, NULL).total.count;
    if (call->json)
        json_count(&call->out, "marked", count);
    else
        text_line(&call->out, "marked %s; `isa heap --since` will show what appears from now on",
                  describe_amount(call, count, "object"));
    return true;
}

static bool run(invocation *call) {
    uint64_t limit;
    rm_class_set wanted = {0};
    const rm_mark *since = NULL;
    bool marks = has_option(call, "--mark");
    if (!check_scan_options(call) || !read_list_limit(call, TEXT_LIMIT, &limit))
        return false;
    if (has_option(call, "--since")) {
        since = kept_mark(call);
        if (!since)
            return false;
    }
    if (call->operands.count && !resolve_classes(call, joined_operands(call, 0), &wanted))
        return false;
    if (has_option(call, "--subclasses") && !wanted.count)
        return fail(call, "--subclasses needs a class: isa heap <class> --subclasses");
    if (wanted.count && wanted.items[0]->is_metaclass)
        return fail(call, "that is the metaclass of %s: only classes have instances on the heap",
                    wanted.items[0]->name);
    for (size_t i = 0; i < wanted.count; i++)
        note_disowned(call, wanted.items[i]);
    const rm_heap *heap = open_heap(call);
    if (!heap)
        return false;
    if (wanted.count)
        show_instances(call, heap, &wanted, since, limit);
    else if (since || !marks)
        show_census(call, heap, since, limit);
    if (marks && !mark(call, heap))
        return false;
    if (since)
        note(call, "an object that took the address of a freed one of its class counts as neither "
                   "new nor gone");
    report_scan(call);
    return true;
}

const command heap_command = {
    .name = "heap",
    .summary = "Count the live objects by class, or list the instances of one class.",
    .syntax = "isa heap [<class>] [--subclasses] [--limit N] [--mark] [--since]",
    .details =
        "Reads the heap once; heap, owners and cycles reuse that scan until the process runs "
        "or its memory is written. What cannot be proven to be an object is counted apart, "
        "as possible.",
    .example = "isa heap Upload --since",
    .options =
        (const option[]){
            {"--subclasses", NULL, "Also list instances of the class's subclasses."},
            {"--limit", "N", "List at most N rows (40, in JSON all); 0 lists all."},
            {"--mark", NULL, "Remember which objects are alive now."},
            {"--since", NULL, "Show only what has appeared since the mark."},
            SCAN_OPTIONS,
            {0},
        },
    .run = run,
};
