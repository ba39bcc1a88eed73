#include "plugin/views/holding.h"

const char *describe_thread(invocation *call, uint32_t thread) {
    return thread ? FORMAT(call, "thread %" PRIu32, thread) : "an unknown thread";
}

static const char *describe_stack(invocation *call, const rm_holding *holding) {
    return FORMAT(call, "%s of %s%s%s%s%s", holding->slot ? "stack" : "a register",
                  describe_thread(call, holding->thread), holding->function ? ", " : "",
                  holding->function ? holding->function : "", holding->name ? ": " : "",
                  holding->name ? holding->name : "");
}

const char *with_source(invocation *call, const char *words, rm_source_line source) {
    return source.line ? FORMAT(call, "%s at %s", words, describe_source(call, source)) : words;
}

static const char *describe_block(invocation *call, const rm_holding *holding) {
    if (!holding->is_object)
        return holding->name;
    if (!holding->function)
        return FORMAT(call, "block, %s", holding->name);
    const char *words = FORMAT(call, "block in %s, %s", holding->function, holding->name);
    return with_source(call, words, holding->source);
}

const char *describe_closure(invocation *call, const rm_holding *holding) {
    if (holding->source.line)
        return with_source(call, "closure", holding->source);
    if (holding->location)
        return FORMAT(call, "closure at %s", holding->location);
    return holding->function ? holding->function : "closure";
}

static const char *describe_buffer(invocation *call, const rm_holding *holding) {
    uint64_t offset = holding->slot - holding->holder;
    if (holding->is_object)
        return FORMAT(call, "%s + %" PRIu64 ", outside its ivars", holding->class_name, offset);
    return holding->class_name
               ? FORMAT(call, "buffer (possibly a %s) + %" PRIu64, holding->class_name, offset)
               : FORMAT(call, "buffer + %" PRIu64, offset);
}

const char *describe_place(invocation *call, const rm_holding *holding) {
    const char *cls = holding->class_name ? holding->class_name : "no object",
               *name = holding->name;
    switch (holding->kind) {
    case RM_HELD_BY_IVAR:
        return FORMAT(call, "%s.%s", cls, name);
    case RM_HELD_BY_BLOCK:
        return describe_block(call, holding);
    case RM_HELD_BY_ASSOCIATION:
        return FORMAT(call, "%s, associated under %s", cls, name);
    case RM_HELD_BY_COLLECTION:
        return FORMAT(call, name[0] == '[' ? "%s%s" : "%s, as a %s", cls, name);
    case RM_HELD_BY_POOL:
        return FORMAT(call, "autorelease pool of %s%s%s", describe_thread(call, holding->thread),
                      name ? ", " : "", name ? name : "");
    case RM_HELD_BY_GLOBAL:
        return name ? FORMAT(call, "global %s", name)
                    : FORMAT(call, "global at %s", holding->location);
    case RM_HELD_BY_STACK:
        return describe_stack(call, holding);
    case RM_HELD_BY_CLOSURE:
        return FORMAT(call, "%s, %s", describe_closure(call, holding), name);
    case RM_HELD_BY_BOX:
    case RM_HELD_BY_TASK:
        return FORMAT(call, "%s, %s", cls, name);
    case RM_HELD_BY_RUNTIME:
        return name;
    case RM_HELD_BY_BUFFER:
        break;
    }
    return describe_buffer(call, holding);
}

const char *describe_holding(invocation *call, const rm_holding *holding) {
    const char *place = describe_place(call, holding);
    if (holding->is_internal)
        return FORMAT(call, "%s (not in its retain count)", place);
    return is_closure_without_context(holding)
               ? FORMAT(call, "%s, captured by its %s", place, describe_closure(call, holding))
               : place;
}

const char *describe_node(invocation *call, const rm_holding *holding) {
    if (holding->kind == RM_HELD_BY_CLOSURE)
        return describe_closure(call, holding);
    if (holding->function && !holding->closure_code)
        return with_source(call, FORMAT(call, "block in %s", holding->function), holding->source);
    if (holding->class_name)
        return holding->class_name;
    return holding->kind == RM_HELD_BY_BLOCK ? "__block variable" : "buffer";
}

const char *describe_teardown(rm_teardown teardown) {
    static const char *const words[] = {
        [RM_NO_TEARDOWN] = NULL,
        [RM_INVALIDATE_TIMER] = "invalidate the timer",
        [RM_INVALIDATE_OBSERVER] = "invalidate the run loop observer",
        [RM_INVALIDATE_SOURCE] = "invalidate the run loop source, and release it",
        [RM_REMOVE_OBSERVER] = "remove the observer, and release its token",
        [RM_CANCEL_SOURCE] = "cancel the source",
        [RM_CANCEL_AND_RESUME_SOURCE] = "cancel the source, and resume it",
        [RM_RESUME_QUEUE] = "resume the queue",
    };
    return words[teardown];
}

const char *describe_source(invocation *call, rm_source_line source) {
    return FORMAT(call, "%s:%" PRIu32, source.file, source.line);
}

void json_source(output *out, rm_source_line source) {
    if (!source.line)
        return;
    json_string(out, "file", source.file);
    json_count(out, "line", source.line);
}

const char *describe_strength(rm_strength strength) {
    return strength == RM_STRENGTH_UNKNOWN ? "unknown" : rm_strength_name(strength);
}

const char *describe_holder(invocation *call, const rm_holding *holding) {
    return holding->holder && holding->kind != RM_HELD_BY_POOL
               ? FORMAT(call, RM_ADDRESS, holding->holder)
               : "";
}

const char *holder_kind_name(rm_holder_kind kind) {
    static const char *const names[] = {"ivar",    "block",  "association", "collection",
                                        "pool",    "global", "stack",       "buffer",
                                        "closure", "box",    "task",        "runtime"};
    return names[kind];
}
