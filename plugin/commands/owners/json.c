#include "plugin/commands/owners/owners.h"

#include "plugin/views/cycle.h"
#include "plugin/views/holding.h"
#include "plugin/views/limit.h"
#include "plugin/views/object.h"
#include "plugin/views/owners.h"

static void json_path(invocation *call, const char *key, const rm_path *path) {
    output *out = &call->out;
    if (!path->length) {
        json_null(out, key);
        return;
    }
    json_open_object(out, key);
    json_count(out, "length", path->length);
    note_cut_list(call, FORMAT(call, "%s.steps", key), path->steps.count, path->length);
    json_open_array(out, "steps");
    for (size_t i = 0; i < path->steps.count; i++)
        json_owner(call, &(rm_owner){.holding = path->steps.items[i]});
    json_close_array(out);
    json_close_object(out);
}

static void json_cycle(invocation *call, const rm_explained_cycle *cycle) {
    output *out = &call->out;
    if (!cycle) {
        json_null(out, "cycle");
        return;
    }
    json_open_object(out, "cycle");
    json_string(out, "text", describe_cycle(call, cycle));
    json_bool(out, "certain", cycle->is_certain);
    if (!cycle->is_certain)
        json_bool(out, "suggested_by_counts", cycle->is_suggested_by_counts);
    json_open_array(out, "steps");
    for (size_t i = 0; i < cycle->steps.count; i++)
        json_owner(call, &(rm_owner){.holding = cycle->steps.items[i].holding});
    json_close_array(out);
    if (cycle->fix_count)
        json_fix(call, "fix", cycle->fixes);
    else
        json_null(out, "fix");
    json_close_object(out);
}

static void json_leak_holder(invocation *call, const rm_leak_holder *leak) {
    json_leak(&call->out, "leaked", rm_leak_of(leak->verdict));
    json_cycle(call, leak->cycle);
    json_path(call, "leak_path", &leak->path);
}

void print_owners_json(invocation *call, const owners_answer *answer) {
    static const char *const states[] = {[RM_LIFE_LIVE] = "live",
                                         [RM_LIFE_DEALLOCATING] = "deallocating",
                                         [RM_LIFE_FREED] = "freed"};
    static const rm_owners none = {0};
    output *out = &call->out;
    const rm_subject *subject = &answer->subject;
    const rm_owners *found = answer->found ? answer->found : &none;
    json_address(out, "object", subject->address);
    json_count(out, "offset", subject->offset);
    json_string(out, "state", states[subject->life]);
    json_class(out, "class", subject->is_object ? subject->object.cls : NULL);
    json_retain_count(out, &subject->count);
    json_count(out, "bytes", subject->bytes);
    json_count(out, "retained_bytes", found->retained);
    json_count(out, "explained", found->retains);
    if (subject->count.certainty == RM_EXACT)
        json_integer(out, "unexplained", (__int128)subject->count.total - found->retains, true);
    else
        json_null(out, "unexplained");
    json_bool(out, "count_points_to_candidates", found->is_count_matched);
    json_owners(call, "owners", found, answer->limit);
    json_path(call, "path", &found->path);
    json_path(call, "global_path", &found->global_path);
    if (can_be_leaked(subject))
        json_leak_holder(call, &found->leak);
}

void print_groups_json(invocation *call, const rm_selection *selection,
                       const rm_class_owners *found, uint64_t limit) {
    output *out = &call->out;
    json_class(out, "class", selection->classes.items[0]);
    json_count(out, "count", found->instances);
    json_count(out, "retained_bytes", found->retained);
    json_open_array(out, "groups");
    for (size_t i = 0; i < found->groups.count; i++) {
        const rm_owner_group *group = &found->groups.items[i];
        json_open_object(out, NULL);
        json_count(out, "count", group->count);
        json_count(out, "retained_bytes", group->retained);
        json_address(out, "example", group->address);
        json_path(call, "path", &group->path);
        json_leak_holder(call, &group->leak);
        json_close_object(out);
    }
    json_close_array(out);
    note_cut_list(call, "groups", limit, found->group_count);
}
