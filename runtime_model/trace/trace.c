#include "runtime_model/trace/trace.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/objc/tables/layouts.h"

static const char *keep_name(rm_trace *trace, const rm_class *cls) {
    return rm_copy_string(&trace->history.arena, cls->name, strlen(cls->name));
}

bool rm_begin_trace(rm_request *request, const rm_object *object, rm_trace *trace) {
    if (!rm_find_count_word(request, object, &trace->word, &trace->count) ||
        !rm_read_count_word(request, &trace->word, &trace->value))
        return false;
    trace->decoder = object->decoder;
    trace->home = rm_count_retains(request, object).home;
    trace->object = object->address;
    trace->class_address = object->cls->address;
    trace->class_name = keep_name(trace, object->cls);
    trace->has_pools = request->abi->has_objc;
    trace->first_count = trace->count;
    trace->is_count_known = true;
    return true;
}

rm_pool_sample rm_sample_pools(rm_request *request, rm_trace *trace, uint32_t thread,
                               bool may_have_missed) {
    if (!trace->has_pools)
        return (rm_pool_sample){.is_known = true};
    rm_pool_cursor *cursor = &rm_thread_of_trace(&trace->history, &trace->pools, thread)->cursor;
    if (may_have_missed)
        rm_rewind_pool_cursor(cursor);
    rm_pending_releases pending;
    if (!rm_count_pending_releases(request, &trace->history.arena, cursor, thread, trace->object,
                                   &pending))
        return (rm_pool_sample){0};
    return (rm_pool_sample){true, pending};
}

void rm_begin_thread(rm_request *request, rm_trace *trace, uint32_t number, rm_backtrace *stack) {
    rm_traced_thread *thread = rm_thread_of_trace(&trace->history, &trace->pools, number);
    thread->first_stack = stack;
    thread->last_stack = stack;
    thread->pending = rm_sample_pools(request, trace, number, true).pending.count;
    rm_rewind_pool_cursor(&thread->cursor);
}

static rm_count_state decode(rm_request *request, const rm_trace *trace, uint64_t value) {
    return trace->decoder->decode_count_word(request, value);
}

// Here and below, `store` is the one that made the change, or null when that was not seen.
static rm_event event_of(const rm_trace *trace, rm_event_kind kind, const rm_store *store) {
    return (rm_event){.kind = kind,
                      .times = 1,
                      .count = trace->count,
                      .is_count_known = trace->is_count_known,
                      .is_pending_known = store && store->pools.is_known,
                      .pending = store ? store->pools.pending.count : 0,
                      .thread = store ? store->thread : 0,
                      .backtrace = store ? store->backtrace : NULL};
}

static void add_event(rm_trace *trace, rm_event_kind kind, const rm_store *store) {
    trace->has_unseen_changes |= !store;
    rm_add_event(&trace->history, event_of(trace, kind, store));
}

static void set_count(rm_trace *trace, uint64_t count, const rm_store *store) {
    if (count == trace->count)
        return;
    bool rises = count > trace->count;
    uint64_t times = rises ? count - trace->count : trace->count - count;
    // Only Swift changes a count by more than 1 in one store.
    if (times > 1 && trace->home != RM_COUNTED_BY_SWIFT)
        store = NULL;
    rm_event event = event_of(trace, rises ? RM_RETAIN : RM_RELEASE, store);
    event.times = times;
    event.count = count;
    if (store && store->backtrace)
        rm_account_for_pools(&trace->history, &trace->pools, &event, store->pools);
    rm_add_event(&trace->history, event);
    trace->count = count;
    trace->has_unseen_changes |= !store;
}

static void add_class_change(rm_trace *trace, const rm_class *cls, const rm_store *store) {
    rm_event event = event_of(trace, RM_SET_CLASS, store);
    event.class_name = keep_name(trace, cls);
    rm_add_event(&trace->history, event);
}

// Whether `cls` can be the traced object's new class. When no store was seen, only a step to a
// direct subclass or back is believed, as key-value observing makes. Any other class more probably
// belongs to the next object at this address.
static bool is_credible_class(rm_request *request, const rm_count_state *before,
                              const rm_class *cls, const rm_store *store) {
    if (!cls)
        return false;
    if (store)
        return true;
    const rm_class *old = rm_class_at(request, before->class_address);
    return old && (cls->superclass == old || old->superclass == cls);
}

// The first weak reference to a Swift object moves its counts to a side entry. If that is what has
// happened, the trace goes on there.
static void follow_to_side_entry(rm_request *request, rm_trace *trace, const rm_object *object,
                                 const rm_store *store) {
    rm_count_word word;
    uint64_t count;
    if (object->cls->address != trace->class_address ||
        !rm_find_count_word(request, object, &word, &count))
        return;
    if (word.address == trace->word.address || !rm_read_count_word(request, &word, &trace->value))
        return;
    trace->state = RM_TRACING;
    trace->word = word;
    add_event(trace, RM_FIRST_WEAK, store);
    set_count(trace, count, NULL);
}

// The word holds no count any more, but Swift's side entry, a raw isa, or whatever came after the
// object. Only the first of these lets the trace go on.
static void handle_invalid_word(rm_request *request, rm_trace *trace, const rm_store *store) {
    trace->state = RM_TRACE_LOST;
    rm_object object;
    if (!rm_identify_quickly(request, trace->object, &object) || object.kind != RM_INSTANCE)
        return;
    if (trace->home == RM_COUNTED_BY_RUNTIME && store)
        add_class_change(trace, object.cls, store);
    else if (trace->home == RM_COUNTED_BY_SWIFT)
        follow_to_side_entry(request, trace, &object, store);
}

// The runtime never clears these two bits, so a word that has lost one is another object's.
static bool has_lost_flags(const rm_count_state *before, const rm_count_state *after) {
    return (before->is_weakly_referenced && !after->is_weakly_referenced) ||
           (before->has_associations && !after->has_associations);
}

// Records every change in a new value except that of the count. False when the word no longer holds
// this object's count.
static bool change_flags(rm_request *request, rm_trace *trace, uint64_t value,
                         const rm_store *store) {
    rm_count_state before = decode(request, trace, trace->value);
    rm_count_state after = decode(request, trace, value);
    if (!after.is_valid) {
        handle_invalid_word(request, trace, store);
        return false;
    }
    bool changes_class = after.class_address != before.class_address;
    const rm_class *cls = changes_class ? rm_class_at(request, after.class_address) : NULL;
    if (has_lost_flags(&before, &after) ||
        (changes_class && !is_credible_class(request, &before, cls, store))) {
        trace->state = RM_TRACE_LOST;
        return false;
    }
    trace->value = value;
    if (after.is_weakly_referenced && !before.is_weakly_referenced)
        add_event(trace, RM_FIRST_WEAK, store);
    if (after.has_associations && !before.has_associations)
        add_event(trace, RM_FIRST_ASSOCIATION, store);
    if (cls)
        add_class_change(trace, cls, store);
    return true;
}

// Records the events that take the word from its last known value to this one.
static void change_to(rm_request *request, rm_trace *trace, uint64_t value, const rm_store *store) {
    rm_count_state before = decode(request, trace, trace->value);
    rm_count_state after = decode(request, trace, value);
    if (trace->state != RM_TRACING || !change_flags(request, trace, value, store))
        return;
    if (!after.uses_side_table || after.is_deallocating)
        trace->is_count_known = true;
    set_count(trace, rm_count_after(request, trace->count, &before, &after), store);
    if (after.is_deallocating) {
        add_event(trace, RM_DEALLOC, store);
        trace->state = RM_TRACE_DEALLOCATED;
    }
}

// The whole count when the word holds `now`. `before` is what it held ahead of this stop's stores,
// `expected` is the count that the isa alone suggests, and `has_gap` says that the word changed
// while nobody watched.
static uint64_t count_with_side_table(rm_request *request, rm_trace *trace,
                                      const rm_count_state *before, const rm_count_state *now,
                                      uint64_t expected, bool has_gap) {
    rm_side_entry side;
    if (!rm_read_side_entry(request, trace->object, &side)) {
        if (has_gap)
            trace->is_count_known = false;
        return expected;
    }
    uint64_t in_table = (side.word & ~RM_SIDE_PINNED) >> RM_SIDE_COUNT_SHIFT;
    uint64_t stored = now->count + in_table;
    uint64_t spill = rm_spill_size(request);
    trace->is_count_known = true;
    trace->must_recheck_side_table = side.stripe.is_locked;
    if (!side.stripe.is_locked)
        return stored;

    // A borrow writes the table before the isa, so the table is up to date.
    bool has_just_borrowed = now->count > before->count + spill / 2;
    if (has_just_borrowed)
        return stored;
    // A spill writes the isa before the table, so the table is one spill behind.
    bool has_just_spilled = before->count > now->count + spill / 2;
    if (has_just_spilled)
        return stored + spill;
    // Another thread may be between those two writes, which leaves the table up to one spill short.
    // Or it may be growing the table, so that the object's bucket is missing.
    bool is_too_low = expected < stored;
    bool is_too_high = side.bucket && expected > stored + spill;
    return is_too_low || is_too_high ? stored : expected;
}

// Records the changes that were missed before this stop's stores, which took the word from `first`
// to `last`. Whole spills leave no mark in the isa, so this reads the side table.
static void catch_up(rm_request *request, rm_trace *trace, uint64_t first, uint64_t last) {
    rm_count_state seen = decode(request, trace, trace->value);
    rm_count_state before = decode(request, trace, first);
    rm_count_state now = decode(request, trace, last);
    bool has_gap = first != trace->value;
    trace->must_recheck_side_table = false;
    if (!before.is_valid || !now.is_valid)
        return;
    if (!before.uses_side_table && !now.uses_side_table)
        return;
    if (!change_flags(request, trace, first, NULL))
        return;
    uint64_t count = rm_count_after(request, trace->count, &seen, &now);
    if (now.uses_side_table && !now.is_deallocating)
        count = count_with_side_table(request, trace, &before, &now, count, has_gap);
    // Back from the present count to the one before the stores, which are recorded next.
    set_count(trace, rm_count_after(request, count, &now, &before), NULL);
}

static bool has_succeeded(const rm_store *store) {
    return store->outcome == RM_STORE_SUCCEEDED;
}

// How likely a store is to be the next one, from least to most. The debugger does not say in which
// order threads stored, but each store starts from the value that the last one left.
typedef enum store_priority {
    FOLLOWS_ANOTHER_STORE,
    FOLLOWS_UNSEEN_CHANGE,
    FOLLOWS_LAST_VALUE,
    // Another store restores that value, so that any other which starts from it can come later.
    FOLLOWS_LAST_VALUE_AND_IS_UNDONE,
} store_priority;

static store_priority priority_of(const rm_trace *trace, const rm_store *store,
                                  const rm_store *stores, size_t count) {
    bool follows_another = false;
    bool is_undone = false;
    for (size_t i = 0; i < count; i++) {
        const rm_store *other = &stores[i];
        if (!has_succeeded(other) || other->new_value != store->old_value)
            continue;
        follows_another = true;
        is_undone |= other->old_value == store->new_value;
    }
    if (store->old_value == trace->value)
        return is_undone ? FOLLOWS_LAST_VALUE_AND_IS_UNDONE : FOLLOWS_LAST_VALUE;
    return follows_another ? FOLLOWS_ANOTHER_STORE : FOLLOWS_UNSEEN_CHANGE;
}

// Null when no successful store is left.
static rm_store *next_store(const rm_trace *trace, rm_store *stores, size_t count) {
    rm_store *best = NULL;
    store_priority best_priority = FOLLOWS_ANOTHER_STORE;
    for (size_t i = 0; i < count; i++) {
        if (!has_succeeded(&stores[i]))
            continue;
        store_priority priority = priority_of(trace, &stores[i], stores, count);
        if (!best || priority > best_priority) {
            best = &stores[i];
            best_priority = priority;
        }
    }
    return best;
}

// Settles the outcomes that the word's present `value` can settle.
static void resolve_outcomes(const rm_trace *trace, rm_store *stores, size_t count,
                             uint64_t value) {
    for (size_t i = 0; i < count; i++) {
        rm_store *store = &stores[i];
        // A lone store must be the one that made the change.
        if (store->outcome == RM_STORE_UNKNOWN && count == 1) {
            store->old_value = trace->value;
            store->new_value = value;
            store->outcome = RM_STORE_SUCCEEDED;
        }
        if (store->outcome == RM_STORE_TRIED && store->new_value == value)
            store->outcome = RM_STORE_SUCCEEDED;
    }
}

void rm_update_trace(rm_request *request, rm_trace *trace, rm_store *stores, size_t count,
                     bool may_have_missed) {
    uint64_t value;
    if (!rm_read_count_word(request, &trace->word, &value)) {
        trace->state = RM_TRACE_LOST;
        return;
    }
    trace->has_merged_hits |= count > 1;
    resolve_outcomes(trace, stores, count, value);

    // Any change may move the count to Swift's side entry. The old word's values then mean nothing.
    uint64_t address = trace->word.address;
    rm_store *store = next_store(trace, stores, count);
    if (may_have_missed || trace->must_recheck_side_table)
        catch_up(request, trace, store ? store->old_value : value, value);
    while (store && trace->word.address == address) {
        change_to(request, trace, store->old_value, NULL);
        if (trace->word.address == address)
            change_to(request, trace, store->new_value, store);
        store->outcome = RM_STORE_FAILED; // so that it is not picked again
        store = next_store(trace, stores, count);
    }
    if (trace->word.address == address)
        change_to(request, trace, value, NULL);
}
