#include "plugin/commands/crash/crash.h"

#include "plugin/views/amount.h"
#include "plugin/views/holding.h"
#include "plugin/views/object.h"
#include "plugin/views/owners.h"

static const char *describe_frame(invocation *call, const rm_crash_frame *frame) {
    if (!frame->source.file)
        return frame->function;
    return FORMAT(call, "%s at %s", frame->function, describe_source(call, frame->source));
}

static const char *describe_message(invocation *call, const rm_crash *crash) {
    const rm_receiver *receiver = &crash->receiver;
    bool is_to_class = receiver->is_object && receiver->object.as_class;
    return crash->selector ? FORMAT(call, "%c%s", is_to_class ? '+' : '-', crash->selector)
                           : "an unknown message";
}

static const char *describe_action(invocation *call, const rm_crash *crash) {
    const char *receiver = crash->has_receiver ? FORMAT(call, RM_ADDRESS, crash->receiver.pointer)
                                               : "an unknown object";
    switch (crash->action) {
    case RM_RETAINING:
        return FORMAT(call, "retaining %s", receiver);
    case RM_RELEASING:
        return FORMAT(call, "releasing %s", receiver);
    case RM_AUTORELEASING:
        return FORMAT(call, "autoreleasing %s", receiver);
    case RM_DRAINING:
        return "draining a pool";
    case RM_STORING:
        return "storing into a strong variable";
    case RM_STORING_WEAK:
        return FORMAT(call, "storing a weak reference to %s", receiver);
    case RM_NOT_RECOGNIZING:
        return FORMAT(call, "sending the unrecognized selector %s to %s",
                      describe_message(call, crash), receiver);
    default:
        return FORMAT(call, "sending %s to %s", describe_message(call, crash), receiver);
    }
}

static void print_heading(invocation *call, const rm_crash *crash) {
    const char *line = FORMAT(call, "%s %s %s", crash->function ? crash->function : "the program",
                              crash->has_crashed ? "crashed" : "is", describe_action(call, crash));
    if (crash->is_draining)
        line = FORMAT(call, "%s while a pool drained", line);
    else if (crash->dying.kind != RM_NIL)
        line = FORMAT(call, "%s for the deallocating %s at " RM_ADDRESS, line,
                      describe_object(call, &crash->dying), crash->dying.address);
    else if (crash->via)
        line = FORMAT(call, "%s in %s", line, crash->via);
    if (crash->caller.function)
        line = FORMAT(call, "%s, from %s", line, describe_frame(call, &crash->caller));
    if (crash->own_caller.function)
        line = FORMAT(call, "%s, under %s", line, describe_frame(call, &crash->own_caller));
    if (crash->thread != 1)
        line = FORMAT(call, "%s, on thread %u", line, crash->thread);
    text_wrapped_styled(&call->out, 2, STYLE_NAME, line);
    text_end_line(&call->out);
}

static const char *describe_block(invocation *call, const char *kind, rm_range block) {
    if (!block.size)
        return FORMAT(call, "a %s", kind);
    return FORMAT(call, "a %s of %s", kind, describe_amount(call, block.size, "byte"));
}

static const char *describe_freed(invocation *call, const rm_receiver *receiver) {
    const char *block = receiver->block.start == receiver->address
                            ? describe_block(call, "freed block", receiver->block)
                            : "in freed memory";
    if (!receiver->former_class)
        return FORMAT(call, "that is %s", block);
    return FORMAT(call, "that is %s, last used by an instance of %s", block,
                  receiver->former_class->name);
}

static const char *describe_receiver(invocation *call, const rm_receiver *receiver) {
    const char *object = receiver->is_object ? describe_object(call, &receiver->object) : NULL;
    switch (receiver->state) {
    case RM_RECEIVER_FREED:
        return describe_freed(call, receiver);
    case RM_RECEIVER_CORRUPT:
        return FORMAT(call, "that is %s whose first word " RM_WORD " is no isa",
                      describe_block(call, "block", receiver->block), receiver->first_word);
    case RM_RECEIVER_ZOMBIE:
        return FORMAT(call, "that is a %s", object);
    case RM_RECEIVER_DEALLOCATING:
        return FORMAT(call, "that is a deallocating %s", object);
    case RM_RECEIVER_LIVE:
        return FORMAT(call, "that is %s%s",
                      receiver->object.kind == RM_INSTANCE ? "a live " : "the ", object);
    default:
        return receiver->is_mid_store ? "that is no object, but a marker of objc_storeStrong's"
                                      : receiver->problem;
    }
}

static void print_receiver(invocation *call, const crash_answer *answer) {
    const rm_owners *holders = &answer->findings.holders;
    const char *line = describe_receiver(call, &answer->crash.receiver);
    const char *still = answer->crash.receiver.state == RM_RECEIVER_LIVE ? "" : " still";
    if (holders->count)
        line = FORMAT(call,
                      holders->count == 1 ? "%s; this%s points to it:" : "%s; these%s point to it:",
                      line, still);
    else if (answer->findings.has_searched)
        line = FORMAT(call, "%s; found no pointer to it", line);
    text_paragraph(&call->out, 2, line);
    print_references(call, holders, answer->limit);
}

static void print_neighbour(invocation *call, const crash_answer *answer) {
    const rm_neighbour *before = &answer->crash.receiver.before;
    const rm_owner *holder = answer->findings.neighbour_holder;
    if (!before->range.size)
        return;
    const char *kind = before->is_free ? "freed block" : "buffer";
    if (before->cls)
        kind = FORMAT(call, "live %s", before->cls->name);
    const char *what = describe_block(call, kind, before->range);
    if (holder)
        what = FORMAT(call, "%s, from %s", what, describe_holding(call, &holder->holding));
    text_paragraph(
        &call->out, 2,
        FORMAT(call, "the block before it is " RM_ADDRESS ", %s", before->range.start, what));
}

const char *describe_cause(invocation *call, const crash_answer *answer) {
    const rm_crash *crash = &answer->crash;
    const rm_owner *witness = answer->findings.witness;
    const char *holder = witness ? describe_holding(call, &witness->holding) : NULL;
    const char *declared = witness ? witness->declared_class : NULL;
    switch (answer->findings.cause) {
    case RM_CAUSE_OVER_RELEASE:
        // Without ARC, an ivar still points to what its own class has released.
        if (witness && witness->holding.is_strength_from_property)
            return FORMAT(
                call, "it was released once too often, or %s was released and not cleared", holder);
        if (witness)
            return FORMAT(call, "%s still owns it, so it was released once too often", holder);
        return crash->is_draining
                   ? "the pool still had to release it, so it was released once too often"
                   : "it was gone before this release, so it was released once too often, here or "
                     "earlier";
    case RM_CAUSE_DANGLING:
        return FORMAT(call, "%s does not retain it, and outlived it", holder);
    case RM_CAUSE_OTHER_CLASS:
        return FORMAT(call,
                      "%s is declared as %s: either that object was freed and this one took its "
                      "address, or the wrong object was stored",
                      holder, declared);
    case RM_CAUSE_OVERFLOW:
        return "the block before it ends in bytes of the same kind, so a write probably overflowed "
               "it";
    case RM_CAUSE_RACE:
        return "a strong variable holds that marker during a store, so it was read in the middle "
               "of "
               "one: look for a nonatomic property that threads share";
    case RM_CAUSE_WEAK_IN_DEALLOC:
        return "no weak reference can be made to an object once its last release has begun";
    case RM_CAUSE_MISSING_METHOD:
        return "its class has no such method: either the method is missing, or the message was "
               "meant for another object";
    default:
        return NULL;
    }
}

// What can be said where the evidence points to no cause.
static const char *describe_doubt(const rm_crash *crash) {
    switch (crash->receiver.state) {
    case RM_RECEIVER_CORRUPT:
        return "either that word was overwritten, or the object was freed and its block reused";
    case RM_RECEIVER_LIVE:
        return "nothing is seen to be wrong with it, so there is no explanation";
    default:
        return NULL;
    }
}

static const char *describe_next_step(invocation *call, const crash_answer *answer) {
    const rm_crash *crash = &answer->crash;
    switch (answer->findings.cause) {
    case RM_CAUSE_OVER_RELEASE:
        return "next: run again, and `isa trace start` the object while it lives";
    case RM_CAUSE_DANGLING:
        return "fix: if that is the pointer that was used, make it weak or clear it in time";
    case RM_CAUSE_OTHER_CLASS:
        return "next: run with NSZombieEnabled=YES, which keeps addresses from being reused";
    case RM_CAUSE_WEAK_IN_DEALLOC:
        return "fix: do not make one from dealloc, or from anything that it calls";
    case RM_CAUSE_MISSING_METHOD:
        return crash->selector ? FORMAT(call, "next: `isa method " RM_ADDRESS " %s`",
                                        crash->receiver.pointer, describe_message(call, crash))
                               : NULL;
    default:
        return crash->receiver.state == RM_RECEIVER_FREED
                   ? "next: run with NSZombieEnabled=YES to see what it was"
                   : NULL;
    }
}

static void print_if_any(invocation *call, const char *line) {
    if (line)
        text_paragraph(&call->out, 2, line);
}

static const char *describe_unexplained(invocation *call, const crash_answer *answer) {
    const rm_crash *crash = &answer->crash;
    if (!crash->has_crashed)
        return "no explanation: no thread is seen to have crashed";
    const char *fault = answer->fault ? FORMAT(call, " with %s", answer->fault) : "";
    const char *place =
        crash->innermost.function ? describe_frame(call, &crash->innermost) : "unknown code";
    return FORMAT(
        call,
        "no explanation: thread %u crashed%s in %s, which is not known as part of a message "
        "send, a retain or a release",
        crash->thread, fault, place);
}

void print_crash_text(invocation *call, const crash_answer *answer) {
    const rm_crash *crash = &answer->crash;
    if (crash->action)
        print_heading(call, crash);
    else
        print_if_any(call, describe_unexplained(call, answer));
    if (crash->message)
        print_if_any(call, FORMAT(call, "the runtime says: %s", crash->message));
    if (!crash->has_receiver) {
        if (crash->action)
            print_if_any(call,
                         "no register or stack slot is sure to hold the object here, so there "
                         "is no explanation");
        return;
    }
    print_receiver(call, answer);
    print_neighbour(call, answer);
    const char *cause = describe_cause(call, answer);
    print_if_any(call, cause ? cause : describe_doubt(crash));
    print_if_any(call, describe_next_step(call, answer));
}
