#include "plugin/commands/trace/trace.h"

const char *event_name(rm_event_kind kind) {
    static const char *const names[] = {"retain",    "release",   "weak",
                                        "associate", "set_class", "dealloc"};
    return names[kind];
}

bool has_lower_bounds(const trace *t) {
    return t->has_failed_hits || t->model.has_merged_hits || t->model.has_unseen_changes;
}

static void json_tally(output *out, rm_tally tally) {
    json_count(out, "retains", tally.retains);
    json_count(out, "releases", tally.releases);
}

static void json_site(output *out, const char *function, const rm_site *site) {
    json_open_object(out, NULL);
    json_string(out, "function", function);
    json_tally(out, site->tally);
    json_open_array(out, "lines");
    for (size_t i = 0; i < site->lines.count; i++) {
        const rm_site_line *line = &site->lines.items[i];
        json_open_object(out, NULL);
        json_string(out, "file", line->file);
        json_count(out, "line", line->line);
        json_tally(out, line->tally);
        json_close_object(out);
    }
    json_close_array(out);
    json_close_object(out);
}

static void json_event(output *out, const rm_event *event) {
    json_open_object(out, NULL);
    json_string(out, "kind", event_name(event->kind));
    if (event->times > 1)
        json_count(out, "times", event->times);
    if (event->class_name)
        json_string(out, "class", event->class_name);
    json_count_if(out, "retain_count", event->is_count_known, event->count);
    json_count_if(out, "thread", event->thread != 0, event->thread);
    json_count_if(out, "pending", event->is_pending_known, event->pending);
    json_open_array(out, "frames");
    for (size_t i = 0; event->backtrace && i < event->backtrace->count; i++)
        json_string(out, NULL, event->backtrace->frames[i]->function->name);
    json_close_array(out);
    json_close_object(out);
}

static void json_verdict(output *out, const rm_trace_verdict *verdict) {
    json_string(out, "suspect", verdict->suspect ? verdict->suspect->name : NULL);
    json_string(out, "reason", verdict->reason);
    json_open_array(out, "candidates");
    for (size_t i = 0; i < verdict->candidates.count; i++) {
        const rm_candidate *candidate = &verdict->candidates.items[i];
        json_open_object(out, NULL);
        json_string(out, "function", candidate->function->name);
        json_string(out, "file", candidate->file);
        json_count_if(out, "line", candidate->file != NULL, candidate->line);
        json_tally(out, (rm_tally){candidate->retains, candidate->releases});
        json_count(out, "autoreleases", candidate->autoreleases);
        json_close_object(out);
    }
    json_close_array(out);
}

static void json_history(output *out, const trace *t, const rm_trace_summary *summary) {
    const rm_history *history = &t->model.history;
    json_verdict(out, &summary->verdict);
    json_tally(out, history->total);
    json_bool(out, "lower_bounds", has_lower_bounds(t));
    json_count(out, "backtraces", history->backtraces.count);
    json_count(out, "dropped_events", history->event_total - history->ring.count);
    json_open_array(out, "sites");
    for (size_t i = 0; i < summary->sites.count; i++)
        json_site(out, summary->sites.items[i]->function->name, summary->sites.items[i]);
    if (history->unattributed.retains || history->unattributed.releases)
        json_site(out, NULL, &(rm_site){.tally = history->unattributed});
    json_close_array(out);
    json_open_array(out, "events");
    for (size_t i = 0; i < history->ring.count; i++)
        json_event(out, rm_event_at(history, i));
    json_close_array(out);
}

void print_trace_json(invocation *call, const trace *t, const rm_trace_summary *summary) {
    static const char *const states[] = {"tracing", "deallocated",   "lost",
                                         "stopped", "process_ended", "watchpoint_deleted"};
    output *out = &call->out;
    const rm_trace *model = &t->model;
    json_open_object(out, NULL);
    json_address(out, "object", model->object);
    json_open_object(out, "class");
    json_address(out, "address", model->class_address);
    json_string(out, "name", model->class_name);
    json_close_object(out);
    json_string(out, "state", states[model->state]);
    json_count_if(out, "watchpoint", model->state == RM_TRACING, (uint64_t)t->watch.id);
    json_count(out, "first_retain_count", model->first_count);
    json_count_if(out, "retain_count", model->is_count_known, model->count);
    if (summary)
        json_history(out, t, summary);
    json_close_object(out);
}
