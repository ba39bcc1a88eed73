#include "plugin/commands/owners/owners.h"

#include "plugin/arguments.h"
#include "plugin/heap/kept.h"
#include "plugin/naming/naming.h"
#include "plugin/naming/selection.h"
#include "plugin/target.h"
#include "plugin/views/amount.h"
#include "plugin/views/holding.h"
#include "plugin/views/limit.h"
#include "plugin/views/object.h"
#include "plugin/views/owners.h"

#include <ctype.h>

enum {
    GROUPS_IN_TEXT = 10,
    STEPS_IN_TEXT = 16, // a longer path loses its middle
};

static bool read_limits(invocation *call, uint64_t rows_in_text, rm_owner_limits *limits) {
    if (!read_list_limit(call, rows_in_text, &limits->rows))
        return false;
    limits->steps = STEPS_IN_TEXT;
    if (call->json)
        limits->steps = limits->rows == NO_LIMIT ? NO_LIMIT : MAX_PATH_STEPS;
    return true;
}

static bool answer_for_class(invocation *call, const char *typed) {
    rm_owner_limits limits;
    rm_selection selection;
    if (!read_limits(call, GROUPS_IN_TEXT, &limits) || !select_classes(call, typed, &selection))
        return false;
    const rm_graph *graph = open_graph(call);
    if (!graph)
        return false;
    rm_class_owners found =
        rm_find_class_owners(call->arena, graph, kept_dominators(call), &selection, limits);
    if (!call->json) {
        print_groups_text(call, &selection, &found, limits.rows);
        return true;
    }
    print_groups_json(call, &selection, &found, limits.rows);
    report_scan(call);
    return true;
}

// Nil, a class, a tagged pointer or a constant. It needs no scan.
static bool answer_for_uncounted(invocation *call, const rm_object *object, rm_retain_count count) {
    owners_answer answer = {
        .subject = {.address = object->address,
                    .node = RM_NO_NODE,
                    .life = object->kind == RM_NIL ? RM_LIFE_UNKNOWN : RM_LIFE_LIVE,
                    .is_object = true,
                    .object = *object,
                    .count = count}};
    note_object(call, object, &count);
    note(call, "what has no retain count has no owners, so none were looked for");
    if (object->kind == RM_CLASS_OBJECT)
        note(call, "for the owners of its instances, give the class's name");
    (call->json ? print_owners_json : print_owners_text)(call, &answer);
    return true;
}

static void add_notes(invocation *call, const rm_graph *graph, const owners_answer *answer) {
    const rm_subject *subject = &answer->subject;
    if (subject->offset)
        note(call, RM_ADDRESS " is %s into this %s", subject->address + subject->offset,
             describe_amount(call, subject->offset, "byte"),
             subject->is_object ? "object" : "block");
    if (subject->is_object)
        note_object(call, &subject->object, &subject->count);
    if (subject->node != RM_NO_NODE && rm_kind_at(graph, subject->node) == RM_NODE_POSSIBLE)
        note(call, "the scan could not prove that this is an object, so its own ivars count as a "
                   "buffer");
    if (answer->found->abandoned)
        note(call,
             "not listed: %s in memory that looks freed or that nothing points to, the first "
             "at " RM_ADDRESS,
             describe_amount(call, answer->found->abandoned, "pointer"),
             answer->found->first_abandoned);
}

// `why_no_object` is null for an object.
static bool answer_from_scan(invocation *call, uint64_t pointer, const char *why_no_object) {
    rm_owner_limits limits;
    if (!read_limits(call, REFERENCES_IN_TEXT, &limits))
        return false;
    const rm_graph *graph = open_graph(call);
    if (!graph)
        return false;
    owners_answer answer = {.limit = limits.rows};
    if (!rm_find_subject(graph, pointer, &answer.subject))
        return fail(call, "%s%s%s: %s", why_no_object ? why_no_object : "",
                    why_no_object ? "; " : "", call->request->error.message,
                    why_not_found(graph->heap));
    rm_owners found = rm_find_owners(call->arena, graph, kept_paths(call), &answer.subject, limits);
    answer.found = &found;
    add_notes(call, graph, &answer);
    if (!call->json) {
        print_owners_text(call, &answer);
        return true;
    }
    print_owners_json(call, &answer);
    report_scan(call);
    return true;
}

static bool answer_for_pointer(invocation *call, uint64_t pointer) {
    rm_object object;
    if (!identify_object(call, pointer, &object))
        return rm_may_be_in_heap(call->request, pointer) &&
               answer_from_scan(call, pointer, call->error);
    rm_retain_count count = rm_count_retains(call->request, &object);
    if (count.home == RM_COUNTED_NOWHERE && !object.decoder->is_dead)
        return answer_for_uncounted(call, &object, count);
    return answer_from_scan(call, pointer, NULL);
}

// Other names are not tried as classes, so that a mistyped variable costs no read of every class.
static bool may_name_a_class(const char *typed) {
    unsigned char first = (unsigned char)typed[strspn(typed, "_@[")];
    return isupper(first) || first >= 0x80;
}

static bool run(invocation *call) {
    uint64_t limit, pointer;
    if (!check_scan_options(call) || !read_list_limit(call, 0, &limit) || !open_runtime(call))
        return false;
    const char *typed = joined_operands(call, 0);
    if (has_option(call, "--subclasses"))
        return answer_for_class(call, typed);
    if (resolve_pointer(call, typed, &pointer))
        return answer_for_pointer(call, pointer);
    return may_name_a_class(typed) && answer_for_class(call, typed);
}

const command owners_command = {
    .name = "owners",
    .summary = "Show who holds an object, a block of memory, or the instances of a class.",
    .syntax = "isa owners <object, address or class> [--subclasses] [--limit N]",
    .details = "Ivars, blocks, associations, Foundation's collections and autorelease pools have "
               "the strength that the runtime records. Globals, stacks and other buffers are "
               "listed as unknown. Also shows the shortest path from a global or a stack, or the "
               "leaked cycle that holds it. A freed block lists what still points to it. A class "
               "groups its instances by their paths.",
    .example = "isa owners self->_upload",
    .options =
        (const option[]){
            {"--subclasses", NULL, "With a class, include its subclasses."},
            {"--limit", "N", "List at most N references (40) or groups (10); 0 lists all."},
            SCAN_OPTIONS,
            {0},
        },
    .run = run,
};
