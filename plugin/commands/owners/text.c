#include "plugin/commands/owners/owners.h"

#include "plugin/views/amount.h"
#include "plugin/views/cycle.h"
#include "plugin/views/holding.h"
#include "plugin/views/limit.h"
#include "plugin/views/object.h"
#include "plugin/views/owners.h"

static void print_title(invocation *call, const char *title) {
    text_wrapped_styled(&call->out, 0, STYLE_QUIET, title);
    text_end_line(&call->out);
}

static void print_indented(invocation *call, const char *line) {
    text_pad_to(&call->out, 2);
    text_paragraph(&call->out, 4, line);
}

// Of several holders on a path, the one nearest to its end.
static void print_advice(invocation *call, const rm_path *path) {
    for (size_t i = path->steps.count; i-- > 0;) {
        const char *advice = describe_teardown(path->steps.items[i].teardown);
        if (advice) {
            print_indented(call, FORMAT(call, "to break this path: %s", advice));
            return;
        }
    }
}

static void print_path(invocation *call, const char *title, const rm_path *path) {
    table rows = {.out = &call->out, .indent = 2};
    if (title && path->length)
        print_title(call, title);
    size_t left_out = path->length - path->steps.count;
    for (size_t i = 0; i < path->steps.count; i++) {
        if (left_out && i == path->steps.count / 2)
            table_add(&rows, (table_row){{"...", describe_amount(call, left_out, "more step")},
                                         .spans = true});
        const rm_holding *step = &path->steps.items[i];
        add_holding_row(call, &rows, step, describe_holding(call, step));
    }
    table_print(&rows);
    print_advice(call, path);
}

static const char *describe_leak_holder(const rm_leak_holder *leak) {
    if (leak->cycle && !leak->cycle->is_certain)
        return leak->path.length ? "a possible retain cycle holds it"
                                 : "it is part of a possible retain cycle";
    if (leak->cycle)
        return leak->path.length ? "a retain cycle holds it" : "it is part of a retain cycle";
    return leak->path.length ? "it is held by something that no global or stack leads to"
                             : "no global, stack or retain cycle leads to it";
}

static void print_leak_holder(invocation *call, const rm_leak_holder *leak) {
    if (leak->verdict == RM_VERDICT_REACHABLE)
        return;
    const char *title = FORMAT(call, "%s: %s", describe_leak(rm_leak_of(leak->verdict)),
                               describe_leak_holder(leak));
    if (rm_is_perhaps(leak->verdict))
        title = FORMAT(call, "%s, but %s", title, rm_perhaps_reason(leak->verdict));
    print_title(call, title);
    if (leak->cycle) {
        print_indented(call, describe_cycle(call, leak->cycle));
        if (leak->cycle->is_suggested_by_counts)
            print_indented(call, describe_count_evidence(leak->cycle));
        if (leak->cycle->fix_count)
            print_indented(call, FORMAT(call, "fix: %s", describe_fix(call, leak->cycle->fixes)));
    }
    print_path(call, leak->cycle ? "path from that cycle" : NULL, &leak->path);
}

static const char *account_for_count(invocation *call, const rm_retain_count *count,
                                     const rm_owners *found) {
    uint64_t known = found->retains, total = count->total;
    if (count->certainty != RM_EXACT)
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
    if (found->is_count_matched)
        return FORMAT(
            call, "%s; the count points to the %s above for the rest, but is no proof", sum,
            found->candidates == 1 ? "candidate"
                                   : describe_amount(call, found->candidates, "candidate"));
    return FORMAT(call, "%s; %s %s unexplained (%s)", sum, describe_number(call, total - known),
                  total - known == 1 ? "is" : "are",
                  found->candidates ? FORMAT(call, "%s above",
                                             describe_amount(call, found->candidates, "candidate"))
                                    : "no candidate");
}

static const char *account_for_freed(invocation *call, const rm_owners *found) {
    if (!found->count)
        return "found no pointer to it";
    const char *line =
        FORMAT(call, "%s still %s to it", describe_amount(call, found->count, "pointer"),
               found->count == 1 ? "leads" : "lead");
    if (found->retains)
        return FORMAT(call, "%s; as it has a strong owner, it was released too often", line);
    return line;
}

static const char *describe_block(invocation *call, const rm_subject *subject) {
    if (subject->life == RM_LIFE_FREED)
        return "freed block";
    if (subject->life == RM_LIFE_UNKNOWN)
        return "memory that may or may not be in use";
    return subject->bytes ? FORMAT(call, "buffer of %s", describe_bytes(call, subject->bytes))
                          : "page of an autorelease pool";
}

static void print_heading(invocation *call, const owners_answer *answer) {
    const rm_subject *subject = &answer->subject;
    output *out = &call->out;
    if (subject->is_object) {
        print_object_heading(call, &subject->object);
        text(out, "  retain count %s", describe_count(call, &subject->count));
    } else {
        text_styled(out, STYLE_ADDRESS, FORMAT(call, RM_ADDRESS, subject->address));
        text_wrapped(out, 2, FORMAT(call, "  %s", describe_block(call, subject)));
    }
    if (answer->found && answer->found->retained)
        text_wrapped(out, 2,
                     FORMAT(call, "  keeps %s", describe_bytes(call, answer->found->retained)));
    text_end_line(out);
}

void print_owners_text(invocation *call, const owners_answer *answer) {
    const rm_subject *subject = &answer->subject;
    const rm_owners *found = answer->found;
    print_heading(call, answer);
    if (!found)
        return;
    print_references(call, found, answer->limit);
    print_path(call, "shortest path from a root", &found->path);
    print_path(call, "shortest path from a global", &found->global_path);
    if (can_be_leaked(subject))
        print_leak_holder(call, &found->leak);
    if (subject->life == RM_LIFE_FREED)
        text_paragraph(&call->out, 0, account_for_freed(call, found));
    else if (subject->is_object)
        text_paragraph(&call->out, 0, account_for_count(call, &subject->count, found));
}

void print_groups_text(invocation *call, const rm_selection *selection,
                       const rm_class_owners *found, uint64_t limit) {
    output *out = &call->out;
    for (size_t i = 0; i < found->groups.count; i++) {
        const rm_owner_group *group = &found->groups.items[i];
        text_wrapped_styled(out, 2, STYLE_NAME,
                            FORMAT(call, "%s x %s, keeping %s; e.g. " RM_ADDRESS,
                                   describe_number(call, group->count), group->class_name,
                                   describe_bytes(call, group->retained), group->address));
        text_end_line(out);
        print_path(call, NULL, &group->path);
        print_leak_holder(call, &group->leak);
        text_end_line(out);
    }
    print_cut_list(call, 0, "group", limit, found->group_count);
    text_paragraph(out, 0,
                   FORMAT(call, "%s of %s%s in %s, keeping %s",
                          describe_amount(call, found->instances, "instance"),
                          selection->classes.items[0]->name,
                          selection->with_subclasses ? " and its subclasses" : "",
                          describe_amount(call, found->group_count, "group"),
                          describe_bytes(call, found->retained)));
}
