// Getting a thread through a load-exclusive loop, which the watchpoint would keep it in for ever.
//
// The thread takes one turn of the loop alone, with the watchpoint off and a breakpoint at each
// exit. No other thread runs, so a change of the word is this thread's. Those that have failed at
// the same time try again afterwards, and hit the watchpoint again.
#include "plugin/commands/trace/trace.h"

#include "plugin/lldb_bridge/solo_run.h"
#include "plugin/lldb_bridge/threads.h"
#include "plugin/session.h"
#include "plugin/target.h"

// A setback is a turn that leaves without a store, or a failure from which no turn is possible. One
// is ordinary: the count takes a slow path, or objc4 undoes a borrow from the side table and starts
// again. A thread with this many in a row will never get its store done.
enum { MAX_SETBACKS = 32 };
// A thread also waits while others have their turns, or stop at breakpoints at the same moment.
enum { MAX_FAILURES = 256 };

static uint64_t pc_of(invocation *call, uint32_t thread) {
    return bridge_thread_register(call->lldb, thread, "pc");
}

static uint64_t numbered_register(invocation *call, uint32_t thread, unsigned number) {
    return bridge_thread_register(call->lldb, thread, FORMAT(call, "x%u", number));
}

store_progress progress_of_store(invocation *call, uint32_t thread) {
    if (call->target.cpu != RM_CPU_ARM64)
        return STORE_DONE;
    uint64_t pc = pc_of(call, thread);
    rm_store_exclusive store;
    if (rm_store_exclusive_before(call->request, pc, &store))
        return numbered_register(call, thread, store.status) ? STORE_EXCLUSIVE_FAILED : STORE_DONE;
    // Of the threads that hit at once, LLDB 14 steps only one over its store.
    return rm_is_before_atomic_store(call->request, pc) ? STORE_NOT_BEGUN : STORE_DONE;
}

static looping_thread *find_thread(const loop_state *loops, uint32_t number) {
    for (size_t i = 0; i < loops->threads.count; i++)
        if (loops->threads.items[i].number == number)
            return &loops->threads.items[i];
    return NULL;
}

bool is_left_over_from_turn(invocation *call, const trace_session *kept, const bridge_stop *stop) {
    const looping_thread *thread = find_thread(&kept->loops, stop->thread_number);
    // A breakpoint that is no longer set has no number.
    return thread && stop->reason == BRIDGE_BREAKPOINT && stop->id == 0 &&
           pc_of(call, thread->number) == thread->exit;
}

// Null for a stop that is no hit of a trace's, running or retired.
static const watch *watch_hit_by(const trace_session *kept, const bridge_stop *stop) {
    for (size_t i = 0; i < kept->traces.count; i++)
        if (is_hit(&kept->traces.items[i]->watch, stop))
            return &kept->traces.items[i]->watch;
    for (size_t i = 0; i < kept->retired.count; i++)
        if (is_hit(&kept->retired.items[i], stop))
            return &kept->retired.items[i];
    return NULL;
}

static const char *describe_obstacle(invocation *call, uint64_t pc, const char *problem) {
    bridge_source source;
    bridge_sources(call->lldb, pc - 1, &source, 1);
    return FORMAT(
        call, "a watchpoint would hang the load-exclusive loop at " RM_ADDRESS "%s%s, as %s", pc,
        source.function ? " in " : "", source.function ? source.function : "", problem);
}

static looping_thread *thread_numbered(trace_session *kept, uint32_t number) {
    if (!find_thread(&kept->loops, number))
        RM_PUSH(&kept->arena, kept->loops.threads, (looping_thread){.number = number});
    return find_thread(&kept->loops, number);
}

// So that none starves, and none has setbacks only because it is passed over.
static bool needs_turn_more(const looping_thread *one, const looping_thread *other) {
    if (one->setbacks != other->setbacks)
        return one->setbacks > other->setbacks;
    return one->failures > other->failures;
}

// Why the thread is taken to be stuck, or null. `why_no_turn` is null if a turn is possible.
static const char *why_stuck(const looping_thread *thread, const char *why_no_turn) {
    if (thread->setbacks >= MAX_SETBACKS)
        return why_no_turn ? why_no_turn : "it keeps leaving without a store";
    if (thread->failures >= MAX_FAILURES)
        return "other threads keep stopping at the same moment";
    return NULL;
}

// Chooses the thread that has the turn, or else finds an obstacle. False if there is neither.
static bool plan_turn(invocation *call, trace_session *kept, const stop_list *stops,
                      loop_turn *turn, rm_loop_exits *exits) {
    looping_thread chosen = {0};
    for (size_t i = 0; i < stops->count; i++) {
        const bridge_stop *stop = &stops->items[i];
        const watch *w = watch_hit_by(kept, stop);
        if (!w)
            continue;
        call->overrides = w->overrides;
        if (!open_runtime(call) ||
            progress_of_store(call, stop->thread_number) != STORE_EXCLUSIVE_FAILED)
            continue;
        looping_thread *thread = thread_numbered(kept, stop->thread_number);
        uint64_t pc = pc_of(call, thread->number);
        rm_loop_exits found;
        bool can_run = rm_find_loop_exits(call->request, pc, &found);
        thread->failures++;
        const char *problem = why_stuck(thread, can_run ? NULL : call->request->error.message);
        if (problem) {
            *turn = (loop_turn){.hit = *stop, .watch = *w};
            turn->obstacle = describe_obstacle(call, pc, problem);
            *thread = (looping_thread){.number = thread->number};
            return true;
        }
        if (!can_run) {
            thread->setbacks++;
        } else if (needs_turn_more(thread, &chosen)) {
            chosen = *thread;
            *turn = (loop_turn){.hit = *stop, .watch = *w};
            *exits = found;
        }
    }
    return chosen.number != 0;
}

static bridge_solo_result run_alone(invocation *call, loop_state *loops, const loop_turn *turn,
                                    const rm_loop_exits *exits) {
    // An `isa` command that a breakpoint runs meanwhile would put its own frame here.
    jmp_buf on_exhaustion;
    memmove(on_exhaustion, call->session->on_exhaustion, sizeof(jmp_buf));
    loops->is_in_turn = true;
    bridge_solo_result result = bridge_run_alone(call->lldb, turn->hit.thread_number,
                                                 turn->watch.id, exits->addresses, exits->count);
    loops->is_in_turn = false;
    memmove(call->session->on_exhaustion, on_exhaustion, sizeof(jmp_buf));
    return result;
}

// Whether the thread's turn, which began at `start`, has ended in a store to the watched word.
static bool has_stored(invocation *call, const looping_thread *thread, uint64_t start,
                       const watch *w) {
    rm_store_exclusive store;
    if (!rm_store_exclusive_before(call->request, thread->exit, &store) ||
        numbered_register(call, thread->number, store.status) != 0)
        return false;
    if (thread->exit == start)
        return true;
    uint64_t address = numbered_register(call, thread->number, store.address);
    return rm_strip(call->request, address) == w->word;
}

// Fills in what came of a turn that has run.
static void judge_turn(invocation *call, looping_thread *thread, uint64_t start,
                       const bridge_solo_result *result, loop_turn *turn) {
    call->request = NULL; // what it has read is from before the turn
    if (!open_runtime(call))
        return;
    thread->exit = pc_of(call, thread->number);
    if (result->ending == BRIDGE_SOLO_TIMED_OUT) {
        turn->obstacle = describe_obstacle(call, start, "its thread reached no exit in time");
        return;
    }
    bool has_succeeded = has_stored(call, thread, start, &turn->watch);
    if (has_succeeded)
        thread->failures = thread->setbacks = 0;
    else
        thread->setbacks++;
    turn->has_stored = has_succeeded && !result->has_new_threads;
    if (result->ending == BRIDGE_SOLO_DIVERTED)
        turn->other_cause = FORMAT(call, "was being written when thread %" PRIu32 " stopped: %s",
                                   thread->number, result->description);
}

bool take_loop_turn(invocation *call, trace_session *kept, const stop_list *stops, bool may_run,
                    loop_turn *turn) {
    rm_loop_exits exits = {0};
    if (!plan_turn(call, kept, stops, turn, &exits))
        return false;
    if (turn->obstacle || !may_run)
        return turn->obstacle != NULL;
    looping_thread *thread = find_thread(&kept->loops, turn->hit.thread_number);
    uint64_t start = pc_of(call, thread->number);
    bridge_solo_result result = run_alone(call, &kept->loops, turn, &exits);
    bool lacks_breakpoints = result.ending == BRIDGE_SOLO_NO_BREAKPOINTS;
    turn->has_run = !lacks_breakpoints && result.ending != BRIDGE_SOLO_NOT_RESUMED;
    if (turn->has_run) {
        judge_turn(call, thread, start, &result, turn);
        return true;
    }
    const char *problem = "LLDB cannot resume its thread";
    if (lacks_breakpoints)
        problem = FORMAT(call,
                         "hardware breakpoints ran out (it needs %zu); `breakpoint delete` any "
                         "of your own, and start the trace again",
                         exits.count);
    if (bridge_process_state(call->lldb) == BRIDGE_STOPPED)
        turn->obstacle = describe_obstacle(call, start, problem);
    return true;
}
