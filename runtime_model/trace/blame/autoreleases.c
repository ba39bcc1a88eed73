// Finds who made the autoreleases that a pool gained between two hits. They belong to the innermost
// frame that the two share, or to something that it called; the code that ran in between says
// which.
#include "runtime_model/trace/blame/ledger.h"

// Of the functions that ran between the hits without having one.
enum { DEEPEST_CALLEE = 6, MOST_CALLEES = 2048 };

// A call that may have run between the hits. The activation of a function without hits is made only
// if it is charged.
typedef struct place {
    rm_activation *activation; // null in such a function
    const rm_function_flow *flow;
    const rm_call *call;
    size_t caller; // in such a function, the index of the call that leads there
    unsigned depth;
    bool is_hit, is_charged;
} place;

typedef struct search {
    rm_ledger *ledger;
    const rm_pool_gain *gain;
    uint64_t left; // autoreleases that are still to be charged
    RM_ARRAY(place) places;
    rm_stop shared;
    const rm_call *next_call; // that made the later hit
    bool has_unread_code;
} search;

static void add_places(search *s, rm_activation *activation, uint64_t from, uint64_t until) {
    rm_calls calls = rm_calls_between(s->ledger->reader, activation->flow, from, until);
    for (size_t i = 0; i < calls.count; i++)
        RM_PUSH(s->ledger->arena, s->places,
                (place){activation, activation->flow, .call = calls.items[i]});
    s->ledger->comparisons += activation->flow->steps.count;
    rm_release(s->ledger->reader->request->arena, calls.items);
}

static const rm_call *call_at(rm_stop stop) {
    return stop.frame ? rm_call_ending_at(stop.activation->flow, stop.frame->pc) : NULL;
}

static void add_call_of_hit(search *s, rm_stop stop) {
    const rm_call *call = call_at(stop);
    if (call && call->effects & RM_RETAINS && call->effects & RM_AUTORELEASES)
        RM_PUSH(s->ledger->arena, s->places,
                (place){stop.activation, stop.activation->flow, call, .is_hit = true});
}

// The rest of the frames that have returned, a stretch of the shared one, and the start of the new.
static void add_places_between(search *s, rm_stops before, rm_stops after) {
    size_t shared = 0;
    while (shared + 1 < rm_min(before.count, after.count) &&
           before.items[shared + 1].activation == after.items[shared + 1].activation)
        shared++;
    s->shared = after.items[shared];
    s->next_call = call_at(after.items[after.count - 1]);
    add_call_of_hit(s, before.items[before.count - 1]);
    // On arm64 a returned value may be parked for the pool first, and retained after.
    bool parks = s->ledger->reader->request->target->cpu == RM_CPU_ARM64;
    if (parks && s->next_call && s->next_call->effects & RM_HANDS_BACK)
        add_call_of_hit(s, after.items[after.count - 1]);
    for (size_t i = before.count - 1; i > shared; i--)
        add_places(s, before.items[i].activation, before.items[i].frame->pc, 0);
    if (shared > 0)
        add_places(s, s->shared.activation, before.items[shared].frame->pc, s->shared.frame->pc);
    for (size_t i = shared + 1; i < after.count; i++)
        add_places(s, after.items[i].activation, 0, after.items[i].frame->pc);
}

static void add_places_in_callees(search *s) {
    rm_map seen = {0};
    for (size_t i = 0; i < s->places.count; i++) {
        place caller = s->places.items[i];
        rm_code_list targets = rm_targets_of(s->ledger->reader, caller.call);
        s->has_unread_code |= !caller.call->code;
        for (size_t t = 0; t < targets.count; t++) {
            if (rm_map_get(&seen, targets.items[t]))
                continue;
            if (caller.depth == DEEPEST_CALLEE || seen.count == MOST_CALLEES) {
                s->has_unread_code = true;
                continue;
            }
            const rm_function_flow *flow = rm_flow_of(s->ledger->reader, targets.items[t]);
            rm_map_put(s->ledger->arena, &seen, flow->start, flow);
            s->ledger->comparisons += flow->calls.count;
            for (size_t c = 0; c < flow->calls.count; c++)
                RM_PUSH(s->ledger->arena, s->places,
                        (place){NULL, flow, flow->calls.items[c], i, .depth = caller.depth + 1});
        }
    }
    rm_release(s->ledger->arena, seen.entries);
}

static rm_activation *activation_of(search *s, place *p) {
    if (!p->activation) {
        place *caller = &s->places.items[p->caller];
        p->activation =
            rm_callee_activation(s->ledger, activation_of(s, caller), caller->call, p->flow->start);
    }
    return p->activation;
}

static rm_ledger_entry *charge(search *s, rm_ledger_entry entry, uint64_t count) {
    entry.is_autorelease = true;
    entry.count = rm_min(count, s->left);
    entry.when = s->gain->when;
    s->left -= entry.count;
    return rm_add_entry(s->ledger, entry);
}

static rm_ledger_entry *charge_place(search *s, place *p, uint64_t count) {
    p->is_charged = true;
    const rm_pointer *pointer = p->call->released;
    rm_ledger_entry entry = {.frame = rm_frame_of_call(s->ledger, p->call),
                             .activation = activation_of(s, p),
                             .call = p->call,
                             .pointer = pointer,
                             .is_unsure = !pointer || pointer->source == RM_FROM_UNKNOWN};
    return charge(s, entry, count);
}

// The retains of the pointer that the function has not released itself.
static uint64_t open_retains(search *s, const place *p) {
    const rm_function *function = rm_frame_of_call(s->ledger, p->call)->function;
    const rm_entry_list *entries = &p->activation->entries;
    rm_tally tally = {0};
    s->ledger->comparisons += entries->count;
    for (size_t i = 0; i < entries->count; i++) {
        const rm_ledger_entry *entry = entries->items[i];
        if (entry->pointer == p->call->released && entry->frame &&
            entry->frame->function == function)
            rm_add_tally(&tally, rm_tally_of(entry));
    }
    return rm_net(tally) > 0 ? (uint64_t)rm_net(tally) : 0;
}

// A result that the caller claims goes to no pool. If it did after all, the claim is the next hit.
static bool is_claimed(search *s, const place *p) {
    const rm_activation *last = rm_last_to_return(p->activation);
    bool has_failed = s->next_call && s->next_call->effects & RM_CLAIMS;
    return p->call->effects & RM_HANDS_BACK && last && last->call->result->is_claimed &&
           !has_failed;
}

// Charges the functions that retained the object just to autorelease it.
static void charge_balanced(search *s) {
    for (size_t i = 0; i < s->places.count && s->left > 0; i++) {
        place *p = &s->places.items[i];
        if (!(p->call->effects & RM_AUTORELEASES) || is_claimed(s, p))
            continue;
        // A call that retains too has a hit of its own, so it is one of the two or did not run.
        uint64_t open = p->is_hit ? s->gain->intervals : 0;
        if (!(p->call->effects & RM_RETAINS))
            open = open_retains(s, p);
        if (open > 0)
            charge_place(s, p, rm_min(open, s->gain->intervals));
    }
}

static bool is_new_object(search *s, const rm_pointer *pointer) {
    if (pointer->source != RM_FROM_RESULT)
        return false;
    const char *selector = rm_selector_of(s->ledger->reader, pointer->call);
    bool is_system_method = rm_targets_of(s->ledger->reader, pointer->call).count == 0;
    return pointer->call->effects & RM_CREATES ||
           (selector && rm_is_named_as_owning(selector) &&
            (is_system_method || strncmp(selector, "init", 4) == 0));
}

// Whether the call can have autoreleased the object with no retain of its own to show for it.
static bool may_be_unbalanced(search *s, const place *p) {
    const rm_pointer *pointer = p->call->released;
    if (!(p->call->effects & RM_AUTORELEASES) || p->call->effects & RM_RETAINS || p->is_charged)
        return false;
    if (!pointer)
        return true;
    // In a function without hits, what it retains is another object.
    if (is_new_object(s, pointer) || (p->depth > 0 && pointer->retains))
        return false;
    // ARC returns only what it owns, which it can have from a callee or from a variable.
    if (p->call->effects & RM_HANDS_BACK)
        return p->depth == 0 && !pointer->retains && !is_claimed(s, p);
    return true;
}

static bool is_for_owner(const place *p) {
    return p->call->released && rm_store_over(p->flow, p->call->released);
}

// Whether a library that the earlier hit was in can have done it, as a getter of Foundation's does.
static rm_ledger_entry *retain_by_library(rm_stop stop) {
    const rm_call *call = call_at(stop);
    if (call && call->effects & ~(unsigned)RM_SENDS)
        return NULL;
    for (size_t i = 0; i < stop.activation->entries.count; i++) {
        rm_ledger_entry *entry = stop.activation->entries.items[i];
        if (entry->is_retain && entry->call == call && (entry->is_by_library || entry->is_unsure))
            return entry;
    }
    return NULL;
}

static void charge_rest(search *s, rm_stop earlier_site) {
    add_places_in_callees(s);
    RM_ARRAY(place *) found = {0};
    bool is_one_function = true, is_all_for_owners = true;
    for (size_t i = 0; i < s->places.count; i++) {
        place *p = &s->places.items[i];
        if (!may_be_unbalanced(s, p))
            continue;
        RM_PUSH(s->ledger->arena, found, p);
        is_one_function &= rm_frame_of_call(s->ledger, p->call)->function ==
                           rm_frame_of_call(s->ledger, found.items[0]->call)->function;
        is_all_for_owners &= is_for_owner(p);
    }
    const rm_ledger_entry *retain = s->gain->before ? retain_by_library(earlier_site) : NULL;
    if (retain) {
        rm_ledger_entry entry = *retain;
        entry.is_retain = false;
        charge(s, entry, s->gain->intervals);
    }
    if (s->left == 0)
        return;
    if (found.count > 0 && (is_one_function || is_all_for_owners)) {
        rm_ledger_entry *entry = charge_place(s, found.items[0], s->left);
        entry->is_unsure |= found.items[0]->depth > 0 && s->has_unread_code;
        return;
    }
    rm_ledger_entry unplaced = {
        .frame = s->shared.frame, .activation = s->shared.activation, .is_unsure = true};
    rm_ledger_entry *entry = charge(s, unplaced, s->left);
    for (size_t i = 0; i < found.count; i++)
        rm_add_rival(s->ledger, entry, rm_frame_of_call(s->ledger, found.items[i]->call));
}

void rm_enter_gain(rm_ledger *ledger, const rm_pool_gain *gain) {
    if (ledger->comparisons > RM_MAX_LEDGER_COMPARISONS)
        return;
    search s = {.ledger = ledger, .gain = gain, .left = gain->count};
    rm_stops before = rm_stops_of(ledger, gain->before);
    rm_stops after = rm_stops_of(ledger, gain->after);
    add_places_between(&s, before, after);
    charge_balanced(&s);
    if (s.left > 0)
        charge_rest(&s, before.items[before.count - 1]);
    rm_release(ledger->arena, s.places.items);
    rm_release(ledger->arena, after.items);
    rm_release(ledger->arena, before.items);
}
