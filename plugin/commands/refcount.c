#include "plugin/commands/refcount/refcount.h"

#include "plugin/arguments.h"
#include "plugin/naming/naming.h"
#include "plugin/views/object.h"

// A table that this runtime does not expose gets a note. One that is there but cannot be read
// makes the answer partial.
static void note_unknown(invocation *call, const char *what, const rm_error *error) {
    const char *reason = FORMAT(call, "the %s are unknown: %s", what, error->message);
    if (error->kind == RM_ABSENT || error->kind == RM_UNSUPPORTED)
        note(call, "%s", reason);
    else
        mark_partial(call, reason);
}

static void note_flag_without_entry(invocation *call, const char *flag, const char *table) {
    note(call,
         "%s is set, but the %s has no entry: the bit means \"at some time\", and is never cleared",
         flag, table);
}

static void note_entries(invocation *call, const rm_refcount_report *answer) {
    const rm_table_entries *entries = &answer->entries;
    if (entries->weak_error)
        note_unknown(call, "weak references", entries->weak_error);
    else if (answer->was_weakly_referenced && !entries->weak_total)
        note_flag_without_entry(call, "weakly_referenced", "weak table");
    if (entries->association_error)
        note_unknown(call, "associated objects", entries->association_error);
    else if (answer->had_associations && !entries->association_total)
        note_flag_without_entry(call, "has_assoc", "association table");
    if (call->monitor.stop_reason)
        mark_stopped(call, FORMAT(call, "read %zu items of the lists before Ctrl-C",
                                  entries->weak.count + entries->associations.count));
}

static bool run(invocation *call) {
    rm_object object;
    if (!resolve_object(call, joined_operands(call, 0), &object))
        return false;
    size_t limit = call->json || has_option(call, "--all") ? SIZE_MAX : MAX_REFCOUNT_ROWS;
    rm_refcount_report answer = rm_report_refcount(call->request, &object, limit);
    note_object(call, &answer.object, &answer.count);
    if (answer.count.swift_weak > 1)
        note(call, "Swift counts its own weak references, and keeps no list of where they are; "
                   "`isa owners` finds them");
    note_entries(call, &answer);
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
    .run = run,
};
