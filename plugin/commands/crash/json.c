#include "plugin/commands/crash/crash.h"

#include "plugin/views/object.h"
#include "plugin/views/owners.h"

static const char *const actions[] = {
    [RM_SENDING] = "message",         [RM_RETAINING] = "retain",
    [RM_RELEASING] = "release",       [RM_AUTORELEASING] = "autorelease",
    [RM_DRAINING] = "pool_drain",     [RM_STORING] = "strong_store",
    [RM_STORING_WEAK] = "weak_store", [RM_NOT_RECOGNIZING] = "unrecognized_selector",
};

static const char *const states[] = {
    [RM_RECEIVER_UNKNOWN] = "unknown",
    [RM_RECEIVER_LIVE] = "live",
    [RM_RECEIVER_DEALLOCATING] = "deallocating",
    [RM_RECEIVER_ZOMBIE] = "zombie",
    [RM_RECEIVER_FREED] = "freed",
    [RM_RECEIVER_CORRUPT] = "corrupt",
};

static const char *const causes[] = {
    [RM_CAUSE_OVER_RELEASE] = "over_release",
    [RM_CAUSE_DANGLING] = "dangling",
    [RM_CAUSE_OTHER_CLASS] = "other_class",
    [RM_CAUSE_OVERFLOW] = "overflow",
    [RM_CAUSE_RACE] = "race",
    [RM_CAUSE_WEAK_IN_DEALLOC] = "weak_in_dealloc",
    [RM_CAUSE_MISSING_METHOD] = "missing_method",
};

static void json_frame(output *out, const char *key, const rm_crash_frame *frame) {
    if (!frame->function) {
        json_null(out, key);
        return;
    }
    json_open_object(out, key);
    json_string(out, "function", frame->function);
    json_string(out, "file", frame->source.file);
    json_count_if(out, "line", frame->source.file != NULL, frame->source.line);
    json_close_object(out);
}

static void json_neighbour(invocation *call, const crash_answer *answer) {
    const rm_neighbour *before = &answer->crash.receiver.before;
    output *out = &call->out;
    if (!before->range.size) {
        json_null(out, "block_before");
        return;
    }
    json_open_object(out, "block_before");
    json_address(out, "address", before->range.start);
    json_count(out, "size", before->range.size);
    json_string(out, "state", before->is_free ? "freed" : "live");
    json_class(out, "class", before->cls);
    json_open_array(out, "holders");
    if (answer->findings.neighbour_holder)
        json_owner(call, answer->findings.neighbour_holder);
    json_close_array(out);
    json_close_object(out);
}

static void json_receiver(output *out, const rm_crash *crash) {
    const rm_receiver *receiver = &crash->receiver;
    if (crash->has_receiver)
        json_address(out, "receiver", receiver->pointer);
    else
        json_null(out, "receiver");
    json_string(out, "state", states[receiver->state]);
    json_class(out, "class", receiver->is_object ? receiver->object.cls : receiver->former_class);
    json_count_if(out, "bytes", receiver->block.size && receiver->block.start == receiver->address,
                  receiver->block.size);
    json_string(out, "problem", receiver->state == RM_RECEIVER_UNKNOWN ? receiver->problem : NULL);
}

void print_crash_json(invocation *call, const crash_answer *answer) {
    const rm_crash *crash = &answer->crash;
    output *out = &call->out;
    json_count_if(out, "thread", crash->has_crashed || crash->action, crash->thread);
    json_bool(out, "crashed", crash->has_crashed);
    json_string(out, "fault", answer->fault);
    json_frame(out, "stopped_in", &crash->innermost);
    json_string(out, "message", crash->message);
    json_string(out, "action", actions[crash->action]);
    json_string(out, "function", crash->function);
    json_string(out, "via", crash->via);
    json_bool(out, "draining", crash->is_draining);
    json_address_or_null(out, "deallocating_owner", crash->dying.address);
    json_frame(out, "caller", &crash->caller);
    json_frame(out, "own_caller", &crash->own_caller);
    json_string(out, "selector", crash->selector);
    json_receiver(out, crash);
    json_owners(call, "holders", &answer->findings.holders, answer->limit);
    json_neighbour(call, answer);
    json_string(out, "cause", causes[answer->findings.cause]);
    json_string(out, "reason", describe_cause(call, answer));
}
