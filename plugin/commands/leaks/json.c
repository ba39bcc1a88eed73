#include "plugin/commands/leaks/leaks.h"

#include "plugin/answer.h"
#include "plugin/views/cycle.h"
#include "plugin/views/limit.h"

static void json_tally_members(output *out, rm_block_total tally) {
    json_count(out, "count", tally.count);
    json_count(out, "bytes", tally.bytes);
}

static void json_tally(output *out, const char *key, rm_block_total tally) {
    json_open_object(out, key);
    json_tally_members(out, tally);
    json_close_object(out);
}

static void json_class(output *out, const char *key, const rm_leaked_class *row, bool has_reasons) {
    json_open_object(out, key);
    if (row->name)
        json_string(out, "name", row->name);
    json_tally_members(out, row->tally);
    if (has_reasons) {
        json_address_or_null(out, "example", row->example);
        json_open_array(out, "reasons");
        for (rm_verdict verdict = 0; verdict < RM_VERDICT_COUNT; verdict++)
            if (row->verdicts >> verdict & 1)
                json_string(out, NULL, rm_perhaps_reason(verdict));
        json_close_array(out);
    }
    json_close_object(out);
}

static void json_classes(invocation *call, const char *key, const rm_leaked_blocks *blocks,
                         bool has_reasons, uint64_t limit) {
    json_open_array(&call->out, key);
    for (size_t i = 0; i < blocks->classes.count && i < limit; i++)
        json_class(&call->out, NULL, blocks->classes.items[i], has_reasons);
    json_close_array(&call->out);
    note_cut_list(call, key, limit, blocks->classes.count);
}

static void json_group(invocation *call, const rm_leak_group *group) {
    static const char *const causes[] = {[RM_CAUSE_CYCLE] = "cycle",
                                         [RM_CAUSE_UNBALANCED] = "unbalanced",
                                         [RM_CAUSE_MALLOC] = "malloc"};
    output *out = &call->out;
    bool has_fix = group->cycle.fix_count > 0;
    json_open_object(out, NULL);
    json_string(out, "cause", causes[group->cause]);
    json_string(out, "class", group->type ? group->type->cls->name : NULL);
    json_count(out, "count", group->count);
    json_count(out, "retained_bytes", group->retained.bytes);
    json_count(out, "retained_blocks", group->retained.count);
    json_open_array(out, "examples");
    for (size_t i = 0; i < rm_min(group->count, RM_LEAK_EXAMPLES); i++)
        json_address(out, NULL, group->examples[i]);
    json_close_array(out);
    if (group->cause == RM_CAUSE_MALLOC)
        json_count(out, "block_size", group->block_size);
    if (group->cause == RM_CAUSE_CYCLE) {
        json_string(out, "cycle", describe_cycle(call, &group->cycle));
        json_bool(out, "certain", group->cycle.is_certain);
        if (!group->cycle.is_certain)
            json_bool(out, "suggested_by_counts", group->cycle.is_suggested_by_counts);
    }
    json_string(out, "fix", has_fix ? describe_fix(call, &group->cycle.fixes[0]) : NULL);
    json_string(out, "next", has_fix ? NULL : describe_next_step(call, group));
    json_close_object(out);
}

void print_leaks_json(invocation *call, const rm_leaks *leaks, uint64_t limit) {
    output *out = &call->out;
    json_count(out, "leaks", leaks->count);
    json_tally_members(out, leaks->leaked.total);
    json_classes(call, "classes", &leaks->leaked, false, limit);
    json_class(out, "buffers", &leaks->leaked.plain, false);
    json_classes(call, "perhaps", &leaks->perhaps, true, limit);
    json_class(out, "perhaps_buffers", &leaks->perhaps.plain, true);
    json_open_array(out, "groups");
    for (size_t i = 0; i < leaks->groups.count && i < limit; i++) {
        json_group(call, leaks->groups.items[i]);
        flush_long_json(call);
    }
    json_close_array(out);
    note_cut_list(call, "groups", limit, leaks->groups.count);
    json_tally(out, "shared", leaks->shared);
    json_tally(out, "ignored", leaks->ignored);
}
