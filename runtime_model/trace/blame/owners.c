// How many retains the object should have, by those who hold it.
#include "runtime_model/trace/blame/ledger.h"

static bool is_counted_as_owner(rm_ledger *ledger, const rm_holder *holder) {
    return holder->claim == RM_OWNS || holder->is_proven || rm_is_released_by_class(ledger, holder);
}

static bool is_for_counted_owner(rm_ledger *ledger, const rm_holders *holders,
                                 const rm_ledger_entry *entry) {
    for (size_t i = 0; i < holders->list.count; i++) {
        const rm_holder *holder = &holders->list.items[i];
        rm_variable variable = rm_variable_of_holder(ledger, holder);
        if (rm_may_be_same_variable(&variable, &entry->variable) &&
            is_counted_as_owner(ledger, holder))
            return true;
    }
    return false;
}

// A setter that is half way has retained what it has yet to store, or has released what its
// variable still points to.
static void allow_for_setters(rm_ledger *ledger, const rm_holders *holders, rm_owner_count *count) {
    for (size_t i = 0; i < ledger->entries.count; i++) {
        const rm_ledger_entry *entry = ledger->entries.items[i];
        if (!rm_is_half_done(entry))
            continue;
        bool is_given_up =
            !entry->is_retain && count->owners && is_for_counted_owner(ledger, holders, entry);
        count->owners -= is_given_up;
        count->possible += is_given_up || entry->is_retain;
    }
}

rm_owner_count rm_count_owners(rm_ledger *ledger, const rm_holders *holders) {
    rm_owner_count count = {0};
    count.owners = holders->strong;
    if (!holders->is_reused)
        count.in_frames = rm_references_in_frames(ledger);
    count.owners += count.in_frames;
    for (size_t i = 0; i < holders->list.count; i++) {
        const rm_holder *holder = &holders->list.items[i];
        if (holder->claim == RM_OWNS)
            continue;
        bool owns = is_counted_as_owner(ledger, holder);
        count.owners += owns;
        count.possible += !owns && (holder->claim == RM_MAY_OWN || holder->is_paired);
        count.locals += holder->claim == RM_IS_LOCAL;
    }
    allow_for_setters(ledger, holders, &count);
    return count;
}
