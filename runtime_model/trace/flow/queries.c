// Questions about a function whose flow has been read.
#include "runtime_model/trace/flow/flow.h"

static rm_calls search_between(rm_code_reader *reader, const rm_function_flow *flow, uint64_t from,
                               uint64_t until, bool *has_return) {
    rm_arena *arena = reader->request->arena;
    const rm_call *first = rm_call_ending_at(flow, from);
    rm_calls found = {0};
    if ((first && first->is_tail) || until == flow->start + 1)
        return found;
    uint64_t search = ++reader->searches;
    RM_ARRAY(rm_flow_step *) open = {0};
    RM_PUSH(arena, open, from > flow->start + 1 ? rm_map_get(&flow->steps, from) : flow->entry);
    const rm_flow_step *end =
        rm_call_ending_at(flow, until) ? NULL : rm_map_get(&flow->steps, until);
    while (open.count > 0) {
        rm_flow_step *step = open.items[--open.count];
        if (!step || step == end || step->visit == search ||
            (step->call && step->call->pc == until))
            continue;
        step->visit = search;
        *has_return |= step->is_return;
        if (step->call)
            RM_PUSH(arena, found, step->call);
        RM_PUSH(arena, open, step->next[1]);
        RM_PUSH(arena, open, step->next[0]);
    }
    rm_release(arena, open.items);
    return found;
}

rm_calls rm_calls_between(rm_code_reader *reader, const rm_function_flow *flow, uint64_t from,
                          uint64_t until) {
    bool has_return = false;
    return search_between(reader, flow, from, until, &has_return);
}

bool rm_may_return(rm_code_reader *reader, const rm_function_flow *flow, uint64_t pc) {
    const rm_call *current = rm_call_ending_at(flow, pc);
    bool returns = current && current->is_tail;
    rm_calls ahead = search_between(reader, flow, pc, 0, &returns);
    for (size_t i = 0; i < ahead.count; i++)
        returns |= ahead.items[i]->is_tail;
    rm_release(reader->request->arena, ahead.items);
    return returns;
}

const rm_flow_store *rm_store_over(const rm_function_flow *flow, const rm_pointer *pointer) {
    for (size_t i = 0; pointer->source == RM_FROM_MEMORY && i < flow->stores.count; i++) {
        const rm_flow_store *store = &flow->stores.items[i];
        bool is_same_array = store->slot.is_indexed && pointer->slot.is_indexed &&
                             store->slot.base && store->slot.base == pointer->slot.base;
        if ((is_same_array || rm_is_same_location(store->slot, pointer->slot)) &&
            store->pointer != pointer)
            return store;
    }
    return NULL;
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return rm_max(a, b) - rm_min(a, b);
}

const rm_flow_store *rm_store_of(const rm_function_flow *flow, const rm_pointer *pointer,
                                 uint64_t pc) {
    const rm_flow_store *nearest = NULL;
    for (size_t i = 0; pointer->is_stored && i < flow->stores.count; i++) {
        const rm_flow_store *store = &flow->stores.items[i];
        if (store->pointer == pointer &&
            (!nearest || distance(store->pc, pc) < distance(nearest->pc, pc)))
            nearest = store;
    }
    return nearest;
}

bool rm_releases_variable(const rm_function_flow *flow, rm_location slot) {
    for (size_t i = 0; i < flow->calls.count; i++) {
        const rm_call *call = flow->calls.items[i];
        if (call->has_slot && rm_is_same_location(call->slot, slot))
            return true;
        const rm_pointer *old = call->released;
        if (call->effects & (RM_RELEASES | RM_AUTORELEASES) && old &&
            old->source == RM_FROM_MEMORY && rm_is_same_location(old->slot, slot))
            return true;
    }
    return false;
}

const rm_call *rm_call_after(const rm_function_flow *flow, const rm_call *call) {
    const rm_flow_step *step = call->is_tail ? NULL : rm_map_get(&flow->steps, call->pc);
    while (step && !step->call && !step->next[1])
        step = step->next[0];
    return step ? step->call : NULL;
}

bool rm_is_among(rm_calls calls, const rm_call *call) {
    for (size_t i = 0; i < calls.count; i++)
        if (calls.items[i] == call)
            return true;
    return false;
}
