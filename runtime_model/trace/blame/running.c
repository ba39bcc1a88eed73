// Functions that were running when the trace began, or still are at its end. The trace has only a
// part of what they do.
#include "runtime_model/trace/blame/ledger.h"

bool rm_is_half_done(const rm_ledger_entry *entry) {
    const rm_flow_store *store = entry->is_retain ? entry->store : entry->overwrite;
    uint64_t now = entry->activation->running_at;
    return store && entry->call->pc <= now && now < store->pc;
}

// A function that was running when the trace began can have had one reference with the pointer, and
// one from each of its retains until then.
static uint64_t references_at_start(rm_ledger *ledger, const rm_activation *activation,
                                    const rm_pointer *pointer) {
    rm_calls earlier = rm_calls_between(ledger->reader, activation->flow, 0, activation->was_at);
    ledger->comparisons += activation->flow->steps.count;
    uint64_t count = pointer->source != RM_FROM_RESULT || pointer->call->pc == activation->was_at;
    for (size_t i = 0; i < earlier.count; i++) {
        const rm_call *call = earlier.items[i];
        count += call == pointer->call;
        count += call->retained == pointer && call->effects & (RM_RETAINS | RM_STORES_STRONG);
    }
    rm_release(ledger->reader->request->arena, earlier.items);
    return count;
}

static void excuse_inherited(rm_ledger *ledger, rm_activation *activation, rm_ledger_entry *entry) {
    uint64_t allowed =
        entry->pointer ? references_at_start(ledger, activation, entry->pointer) : UINT64_MAX;
    for (size_t i = 0; entry->pointer && i < activation->entries.count; i++) {
        const rm_ledger_entry *other = activation->entries.items[i];
        if (other->pointer == entry->pointer && !other->is_retain && other->role == RM_FOR_FRAME)
            allowed -= rm_min(allowed, other->count);
    }
    if (entry->count <= allowed || entry->is_unsure)
        entry->role = RM_FOR_FRAME;
}

// A function that is inlined into a running one may itself have begun later. Code without a line
// may be either's.
static bool was_running(const rm_activation *activation, const rm_frame *frame) {
    for (const rm_frame *first = activation->first_frame; first; first = first->inlined_into)
        if (first->function == frame->function || !frame->line)
            return true;
    return false;
}

// A retain in code that the running function has yet to reach is from an earlier run of it.
static bool may_be_of_this_run(rm_ledger *ledger, const rm_activation *activation,
                               const rm_call *call) {
    if (!activation->running_at || !call || call->pc == activation->running_at)
        return activation->running_at != 0;
    rm_calls earlier =
        rm_calls_between(ledger->reader, activation->flow, 0, activation->running_at);
    ledger->comparisons += activation->flow->steps.count;
    bool is_behind = rm_is_among(earlier, call);
    rm_release(ledger->reader->request->arena, earlier.items);
    return is_behind;
}

static bool consumes(rm_ledger *ledger, const rm_call *call, const rm_pointer *pointer) {
    size_t index = 0;
    while (index < RM_FLOW_ARGUMENTS && call->arguments[index] != pointer)
        index++;
    if (index == RM_FLOW_ARGUMENTS)
        return false;
    rm_code_list targets = rm_targets_of(ledger->reader, call);
    for (size_t t = 0; t < targets.count; t++) {
        const rm_pointer *argument = rm_flow_of(ledger->reader, targets.items[t])->arguments[index];
        if (argument && argument->releases + argument->autoreleases > argument->retains)
            return true;
    }
    return false;
}

// Whether a later call goes to a function that releases the pointer for its caller.
static bool may_be_consumed(rm_ledger *ledger, const rm_ledger_entry *retain) {
    rm_calls later =
        rm_calls_between(ledger->reader, retain->activation->flow, retain->call->pc, 0);
    ledger->comparisons += retain->activation->flow->steps.count;
    bool is_consumed = false;
    for (size_t i = 0; i < later.count && !is_consumed; i++)
        is_consumed = consumes(ledger, later.items[i], retain->pointer);
    rm_release(ledger->reader->request->arena, later.items);
    return is_consumed;
}

// Whether the function, which is at `pc`, may hold the retain for its own use.
static bool may_be_for_frame(rm_ledger *ledger, const rm_ledger_entry *retain, uint64_t pc) {
    const rm_pointer *pointer = retain->pointer;
    if (!pointer || pointer->releases || pointer->autoreleases || pointer->is_returned)
        return true;
    // A compiler leaves out the releases of a function that never ends.
    return may_be_consumed(ledger, retain) ||
           !rm_may_return(ledger->reader, retain->activation->flow, pc);
}

void rm_explain_by_frame(rm_ledger *ledger, rm_activation *activation, rm_ledger_entry *entry) {
    ledger->comparisons += activation->entries.count;
    if (!entry->is_retain && entry->call && was_running(activation, entry->frame))
        excuse_inherited(ledger, activation, entry);
    if (!entry->is_retain || !activation->function)
        return;
    if (may_be_of_this_run(ledger, activation, entry->call) &&
        may_be_for_frame(ledger, entry, activation->running_at))
        entry->role = RM_FOR_FRAME;
    // A backtrace that was cut, or that differs by a frame, gives the same run another activation.
    const rm_activation *twin = rm_map_get(&ledger->running, activation->function->index);
    if (twin && !activation->running_at)
        entry->is_unsure |= may_be_for_frame(ledger, entry, twin->running_at);
}

// The calls ahead that release the pointer, less those that retain it. 0 if it is made anew.
static uint64_t releases_ahead(rm_calls ahead, const rm_pointer *pointer) {
    rm_tally tally = {0};
    for (size_t i = 0; i < ahead.count; i++) {
        const rm_call *call = ahead.items[i];
        if (call == pointer->call)
            return 0;
        unsigned releasing = RM_RELEASES | RM_AUTORELEASES | RM_STORES_STRONG;
        tally.retains +=
            call->retained == pointer && call->effects & (RM_RETAINS | RM_STORES_STRONG);
        tally.releases += call->released == pointer && call->effects & releasing;
    }
    return rm_net(tally) < 0 ? (uint64_t)-rm_net(tally) : 0;
}

// What the function has retained in the trace, or can have had from before it. A pointer that is in
// a variable may be that variable's reference, which the scan counts.
static uint64_t references_held(const rm_activation *activation, const rm_pointer *pointer,
                                bool is_first_run) {
    uint64_t count = 0;
    for (size_t i = 0; i < activation->entries.count; i++) {
        const rm_ledger_entry *entry = activation->entries.items[i];
        if (entry->is_retain && entry->role == RM_FOR_FRAME && entry->pointer == pointer)
            count += entry->count;
    }
    bool is_own = pointer->retains || pointer->source == RM_FROM_RESULT;
    return count + (is_first_run && is_own && !pointer->is_stored);
}

// A hit in code that is still ahead shows a second run, in which a pointer may be another object.
static bool has_run_already(rm_ledger *ledger, const rm_activation *activation, rm_calls ahead) {
    ledger->comparisons += ledger->entries.count;
    for (size_t i = 0; i < ledger->entries.count; i++) {
        const rm_ledger_entry *entry = ledger->entries.items[i];
        if (entry->activation == activation && rm_is_among(ahead, entry->call))
            return true;
    }
    return false;
}

uint64_t rm_references_in_frames(rm_ledger *ledger) {
    uint64_t count = 0;
    for (size_t i = 0; i < ledger->activations.count; i++) {
        const rm_activation *activation = ledger->activations.items[i];
        if (!activation->running_at || !activation->aliases.count)
            continue;
        rm_calls ahead =
            rm_calls_between(ledger->reader, activation->flow, activation->running_at, 0);
        bool is_first_run = activation->was_at && !has_run_already(ledger, activation, ahead);
        for (size_t a = 0; a < rm_map_capacity(&activation->aliases); a++) {
            const rm_pointer *pointer = activation->aliases.entries[a].value;
            if (pointer && pointer->source != RM_FROM_UNKNOWN)
                count += rm_min(references_held(activation, pointer, is_first_run),
                                releases_ahead(ahead, pointer));
        }
    }
    return count;
}
