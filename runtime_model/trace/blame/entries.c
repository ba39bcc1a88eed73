// Enters the retains and releases of one backtrace.
#include "runtime_model/trace/blame/ledger.h"

rm_ledger_entry *rm_add_entry(rm_ledger *ledger, rm_ledger_entry entry) {
    rm_ledger_entry *kept = rm_alloc(ledger->arena, 1, sizeof *kept);
    *kept = entry;
    RM_PUSH(ledger->arena, ledger->entries, kept);
    RM_PUSH(ledger->arena, entry.activation->entries, kept);
    return kept;
}

// Whether the call changed the count for its own argument, and not for something that holds it.
static bool is_direct(const rm_ledger *ledger, const rm_backtrace *backtrace, size_t inner_count) {
    for (size_t i = 0; i < inner_count; i++) {
        const rm_function *function = backtrace->frames[i]->function;
        bool is_own_count = ledger->trace->decoder->is_closure && i == 0;
        if (rm_works_for_holder(function) && !is_own_count)
            return false;
    }
    return true;
}

static bool has_only_runtime_inside(const rm_backtrace *backtrace, size_t inner_count) {
    for (size_t i = 0; i < inner_count; i++)
        if (backtrace->frames[i]->function->origin != RM_IN_RUNTIME)
            return false;
    return true;
}

// Whether a function of the program's lay between the call and the runtime, and has left no frame.
static bool may_hide_callee(rm_ledger *ledger, const rm_call *call) {
    return !call || !call->code || rm_targets_of(ledger->reader, call).count > 0;
}

static bool is_for_variable(const rm_function_flow *flow, const rm_call *jump) {
    if (jump->has_slot || jump->effects & RM_KEEPS)
        return true;
    if (jump->effects & RM_RETAINS)
        return jump->retained && jump->retained->is_stored;
    // The release of what the function has retained itself is no loose one either.
    return jump->released && (jump->released->retains || rm_store_over(flow, jump->released));
}

// Several classes may have a setter of one name. It matters little which of them has left no frame.
static bool hides_only_setters(rm_ledger *ledger, const rm_call *call, bool is_retain) {
    unsigned effects = RM_STORES_STRONG | RM_KEEPS | (is_retain ? RM_RETAINS : RM_RELEASES);
    rm_code_list targets = call ? rm_targets_of(ledger->reader, call) : (rm_code_list){0};
    bool has_setter = false;
    for (size_t t = 0; t < targets.count; t++) {
        const rm_function_flow *flow = rm_flow_of(ledger->reader, targets.items[t]);
        ledger->comparisons += flow->calls.count;
        for (size_t i = 0; i < flow->calls.count; i++) {
            const rm_call *jump = flow->calls.items[i];
            if (!jump->is_tail || !(jump->effects & effects))
                continue;
            if (!is_for_variable(flow, jump))
                return false;
            has_setter = true;
        }
    }
    return has_setter;
}

static bool counts_for_caller(const rm_ledger *ledger, const rm_call *call, bool is_retain) {
    unsigned effects = RM_STORES_STRONG | (is_retain ? RM_RETAINS : RM_RELEASES);
    if (ledger->trace->decoder->is_closure && is_retain)
        effects |= RM_COPIES_BLOCK;
    return call && call->effects & effects;
}

static void enter(rm_ledger *ledger, const rm_backtrace *backtrace, rm_stop site, bool is_retain,
                  uint64_t count) {
    rm_ledger_entry entry = {.is_retain = is_retain,
                             .count = count,
                             .when = backtrace->when,
                             .frame = site.frame ? site.frame : backtrace->frames[backtrace->site],
                             .activation = site.activation};
    const rm_call *call = site.frame ? rm_call_ending_at(site.activation->flow, site.frame->pc) : 0;
    entry.call = call;
    if (call)
        entry.pointer = is_retain ? call->retained : call->released;
    bool is_own = site.frame && is_direct(ledger, backtrace, site.inner_count);
    if (is_own && call && call->has_slot) {
        entry.role = RM_FOR_OWNER;
        entry.pointer = NULL;
        entry.variable = rm_variable_at(ledger, site.activation, call->slot);
    } else if (is_own && counts_for_caller(ledger, call, is_retain)) {
        entry.is_unsure = !entry.pointer || entry.pointer->source == RM_FROM_UNKNOWN;
    } else if (is_own && may_hide_callee(ledger, call) &&
               has_only_runtime_inside(backtrace, site.inner_count) &&
               !hides_only_setters(ledger, call, is_retain)) {
        entry.is_unsure = true;
        entry.pointer = is_retain ? entry.pointer : NULL;
    } else {
        entry.role = RM_FOR_OWNER;
        entry.is_by_library = true;
    }
    entry.may_be_pooled = is_retain && entry.pointer && entry.pointer->autoreleases;
    rm_add_entry(ledger, entry);
}

void rm_enter_backtrace(rm_ledger *ledger, const rm_backtrace *backtrace) {
    rm_stops stops = rm_stops_of(ledger, backtrace);
    rm_stop site = stops.items[stops.count - 1];
    rm_release(ledger->arena, stops.items);
    if (backtrace->tally.retains)
        enter(ledger, backtrace, site, true, backtrace->tally.retains);
    if (backtrace->tally.releases && !backtrace->is_drain)
        enter(ledger, backtrace, site, false, backtrace->tally.releases);
}
