#include "runtime_model/trace/pools.h"

#include "runtime_model/graph/fields.h"
#include "runtime_model/trace/origin.h"

rm_traced_thread *rm_thread_of_trace(rm_history *history, rm_pool_history *pools, uint32_t number) {
    rm_traced_thread *thread = rm_map_get(&pools->threads_by_number, number);
    if (thread)
        return thread;
    thread = rm_alloc(&history->arena, 1, sizeof *thread);
    thread->number = number;
    RM_PUSH(&history->arena, pools->threads, thread);
    rm_map_put(&history->arena, &pools->threads_by_number, number, thread);
    return thread;
}

// Whether a pool releases the object itself, and not a holder whose dealloc releases it.
static bool shows_drain(const rm_backtrace *backtrace) {
    for (size_t i = 0; i < backtrace->count; i++) {
        const rm_function *function = backtrace->frames[i]->function;
        if (strstr(function->name, "utoreleasePoolP")) // ...Pop, and AutoreleasePoolPage
            return true;
        if (function->origin != RM_IN_RUNTIME || rm_works_for_holder(function))
            return false;
    }
    return false;
}

static rm_pool_gain *gain_between(rm_history *history, rm_pool_history *pools, rm_backtrace *before,
                                  rm_backtrace *after) {
    uint64_t key = rm_mix((uintptr_t)before, (uintptr_t)after);
    rm_pool_gain *gain = rm_map_get(&pools->gains_by_place, key);
    if (gain)
        return gain;
    if (after && pools->gains.count >= RM_MAX_TRACE_GAINS)
        return gain_between(history, pools, NULL, NULL);
    gain = rm_alloc(&history->arena, 1, sizeof *gain);
    *gain = (rm_pool_gain){.before = before, .after = after};
    RM_PUSH(&history->arena, pools->gains, gain);
    rm_map_put(&history->arena, &pools->gains_by_place, key, gain);
    return gain;
}

// The runtime merges equal entries. They come off as one and are released in turn, so what was
// gained before a drain may show only as the drain goes on.
static void add_gain(rm_history *history, rm_pool_history *pools, rm_traced_thread *thread,
                     rm_backtrace *now, uint64_t count) {
    bool is_drain = now && now->is_drain;
    rm_pool_gain *gain = is_drain ? thread->drain_gain : NULL;
    if (!gain) {
        rm_backtrace *before = is_drain ? thread->before_drain : thread->last_stack;
        gain = gain_between(history, pools, now ? before : NULL, now);
        gain->intervals++;
    }
    thread->drain_gain = is_drain ? gain : NULL;
    gain->count += count;
    rm_add_moment(&gain->when, history->event_total + 1);
}

void rm_account_for_pools(rm_history *history, rm_pool_history *pools, const rm_event *event,
                          rm_pool_sample sample) {
    rm_traced_thread *thread = rm_thread_of_trace(history, pools, event->thread);
    rm_backtrace *now = event->backtrace;
    if (event->kind == RM_RELEASE && !now->tally.releases)
        now->is_drain = shows_drain(now) || (sample.is_known && sample.pending.is_drain);
    uint64_t drained = event->kind == RM_RELEASE && now->is_drain ? event->times : 0;
    if (drained && now != thread->last_stack) {
        thread->before_drain = thread->last_stack;
        thread->drain_gain = NULL;
    }
    uint64_t expected = thread->pending - rm_min(drained, thread->pending);
    uint64_t pending = sample.is_known ? sample.pending.count : expected;
    // In a drain, what has come off a page may still be waiting for its release.
    if (drained || sample.pending.is_lower_bound)
        pending = rm_max(pending, expected);
    if (pending + drained > thread->pending)
        add_gain(history, pools, thread, sample.is_known ? now : NULL,
                 pending + drained - thread->pending);
    pools->has_gaps |= !sample.is_known || pending + drained < thread->pending;
    thread->pending = pending;
    thread->last_stack = now;
}
