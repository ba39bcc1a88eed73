#include "plugin/answer.h"
#include "plugin/arguments.h"
#include "plugin/heap/kept.h"
#include "plugin/naming/naming.h"
#include "plugin/views/amount.h"
#include "plugin/views/holding.h"
#include "plugin/views/limit.h"
#include "plugin/views/object.h"

enum {
    TEXT_LIMIT = 40,
    STEPS_IN_TEXT = 16, // a longer path loses its middle
};

typedef struct answer {
    invocation *call;
    const rm_graph *graph; // null for what is not counted, and so has no owners
    rm_object object;
    rm_retain_count count;
    rm_owners found;
    uint64_t limit;
} answer;

static rm_holding holding_of(const answer *a, rm_link link) {
    return rm_describe_link(a->call->arena, a->graph, link);
}

static bool has_exact_count(const answer *a) {
    return a->count.certainty == RM_EXACT;
}

// For a reference in a buffer or a __block variable, `through` is what points to that memory. It
// gives the reference its holder and its name.
static void json_holding(const answer *a, const rm_holding *holding, const rm_holding *through) {
    output *out = &a->call->out;
    const rm_holding *named = through && through->is_object ? through : holding;
    bool is_object = named->is_object || named->kind == RM_HELD_BY_ASSOCIATION;
    json_open_object(out, NULL);
    json_string(out, "kind", holder_kind_name(holding->kind));
    json_string(out, "strength", describe_strength(holding->strength));
    json_address_or_null(out, "holder", is_object ? named->holder : 0);
    json_string(out, "class", is_object ? named->class_name : NULL);
    json_string(out, "name", (through ? through : holding)->name);
    if (named->function)
        json_string(out, "function", named->function);
    if (holding->thread)
        json_count(out, "thread", holding->thread);
    if (holding->kind == RM_HELD_BY_BUFFER)
        json_address(out, "buffer", holding->holder);
    json_address_or_null(out, "slot", holding->slot);
    json_close_object(out);
    flush_long_json(a->call);
}

static void json_path(const answer *a, const char *key, rm_path path) {
    output *out = &a->call->out;
    if (!path.count) {
        json_null(out, key);
        return;
    }
    json_open_object(out, key);
    json_count(out, "length", path.count);
    bool loses_middle = a->limit != NO_LIMIT && path.count > MAX_PATH_STEPS;
    if (loses_middle)
        note_cut_list(a->call, FORMAT(a->call, "%s.steps", key), MAX_PATH_STEPS, path.count);
    json_open_array(out, "steps");
    for (size_t i = 0; i < path.count; i++) {
        if (loses_middle && i == MAX_PATH_STEPS / 2)
            i = path.count - MAX_PATH_STEPS / 2;
        rm_holding holding = holding_of(a, path.items[i]);
        json_holding(a, &holding, NULL);
    }
    json_close_array(out);
    json_close_object(out);
}

// A pool is listed once for each release that it holds.
static void json_owners(const answer *a) {
    uint64_t total = 0;
    json_open_array(&a->call->out, "owners");
    for (size_t i = 0; i < a->found.owners.count; i++) {
        const rm_owner *owner = &a->found.owners.items[i];
        rm_edge edge = owner->link.edge;
        uint64_t rows = edge.role == RM_ROLE_POOL ? rm_retains_of(edge) : 1;
        if (total < a->limit) {
            bool is_indirect = owner->through.from != RM_NO_NODE;
            rm_holding holding = holding_of(a, owner->link);
            rm_holding through = is_indirect ? holding_of(a, owner->through) : holding;
            for (uint64_t row = 0; row < rows && total + row < a->limit; row++)
                json_holding(a, &holding, is_indirect ? &through : NULL);
        }
        total += rows;
    }
    json_close_array(&a->call->out);
    note_cut_list(a->call, "owners", a->limit, total);
}

static void print_json(const answer *a) {
    output *out = &a->call->out;
    json_address(out, "object", a->object.address);
    json_class(out, "class", a->object.cls);
    json_retain_count(out, &a->count);
    json_count(out, "explained", a->found.retains);
    if (has_exact_count(a))
        json_integer(out, "unexplained", (__int128)a->count.total - a->found.retains, true);
    else
        json_null(out, "unexplained");
    json_owners(a);
    json_path(a, "path", a->found.path);
    json_path(a, "global_path", a->found.global_path);
}

static void add_row(const answer *a, table *rows, const rm_holding *holding, const char *what) {
    const char *strength = describe_strength(holding->strength);
    const char *holder = describe_holder(a->call, holding);
    if (holder[0])
        TABLE_ROW(rows, strength, holder, what);
    else
        table_add(rows, (table_row){{strength, what}, .spans = true});
}

static const char *describe_owner(const answer *a, const rm_owner *owner, rm_holding *holding) {
    invocation *call = a->call;
    *holding = holding_of(a, owner->link);
    const char *what = describe_holding(call, holding);
    if (owner->link.edge.is_shared)
        return FORMAT(call, "%s (one retain, shared with a copy)", what);
    if (owner->through.from == RM_NO_NODE)
        return what;
    rm_holding through = holding_of(a, owner->through);
    if (holding->kind == RM_HELD_BY_BLOCK && through.kind == RM_HELD_BY_BLOCK) {
        holding->holder = through.holder;
        return describe_holding(call, &through);
    }
    const char *holder = describe_holder(call, &through);
    return FORMAT(call, "%s, from %s%s%s", what, holder, holder[0] ? " " : "",
                  describe_holding(call, &through));
}

// Rows that would look the same print once, with their number.
static void print_owners(const answer *a) {
    invocation *call = a->call;
    table rows = {.out = &call->out, .indent = 2};
    size_t shown = a->found.owners.count < a->limit ? a->found.owners.count : a->limit;
    rm_holding last = {0};
    const char *last_text = NULL;
    uint64_t repeats = 0;
    for (size_t i = 0; i < shown; i++) {
        const rm_owner *owner = &a->found.owners.items[i];
        rm_holding holding;
        const char *what = describe_owner(a, owner, &holding);
        bool is_pool = holding.kind == RM_HELD_BY_POOL;
        bool is_same = last_text && strcmp(what, last_text) == 0 &&
                       holding.strength == last.strength &&
                       (is_pool || holding.holder == last.holder);
        if (is_same)
            rows.rows.count--; // replaced by the row below, with a higher number
        else
            repeats = 0;
        repeats += is_pool ? rm_retains_of(owner->link.edge) : 1;
        add_row(a, &rows, &holding,
                repeats > 1 ? FORMAT(call, "%s (%s times)", what, describe_number(call, repeats))
                            : what);
        last = holding;
        last_text = what;
    }
    table_print(&rows);
    print_cut_list(call, rows.indent, "reference", a->limit, a->found.owners.count);
}

static void print_path(const answer *a, const char *title, rm_path path) {
    table rows = {.out = &a->call->out, .indent = 2};
    if (!path.count)
        return;
    text_styled(&a->call->out, STYLE_QUIET, title);
    text_end_line(&a->call->out);
    for (size_t i = 0; i < path.count; i++) {
        if (i == STEPS_IN_TEXT / 2 && path.count > STEPS_IN_TEXT + 1) {
            const char *hidden = describe_amount(a->call, path.count - STEPS_IN_TEXT, "more step");
            table_add(&rows, (table_row){{"...", hidden}, .spans = true});
            i = path.count - STEPS_IN_TEXT / 2;
        }
        rm_holding holding = holding_of(a, path.items[i]);
        add_row(a, &rows, &holding, describe_holding(a->call, &holding));
    }
    table_print(&rows);
}

static const char *account_for_count(const answer *a) {
    invocation *call = a->call;
    uint64_t known = a->found.retains, total = a->count.total;
    if (!has_exact_count(a))
        return FORMAT(call, "%s a known owner; without an exact count there may be more",
                      known == 1 ? "1 retain has"
                                 : FORMAT(call, "%s retains have", describe_number(call, known)));
    if (known > total)
        return FORMAT(call,
                      "%s for a count of %" PRIu64 ": it was released too often, or a "
                      "thread is in the middle of changing one",
                      describe_amount(call, known, "strong reference"), total);
    const char *sum =
        FORMAT(call, "%s of %s %s a known owner", describe_number(call, known),
               describe_amount(call, total, "retain"), known == 1 || total == 1 ? "has" : "have");
    if (known == total)
        return sum;
    return FORMAT(
        call, "%s; %s %s unexplained (%s)", sum, describe_number(call, total - known),
        total - known == 1 ? "is" : "are",
        a->found.candidates
            ? FORMAT(call, "%s above", describe_amount(call, a->found.candidates, "candidate"))
            : "no candidate");
}

static void print_text(const answer *a) {
    invocation *call = a->call;
    output *out = &call->out;
    print_object_heading(call, &a->object);
    text_line(out, "  retain count %s", describe_count(call, &a->count));
    if (!a->graph)
        return;
    print_owners(a);
    print_path(a, "shortest path from a root", a->found.path);
    print_path(a, "shortest path from a global", a->found.global_path);
    if (!a->found.path.count && !a->count.is_deallocating && !a->object.decoder->is_dead)
        text_line(out, "no path from a global or a stack was found; `isa cycles` may say why");
    text_paragraph(out, 0, account_for_count(a));
}

static bool run(invocation *call) {
    answer a = {.call = call};
    if (!check_scan_options(call) || !read_list_limit(call, TEXT_LIMIT, &a.limit) ||
        !resolve_object(call, joined_operands(call, 0), &a.object))
        return false;
    a.count = rm_count_retains(call->request, &a.object);
    note_object(call, &a.object, &a.count);
    if (a.count.home != RM_COUNTED_NOWHERE || a.object.decoder->is_dead) {
        uint32_t node;
        a.graph = open_graph(call);
        if (!a.graph || !find_node(call, &a.object, &node))
            return false;
        a.found =
            rm_find_owners(call->arena, a.graph, kept_paths(call), node, a.count.swift_side_entry);
    } else {
        note(call, "what has no retain count has no owners, so none were looked for");
    }
    if (a.found.abandoned)
        note(call,
             "not listed: %s in memory that looks freed or that nothing points to, the first "
             "at " RM_ADDRESS,
             describe_amount(call, a.found.abandoned, "pointer"), a.found.first_abandoned);
    if (!call->json) {
        print_text(&a);
        return true;
    }
    print_json(&a);
    if (a.graph)
        report_scan(call);
    return true;
}

const command owners_command = {
    .name = "owners",
    .summary = "List every reference to an object, and account for its retain count.",
    .syntax = "isa owners <object> [--limit N]",
    .details = "Ivars, blocks, associations, Foundation's collections and autorelease pools have "
               "the strength that the runtime records. Globals, stacks and other buffers are "
               "listed as unknown. Also shows the shortest path from a global or a stack.",
    .example = "isa owners self->_upload",
    .options =
        (const option[]){
            {"--limit", "N", "List at most N references (40, in JSON all); 0 lists all."},
            SCAN_OPTIONS,
            {0},
        },
    .run = run,
};
