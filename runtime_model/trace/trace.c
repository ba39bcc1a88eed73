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
    trace->first_count = trace->count;
    trace->is_count_known = true;
    return true;
}

// `store` is null where nobody was seen to do it.
static rm_event event_of(const rm_trace *trace, rm_event_kind kind, const rm_store *store) {
    return (rm_event){.kind = kind,
                      .times = 1,
                      .count = trace->count,
                      .is_count_known = trace->is_count_known,
                      .thread = store ? store->thread : 0,
                      .backtrace = store ? store->backtrace : NULL};
}

static void add(rm_trace *trace, rm_event_kind kind, const rm_store *store) {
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
    rm_add_event(&trace->history, event);
    trace->count = count;
    trace->has_unseen_changes |= !store;
}

static void add_class_change(rm_trace *trace, const rm_class *cls, const rm_store *store) {
    rm_event event = event_of(trace, RM_SET_CLASS, store);
    event.class_name = keep_name(trace, cls);
    rm_add_event(&trace->history, event);
}

// Unseen, only a change such as key-value observing makes is believed: any other class more
// probably belongs to the next object at this address.
static bool is_same_object(rm_request *request, const rm_count_state *before, const rm_class *cls) {
    const rm_class *old = rm_class_at(request, before->class_address);
    return old && (cls->superclass == old || old->superclass == cls);
}

// The word holds something else: Swift's side entry, a raw isa, or whatever came after the object.
static void leave_word(rm_request *request, rm_trace *trace, const rm_store *store) {
    rm_object object;
    rm_count_word word;
    uint64_t count;
    trace->state = RM_TRACE_LOST;
    if (!rm_identify_quickly(request, trace->object, &object) || object.kind != RM_INSTANCE)
        return;
    if (trace->home == RM_COUNTED_BY_RUNTIME && store) {
        add_class_change(trace, object.cls, store);
    } else if (trace->home == RM_COUNTED_BY_SWIFT && object.cls->address == trace->class_address &&
               rm_find_count_word(request, &object, &word, &count) &&
               word.address != trace->word.address &&
               rm_read_count_word(request, &word, &trace->value)) {
        trace->state = RM_TRACING;
        trace->word = word;
        add(trace, RM_FIRST_WEAK, store);
        set_count(trace, count, NULL);
    }
}

// Records all that a new value says but its count. False when it is no longer this object's.
static bool change_flags(rm_request *request, rm_trace *trace, uint64_t value,
                         const rm_store *store) {
    rm_count_state before = trace->decoder->decode_count_word(request, trace->value);
    rm_count_state after = trace->decoder->decode_count_word(request, value);
    if (!after.is_valid) {
        leave_word(request, trace, store);
        return false;
    }
    bool changes_class = after.class_address != before.class_address;
    const rm_class *cls = changes_class ? rm_class_at(request, after.class_address) : NULL;
    // The runtime never clears these two bits.
    if (before.is_weakly_referenced > after.is_weakly_referenced ||
        before.has_associations > after.has_associations ||
        (changes_class && !(cls && (store || is_same_object(request, &before, cls))))) {
        trace->state = RM_TRACE_LOST;
        return false;
    }
    trace->value = value;
    if (after.is_weakly_referenced > before.is_weakly_referenced)
        add(trace, RM_FIRST_WEAK, store);
    if (after.has_associations > before.has_associations)
        add(trace, RM_FIRST_ASSOCIATION, store);
    if (cls)
        add_class_change(trace, cls, store);
    return true;
}

static void change_to(rm_request *request, rm_trace *trace, uint64_t value, const rm_store *store) {
    rm_count_state before = trace->decoder->decode_count_word(request, trace->value);
    rm_count_state after = trace->decoder->decode_count_word(request, value);
    if (trace->state != RM_TRACING || !change_flags(request, trace, value, store))
        return;
    if (!after.uses_side_table || after.is_deallocating)
        trace->is_count_known = true;
    set_count(trace, rm_count_after(request, trace->count, &before, &after), store);
    if (after.is_deallocating) {
        add(trace, RM_DEALLOC, store);
        trace->state = RM_TRACE_DEALLOCATED;
    }
}

// The count that goes with `now`, given what the isa alone suggests. `before` is what the word held
// ahead of this stop's stores.
static uint64_t ask_side_table(rm_request *request, rm_trace *trace, const rm_count_state *before,
                               const rm_count_state *now, uint64_t expected, bool has_gap) {
    rm_side_entry side;
    if (!rm_read_side_entry(request, trace->object, &side)) {
        trace->is_count_known &= !has_gap;
        return expected;
    }
    uint64_t stored = now->count + ((side.word & ~RM_SIDE_PINNED) >> RM_SIDE_COUNT_SHIFT);
    uint64_t spill = rm_spill_size(request);
    trace->is_count_known = true;
    trace->doubts_side_table = side.stripe.is_locked;
    // A borrow writes the table first, and a spill the isa.
    if (!side.stripe.is_locked || now->count > before->count + spill / 2)
        return stored;
    if (before->count > now->count + spill / 2)
        return stored + spill;
    // Another thread may be between those two writes, or be growing the table.
    return expected < stored || (side.bucket && expected > stored + spill) ? stored : expected;
}

// Records the changes that came unseen ahead of this stop's stores, which took the word from
// `first` to `last`. The isa does not show whole spills, so here the side table is asked.
static void catch_up(rm_request *request, rm_trace *trace, uint64_t first, uint64_t last) {
    rm_count_state seen = trace->decoder->decode_count_word(request, trace->value);
    rm_count_state before = trace->decoder->decode_count_word(request, first);
    rm_count_state now = trace->decoder->decode_count_word(request, last);
    bool has_gap = first != trace->value;
    trace->doubts_side_table = false;
    if (!before.is_valid || !now.is_valid || !(before.uses_side_table || now.uses_side_table) ||
        !change_flags(request, trace, first, NULL))
        return;
    uint64_t count = rm_count_after(request, trace->count, &seen, &now);
    if (now.uses_side_table && !now.is_deallocating)
        count = ask_side_table(request, trace, &before, &now, count, has_gap);
    set_count(trace, rm_count_after(request, count, &now, &before), NULL);
}

static bool has_succeeded(const rm_store *store) {
    return store->outcome == RM_STORE_SUCCEEDED;
}

// LLDB does not say in which order threads stored, but each store starts from the value that the
// last one left. Of two that could be next, the one that is undone again must have come first.
static rm_store *next_store(const rm_trace *trace, rm_store *stores, size_t count) {
    rm_store *best = NULL;
    int best_rank = -1;
    for (rm_store *store = stores; store < stores + count; store++) {
        bool is_undone = false, follows_another = false;
        for (const rm_store *other = stores; other < stores + count; other++) {
            bool leads_to_it = has_succeeded(other) && other->new_value == store->old_value;
            follows_another |= leads_to_it;
            is_undone |= leads_to_it && other->old_value == store->new_value;
        }
        int rank = store->old_value == trace->value ? 2 + is_undone : !follows_another;
        if (has_succeeded(store) && rank > best_rank) {
            best = store;
            best_rank = rank;
        }
    }
    return best;
}

void rm_update_trace(rm_request *request, rm_trace *trace, rm_store *stores, size_t count,
                     bool may_have_missed) {
    uint64_t value, address = trace->word.address;
    if (!rm_read_count_word(request, &trace->word, &value)) {
        trace->state = RM_TRACE_LOST;
        return;
    }
    trace->has_merged_hits |= count > 1;
    for (size_t i = 0; i < count; i++) {
        rm_store *store = &stores[i];
        if (store->outcome == RM_STORE_UNKNOWN && count == 1)
            *store =
                (rm_store){store->backtrace, store->thread, RM_STORE_TRIED, trace->value, value};
        if (store->outcome == RM_STORE_TRIED && store->new_value == value)
            store->outcome = RM_STORE_SUCCEEDED;
    }
    rm_store *store = count > 0 ? next_store(trace, stores, count) : NULL;
    if (may_have_missed || trace->doubts_side_table)
        catch_up(request, trace, store ? store->old_value : value, value);
    for (; store && trace->word.address == address; store = next_store(trace, stores, count)) {
        change_to(request, trace, store->old_value, NULL);
        if (trace->word.address == address)
            change_to(request, trace, store->new_value, store);
        store->outcome = RM_STORE_FAILED;
    }
    if (trace->word.address == address)
        change_to(request, trace, value, NULL);
}
