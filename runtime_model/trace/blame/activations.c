// The call tree of a trace, and pointers as seen from one function to the next.
#include "runtime_model/graph/fields.h"
#include "runtime_model/trace/blame/ledger.h"

static uint64_t key_of(const rm_activation *parent, uint64_t caller_pc, uint64_t start) {
    return parent ? rm_mix(rm_mix(parent->index + 1, caller_pc), start) : 0;
}

rm_activation *rm_known_callee(const rm_ledger *ledger, const rm_activation *parent,
                               const rm_call *call, uint64_t start) {
    return rm_map_get(&ledger->activations_by_path, key_of(parent, call->pc, start));
}

static rm_activation *activation_at(rm_ledger *ledger, rm_activation wanted, uint64_t start) {
    uint64_t key = key_of(wanted.parent, wanted.caller ? wanted.caller->pc : 0, start);
    rm_activation *activation = rm_map_get(&ledger->activations_by_path, key);
    if (activation)
        return activation;
    activation = rm_alloc(ledger->arena, 1, sizeof *activation);
    *activation = wanted;
    activation->flow = rm_flow_of(ledger->reader, start);
    activation->index = ledger->activations.count;
    RM_PUSH(ledger->arena, ledger->activations, activation);
    rm_map_put(ledger->arena, &ledger->activations_by_path, key, activation);
    return activation;
}

static const rm_frame *own_frame(const rm_frame *frame) {
    while (frame->inlined_into && frame->function->origin != RM_IN_PROGRAM)
        frame = frame->inlined_into;
    return frame;
}

// Only some backtraces reach as far as Linux's _start, which a stripped program has no name for.
static bool is_entry_point(const rm_backtrace *backtrace, size_t index) {
    return index > 0 && strstr(backtrace->frames[index - 1]->function->name, "__libc_start_main");
}

rm_stops rm_stops_of(rm_ledger *ledger, const rm_backtrace *backtrace) {
    rm_stops stops = {0};
    rm_stop outer = {.activation = activation_at(ledger, (rm_activation){0}, 0)};
    RM_PUSH(ledger->arena, stops, outer);
    for (size_t end = backtrace ? backtrace->count : 0, first = 0; end > 0; end = first) {
        first = end - 1;
        while (first > 0 && backtrace->frames[first - 1]->inlined_into)
            first--;
        const rm_frame *frame = backtrace->frames[first];
        if (!rm_is_in_program_function(frame) || is_entry_point(backtrace, first))
            continue;
        rm_activation wanted = {.parent = outer.activation,
                                .function = rm_outermost_frame(frame)->function,
                                .caller = outer.frame};
        if (outer.frame && outer.inner_count == end)
            wanted.call = rm_call_ending_at(outer.activation->flow, outer.frame->pc);
        outer = (rm_stop){activation_at(ledger, wanted, frame->start), own_frame(frame), first};
        RM_PUSH(ledger->arena, stops, outer);
    }
    return stops;
}

const rm_frame *rm_frame_of_call(rm_ledger *ledger, const rm_call *call) {
    return own_frame(ledger->reader->frames_at(ledger->reader->context, call->pc));
}

rm_activation *rm_callee_activation(rm_ledger *ledger, rm_activation *parent, const rm_call *call,
                                    uint64_t start) {
    const rm_frame *top = ledger->reader->frames_at(ledger->reader->context, start + 1);
    rm_activation wanted = {.parent = parent,
                            .function = rm_outermost_frame(top)->function,
                            .caller = rm_frame_of_call(ledger, call),
                            .call = call};
    return activation_at(ledger, wanted, start);
}

rm_activation *rm_last_to_return(rm_activation *activation) {
    for (; activation->call && activation->call->result; activation = activation->parent) {
        const rm_pointer *result = activation->call->result;
        if (result->source != RM_FROM_RESULT || result->call != activation->call)
            return NULL;
        if (result->is_used)
            return activation;
        if (!result->is_returned)
            return NULL;
    }
    return NULL;
}

const rm_pointer *rm_trace_argument(rm_activation **activation, const rm_pointer *pointer) {
    while (pointer && pointer->source == RM_FROM_ARGUMENT) {
        const rm_call *call = (*activation)->call;
        // A release that ends in dealloc has changed the arguments on the way.
        bool is_plain_call = call && (!call->effects || call->effects & RM_SENDS);
        if (!is_plain_call || !call->arguments[pointer->argument])
            break;
        pointer = call->arguments[pointer->argument];
        *activation = (*activation)->parent;
    }
    return pointer;
}
