// The parts of `isa trace`, and the state that they share.
//
// A trace sets a hardware watchpoint on the word that holds an object's count. The watchpoint's
// command is `isa trace hit`, which records the store and continues the program. LLDB does not run
// that command for every hit, and tells a plugin nothing of other stops, so every `isa trace`
// command first brings the traces up to date. Each target has its own traces.
#pragma once

#include "plugin/command.h"
#include "plugin/lldb_bridge/watchpoints.h"

// Finished traces that are kept for their reports; the oldest goes first.
#define MAX_FINISHED_TRACES 64
// Functions inlined at one address.
#define MAX_INLINED_FRAMES 32
// Whose stacks and pools are noted when a trace starts. With more, it names no suspect.
#define MAX_THREADS_AT_START 256

typedef struct watch {
    int32_t id;          // 0 for none
    uint64_t word;       // the address of the count
    rm_range range;      // the part of it that is watched
    uint64_t last_value; // of that part, when LLDB last stopped for it
    rm_overrides overrides;
} watch;

typedef struct trace {
    rm_trace model;
    rm_map points_by_pc;
    rm_overrides overrides;
    uint32_t process_id;

    bool stops_at_dealloc;
    uint64_t stop_count; // 0 for none
    bool wants_stop;     // a stop flag applies to `recorded_stop`
    bool keeps_running;  // --keep-running
    bool has_unknown_threads;

    bool has_failed_hits;
    const char *end_reason; // why the trace gave up its watchpoint; null if it has not
    watch watch;
    uint32_t recorded_stop; // the ID of the last stop whose hits were recorded
    bool may_have_missed;   // the program has stopped for something else since then
} trace;

typedef RM_ARRAY(trace *) trace_list;

// How long hits have kept the program busy. Times are in microseconds, from `monotonic_time`.
typedef struct busy_meter {
    uint64_t busy_since;
    uint64_t last_hit_end;
    uint64_t window_start, time_in_hits; // of the second that is being measured
} busy_meter;

// A thread whose store-exclusive has failed at some hit.
typedef struct looping_thread {
    uint32_t number;
    // Since it last stored: its failures, and those of them that no turn could mend.
    uint32_t failures, setbacks;
    uint64_t exit; // where its last turn ended
} looping_thread;

typedef struct loop_state {
    RM_ARRAY(looping_thread) threads;
    bool is_in_turn;
} loop_state;

typedef struct trace_session {
    rm_arena arena;
    trace_list traces;       // oldest first
    trace *starting;         // not in the list until it has its watchpoint
    uint32_t continued_stop; // the ID of the last hit's stop, if the trace continued from it; or 0
    bool traps_before_store;
    busy_meter busy;
    loop_state loops;
    RM_ARRAY(watch) retired; // watchpoints that record nothing, and are yet to be deleted
} trace_session;

// watch.c

bool set_watchpoint(invocation *call, trace *t);
bool find_watchpoint(invocation *call, int32_t id, bridge_watchpoint *found);
// Another watchpoint on the trace's word, or 0. A store is reported to only one of the two.
int32_t overlapping_watchpoint(invocation *call, const trace *t, bool must_be_enabled);
// Retires the watchpoint of a trace that has ended, and replaces it when the count has moved.
void update_watchpoint(invocation *call, trace_session *kept, trace *t);
// Must not be called from the command of a retired watchpoint that then continues.
void delete_retired(invocation *call, trace_session *kept);
// Whether LLDB would resume by itself after this hit, were there no other reason to stop.
bool lldb_would_resume(invocation *call, const watch *w);
// Call when LLDB handles a hit itself: it then remembers the watched bytes, and so must we.
void remember_value(invocation *call, watch *w);

// record.c

typedef RM_ARRAY(bridge_stop) stop_list;

// The threads that have a reason for this stop.
stop_list stopped_threads(invocation *call);
bool is_hit(const watch *w, const bridge_stop *stop);
size_t count_hits(const watch *w, const stop_list *stops);
// Records the trace's part of this stop, or ends the trace if its process or watchpoint is gone.
// False when the program could not be read.
bool record_stop(invocation *call, trace *t, const stop_list *stops);
// Records what has happened since each trace was last looked at.
void update_traces(invocation *call, trace_session *kept);

// loop.c

// How far a thread that has hit a watchpoint has got with its store. Needs an open request.
typedef enum store_progress { STORE_DONE, STORE_NOT_BEGUN, STORE_EXCLUSIVE_FAILED } store_progress;
store_progress progress_of_store(invocation *call, uint32_t thread);

// One thread's turn through a load-exclusive loop, alone and with the watchpoint off.
typedef struct loop_turn {
    bridge_stop hit;
    watch watch;
    bool has_run;
    bool has_stored;         // and no other thread can have
    const char *obstacle;    // why the watchpoint has to go; or null
    const char *other_cause; // what else has stopped the thread, for the user to see; or null
} loop_turn;

// Gives a turn to one thread whose store-exclusive has failed, or finds that one is stuck. False if
// it does neither. Without `may_run` it only counts the failures.
bool take_loop_turn(invocation *call, trace_session *kept, const stop_list *stops, bool may_run,
                    loop_turn *turn);
// Whether the thread has not run since its turn, so that LLDB still gives that stop's reason.
bool is_left_over_from_turn(invocation *call, const trace_session *kept, const bridge_stop *stop);

// hit.c

// What a trace's watchpoint runs: records the hit and lets the program go on.
void handle_hit(invocation *call, trace_session *kept);

// interrupt.c

// Notes each Ctrl-C from now until a second after the last call.
void listen_for_interrupts(void);
bool has_interrupt(void);
void clear_interrupt(void);
// Clears only a Ctrl-C that LLDB has been given, because no hit took it in time.
void forget_passed_interrupt(void);

// busy.c

// A trace that has kept the program busy for this long stops it.
#define MAX_BUSY_SECONDS 10
#define ONE_SECOND UINT64_C(1000000)

uint64_t monotonic_time(void);
// Returns for how long the program has been busy without a break.
uint64_t begin_timing_hit(busy_meter *meter, uint64_t now);
void end_timing_hit(busy_meter *meter, uint64_t began);

// store.c

// The store that the thread has just made. `reads_values` also reads the old and new value from
// its registers, which is slower, and needed only when the word alone cannot tell what happened.
rm_store observe_store(invocation *call, trace *t, uint32_t thread, bool reads_values);
// Where a thread is, other than at a hit.
rm_backtrace *stack_of(invocation *call, trace *t, rm_arena *arena, uint32_t thread);
// The frames at a return address, the innermost inlined one first.
const rm_frame *frames_at(invocation *call, trace *t, uint64_t pc);

// judge.c

// The one scan that all the traces of a report share. All zeros at first.
typedef struct owners_scan {
    bool was_tried;
    const rm_graph *graph;
} owners_scan;

void note_threads_at_start(invocation *call, trace *t);
rm_trace_verdict judge_trace(invocation *call, trace *t, owners_scan *scan);

// text.c and json.c

// "0x600000c04030  Person", with the line left open.
void print_trace_heading(invocation *call, const trace *t);
void print_trace_text(invocation *call, const trace *t, const rm_trace_summary *summary);
// Without a summary, only the object and the trace's state.
void print_trace_json(invocation *call, const trace *t, const rm_trace_summary *summary);
const char *event_name(rm_event_kind kind);
// Whether retains and releases may have cancelled unseen.
bool has_lower_bounds(const trace *t);
