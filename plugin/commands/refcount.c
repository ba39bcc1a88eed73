#include "plugin/commands/refcount/refcount.h"

#include "plugin/arguments.h"
#include "plugin/naming/naming.h"
#include "plugin/views/object.h"

// Naming an item costs reads, so only those that are shown get a name.
static bool wants_item(invocation *call, size_t index) {
    if (index < MAX_REFCOUNT_ROWS)
        return true;
    if (!call->json && !has_option(call, "--all"))
        return false;
    if (!bridge_was_interrupted(call->lldb))
        return true;
    mark_stopped(call, FORMAT(call, "read %zu items of a list before Ctrl-C", index));
    return false;
}

// A table that this runtime does not expose gets a note. One that is there but cannot be read
// makes the answer partial.
static void note_unknown(invocation *call, const char *what) {
    const rm_error *error = &call->runtime->error;
    const char *reason = FORMAT(call, "the %s are unknown: %s", what, error->message);
    if (error->kind == RM_ABSENT || error->kind == RM_UNSUPPORTED)
        note(call, "%s", reason);
    else
        mark_partial(call, reason);
}

static void find_weak_referrers(invocation *call, refcount_answer *answer) {
    rm_weak_variables variables;
    answer->knows_weak = rm_read_weak_variables(call->runtime, &answer->object, &variables);
    if (!answer->knows_weak) {
        note_unknown(call, "weak references");
        return;
    }
    answer->weak_total = variables.addresses.count;
    weak_search search = {0};
    for (size_t i = 0; i < answer->weak_total && wants_item(call, i); i++)
        RM_PUSH(call->arena, answer->weak,
                name_weak_variable(call, &search, variables.addresses.items[i]));
    const rm_isa *isa = &answer->object.isa;
    bool is_flagged = isa->is_raw ? answer->count.side.word & RM_SIDE_WEAKLY_REFERENCED
                                  : rm_isa_value(isa, RM_WEAKLY_REFERENCED);
    if (is_flagged && !answer->weak_total)
        note(call, "weakly_referenced is set, but the weak table has no entry: the bit means "
                   "\"at some time\", and is never cleared");
}

static void find_associations(invocation *call, refcount_answer *answer) {
    rm_associations stored;
    answer->knows_associations = rm_read_associations(call->runtime, &answer->object, &stored);
    if (!answer->knows_associations) {
        note_unknown(call, "associated objects");
        return;
    }
    answer->association_total = stored.count;
    for (size_t i = 0; i < stored.count && wants_item(call, i); i++)
        RM_PUSH(call->arena, answer->associations, name_association(call, stored.items[i]));
    if (rm_isa_value(&answer->object.isa, RM_HAS_ASSOC) && !stored.count)
        note(call, "has_assoc is set, but the association table has no entry: the bit means "
                   "\"at some time\", and is never cleared");
}

static bool run(invocation *call) {
    refcount_answer answer = {0};
    if (!resolve_object(call, joined_operands(call, 0), &answer.object))
        return false;
    answer.count = rm_count_retains(call->runtime, &answer.object);
    note_object(call, &answer.object, &answer.count);
    if (answer.count.swift_weak > 1)
        note(call, "Swift counts its own weak references, and keeps no list of where they are");
    find_weak_referrers(call, &answer);
    find_associations(call, &answer);
    if (call->json)
        print_refcount_json(call, &answer);
    else
        print_refcount_text(call, &answer);
    return true;
}

const command refcount_command = {
    .name = "refcount",
    .summary = "Show the parts of an object's retain count, its weak references and associations.",
    .syntax = "isa refcount <object> [--all]",
    .details = "The count is the sum of what the isa and the side table hold. Native Swift objects "
               "and heap blocks show their own counts. A class with its own retain and release "
               "gets no number.",
    .example = "isa refcount self->_cache",
    .options =
        (const option[]){
            {"--all", NULL, "List every weak reference and association, however many."},
            {0},
        },
    .assumes_root = true,
    .run = run,
};
