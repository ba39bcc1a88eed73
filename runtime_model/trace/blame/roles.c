// Settles one function's own entries: pairs those that undo each other, and reads from its code
// what each of the rest is for.
#include "runtime_model/trace/blame/ledger.h"

// Through how many calls a pointer is followed.
enum { DEEPEST_HAND_OVER = 4 };

static bool is_same_call(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return retain->call && retain->call == release->call &&
           (release->is_autorelease || (retain->is_by_library && release->is_by_library));
}

static bool is_same_pointer(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return retain->pointer && retain->pointer == release->pointer;
}

static bool is_same_local(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return is_same_pointer(retain, release) &&
           retain->call->effects & release->call->effects & RM_STORES_STRONG &&
           rm_is_same_location(retain->call->slot, release->call->slot);
}

// Functions that are inlined into one share its pointers.
static bool is_same_pointer_and_function(const rm_ledger_entry *retain,
                                         const rm_ledger_entry *release) {
    return is_same_pointer(retain, release) && retain->frame->function == release->frame->function;
}

static bool is_loose_pair(const rm_ledger_entry *retain, const rm_ledger_entry *release) {
    return retain->role != RM_FOR_OWNER && release->role == RM_LOOSE &&
           (!release->is_unsure || retain->role != RM_LOOSE || retain->is_unsure);
}

static bool is_teardown(const rm_activation *activation) {
    const char *name = activation->function ? activation->function->name : "";
    return rm_is_method_of_family(name, "dealloc") || strstr(name, ".cxx_destruct") ||
           strstr(name, "deinit") || strstr(name, "::~");
}

// Whether the function overwrites the pointer's variable, or frees its holder.
static bool is_given_up(const rm_activation *activation, const rm_pointer *pointer) {
    if (pointer->source != RM_FROM_MEMORY)
        return false;
    const rm_pointer *holder = pointer->slot.base;
    return rm_store_over(activation->flow, pointer) ||
           (holder && (holder->is_freed || is_teardown(activation)));
}

static void give_role(rm_ledger *ledger, rm_ledger_entry *entry, rm_activation *activation,
                      rm_location slot) {
    entry->role = RM_FOR_OWNER;
    entry->variable = rm_variable_at(ledger, activation, slot);
}

// Retains

static bool takes_over(rm_ledger *ledger, const rm_activation *caller, const rm_call *call,
                       const rm_pointer *pointer, unsigned depth);

static bool keeps_argument(rm_ledger *ledger, uint64_t code, size_t index, unsigned depth) {
    const rm_function_flow *flow = rm_flow_of(ledger->reader, code);
    const rm_pointer *argument = flow->arguments[index];
    if (!argument || argument->retains > argument->releases + argument->autoreleases)
        return false;
    for (size_t i = 0; i < flow->calls.count && ledger->comparisons++ < RM_MAX_LEDGER_COMPARISONS;
         i++)
        if (takes_over(ledger, NULL, flow->calls.items[i], argument, depth + 1))
            return true;
    return argument->is_stored;
}

// Whether the call may keep an argument without retaining it. Swift's often do, by convention, and
// so does a C function that is given a context for its callback. `caller` may be null.
static bool takes_over(rm_ledger *ledger, const rm_activation *caller, const rm_call *call,
                       const rm_pointer *pointer, unsigned depth) {
    size_t index = 0;
    while (index < RM_FLOW_ARGUMENTS && call->arguments[index] != pointer)
        index++;
    if (call->effects & ~(unsigned)RM_SENDS || index == RM_FLOW_ARGUMENTS)
        return false;
    rm_code_list targets = rm_targets_of(ledger->reader, call);
    if (targets.count == 0 || depth == DEEPEST_HAND_OVER)
        return ledger->reader->is_for_swift || (!call->effects && call->code && index > 0);
    // Of several methods with one selector, the one that has a hit is the one that ran.
    for (size_t t = 0; caller && t < targets.count; t++)
        if (rm_known_callee(ledger, caller, call, targets.items[t]))
            return keeps_argument(ledger, targets.items[t], index, depth);
    if (caller && rm_map_get(&caller->retaining_calls, call->pc))
        return ledger->reader->is_for_swift;
    for (size_t t = 0; t < targets.count; t++)
        if (keeps_argument(ledger, targets.items[t], index, depth))
            return true;
    return false;
}

static bool is_handed_on(rm_ledger *ledger, const rm_ledger_entry *entry) {
    rm_calls later = rm_calls_between(ledger->reader, entry->activation->flow, entry->call->pc, 0);
    ledger->comparisons += entry->activation->flow->steps.count;
    bool is_taken = false;
    for (size_t i = 0; i < later.count && !is_taken; i++)
        is_taken = takes_over(ledger, entry->activation, later.items[i], entry->pointer, 0);
    rm_release(ledger->reader->request->arena, later.items);
    return is_taken;
}

// As in `hold(image); _image = image;`.
static bool is_stored_by_caller(const rm_ledger_entry *entry) {
    const rm_activation *activation = entry->activation;
    const rm_pointer *pointer = entry->pointer;
    while (pointer->source == RM_FROM_ARGUMENT && activation->call &&
           activation->call->arguments[pointer->argument]) {
        uint64_t pc = activation->call->pc;
        pointer = activation->call->arguments[pointer->argument];
        activation = activation->parent;
        const rm_flow_store *store = rm_store_of(activation->flow, pointer, pc);
        // What was stored before the trace began has its retain from then.
        if (store && !pointer->retains && (!activation->was_at || store->pc > activation->was_at))
            return true;
    }
    return false;
}

// A retained result is the caller's to release. If that is missing, the names say whose fault it
// is.
static void hand_to_caller(rm_ledger *ledger, rm_ledger_entry *entry, rm_activation *last) {
    const char *name = entry->frame->function->name;
    bool is_owed = entry->activation->flow->is_swift || rm_is_named_as_owning(name);
    bool is_callees_fault = name[0] == '-' || name[0] == '+' || last->call->result->is_claimed;
    if (is_owed || (entry->may_be_pooled && last->call->result->is_claimed))
        entry->frame = last->caller;
    else if (!is_callees_fault)
        rm_add_rival(ledger, entry, last->caller);
    entry->activation = last->parent;
    entry->call = last->call;
    entry->pointer = last->call->result;
    RM_PUSH(ledger->arena, last->parent->entries, entry);
}

static void explain_retain(rm_ledger *ledger, rm_ledger_entry *entry) {
    rm_activation *activation = entry->activation;
    const rm_pointer *pointer = entry->pointer;
    const rm_flow_store *store = rm_store_of(activation->flow, pointer, entry->call->pc);
    rm_activation *last = pointer->is_returned ? rm_last_to_return(activation) : NULL;
    if (store && !entry->is_by_library) {
        give_role(ledger, entry, activation, store->slot);
        entry->store = store;
    } else if (last && !activation->running_at) {
        hand_to_caller(ledger, entry, last);
    } else if (entry->is_by_library) {
        return;
    } else if (is_handed_on(ledger, entry) || is_stored_by_caller(entry)) {
        entry->role = RM_HANDED_ON;
    } else if (pointer->is_in_wide_result || (pointer->is_returned && !activation->call)) {
        entry->is_unsure = true;
    } else if (pointer->is_returned && rm_is_named_as_owning(entry->frame->function->name)) {
        rm_add_rival(ledger, entry, activation->caller);
    }
}

bool rm_is_lost(rm_ledger *ledger, const rm_ledger_entry *entry) {
    const rm_pointer *pointer = entry->pointer;
    const rm_flow_store *store = rm_store_of(entry->activation->flow, pointer, entry->call->pc);
    if (store)
        return !store->slot.base && rm_is_raw_global(ledger->reader, store->slot.offset);
    return pointer->releases + pointer->autoreleases <= pointer->retains &&
           !entry->activation->running_at && !is_handed_on(ledger, entry);
}

// Releases

// As from `id take(void) { id old = slot; slot = nil; return old; }`.
static bool is_owned_result(rm_ledger *ledger, const rm_activation *activation,
                            const rm_pointer *pointer) {
    if (pointer->source != RM_FROM_RESULT || pointer->call->effects & ~(unsigned)RM_SENDS)
        return false;
    rm_code_list targets = rm_targets_of(ledger->reader, pointer->call);
    for (size_t t = 0; t < targets.count; t++) {
        const rm_function_flow *flow = rm_flow_of(ledger->reader, targets.items[t]);
        for (size_t i = 0; i < flow->results.count; i++) {
            const rm_pointer *result = flow->results.items[i];
            if (!result->releases && !result->autoreleases && rm_store_over(flow, result))
                return true;
        }
    }
    return activation->flow->is_swift && targets.count == 0;
}

// A variable has one reference to give up, so only one of the calls that release it does that.
static bool is_given_up_already(const rm_ledger_entry *entry) {
    const rm_entry_list *entries = &entry->activation->entries;
    for (size_t i = 0; i < entries->count; i++) {
        const rm_ledger_entry *other = entries->items[i];
        if (!other->is_retain && other->role == RM_FOR_OWNER && other->count &&
            other->pointer == entry->pointer && other->call != entry->call)
            return true;
    }
    return false;
}

static void explain_release(rm_ledger *ledger, rm_ledger_entry *entry) {
    rm_activation *origin = entry->activation;
    const rm_pointer *pointer = rm_trace_argument(&origin, entry->pointer);
    bool is_released_there = origin != entry->activation && pointer->releases;
    ledger->comparisons += entry->activation->entries.count;
    if (pointer->source == RM_FROM_MEMORY)
        entry->variable = rm_variable_at(ledger, origin, pointer->slot);
    if (is_released_there || is_given_up_already(entry))
        return;
    if (is_given_up(origin, pointer) ||
        (origin == entry->activation && is_owned_result(ledger, origin, pointer)))
        entry->role = RM_FOR_OWNER;
    if (origin == entry->activation)
        entry->overwrite = rm_store_over(origin->flow, pointer);
    // An array gives up an element by shrinking, which need not clear it.
    entry->is_unsure |= entry->role == RM_LOOSE && entry->variable.is_indexed;
}

// The loose release of the pointer by the function that is called just after its retain; or null.
static rm_ledger_entry *release_by_next_call(rm_ledger *ledger, const rm_ledger_entry *retain) {
    const rm_activation *caller = retain->activation;
    const rm_call *call = rm_call_after(caller->flow, retain->call);
    rm_code_list targets = call ? rm_targets_of(ledger->reader, call) : (rm_code_list){0};
    for (size_t t = 0; t < targets.count; t++) {
        const rm_activation *callee = rm_known_callee(ledger, caller, call, targets.items[t]);
        for (size_t i = 0; callee && i < callee->entries.count; i++) {
            rm_ledger_entry *release = callee->entries.items[i];
            const rm_pointer *pointer = release->pointer;
            if (!release->is_retain && release->count && release->role == RM_LOOSE && pointer &&
                pointer->source == RM_FROM_ARGUMENT &&
                call->arguments[pointer->argument] == retain->pointer)
                return release;
        }
    }
    return NULL;
}

// `retain(x); consume(x);`. If the caller releases x as well, either release may be the extra one;
// but a function that begins by retaining x means to hold it throughout, as ARC's do.
static void pair_consumed_argument(rm_ledger *ledger, rm_ledger_entry *retain) {
    const rm_activation *caller = retain->activation;
    if (!retain->is_retain || !retain->pointer || retain->call->effects != RM_RETAINS)
        return;
    rm_ledger_entry *release = release_by_next_call(ledger, retain);
    if (!release)
        return;
    rm_tally own = {0};
    const rm_frame *own_release = NULL;
    for (size_t i = 0; i < caller->entries.count; i++) {
        const rm_ledger_entry *other = caller->entries.items[i];
        if (other->pointer != retain->pointer)
            continue;
        rm_add_tally(&own, rm_tally_of(other));
        own_release = other->is_retain ? own_release : other->frame;
    }
    uint64_t spare = own.retains - rm_min(own.retains, own.releases);
    uint64_t count = rm_min(spare, rm_min(retain->count, release->count));
    retain->count -= count;
    release->count -= count;
    if (count)
        rm_map_put(ledger->arena, &ledger->go_betweens[0], release->frame->function->index,
                   release);
    bool is_first = retain->call == caller->flow->calls.items[0];
    if (release->count && own_release && !is_first)
        rm_add_rival(ledger, release, own_release);
}

// Notes what the entry shows about the pointers of the function and of its callers.
static void note_pointer(rm_ledger *ledger, const rm_ledger_entry *entry) {
    if (entry->is_by_library && entry->is_retain && entry->call)
        rm_map_put(ledger->arena, &entry->activation->retaining_calls, entry->call->pc, entry);
    rm_activation *origin = entry->activation;
    const rm_pointer *pointer = entry->pointer;
    if (pointer && !entry->is_by_library) {
        rm_map_put(ledger->arena, &origin->aliases, (uintptr_t)pointer, pointer);
        pointer = rm_trace_argument(&origin, pointer);
        rm_map_put(ledger->arena, &origin->aliases, (uintptr_t)pointer, pointer);
    }
    if (!pointer || !entry->is_autorelease)
        return;
    rm_activation *last = entry->pointer->is_returned ? rm_last_to_return(entry->activation) : NULL;
    if (last)
        rm_map_put(ledger->arena, &last->parent->borrowed, (uintptr_t)last->call->result, entry);
    rm_map_put(ledger->arena, &entry->activation->borrowed, (uintptr_t)entry->pointer, entry);
}

static bool is_open(const rm_activation *activation, const rm_ledger_entry *entry) {
    return entry->count && entry->activation == activation;
}

// Drops the entries that are paired, or have gone to a caller.
static void keep_open_entries(rm_activation *activation) {
    rm_entry_list *entries = &activation->entries;
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (is_open(activation, entries->items[i]))
            entries->items[kept++] = entries->items[i];
    entries->count = kept;
}

void rm_settle_activation(rm_ledger *ledger, rm_activation *activation) {
    rm_entry_list *entries = &activation->entries;
    for (size_t i = 0; i < entries->count; i++)
        note_pointer(ledger, entries->items[i]);
    rm_pair_off(ledger, entries, is_same_call);
    rm_pair_off(ledger, entries, is_same_local);
    for (size_t i = 0; i < entries->count; i++)
        pair_consumed_argument(ledger, entries->items[i]);
    rm_pair_off(ledger, entries, is_same_pointer_and_function);
    rm_pair_off(ledger, entries, is_same_pointer);
    keep_open_entries(activation);
    for (size_t i = 0; i < entries->count && ledger->comparisons < RM_MAX_LEDGER_COMPARISONS; i++) {
        rm_ledger_entry *entry = entries->items[i];
        if (entry->pointer && entry->is_retain)
            explain_retain(ledger, entry);
        else if (entry->pointer && !entry->is_by_library)
            explain_release(ledger, entry);
        entry->is_borrowed = rm_map_get(&activation->borrowed, (uintptr_t)entry->pointer) != NULL;
    }
    keep_open_entries(activation);
    if (activation->parent)
        rm_pair_off(ledger, entries, is_loose_pair);
    for (size_t i = 0; i < entries->count && ledger->comparisons < RM_MAX_LEDGER_COMPARISONS; i++)
        if (entries->items[i]->count && entries->items[i]->role != RM_FOR_OWNER)
            rm_explain_by_frame(ledger, activation, entries->items[i]);
}
