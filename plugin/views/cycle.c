#include "plugin/views/cycle.h"

#include "plugin/views/amount.h"
#include "plugin/views/holding.h"

static const char *describe_step(invocation *call, const rm_holding *holding) {
    if (holding->kind == RM_HELD_BY_BLOCK && holding->source.line)
        return FORMAT(call, "block at %s", describe_source(call, holding->source));
    if (holding->kind == RM_HELD_BY_BLOCK && holding->is_object)
        return describe_node(call, holding);
    return describe_holding(call, holding);
}

const char *describe_cycle(invocation *call, const rm_explained_cycle *cycle) {
    const char *line = "";
    for (size_t i = 0; i < cycle->steps.count; i++) {
        const rm_step *step = &cycle->steps.items[i];
        const rm_holding *holding = &step->holding;
        bool follows_ivar = i > 0 && step[-1].holding.kind == RM_HELD_BY_IVAR && !step[-1].skipped;
        bool is_index = holding->kind == RM_HELD_BY_COLLECTION && holding->name[0] == '[';
        if (follows_ivar && is_index)
            line = FORMAT(call, "%s%s", line, holding->name);
        else
            line = FORMAT(call, "%s%s%s", line, i ? " -> " : "", describe_step(call, holding));
        if (step->skipped)
            line = FORMAT(call, "%s -> (%s)", line, describe_amount(call, step->skipped, "step"));
    }
    return FORMAT(call, "%s -> %s", line, describe_node(call, &cycle->steps.items[0].holding));
}

static const char *describe_change(invocation *call, const rm_fix *fix) {
    const char *held = fix->held ? fix->held : "object";
    switch (fix->kind) {
    case RM_CAPTURE_WEAKLY:
        return FORMAT(call, "capture the %s weakly", held);
    case RM_CLEAR_BLOCK_VARIABLE:
        return "clear the __block variable after its last use";
    case RM_MAKE_WEAK:
        return FORMAT(call, "make %s.%s %s", fix->class_name, fix->name,
                      fix->is_swift ? "a `weak var`" : "weak");
    case RM_CLEAR_IVAR:
        return FORMAT(call, "set %s.%s to nil after use", fix->class_name, fix->name);
    case RM_REMOVE_ELEMENT:
        return FORMAT(call, "remove the %s from %s.%s after use", held, fix->class_name, fix->name);
    case RM_REMOVE_ASSOCIATION:
        break;
    }
    return FORMAT(call, "remove the association %s", fix->name);
}

const char *describe_fix(invocation *call, const rm_fix *fix) {
    const char *change = describe_change(call, fix);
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
