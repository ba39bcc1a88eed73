// Pairs retains with releases, and notes where the choice was arbitrary.
#include "runtime_model/trace/blame/ledger.h"

#include <stdlib.h>

// More than a report would show.
enum { MOST_RIVALS = 32 };

typedef struct pair {
    rm_ledger_entry *retain, *release;
} pair;

typedef RM_ARRAY(pair) pair_list;

void rm_add_rival(rm_ledger *ledger, rm_ledger_entry *entry, const rm_frame *rival) {
    if (!rival) {
        entry->is_unsure = true;
        return;
    }
    if (entry->frame && entry->frame->function == rival->function)
        return;
    for (size_t i = 0; i < entry->rivals.count; i++)
        if (entry->rivals.items[i]->function == rival->function)
            return;
    if (entry->rivals.count < MOST_RIVALS)
        RM_PUSH(ledger->arena, entry->rivals, rival);
}

static bool can_pair(rm_ledger *ledger, const rm_ledger_entry *retain,
                     const rm_ledger_entry *release, rm_pair_test *test) {
    ledger->comparisons++;
    return retain->when.first <= release->when.last && test(retain, release);
}

static bool has_time_left(const rm_ledger *ledger) {
    return ledger->comparisons <= RM_MAX_LEDGER_COMPARISONS;
}

static int by_time(const void *left, const void *right) {
    const rm_ledger_entry *a = *(rm_ledger_entry *const *)left,
                          *b = *(rm_ledger_entry *const *)right;
    if (a->when.last != b->when.last)
        return RM_ORDER(a->when.last, b->when.last);
    return RM_ORDER(a->is_autorelease, b->is_autorelease);
}

static rm_entry_list open_entries(rm_ledger *ledger, const rm_entry_list *entries,
                                  bool are_retains) {
    rm_entry_list open = {0};
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i]->count && entries->items[i]->is_retain == are_retains)
            RM_PUSH(ledger->arena, open, entries->items[i]);
    if (open.count > 1)
        qsort(open.items, open.count, sizeof(rm_ledger_entry *), by_time);
    return open;
}

// Gives an entry that is left over the rivals whose place in a pair it could have taken.
static void find_rivals(rm_ledger *ledger, rm_ledger_entry *entry, const pair_list *pairs,
                        rm_pair_test *test) {
    for (size_t i = 0; entry->count && i < pairs->count && has_time_left(ledger); i++) {
        pair made = pairs->items[i];
        const rm_ledger_entry *other = entry->is_retain ? made.retain : made.release;
        pair instead = entry->is_retain ? (pair){entry, made.release} : (pair){made.retain, entry};
        if (other == entry || !can_pair(ledger, instead.retain, instead.release, test))
            continue;
        rm_add_rival(ledger, entry, other->frame);
        for (size_t r = 0; r < other->rivals.count; r++)
            rm_add_rival(ledger, entry, other->rivals.items[r]);
    }
}

// An argument may have come from a variable, but it was the caller that chose it.
static bool acts_on_request(const rm_ledger_entry *entry) {
    bool is_argument = entry->pointer && entry->pointer->source == RM_FROM_ARGUMENT;
    return entry->role == RM_LOOSE && (is_argument || !entry->variable.kind);
}

// A function that retains or releases for another may just have been called once too often.
static void note_go_betweens(rm_ledger *ledger, pair made) {
    const rm_ledger_entry *halves[] = {made.release, made.retain};
    if (!made.retain->frame || !made.release->frame ||
        made.retain->activation == made.release->activation)
        return;
    for (size_t i = 0; i < RM_COUNT_OF(halves); i++)
        if (acts_on_request(halves[i]))
            rm_map_put(ledger->arena, &ledger->go_betweens[i], halves[i]->frame->function->index,
                       halves[i]);
}

void rm_pair_off(rm_ledger *ledger, const rm_entry_list *entries, rm_pair_test *test) {
    rm_entry_list retains = open_entries(ledger, entries, true);
    rm_entry_list releases = open_entries(ledger, entries, false);
    pair_list pairs = {0};
    for (size_t i = 0; i < releases.count && has_time_left(ledger); i++) {
        rm_ledger_entry *release = releases.items[i];
        for (size_t j = retains.count; j > 0 && release->count; j--) {
            rm_ledger_entry *retain = retains.items[j - 1];
            if (!can_pair(ledger, retain, release, test) || !retain->count)
                continue;
            uint64_t count = rm_min(retain->count, release->count);
            retain->count -= count;
            release->count -= count;
            RM_PUSH(ledger->arena, pairs, (pair){retain, release});
            note_go_betweens(ledger, (pair){retain, release});
        }
    }
    for (size_t i = 0; i < entries->count; i++)
        find_rivals(ledger, entries->items[i], &pairs, test);
    rm_release(ledger->arena, pairs.items);
    rm_release(ledger->arena, releases.items);
    rm_release(ledger->arena, retains.items);
}
