#include "runtime_model/trace/blame/verdict.h"

#include "runtime_model/trace/blame/ledger.h"
#include "runtime_model/trace/blame/tail_calls.h"
#include "runtime_model/trace/origin.h"

typedef struct judge {
    rm_ledger ledger;
    rm_holders holders;
    rm_owner_count held;
    rm_trace_verdict verdict;
    rm_map candidates;           // by function: the index
    uint64_t total;              // of the candidates' changes
    const rm_ledger_entry *half; // an ivar's retain or release, whose other half a candidate lacks
    const rm_function *counterpart; // a method that undoes what a candidate does to self
    bool is_in_raw_pointers;        // all of the candidates' retains
    bool is_count_right;
    bool is_unsure; // some of those may be another function's
} judge;

#define FORMAT(j, ...) rm_format((j)->ledger.arena, __VA_ARGS__)

static const char *amount(judge *j, uint64_t count, const char *noun) {
    return FORMAT(j, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

// Candidates

static rm_candidate *candidate_at(judge *j, const rm_frame *frame) {
    rm_arena *arena = j->ledger.arena;
    size_t *index = rm_map_get(&j->candidates, frame->function->index);
    if (!index) {
        index = rm_alloc(arena, 1, sizeof *index);
        *index = j->verdict.candidates.count;
        rm_map_put(arena, &j->candidates, frame->function->index, index);
        RM_PUSH(arena, j->verdict.candidates,
                (rm_candidate){frame->function, frame->file, .line = frame->line});
    }
    return &j->verdict.candidates.items[*index];
}

static void charge(judge *j, const rm_ledger_entry *entry, const rm_frame *frame) {
    rm_candidate *candidate = candidate_at(j, frame);
    if (entry->is_retain)
        candidate->retains += entry->count;
    else if (entry->is_autorelease)
        candidate->autoreleases += entry->count;
    else
        candidate->releases += entry->count;
}

// The innermost frame outside C++'s plumbing; null if there is none.
static const rm_frame *user_of_plumbing(const rm_ledger_entry *entry) {
    const rm_frame *frame = entry->frame;
    const rm_activation *activation = entry->activation;
    while (frame && rm_is_cxx_plumbing(frame->function)) {
        frame = frame->inlined_into;
        if (!frame && activation) {
            frame = activation->caller;
            activation = activation->parent;
        }
    }
    return frame;
}

// Adds those who may be at fault in place of a function that only counts for others.
static void charge_clients(judge *j, const rm_ledger_entry *entry) {
    const rm_map *go_betweens = &j->ledger.go_betweens[entry->is_retain];
    const rm_frame *client = user_of_plumbing(entry);
    rm_frames counterparts = rm_counterparts_on_self(&j->ledger, entry);
    if (client == entry->frame) {
        if (!counterparts.count && !rm_map_get(go_betweens, entry->frame->function->index))
            return;
        client = entry->activation->caller;
    }
    j->is_unsure = true;
    if (client)
        charge(j, entry, client);
    if (counterparts.count)
        j->counterpart = counterparts.items[0]->function;
}

static void add_candidate(judge *j, const rm_ledger_entry *entry) {
    j->total += entry->count;
    j->is_unsure |= entry->is_unsure || !entry->frame;
    j->is_unsure |= entry->may_be_pooled && j->ledger.trace->pools.has_gaps;
    if (entry->frame) {
        charge(j, entry, entry->frame);
        charge_clients(j, entry);
    }
    for (size_t i = 0; i < entry->rivals.count; i++)
        charge(j, entry, entry->rivals.items[i]);
}

typedef bool entry_test(judge *j, const rm_ledger_entry *entry);

static void add_candidates(judge *j, entry_test *test) {
    for (size_t i = 0; i < j->ledger.entries.count; i++) {
        const rm_ledger_entry *entry = j->ledger.entries.items[i];
        if (entry->count && test(j, entry))
            add_candidate(j, entry);
    }
}

static uint64_t count_entries(judge *j, entry_test *test) {
    uint64_t count = 0;
    for (size_t i = 0; i < j->ledger.entries.count; i++)
        if (j->ledger.entries.items[i]->count && test(j, j->ledger.entries.items[i]))
            count += j->ledger.entries.items[i]->count;
    return count;
}

static bool is_loose_release(judge *j, const rm_ledger_entry *entry) {
    (void)j;
    return !entry->is_retain && entry->role == RM_LOOSE;
}

// A callback may take its context out of a void * once, for a retain from before the trace.
static bool is_inexcusable_release(judge *j, const rm_ledger_entry *entry) {
    if (!is_loose_release(j, entry))
        return false;
    uint64_t takings = 0;
    if (!entry->variable.is_raw || j->ledger.comparisons > RM_MAX_LEDGER_COMPARISONS)
        return true;
    j->ledger.comparisons += j->ledger.entries.count;
    for (size_t i = 0; i < j->ledger.entries.count; i++) {
        const rm_ledger_entry *other = j->ledger.entries.items[i];
        if (!rm_is_same_variable(&other->variable, &entry->variable))
            continue;
        // A retain in the trace shows what the variable's one reference was.
        takings += other->is_retain ? 1 : other->count;
    }
    return takings != 1;
}

static bool is_borrowed_release(judge *j, const rm_ledger_entry *entry) {
    return is_loose_release(j, entry) && entry->is_borrowed;
}

static bool is_in_raw_pointer(judge *j, const rm_ledger_entry *entry) {
    (void)j;
    return entry->store && entry->variable.is_raw;
}

static bool is_ownerless_retain(judge *j, const rm_ledger_entry *entry) {
    return entry->is_retain && (entry->role == RM_LOOSE || is_in_raw_pointer(j, entry));
}

static bool is_unexplained(judge *j, const rm_ledger_entry *entry) {
    return !entry->is_unsure && (is_ownerless_retain(j, entry) || is_loose_release(j, entry));
}

static bool is_handed_on(judge *j, const rm_ledger_entry *entry) {
    (void)j;
    return entry->role == RM_HANDED_ON;
}

static bool is_stored_retain(judge *j, const rm_ledger_entry *entry) {
    (void)j;
    return entry->is_retain && entry->role == RM_FOR_OWNER;
}

static bool is_owners_release(judge *j, const rm_ledger_entry *entry) {
    (void)j;
    return !entry->is_retain && entry->role == RM_FOR_OWNER;
}

// Adds the methods that lack the other half of an ivar's unpaired retains, or releases.
static void add_missing_halves(judge *j, entry_test *test) {
    for (size_t i = 0; i < j->ledger.entries.count; i++) {
        const rm_ledger_entry *entry = j->ledger.entries.items[i];
        if (!entry->count || !test(j, entry) || (entry->is_retain && rm_is_half_done(entry)))
            continue;
        rm_frames faults = rm_audit_class(&j->ledger, entry);
        for (size_t f = 0; f < faults.count; f++)
            candidate_at(j, faults.items[f]);
        if (faults.count > 0) {
            j->total += entry->count;
            j->half = entry;
        }
    }
}

// The verdict

static const char earlier_cause[] =
    "the cause may lie before the trace, or in a call that is missing";

static const char *describe_count(judge *j) {
    if (j->holders.is_reused)
        return FORMAT(j, "the object is gone, with %s left",
                      amount(j, j->held.owners - j->holders.count, "strong reference"));
    const char *owners = j->held.owners ? amount(j, j->held.owners, "owner") : "no owner";
    if (j->ledger.trace->state == RM_TRACE_DEALLOCATED)
        return FORMAT(j, "the object died with %s left", owners);
    return FORMAT(j, "the object has %s and %s", amount(j, j->holders.count, "retain"), owners);
}

static const char *describe_changes(judge *j, const rm_candidate *candidate) {
    const rm_ivar *ivar = j->half ? rm_ivar_of_variable(&j->ledger, &j->half->variable) : NULL;
    const char *name = ivar ? ivar->name : "an ivar";
    if (j->half && j->half->is_retain)
        return FORMAT(j, "drops %s without releasing it", name);
    if (j->half)
        return FORMAT(j, "sets %s without retaining it", name);
    if (j->is_in_raw_pointers)
        return FORMAT(j, "put %s in a void * that nothing has released so far",
                      amount(j, candidate->retains, "retain"));
    if (candidate->retains)
        return FORMAT(j, "made %s that nothing released or owns",
                      amount(j, candidate->retains, "retain"));
    const char *noun = candidate->releases ? "release" : "autorelease";
    return FORMAT(j, "made %s of a reference that it did not own",
                  amount(j, candidate->releases + candidate->autoreleases, noun));
}

// `finding` is what is wrong with the count, and `fits` whether the candidates' changes explain it.
static void conclude(judge *j, const char *finding, bool fits) {
    size_t count = j->verdict.candidates.count;
    const rm_candidate *first = j->verdict.candidates.items;
    const char *rest = earlier_cause;
    if (count == 1 && fits && !j->is_unsure) {
        j->verdict.suspect = first->function;
        j->verdict.reason =
            FORMAT(j, "%s, and %s %s", finding, first->function->name, describe_changes(j, first));
        return;
    }
    if (count > 1)
        rest = "the trace does not tell the candidates apart";
    else if (j->is_unsure)
        rest = "the trace does not show which function made the change that is left over";
    else if (count == 1)
        rest = "the changes that are left over do not add up to that";
    j->verdict.reason = FORMAT(j, "%s, but %s", finding, rest);
}

static void judge_deficit(judge *j) {
    uint64_t deficit = j->held.owners - j->holders.count;
    add_missing_halves(j, is_owners_release);
    bool is_explained = j->total + count_entries(j, is_inexcusable_release) >= deficit;
    add_candidates(j, is_explained ? is_inexcusable_release : is_loose_release);
    conclude(j, describe_count(j), j->total >= deficit);
}

static void judge_surplus(judge *j) {
    uint64_t surplus = j->holders.count - j->held.owners;
    add_candidates(j, is_ownerless_retain);
    add_missing_halves(j, is_stored_retain);
    uint64_t kept = count_entries(j, is_handed_on) + count_entries(j, is_stored_retain);
    if (!j->total && kept > j->holders.strong + count_entries(j, is_owners_release))
        add_candidates(j, is_handed_on);
    // A variable may stand for a retain from before the trace, but not for one in a void *.
    j->is_in_raw_pointers = j->total && count_entries(j, is_in_raw_pointer) == j->total;
    bool is_shown =
        surplus > j->held.possible + (j->total ? 0 : j->held.locals) || j->is_in_raw_pointers;
    if (!is_shown)
        j->verdict.reason =
            FORMAT(j, "%s, and %s of unknown strength may hold the rest", describe_count(j),
                   amount(j, j->held.possible + j->held.locals, "reference"));
    else if (j->counterpart)
        j->verdict.reason = FORMAT(j, "%s, but it retains itself, and %s may yet release it",
                                   describe_count(j), j->counterpart->name);
    else if (!j->total)
        j->verdict.reason =
            FORMAT(j, "%s, but the rest may be held where the scan cannot tell, or %s",
                   describe_count(j), earlier_cause);
    else
        conclude(j, describe_count(j), j->total <= surplus);
}

static bool has_made_block(const rm_ledger_entry *entry, const rm_holding *block) {
    const char *name = entry->frame->function->name;
    const char *found = block->function ? strstr(block->function, name) : NULL;
    if (!found)
        return false;
    const char *rest = found + strlen(name);
    return !*rest || strncmp(rest, "_block_invoke", strlen("_block_invoke")) == 0;
}

// A block that has no owner itself is no excuse: whoever copied it has lost it.
static bool judge_leaked_blocks(judge *j) {
    uint64_t leaked = 0;
    for (size_t h = 0; h < j->holders.list.count; h++) {
        const rm_holder *holder = &j->holders.list.items[h];
        bool is_found = false;
        leaked += holder->is_leaked_block;
        for (size_t i = 0; holder->is_leaked_block && !is_found && i < j->ledger.entries.count;
             i++) {
            rm_ledger_entry entry = *j->ledger.entries.items[i];
            // A block that its function releases was lost by whoever retained it meanwhile.
            is_found = entry.is_retain && entry.is_by_library && entry.pointer &&
                       entry.call->effects & (RM_COPIES_BLOCK | RM_SENDS) &&
                       has_made_block(&entry, &holder->holding) && rm_is_lost(&j->ledger, &entry);
            entry.count = 1;
            entry.rivals.count = 0;
            if (is_found)
                add_candidate(j, &entry);
        }
    }
    if (leaked == 0 || (j->total == 0 && j->holders.count > j->held.owners))
        return false;
    conclude(j, FORMAT(j, "the object is held by %s", amount(j, leaked, "leaked block")),
             j->total == leaked);
    return true;
}

// The release of a borrowed result is wrong by itself, so a variable that may own is proof enough.
static bool has_robbed_variable(judge *j) {
    uint64_t borrowed = count_entries(j, is_borrowed_release);
    return borrowed && borrowed == count_entries(j, is_loose_release) &&
           j->holders.count < j->held.owners + j->held.possible + j->held.locals;
}

static void weigh(judge *j) {
    j->held = rm_count_owners(&j->ledger, &j->holders);
    bool is_alive = j->ledger.trace->state != RM_TRACE_DEALLOCATED;
    if (j->holders.count < j->held.owners) {
        judge_deficit(j);
    } else if (has_robbed_variable(j)) {
        add_candidates(j, is_loose_release);
        conclude(j, "more references point to the object than it has retains", true);
    } else if (j->holders.is_reused) {
        j->verdict.reason = "the object's address is in use again, so its last owners are unknown";
    } else if (!j->holders.is_whole) {
        j->verdict.reason = "the scan was partial, so the object may have owners that it missed";
    } else if (!is_alive) {
        j->verdict.reason = "the object died with no owner left";
    } else if (judge_leaked_blocks(j)) {
        return;
    } else if (j->holders.count > j->held.owners) {
        judge_surplus(j);
    } else {
        j->verdict.reason =
            FORMAT(j, "%s, %s", describe_count(j),
                   j->held.in_frames ? "if the functions that are still running are counted"
                                     : "so its count is right");
        j->is_count_right = !j->held.in_frames;
    }
}

static void restore_tail_calls(rm_code_reader *reader, rm_trace *trace,
                               const rm_trace_ending *ending) {
    rm_history *history = &trace->history;
    for (size_t i = 0; i < history->backtraces.count; i++)
        rm_note_callees(reader, history->backtraces.items[i]);
    for (size_t i = 0; i < history->backtraces.count; i++)
        rm_restore_tail_calls(reader, &history->arena, history->backtraces.items[i]);
    for (size_t i = 0; i < trace->pools.threads.count; i++)
        if (trace->pools.threads.items[i]->first_stack)
            rm_restore_tail_calls(reader, &history->arena,
                                  trace->pools.threads.items[i]->first_stack);
    for (size_t i = 0; i < ending->threads.count; i++)
        rm_restore_tail_calls(reader, reader->request->arena, ending->threads.items[i].stack);
}

// The books close when the object dies, so the thread that killed it counts as it was then.
void rm_end_thread(rm_request *request, const rm_trace *trace, rm_trace_ending *ending,
                   uint32_t number, rm_backtrace *stack) {
    rm_thread_ending end = {number, stack, 0};
    const rm_history *history = &trace->history;
    rm_pool_cursor cursor = {0};
    rm_pending_releases pending;
    if (trace->state == RM_TRACE_DEALLOCATED) {
        const rm_event *last = rm_event_at(history, history->ring.count - 1);
        if (last->thread == number && last->backtrace)
            end.stack = last->backtrace;
    } else if (trace->has_pools && rm_count_pending_releases(request, request->arena, &cursor,
                                                             number, trace->object, &pending)) {
        end.pending = pending.count;
    }
    RM_PUSH(request->arena, ending->threads, end);
}

rm_trace_verdict rm_judge_trace(rm_code_reader *reader, rm_trace *trace,
                                const rm_trace_ending *ending) {
    judge j = {.ledger = {.arena = reader->request->arena, .reader = reader, .trace = trace}};
    restore_tail_calls(reader, trace, ending);
    const char *doubt = ending->doubt;
    if (!doubt && !rm_find_holders(reader, trace, ending->graph, ending->paths, &j.holders))
        doubt = "the scan cannot tell what is at the object's address, so its owners are unknown";
    rm_balance_ledger(&j.ledger, ending, &j.holders);
    if (j.ledger.comparisons >= RM_MAX_LEDGER_COMPARISONS)
        return (rm_trace_verdict){.reason = "the trace has too many backtraces to pair them all"};
    if (reader->has_failed)
        return (rm_trace_verdict){.reason = doubt ? doubt : "not all of the code could be read"};
    j.verdict.reason = doubt;
    if (!doubt)
        weigh(&j);
    if (j.verdict.candidates.count == 0 && !j.is_count_right) {
        add_candidates(&j, is_unexplained);
    }
    return j.verdict;
}
