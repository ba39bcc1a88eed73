#include "runtime_model/crash/crash.h"

#include "runtime_model/code/code_name.h"
#include "runtime_model/crash/message.h"
#include "runtime_model/crash/stack.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/target/images.h"

#define NO_DEPTH SIZE_MAX

// The innermost frames, up to the first that is the program's or a method.
typedef struct runtime_frames {
    size_t count;
    size_t entry_depth; // of the innermost entry point, or NO_DEPTH
    rm_entry_point entry;
    bool is_aborting, is_rejecting; // as frames further in than the entry point show
} runtime_frames;

static bool is_named(const rm_call_frame *frame, const char *part) {
    return frame->place.symbol && strstr(frame->place.symbol, part);
}

static bool is_entry_point(const rm_call_frame *frame, rm_entry_point *entry) {
    return frame->library != RM_IN_PROGRAM && frame->library != RM_IN_LIBC &&
           rm_find_entry_point(&frame->place, entry);
}

static runtime_frames find_runtime_frames(rm_call_stack *stack) {
    runtime_frames found = {.entry_depth = NO_DEPTH};
    bool is_in_foundation = false;
    const rm_call_frame *frame;
    while (found.entry_depth == NO_DEPTH && (frame = rm_call_frame_at(stack, found.count))) {
        bool is_rejecting = is_named(frame, " doesNotRecognizeSelector:]");
        bool is_method = is_named(frame, "-[") || is_named(frame, "+[");
        if (!is_rejecting && (frame->library == RM_IN_PROGRAM || is_method))
            break;
        // Where the runtime has called CoreFoundation, the crash is CoreFoundation's own.
        if (is_in_foundation && frame->library == RM_IN_RUNTIME && !found.is_rejecting)
            break;
        is_in_foundation |= frame->library == RM_IN_CORE_FOUNDATION;
        found.is_rejecting |= is_rejecting;
        found.is_aborting |= frame->library == RM_IN_LIBC && is_named(frame, "abort");
        if (is_entry_point(frame, &found.entry))
            found.entry_depth = found.count;
        found.count++;
    }
    return found;
}

static rm_crash_frame describe_frame(rm_request *request, const rm_call_frame *frame) {
    if (!frame)
        return (rm_crash_frame){0};
    return (rm_crash_frame){rm_name_frame(request, frame->frame.function, frame->code), frame->code,
                            rm_source_at(request, frame->code)};
}

// An uncaught exception is CoreFoundation's, whether or not any of its frames are left.
static size_t find_core_foundation(rm_request *request) {
    rm_image image;
    for (size_t i = 0; rm_image_at(request, i, &image); i++)
        if (strcmp(image.name, "CoreFoundation") == 0)
            return i;
    return RM_NO_IMAGE;
}

// Only the library that is ending this thread is asked: another's message may be an old warning.
static rm_crash_message find_message(rm_call_stack *stack, const runtime_frames *frames) {
    rm_request *request = stack->request;
    rm_crash_message message = {0};
    for (size_t depth = 0; depth < frames->count; depth++) {
        const rm_call_frame *frame = rm_call_frame_at(stack, depth);
        bool is_uncaught = is_named(frame, "_objc_terminate");
        bool is_trapped = depth == 0 && is_named(frame, "___forwarding___");
        if (frame->library == RM_IN_LIBC)
            continue;
        size_t image = is_uncaught ? find_core_foundation(request) : frame->place.image_index;
        bool appends = frame->library == RM_IN_RUNTIME && !is_uncaught;
        if ((frames->is_aborting || is_trapped) && image != RM_NO_IMAGE)
            rm_read_crash_message(request, image, appends, &message);
        break;
    }
    return message;
}

static bool recover_argument(rm_call_stack *stack, size_t depth, rm_argument argument,
                             rm_origin_kind kind, uint64_t *value) {
    if (argument == RM_NO_ARGUMENT)
        return false;
    unsigned number = rm_processor_of(stack->request->target)->arguments[argument - RM_FIRST];
    return rm_recover_value(stack, depth, (rm_origin){kind, (int32_t)number}, value);
}

static bool recover_receiver(rm_call_stack *stack, size_t depth, const rm_entry_point *entry,
                             uint64_t *receiver) {
    if (entry->own_register)
        return rm_recover_value(stack, depth, (rm_origin){RM_ORIGIN_REGISTER, entry->own_register},
                                receiver);
    if (!entry->takes_super)
        return recover_argument(stack, depth, entry->receiver, RM_ORIGIN_REGISTER, receiver);
    uint64_t super;
    if (recover_argument(stack, depth, entry->receiver, RM_ORIGIN_REGISTER, &super))
        return rm_read_some(stack->request, super, 8, receiver) == 8;
    return recover_argument(stack, depth, entry->receiver, RM_ORIGIN_FIRST_WORD, receiver);
}

static const char *recover_selector(rm_call_stack *stack, size_t depth,
                                    const rm_entry_point *entry) {
    uint64_t selector;
    if (!recover_argument(stack, depth, entry->selector, RM_ORIGIN_REGISTER, &selector))
        return entry->fixed_selector;
    const char *name =
        rm_read_name(stack->request, rm_strip(stack->request, selector), "a selector");
    return name && name[0] ? name : NULL;
}

bool rm_is_release(const rm_crash *crash) {
    return crash->action == RM_RELEASING || (crash->action == RM_SENDING && crash->selector &&
                                             strcmp(crash->selector, "release") == 0);
}

// Optimized code releases its last ivar with a tail call, so .cxx_destruct may have no frame. Each
// of objc4's functions around it takes the object first.
static void find_dying_object(rm_call_stack *stack, size_t depth, rm_crash *crash) {
    const rm_call_frame *frame = rm_call_frame_at(stack, depth);
    bool is_destroying = is_named(frame, "object_cxxDestruct") ||
                         is_named(frame, "objc_destructInstance") ||
                         is_named(frame, "object_dispose");
    uint64_t pointer;
    rm_object object;
    if (is_destroying && recover_argument(stack, depth, RM_FIRST, RM_ORIGIN_REGISTER, &pointer) &&
        rm_identify_quickly(stack->request, pointer, &object) &&
        rm_count_retains(stack->request, &object).is_deallocating)
        crash->dying = object;
}

// From the frame at `depth` outwards, which is the runtime's.
static void find_callers(rm_call_stack *stack, size_t depth, rm_crash *crash) {
    const rm_call_frame *frame;
    bool is_direct = true; // only entry points have been passed
    while ((frame = rm_call_frame_at(stack, ++depth)) && frame->library == RM_IN_RUNTIME) {
        rm_entry_point entry;
        bool is_entry = is_entry_point(frame, &entry);
        is_direct &= is_entry;
        if (crash->dying.kind == RM_NIL && rm_is_release(crash))
            find_dying_object(stack, depth, crash);
        crash->is_draining |= is_direct && entry.action == RM_DRAINING && rm_is_release(crash);
        bool is_internal = frame->place.is_made_up || is_named(frame, "::");
        crash->via = is_entry ? entry.function : is_internal ? NULL : frame->place.symbol;
    }
    if (crash->via && crash->function && strcmp(crash->via, crash->function) == 0)
        crash->via = NULL;
    crash->caller = describe_frame(stack->request, frame);
    const rm_call_frame *own = frame;
    while (own && own->place.image.name && rm_is_system_image(&own->place.image))
        own = rm_call_frame_at(stack, ++depth);
    if (own != frame)
        crash->own_caller = describe_frame(stack->request, own);
}

static void read_entry_point(rm_call_stack *stack, const runtime_frames *frames, rm_crash *crash) {
    const rm_entry_point *entry = &frames->entry;
    crash->action = frames->is_rejecting ? RM_NOT_RECOGNIZING : entry->action;
    crash->function = entry->function;
    crash->selector = recover_selector(stack, frames->entry_depth, entry);
    crash->has_receiver =
        recover_receiver(stack, frames->entry_depth, entry, &crash->receiver.pointer);
}

// An object is rightly gone once its last release has called dealloc.
static bool is_bound_to_crash(rm_call_stack *stack, const runtime_frames *frames,
                              const rm_crash *crash) {
    const rm_receiver *receiver = &crash->receiver;
    bool is_dead = receiver->state == RM_RECEIVER_FREED || receiver->state == RM_RECEIVER_ZOMBIE;
    bool is_bad = is_dead || receiver->state == RM_RECEIVER_CORRUPT || receiver->is_wild;
    if (crash->action == RM_NOT_RECOGNIZING)
        return true;
    return is_bad &&
           (crash->action != RM_RELEASING || !rm_may_have_called(stack, frames->entry_depth));
}

rm_crash rm_explain_crash(rm_request *request, uint32_t thread, bool has_faulted) {
    rm_call_stack *stack = rm_alloc(request->arena, 1, sizeof *stack);
    stack->request = request;
    stack->thread = thread;
    runtime_frames frames = find_runtime_frames(stack);
    rm_crash_message message = find_message(stack, &frames);
    const rm_crash unexplained = {
        .thread = thread,
        .has_crashed = has_faulted || frames.is_aborting || message.line,
        .innermost = describe_frame(request, rm_call_frame_at(stack, 0)),
        .message = message.line,
    };
    rm_crash crash = unexplained;
    bool has_entry_point = frames.entry_depth != NO_DEPTH;
    if (has_entry_point)
        read_entry_point(stack, &frames, &crash);
    if (message.action) {
        crash.action = message.action;
        crash.selector = message.selector;
        crash.has_receiver = true;
        crash.receiver.pointer = message.receiver;
    }
    if (crash.has_receiver)
        crash.receiver = rm_examine_receiver(request, crash.receiver.pointer);
    // A zombie recognizes no selector.
    if (crash.action == RM_NOT_RECOGNIZING && crash.receiver.state == RM_RECEIVER_ZOMBIE)
        crash.action = RM_SENDING;
    if (!crash.action || (!crash.has_crashed && !is_bound_to_crash(stack, &frames, &crash)))
        return unexplained;
    // An exception may have been caught and thrown again, far from the message's sender.
    if (has_entry_point)
        find_callers(stack, frames.entry_depth, &crash);
    else if (!message.is_exception)
        find_callers(stack, frames.count - 1, &crash);
    return crash;
}
