#include "plugin/commands/trace/trace.h"

#include "plugin/views/amount.h"

#include "plugin/arguments.h"

enum { BAR_WIDTH = 16, DEEPEST_INDENT = 20, SHOWN_CALLERS = 2, SHOWN_CANDIDATES = 8 };
// What the columns of an event take, besides its bar and its place.
enum { EVENT_COLUMNS_WIDTH = 36 };

static const char *describe_tally(invocation *call, rm_tally tally) {
    return FORMAT(call, "%s, %s", describe_amount(call, tally.retains, "retain"),
                  describe_amount(call, tally.releases, "release"));
}

static const char *describe_net(invocation *call, rm_tally tally) {
    return rm_net(tally) ? FORMAT(call, "%+" PRId64, rm_net(tally)) : "0";
}

static const char *number(invocation *call, uint64_t value) {
    return FORMAT(call, "%" PRIu64, value);
}

void print_trace_heading(invocation *call, const trace *t) {
    text_styled(&call->out, STYLE_ADDRESS, FORMAT(call, RM_ADDRESS, t->model.object));
    text(&call->out, "  ");
    text_wrapped_styled(&call->out, 2, STYLE_NAME, t->model.class_name);
}

// " at Feed.m:40", or "".
static const char *describe_line(invocation *call, const rm_candidate *candidate) {
    return candidate->file ? FORMAT(call, " at %s:%" PRIu32, candidate->file, candidate->line) : "";
}

static void print_verdict(invocation *call, const rm_trace_verdict *verdict) {
    output *out = &call->out;
    if (verdict->suspect) {
        text(out, "look first at ");
        text_wrapped_styled(out, 2, STYLE_NAME, verdict->suspect->name);
        text_paragraph(out, 2, FORMAT(call, "%s:", describe_line(call, verdict->candidates.items)));
        text_paragraph(out, 2, FORMAT(call, "  %s", verdict->reason));
        return;
    }
    text_paragraph(out, 2, FORMAT(call, "no suspect: %s", verdict->reason));
    for (size_t i = 0; i < rm_min(verdict->candidates.count, SHOWN_CANDIDATES); i++) {
        const rm_candidate *candidate = &verdict->candidates.items[i];
        const uint64_t counts[] = {candidate->retains, candidate->releases,
                                   candidate->autoreleases};
        static const char *const nouns[] = {"retain", "release", "autorelease"};
        const char *line = FORMAT(call, "  candidate: %s%s", candidate->function->name,
                                  describe_line(call, candidate));
        for (size_t n = 0; n < RM_COUNT_OF(counts); n++)
            if (counts[n])
                line = FORMAT(call, "%s, %s", line, describe_amount(call, counts[n], nouns[n]));
        text_paragraph(out, 4, line);
    }
    if (verdict->candidates.count > SHOWN_CANDIDATES)
        text_line(out, "  and %zu more", verdict->candidates.count - SHOWN_CANDIDATES);
}

static void print_overview(invocation *call, const trace *t) {
    static const char *const states[] = {
        "still traced",  "deallocated",           "lost",
        "trace stopped", "the process has ended", "its watchpoint was deleted"};
    output *out = &call->out;
    const rm_trace *model = &t->model;
    print_trace_heading(call, t);
    text_paragraph(out, 2,
                   FORMAT(call, "  retain count %" PRIu64 " -> %s, %s", model->first_count,
                          model->is_count_known ? number(call, model->count) : "unknown",
                          states[model->state]));
    text_line(out, "%s%s", has_lower_bounds(t) ? "at least " : "",
              describe_tally(call, model->history.total));
}

static void add_tally_row(invocation *call, table *rows, rm_tally tally, const char *name,
                          style style) {
    table_add(rows, (table_row){{describe_net(call, tally), number(call, tally.retains),
                                 number(call, tally.releases), name},
                                style,
                                true});
}

static table tally_table(invocation *call, const char *title) {
    table rows = {.out = &call->out, .indent = 2, .aligns_right = {true, true, true}};
    text_end_line(&call->out);
    table_add(&rows, (table_row){{"net", "retains", "releases", title}, STYLE_QUIET, true});
    return rows;
}

static void print_sites(invocation *call, const trace *t, const rm_trace_summary *summary) {
    table rows = tally_table(call, "function");
    for (size_t i = 0; i < summary->sites.count; i++) {
        const rm_site *site = summary->sites.items[i];
        add_tally_row(call, &rows, site->tally, site->function->name, STYLE_PLAIN);
        for (size_t l = 0; rm_net(site->tally) && l < site->lines.count; l++) {
            const rm_site_line *line = &site->lines.items[l];
            table_add(&rows, (table_row){{"", number(call, line->tally.retains),
                                          number(call, line->tally.releases),
                                          FORMAT(call, "  %s:%" PRIu32, line->file, line->line)},
                                         STYLE_QUIET,
                                         true});
        }
    }
    rm_tally unseen = t->model.history.unattributed;
    if (unseen.retains || unseen.releases)
        add_tally_row(call, &rows, unseen, "(not seen)", STYLE_WARNING);
    table_print(&rows);
}

static void add_branches(invocation *call, table *rows, const rm_branch *parent, int depth) {
    int indent = 2 * (depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT);
    rm_tally folded = {0};
    size_t folded_count = 0;
    for (size_t i = 0; i < parent->children.count; i++) {
        const rm_branch *branch = parent->children.items[i];
        if (branch->is_folded) {
            rm_add_tally(&folded, branch->tally);
            folded_count++;
            continue;
        }
        add_tally_row(call, rows, branch->tally,
                      FORMAT(call, "%*s%s", indent, "", branch->function->name), STYLE_PLAIN);
        add_branches(call, rows, branch, depth + 1);
    }
    if (folded_count > 0)
        add_tally_row(call, rows, folded,
                      FORMAT(call, "%*s(%zu balanced branch%s folded)", indent, "", folded_count,
                             folded_count == 1 ? "" : "es"),
                      STYLE_QUIET);
}

static const char *describe_place(invocation *call, const rm_backtrace *backtrace) {
    if (!backtrace)
        return "(not seen)";
    const rm_frame *site = backtrace->frames[backtrace->site];
    const char *place = site->function->name;
    if (site->file)
        place = FORMAT(call, "%s %s:%" PRIu32, place, site->file, site->line);
    for (size_t i = backtrace->site + 1, shown = 0; i < backtrace->count && shown < SHOWN_CALLERS;
         i++) {
        const rm_function *caller = backtrace->frames[i]->function;
        if (caller->origin != RM_IN_PROGRAM)
            continue;
        if (!text_fits(&call->out, EVENT_COLUMNS_WIDTH + BAR_WIDTH + text_width(place) +
                                       text_width(caller->name)))
            break;
        place = FORMAT(call, "%s < %s", place, caller->name);
        shown++;
    }
    return place;
}

static void print_events(invocation *call, const rm_history *history) {
    uint64_t highest = BAR_WIDTH, dropped = history->event_total - history->ring.count;
    for (size_t i = 0; i < history->ring.count; i++)
        if (rm_event_at(history, i)->count > highest)
            highest = rm_event_at(history, i)->count;
    table rows = {.out = &call->out, .indent = 2, .aligns_right = {true, true, false, true}};
    text_end_line(&call->out);
    table_add(&rows,
              (table_row){{"#", "thread", "event", "count", "", "where"}, STYLE_QUIET, true});
    for (size_t i = 0; i < history->ring.count; i++) {
        const rm_event *event = rm_event_at(history, i);
        const char *name = event_name(event->kind), *place = describe_place(call, event->backtrace);
        if (event->times > 1)
            name = FORMAT(call, "%s x%" PRIu64, name, event->times);
        if (event->class_name)
            place = FORMAT(call, "to %s, in %s", event->class_name, place);
        if (event->pending)
            name = FORMAT(call, "%s (%" PRIu64 " pending)", name, event->pending);
        const char *thread = event->thread ? number(call, event->thread) : "?";
        const char *count = "?", *bar = "";
        if (event->is_count_known) {
            int length = (int)((event->count * BAR_WIDTH + highest - 1) / highest);
            count = number(call, event->count);
            bar = FORMAT(call, "%.*s", length, "################");
        }
        TABLE_ROW(&rows, number(call, dropped + i + 1), thread, name, count, bar, place);
    }
    table_print(&rows);
}

void print_trace_text(invocation *call, const trace *t, const rm_trace_summary *summary) {
    const rm_history *history = &t->model.history;
    print_verdict(call, &summary->verdict);
    print_overview(call, t);
    if (history->total.retains || history->total.releases)
        print_sites(call, t, summary);
    if (summary->sites.count > 0) {
        table rows = tally_table(call, "call tree");
        add_branches(call, &rows, summary->root, 0);
        table_print(&rows);
    }
    if (has_option(call, "--events") && history->ring.count > 0)
        print_events(call, history);
}
