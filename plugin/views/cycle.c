#include "plugin/views/cycle.h"

#include "plugin/views/amount.h"
#include "plugin/views/holding.h"

static const char *describe_step(invocation *call, const rm_holding *holding) {
    if (holding->kind == RM_HELD_BY_BLOCK && holding->source.line)
        return FORMAT(call, "block at %s", describe_source(call, holding->source));
    if (holding->kind == RM_HELD_BY_BLOCK && holding->is_object)
        return describe_node(call, holding);
    if (holding->kind == RM_HELD_BY_CLOSURE)
        return describe_closure(call, holding);
    return describe_place(call, holding);
}

// A thunk's context stands for the closure that it wraps, and so is described as that.
static bool repeats_closure(const rm_holding *holding, const rm_holding *before) {
    return holding->kind == RM_HELD_BY_CLOSURE && before->kind == RM_HELD_BY_CLOSURE &&
           holding->closure_code == before->closure_code;
}

// What a step adds to the one before, if it reads as a part of that: "[2]" or ".object". Else null.
static const char *as_suffix(const rm_holding *holding, const rm_holding *before, bool is_in_path) {
    if (holding->kind == RM_HELD_BY_COLLECTION && holding->name[0] == '[' && is_in_path)
        return holding->name;
    // Only a strong reference shows that it is a box, and not a closure's context.
    if (holding->kind == RM_HELD_BY_BOX && before->strength == RM_STRONG)
        return is_in_path ? holding->name + strcspn(holding->name, ".[") : "";
    return repeats_closure(holding, before) ? "" : NULL;
}

const char *describe_cycle(invocation *call, const rm_explained_cycle *cycle) {
    const char *line = "";
    bool is_in_path = false; // the line ends with an ivar, or a part of one
    for (size_t i = 0; i < cycle->steps.count; i++) {
        const rm_step *step = &cycle->steps.items[i];
        const rm_holding *holding = &step->holding;
        bool follows_step = i > 0 && !step[-1].skipped;
        const char *suffix =
            follows_step ? as_suffix(holding, &step[-1].holding, is_in_path) : NULL;
        if (suffix) {
            line = FORMAT(call, "%s%s", line, suffix);
        } else {
            line = FORMAT(call, "%s%s%s", line, i ? " -> " : "", describe_step(call, holding));
            // An index cannot follow an offset, as in "_lock + 8".
            is_in_path = holding->kind == RM_HELD_BY_IVAR && !strstr(holding->name, " + ");
        }
        if (is_closure_without_context(holding)) {
            line = FORMAT(call, "%s -> %s", line, describe_closure(call, holding));
            is_in_path = false;
        }
        if (step->skipped)
            line = FORMAT(call, "%s -> (%s)", line, describe_amount(call, step->skipped, "step"));
    }
    return FORMAT(call, "%s -> %s", line, describe_node(call, &cycle->steps.items[0].holding));
}

static const char *describe_ivar(invocation *call, const rm_fix *fix) {
    return FORMAT(call, fix->is_swift ? "`%s.%s`" : "%s.%s", fix->class_name, fix->name);
}

static const char *describe_swift_closure(invocation *call, const rm_fix *fix) {
    if (fix->source.line)
        return FORMAT(call, "the closure at %s", describe_source(call, fix->source));
    if (fix->function)
        return fix->function;
    return fix->name ? FORMAT(call, "the closure in %s", describe_ivar(call, fix)) : "the closure";
}

static const char *describe_change(invocation *call, const rm_fix *fix) {
    const char *held = fix->held ? fix->held : fix->is_swift ? "element" : "object";
    switch (fix->kind) {
    case RM_CAPTURE_WEAKLY:
        return FORMAT(call, "capture the %s weakly", held);
    case RM_CAPTURE_SELF_WEAKLY:
        return "add `[weak self]`";
    case RM_REPLACE_IMPLICIT_CLOSURE:
        return FORMAT(call,
                      "replace the implicit closure in %s with one that captures the %s weakly",
                      fix->function ? fix->function : "the code", held);
    case RM_CLEAR_BLOCK_VARIABLE:
        return "clear the __block variable after its last use";
    case RM_MAKE_WEAK:
        if (fix->is_without_arc)
            return FORMAT(call, "make the property of %s weak or assign", describe_ivar(call, fix));
        return FORMAT(call, "make %s %s%s", describe_ivar(call, fix),
                      fix->is_constant ? "a `weak var`" : "weak",
                      fix->needs_class_bound ? ", and its protocol `AnyObject`" : "");
    case RM_CLEAR_IVAR:
        return FORMAT(call, "set %s to nil after use", describe_ivar(call, fix));
    case RM_REPLACE_VALUE:
        return FORMAT(call, "replace the value of %s after use", describe_ivar(call, fix));
    case RM_REMOVE_ELEMENT:
        return FORMAT(call, "remove the %s from %s after use", held, describe_ivar(call, fix));
    case RM_TEAR_DOWN:
        return describe_teardown(fix->teardown);
    case RM_REMOVE_ASSOCIATION:
        break;
    }
    return FORMAT(call, "remove the association %s", fix->name);
}

const char *describe_fix(invocation *call, const rm_fix *fix) {
    const char *change = describe_change(call, fix);
    if (fix->kind == RM_CAPTURE_SELF_WEAKLY)
        return FORMAT(call, "%s to %s", change, describe_swift_closure(call, fix));
    if (fix->kind == RM_CAPTURE_WEAKLY && fix->is_swift)
        return FORMAT(call, "%s in %s%s", change, describe_swift_closure(call, fix),
                      fix->may_be_self ? " (`[weak self]`, if it is self)" : "");
    if (fix->kind == RM_REPLACE_IMPLICIT_CLOSURE)
        return change;
    bool is_in_block = fix->kind == RM_CAPTURE_WEAKLY || fix->kind == RM_CLEAR_BLOCK_VARIABLE;
    if (fix->source.line)
        return FORMAT(call, is_in_block ? "%s at %s" : "%s (%s)", change,
                      describe_source(call, fix->source));
    if (fix->function)
        return FORMAT(call, "%s in %s", change, fix->function);
    return is_in_block ? FORMAT(call, "%s in the block", change) : change;
}

void json_fix(invocation *call, const char *key, const rm_fix *fix) {
    output *out = &call->out;
    json_open_object(out, key);
    json_string(out, "text", describe_fix(call, fix));
    json_string(out, "file", fix->source.file);
    json_count_if(out, "line", fix->source.line, fix->source.line);
    json_close_object(out);
}

const char *describe_count_evidence(const rm_explained_cycle *cycle) {
    return cycle->is_suggested_by_counts
               ? "the retain counts point to this cycle: each of its unknown references matches a "
                 "retain that nothing else explains. That is evidence, not proof"
               : NULL;
}

const char *describe_leak(rm_leak leak) {
    static const char *const words[] = {[RM_LEAKED] = "leaked",
                                        [RM_MAYBE_LEAKED] = "perhaps leaked",
                                        [RM_NOT_LEAKED] = "still reachable"};
    return words[leak];
}

void json_leak(output *out, const char *key, rm_leak leak) {
    if (leak == RM_MAYBE_LEAKED)
        json_null(out, key);
    else
        json_bool(out, key, leak == RM_LEAKED);
}
