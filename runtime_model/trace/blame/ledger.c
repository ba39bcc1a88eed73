// Fills the ledger, and makes the pairs that reach from one function to another.
#include "runtime_model/trace/blame/ledger.h"

static void mark_running(rm_ledger *ledger, const rm_backtrace *stack, bool is_at_start) {
    rm_stops stops = rm_stops_of(ledger, stack);
    for (size_t i = 1; i < stops.count; i++) {
        rm_stop stop = stops.items[i];
        if (is_at_start) {
            stop.activation->was_at = stop.frame->pc;
            stop.activation->first_frame = stop.frame;
        } else {
            stop.activation->running_at = stop.frame->pc;
            rm_map_put(ledger->arena, &ledger->running, stop.activation->function->index,
                       stop.activation);
        }
    }
    rm_release(ledger->arena, stops.items);
}

static void enter_threads(rm_ledger *ledger, const rm_trace_ending *ending) {
    const rm_pool_history *pools = &ledger->trace->pools;
    for (size_t i = 0; i < pools->threads.count; i++)
        mark_running(ledger, pools->threads.items[i]->first_stack, true);
    for (size_t i = 0; i < pools->gains.count; i++)
        rm_enter_gain(ledger, pools->gains.items[i]);
    uint64_t now = ledger->trace->history.event_total + 1;
    for (size_t i = 0; i < ending->threads.count; i++) {
        const rm_thread_ending *end = &ending->threads.items[i];
        const rm_traced_thread *thread = rm_map_get(&pools->threads_by_number, end->number);
        uint64_t known = thread ? thread->pending : 0;
        mark_running(ledger, end->stack, false);
        if (end->pending <= known)
            continue;
        rm_pool_gain gain = {
            thread ? thread->last_stack : NULL, end->stack, end->pending - known, 1, {now, now}};
        rm_enter_gain(ledger, &gain);
    }
}

static void enter_unseen(rm_ledger *ledger, bool is_retain, uint64_t count) {
    rm_ledger_entry entry = {.is_retain = is_retain,
                             .count = count,
                             .when = {1, UINT64_MAX},
                             .activation = ledger->activations.items[0],
                             .is_unsure = true};
    rm_add_entry(ledger, entry);
}

// Through variables

static bool is_stored_and_given_up(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return release->role == RM_FOR_OWNER &&
           rm_is_same_variable(&retain->variable, &release->variable);
}

static bool is_stored_and_released(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return rm_is_same_variable(&retain->variable, &release->variable);
}

static bool is_global_released(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return retain->variable.kind == RM_GLOBAL && is_stored_and_released(retain, release);
}

static bool may_be_stored_and_released(const rm_ledger_entry *retain,
                                       const rm_ledger_entry *release) {
    bool is_unnamed =
        !rm_is_named_variable(&retain->variable) || !rm_is_named_variable(&release->variable);
    return (release->role == RM_FOR_OWNER || is_unnamed) &&
           rm_may_be_same_variable(&retain->variable, &release->variable);
}

typedef bool variable_test(const rm_variable *a, const rm_variable *b);

static void match_holder(rm_holder *holder, rm_ledger_entry *entry, bool is_certain) {
    if (is_certain && entry->variable.is_raw && holder->claim == RM_MAY_OWN)
        holder->claim = RM_IS_RAW;
    if (!entry->is_retain || !entry->count)
        return;
    if (holder->claim == RM_IS_RAW) {
        // A holder that goes only by its offset may be another, if this one is known to be an ivar.
        entry->variable.is_raw |= is_certain || !entry->variable.cls;
    } else if (!entry->variable.is_raw && (is_certain || holder->claim != RM_ASSIGNS)) {
        holder->is_paired = true;
        holder->is_proven = is_certain && !holder->holding.is_deallocating;
        entry->count--;
    }
}

static void pair_with_holders(rm_ledger *ledger, rm_holders *holders, variable_test *test) {
    for (size_t h = 0; h < holders->list.count; h++) {
        rm_holder *holder = &holders->list.items[h];
        rm_variable variable = rm_variable_of_holder(ledger, holder);
        for (size_t i = ledger->entries.count; i > 0 && !holder->is_paired; i--) {
            rm_ledger_entry *entry = ledger->entries.items[i - 1];
            if (ledger->comparisons++ > RM_MAX_LEDGER_COMPARISONS)
                return;
            if (test(&entry->variable, &variable))
                match_holder(holder, entry, test == rm_is_same_variable);
        }
    }
}

static void pair_through_variables(rm_ledger *ledger, rm_holders *holders) {
    rm_pair_off(ledger, &ledger->entries, is_stored_and_given_up);
    // A global that is released and not cleared still points to the object, and owns it no more.
    rm_pair_off(ledger, &ledger->entries, is_global_released);
    pair_with_holders(ledger, holders, rm_is_same_variable);
    rm_pair_off(ledger, &ledger->entries, is_stored_and_released);
    rm_pair_off(ledger, &ledger->entries, may_be_stored_and_released);
    pair_with_holders(ledger, holders, rm_may_be_same_variable);
}

// Between functions

static bool is_loose_pair(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    // A retain that was dropped has not gone into a void *.
    bool is_dropped = retain->role == RM_LOOSE && !retain->is_unsure;
    if (release->role != RM_LOOSE || (is_dropped && release->variable.is_raw))
        return false;
    return retain->role == RM_LOOSE || retain->role == RM_HANDED_ON;
}

static bool is_pooled_somewhere(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return retain->may_be_pooled && release->is_autorelease && !release->call;
}

static bool is_for_unknown_holder(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return retain->is_by_library && release->is_by_library;
}

// A callback is given its context as an argument, so its release names no variable.
static bool is_context_and_callback(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return retain->store && release->role == RM_LOOSE && !release->variable.kind &&
           (release->is_unsure ||
            (release->pointer->source == RM_FROM_ARGUMENT && !release->activation->call));
}

// A callee sets a __block variable or an out-parameter, which its function sees only as a local.
static bool is_set_by_callee(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    bool is_unread_local =
        release->call && (!release->pointer || release->pointer->source == RM_FROM_UNKNOWN);
    if (!is_unread_local || release->role == RM_FOR_OWNER || retain->variable.kind != RM_FIELD ||
        rm_is_named_variable(&retain->variable))
        return false;
    const rm_activation *caller = retain->activation;
    while (caller && caller != release->activation)
        caller = caller->parent;
    return caller != NULL;
}

static void pair_up_the_tree(rm_ledger *ledger) {
    for (size_t i = ledger->activations.count; i > 0; i--) {
        rm_activation *activation = ledger->activations.items[i - 1];
        rm_pair_off(ledger, &activation->entries, is_loose_pair);
        for (size_t e = 0; activation->parent && e < activation->entries.count; e++) {
            rm_ledger_entry *entry = activation->entries.items[e];
            if (entry->count && entry->role != RM_FOR_OWNER)
                RM_PUSH(ledger->arena, activation->parent->entries, entry);
        }
    }
}

void rm_balance_ledger(rm_ledger *ledger, const rm_trace_ending *ending, rm_holders *holders) {
    const rm_history *history = &ledger->trace->history;
    mark_running(ledger, NULL, true); // makes the root
    for (size_t i = 0; i < history->backtraces.count; i++)
        rm_enter_backtrace(ledger, history->backtraces.items[i]);
    enter_threads(ledger, ending);
    enter_unseen(ledger, true, history->unattributed.retains);
    enter_unseen(ledger, false, history->unattributed.releases);
    for (size_t i = ledger->activations.count; i > 0; i--)
        rm_settle_activation(ledger, ledger->activations.items[i - 1]);
    rm_pair_off(ledger, &ledger->entries, is_pooled_somewhere);
    rm_pair_off(ledger, &ledger->entries, is_for_unknown_holder);
    rm_pair_off(ledger, &ledger->entries, is_set_by_callee);
    pair_through_variables(ledger, holders);
    pair_up_the_tree(ledger);
    rm_pair_off(ledger, &ledger->entries, is_context_and_callback);
}
