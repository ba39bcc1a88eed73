#include "plugin/commands/leaks/leaks.h"

#include "plugin/arguments.h"
#include "plugin/views/amount.h"
#include "plugin/views/cycle.h"
#include "plugin/views/limit.h"

enum { BYTES_WIDTH = 8, INDENT = BYTES_WIDTH + 2, CYCLE_INDENT = INDENT + 2 };

const char *describe_leaks(invocation *call, const rm_leaks *leaks) {
    return FORMAT(call, "%s %s %s in %s", describe_amount(call, leaks->count, "leak"),
                  leaks->count == 1 ? "keeps" : "keep",
                  describe_bytes(call, leaks->leaked.total.bytes),
                  describe_amount(call, leaks->leaked.total.count, "block"));
}

static const char *describe_subject(invocation *call, const rm_leak_group *group) {
    const rm_heap_type *type = group->type;
    if (!type && !group->block_size)
        return "buffer";
    if (!type)
        return FORMAT(call, "%s-byte block", describe_number(call, group->block_size));
    return rm_name_type(call->arena, type);
}

const char *describe_next_step(invocation *call, const rm_leak_group *group) {
    if (group->cause == RM_CAUSE_UNBALANCED)
        return FORMAT(call, "isa trace start on a new %s", describe_subject(call, group));
    if (group->cause == RM_CAUSE_MALLOC)
        return FORMAT(call, "memory read " RM_ADDRESS ", to tell what it is", group->examples[0]);
    if (!group->cycle.is_certain)
        return "see which of these references retain; if one does not, look for a missing release";
    return FORMAT(call, "isa cycles " RM_ADDRESS, group->examples[0]);
}

static const char *describe_cause(const rm_leak_group *group) {
    if (group->cause == RM_CAUSE_CYCLE)
        return group->cycle.is_certain ? "in a retain cycle" : "in a possible retain cycle";
    return group->cause == RM_CAUSE_UNBALANCED ? "retained once too often" : "never freed";
}

// Starts a line with the bytes in their column.
static void print_bytes(invocation *call, uint64_t bytes) {
    text(&call->out, "%*s  ", BYTES_WIDTH, describe_bytes(call, bytes));
}

static void print_labelled(output *out, const char *label, const char *words) {
    text_pad_to(out, INDENT);
    text_styled(out, STYLE_QUIET, label);
    text_paragraph(out, CYCLE_INDENT, words);
}

static void print_headline(invocation *call, uint64_t bytes, const char *words, uint64_t example) {
    output *out = &call->out;
    print_bytes(call, bytes);
    text_wrapped_styled(out, INDENT, STYLE_NAME, words);
    text_wrapped_styled(out, INDENT, STYLE_ADDRESS, FORMAT(call, "  e.g. " RM_ADDRESS, example));
    text_end_line(out);
}

static void print_group(invocation *call, const rm_leak_group *group) {
    output *out = &call->out;
    const char *words = FORMAT(call, "%s x %s, %s", describe_number(call, group->count),
                               describe_subject(call, group), describe_cause(group));
    print_headline(call, group->retained.bytes, words, group->examples[0]);
    if (group->cause == RM_CAUSE_CYCLE) {
        text_pad_to(out, CYCLE_INDENT);
        text_paragraph(out, CYCLE_INDENT, describe_cycle(call, &group->cycle));
    }
    if (group->cycle.is_suggested_by_counts)
        print_labelled(out, "", describe_count_evidence(&group->cycle));
    if (group->cycle.fix_count)
        print_labelled(out, "fix: ", describe_fix(call, &group->cycle.fixes[0]));
    else
        print_labelled(out, "next: ", describe_next_step(call, group));
}

static void print_doubtful_class(invocation *call, const rm_leaked_class *row, const char *name) {
    const char *words = FORMAT(call, "%s x %s", describe_number(call, row->tally.count), name);
    print_headline(call, row->tally.bytes, words, row->example);
    for (rm_verdict verdict = 0; verdict < RM_VERDICT_COUNT; verdict++)
        if (row->verdicts >> verdict & 1)
            print_labelled(&call->out, "but ", rm_perhaps_reason(verdict));
}

static const char *describe_tally(invocation *call, rm_block_total tally) {
    return FORMAT(call, "%s in %s", describe_bytes(call, tally.bytes),
                  describe_amount(call, tally.count, "block"));
}

static void print_perhaps(invocation *call, const rm_leaked_blocks *perhaps, uint64_t limit) {
    text_end_line(&call->out);
    text_paragraph(&call->out, 0,
                   FORMAT(call, "perhaps leaked: %s", describe_tally(call, perhaps->total)));
    for (size_t i = 0; i < perhaps->classes.count && i < limit; i++)
        print_doubtful_class(call, perhaps->classes.items[i], perhaps->classes.items[i]->name);
    print_cut_list(call, INDENT, "row", limit, perhaps->classes.count);
    if (perhaps->plain.tally.count)
        print_doubtful_class(call, &perhaps->plain, "block from malloc");
}

// An answer with a doubt can say only what it found, not what there is.
static const char *describe_none(invocation *call, const rm_leaks *leaks) {
    if (leaks->perhaps.total.count)
        return "found no certain leak";
    return call->caveats.count ? "found no leak" : "no leaks";
}

void print_leaks_text(invocation *call, const rm_leaks *leaks, uint64_t limit) {
    output *out = &call->out;
    const char *line = leaks->count ? describe_leaks(call, leaks) : describe_none(call, leaks);
    if (has_option(call, "--since"))
        line = FORMAT(call, "%s since the mark", line);
    if (leaks->ignored.count)
        line = FORMAT(call, "%s; ignored %s", line, describe_tally(call, leaks->ignored));
    text_paragraph(out, 0, line);
    if (leaks->count)
        text_end_line(out);
    for (size_t i = 0; i < leaks->groups.count && i < limit; i++)
        print_group(call, leaks->groups.items[i]);
    print_cut_list(call, INDENT, "group", limit, leaks->groups.count);
    if (leaks->shared.count) {
        print_bytes(call, leaks->shared.bytes);
        text_paragraph(out, INDENT, "held by several of these groups");
    }
    if (leaks->perhaps.total.count)
        print_perhaps(call, &leaks->perhaps, limit);
}
